/* Which spans are waits: those that say so, and those that lanes leave together. */
#ifndef SWL_REPORT_USAGE_WAITING_H
#define SWL_REPORT_USAGE_WAITING_H

#include "base/array.h"
#include "timeline/event.h"

/* What a span's category, name and arguments say that it does. */
enum swl_activity {
    SWL_ACTIVITY_WORK,
    SWL_ACTIVITY_TRANSFER,   /* the argument `transfer`, or a lane of that role */
    SWL_ACTIVITY_WAIT,       /* the category or the argument `wait` */
    SWL_ACTIVITY_COLLECTIVE, /* the argument `collective`, or the name `barrier`; a wait too */
};

/* `barrier` is what --barrier gave, or NULL. */
enum swl_activity swl_declared_activity(const struct swl_span *span, const char *barrier);

static inline bool swl_activity_waits(enum swl_activity activity)
{
    return activity >= SWL_ACTIVITY_WAIT;
}

#define SWL_LEAST_VISITS 3 /* that can show anything */

struct swl_visit {
    int64_t begin_ns, end_ns;
    /* The lengths of this visit, on all lanes that were weighed so far. */
    double least_ns, sum_ns;
    uint32_t lanes;
};

/* Some spans of one name on one track, chosen by their count, so that lanes choose alike. */
struct swl_visits {
    const struct swl_track *track;
    int64_t origin_ns;   /* when the lane's first span began */
    int64_t error_ns;    /* the widest clock bound of those chosen */
    uint64_t span_count; /* of all, chosen or not */
    int64_t total_ns;
    SWL_ARRAY(struct swl_visit) chosen;
};

/* The count, from 1, of the span to choose after that one: all at first, then ever fewer. */
static inline uint64_t swl_next_visit(uint64_t count)
{
    return count + 1 + (count < 8 ? 0 : count / 2);
}

/* The evidence about one name. Pairs of lanes weigh by how much their lengths differ. */
struct swl_meeting_signs {
    double weight_for, weight_against;
    double weight_rare; /* of the second: pairs that left together, but seldom entered apart */
    double early_share; /* of a visit, on average: the time before the last lane has come */
};

/* `other` is the lane that was `one` last time, or is empty. */
void swl_weigh_meeting(struct swl_meeting_signs *meeting, struct swl_visits *one,
                       const struct swl_visits *other);

/* Whether lanes leave it together, time after time, having entered apart. */
static inline bool swl_is_meeting(const struct swl_meeting_signs *meeting)
{
    return meeting->weight_for > meeting->weight_against;
}

/* Among many lanes that are late in turn, any two seldom differ, and yet most visits have one. */
bool swl_may_be_meeting(const struct swl_meeting_signs *meeting);

#endif
