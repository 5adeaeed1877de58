/* How much of each name each lane ran. With the steps, it is all that peers are compared by. */
#ifndef SWL_REPORT_USAGE_USAGE_H
#define SWL_REPORT_USAGE_USAGE_H

#include "report/summary/summary.h"
#include "report/usage/kinds.h"
#include "report/usage/steps.h"
#include "report/usage/values.h"
#include "report/usage/waiting.h"

/* The closed spans of one name on one lane. A keyed span's self time is its length. */
struct swl_use {
    const struct swl_label *label;
    uint64_t count;
    int64_t self_ns;
    double squares; /* of the self times */
    double size;    /* the sum of their `flops` or `bytes` */
    uint8_t activity;
    bool keyed, has_children;
};

struct swl_lane_usage {
    size_t first_use, use_count;
    int64_t wait_ns;     /* the self time of its nested waits */
    int64_t hole_ns;     /* while markers were being lost */
    uint32_t task_depth; /* of its outermost spans that are no steps, by their task ids if any */
    bool launches;
};

struct swl_usage {
    struct swl_kinds kinds;
    struct swl_steps steps;
    struct swl_values values;
    SWL_ARRAY(struct swl_use) uses;
    struct swl_lane_usage *lanes;                 /* by the lane's index */
    SWL_ARRAY(struct swl_meeting_signs) meetings; /* by label */
    SWL_ARRAY(const struct swl_label *) met_in;   /* the labels that proved to be meetings */
};

/* In one walk with the summary. Both start zeroed; free them whatever comes. `barrier` may be NULL.
 */
int swl_usage_gather(struct swl_timeline *timeline, const char *barrier,
                     struct swl_summary *summary, struct swl_usage *usage, struct swl_error *error);

void swl_usage_free(struct swl_usage *usage);

/* As declared, unless lanes were seen to meet in spans of that name. */
static inline enum swl_activity swl_activity_of(const struct swl_usage *usage,
                                                const struct swl_label *label,
                                                enum swl_activity declared)
{
    bool meets = !swl_activity_waits(declared) && label->index < usage->meetings.capacity &&
                 swl_is_meeting(&usage->meetings.items[label->index]);
    return meets ? SWL_ACTIVITY_COLLECTIVE : declared;
}

/* The same for a share's own label, whose first note it takes. */
enum swl_activity swl_own_activity_of(const struct swl_usage *usage, const struct swl_label *label,
                                      enum swl_activity declared);

#endif
