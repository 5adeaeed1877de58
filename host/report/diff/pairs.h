/* Compares each span with itself in the other run, so that unlike sizes add no noise. */
#ifndef SWL_REPORT_DIFF_PAIRS_H
#define SWL_REPORT_DIFF_PAIRS_H

#include "base/array.h"

#include <stdint.h>

#define SWL_FEWEST_PAIRS 5
#define SWL_KEY_SHIFT                                                          \
    16 /* so many low bits of a key are 0, so that JSON holds the rest exactly \
        */

struct swl_keyed_length {
    uint64_t key; /* a hash of what makes it the same span in any run */
    int64_t ns;
};

/* Holds the spans with the lowest keys, so that all runs choose alike. Zeroed, it is empty. */
struct swl_pair_sample {
    SWL_ARRAY(struct swl_keyed_length) all;
    unsigned halvings; /* so many top bits of a key are 0 */
};

struct swl_pair {
    double old_ns, log_ratio; /* of new over old */
};

/* Which pairs to weigh. Both sides have an equal say in that, so the choice favours neither. */
enum swl_pair_choice {
    SWL_ALL_PAIRS,
    SWL_HEAVY_PAIRS, /* the few that take most of the time on both sides */
    SWL_LONG_PAIRS,  /* the half that is longest on either side */
};

struct swl_ratios {
    SWL_ARRAY(struct swl_pair) pairs;
    size_t unpaired;
};

struct swl_paired_change {
    size_t pairs; /* 0: too few spans have a partner */
    double log_ratio, standard_error, freedom;
    double old_ns; /* of the pair with the median ratio */
};

static inline bool swl_pair_sample_wants(const struct swl_pair_sample *sample, uint64_t key)
{
    return sample->halvings < 64 && key <= UINT64_MAX >> sample->halvings;
}

/* Until it has had at least so many halvings. */
void swl_pair_sample_halve(struct swl_pair_sample *sample, unsigned halvings);

/* These two return false when memory is out. */
bool swl_pair_sample_add(struct swl_pair_sample *sample, struct swl_keyed_length span, size_t most);
bool swl_ratios_add(struct swl_ratios *ratios, struct swl_pair_sample *old,
                    struct swl_pair_sample *new);

/* Whether enough spans have a partner. */
bool swl_ratios_suffice(const struct swl_ratios *ratios);

/* Of the middle half of the ratios, which a warm-up or a disturbance does not reach. */
struct swl_paired_change swl_ratios_weigh(struct swl_ratios *ratios, enum swl_pair_choice choice);

#endif
