/* Lanes are of one kind if they have one role, and one name but for its numbers. */
#ifndef SWL_REPORT_USAGE_KINDS_H
#define SWL_REPORT_USAGE_KINDS_H

#include "base/array.h"
#include "timeline/timeline.h"

struct swl_kind {
    uint32_t role;
    char name[64]; /* "aic" for "aic 3"; may be empty */
};

struct swl_kinds {
    SWL_ARRAY(struct swl_kind) all;
    uint32_t *of_lane; /* by the lane's index */
};

/* `kinds` starts zeroed; free it whatever comes. False when memory is out. */
bool swl_kinds_find(const struct swl_timeline *timeline, struct swl_kinds *kinds);
void swl_kinds_free(struct swl_kinds *kinds);

#endif
