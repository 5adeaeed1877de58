/* Compares each span with itself in the other run, so that unlike sizes add no noise. */
#ifndef SWL_REPORT_DIFF_PAIRS_H
#define SWL_REPORT_DIFF_PAIRS_H

#include "base/array.h"

#include <stdint.h>

struct swl_keyed_length {
    uint64_t key; /* a hash of what makes it the same span in any run */
    int64_t ns;
};

/* Holds the spans with the lowest keys, so that all runs choose alike. Zeroed, it is empty. */
struct swl_pair_sample {
    SWL_ARRAY(struct swl_keyed_length) all;
    unsigned halvings; /* so many top bits of a key are 0 */
};

struct swl_ratios {
    SWL_ARRAY(double) logs; /* of new over old */
    size_t unpaired;
};

struct swl_paired_change {
    size_t pairs; /* 0: too few spans have a partner */
    double log_ratio, standard_error, freedom;
};

static inline bool swl_pair_sample_wants(const struct swl_pair_sample *sample, uint64_t key)
{
    return sample->halvings < 64 && key <= UINT64_MAX >> sample->halvings;
}

/* These two return false when memory is out. */
bool swl_pair_sample_add(struct swl_pair_sample *sample, struct swl_keyed_length span, size_t most);
bool swl_ratios_add(struct swl_ratios *ratios, struct swl_pair_sample *old,
                    struct swl_pair_sample *new);

/* Of the middle half of the ratios, which a warm-up or a disturbance does not reach. */
struct swl_paired_change swl_ratios_weigh(struct swl_ratios *ratios);

#endif
