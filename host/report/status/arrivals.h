/* How often each party has arrived at the spans in which lanes now stand. */
#ifndef SWL_REPORT_STATUS_ARRIVALS_H
#define SWL_REPORT_STATUS_ARRIVALS_H

#include "timeline/timeline.h"

#define SWL_MOST_GATES 32

struct swl_arrivals {
    uint64_t count, task; /* the id of the latest */
    bool has_task;
};

/* A party is a rank, or where there is only one, a lane. */
struct swl_attendance {
    const char *names[SWL_MOST_GATES];
    size_t name_count;
    struct swl_arrivals (*parties)[SWL_MOST_GATES];
    bool whole; /* counted from the captures' starts; if not, only the ids mean anything */
};

static inline size_t swl_party_count(const struct swl_timeline *timeline)
{
    return timeline->rank_count > 1 ? timeline->rank_count : timeline->lane_count;
}

static inline size_t swl_party_of(const struct swl_timeline *timeline,
                                  const struct swl_timeline_lane *lane)
{
    return timeline->rank_count > 1 ? lane->device->rank->index : lane->index;
}

/*
 * Fills `parties`, which the caller frees. `tails` shows only the captures' ends, so they are read
 * again from their starts, if they hold no more than `most_bytes`.
 */
int swl_attendance_take(struct swl_attendance *attendance, struct swl_timeline *tails,
                        uint64_t most_bytes, struct swl_error *error);

#endif
