/* Pairs the halves of shared spans, which may lie on any lanes of a device. */
#ifndef SWL_SPANS_SHARED_H
#define SWL_SPANS_SHARED_H

#include "spans/pairing.h"

/* A half as it was read; after swl_halves_pair(), a span. */
struct swl_half {
    const struct swl_track *track;
    const struct swl_label *label;
    uint32_t scope; /* halves pair within one: a device's epoch */
    uint32_t serial, launch;
    struct swl_traits traits;
    uint64_t key;
    struct swl_stamp begin, end;
    size_t first_argument, argument_count;
};

/* Zeroed, it is empty. */
struct swl_halves {
    SWL_ARRAY(struct swl_half) all;
    SWL_ARRAY(struct swl_argument) arguments;
    SWL_ARRAY(int64_t) hole_begins, hole_ends;
};

/* These two return false when memory is out. */
bool swl_halves_add(struct swl_halves *halves, const struct swl_batch *batch, size_t row,
                    uint32_t scope);
bool swl_halves_add_hole(struct swl_halves *halves, const struct swl_hole *hole);

/*
 * Leaves spans, by the rules of keyed ones: a begin whose key is begun again is partial, and so is
 * an end alone; loss in between makes a span uncertain. A last begin with no loss since is open.
 */
void swl_halves_pair(struct swl_halves *halves);

void swl_halves_free(struct swl_halves *halves);

#endif
