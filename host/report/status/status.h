/* What each lane was in the middle of when its runner last looked, and which ranks are alike. */
#ifndef SWL_REPORT_STATUS_STATUS_H
#define SWL_REPORT_STATUS_STATUS_H

#include "base/array.h"
#include "base/output.h"
#include "report/place.h"

/* In the order in which they deserve attention. */
enum swl_lane_condition {
    SWL_LANE_IS_FROZEN,
    SWL_LANE_IS_STUCK,
    SWL_LANE_IS_DROPPING,
    SWL_LANE_IS_UNPUBLISHED,
    SWL_LANE_IS_WORKING,
    SWL_LANE_IS_IDLE,
    SWL_LANE_IS_CLOSED,
};

enum swl_runner_condition {
    SWL_RUNNER_DEAD,
    SWL_RUNNER_LIVE,
    SWL_RUNNER_FINISHED,
};

struct swl_open_span {
    struct swl_span_id id;
    uint32_t depth;
    bool keyed;
    bool certain;    /* if not, its end may lie in the unpublished tail */
    int64_t age_ns;  /* -1 = unknown */
    int64_t wall_ns; /* when it began; 0 = unknown */
    int64_t order_ns;
};

struct swl_lane_status {
    enum swl_lane_condition condition;
    int64_t silent_ns;                    /* at least; -1 for a closed lane */
    uint32_t unknown_begins;              /* dropped, still open, and not among `open` */
    SWL_ARRAY(struct swl_open_span) open; /* nested ones, outermost first; then keyed ones */
    struct swl_span_id last;              /* none where a later one may be hidden */
    int64_t last_end_ns;
};

struct swl_rank_status {
    const struct swl_timeline_rank *rank;
    enum swl_runner_condition runner;
    uint64_t shape, tasks; /* hashes of its lanes' states, and of the ids that they are stuck at */
    size_t group_size, group_first;
};

struct swl_status {
    const struct swl_timeline *timeline;
    struct swl_lane_status *lanes; /* as the timeline has them */
    struct swl_rank_status *ranks; /* equal ones together, the smallest group first */
};

/* How to open the timeline. */
#define SWL_STATUS_READING                                                             \
    {                                                                                  \
        .separate_hosts = true, .tail_only = true, .tolerant = true, .all_ranks = true \
    }

/* A lane is stuck once it has been silent so long in a span. Free `status` after a failure too. */
int swl_status_find(struct swl_timeline *timeline, int64_t stuck_after_ns,
                    struct swl_status *status, struct swl_error *error);

/* A dump tells what was open, and neither when nor for how long. */
bool swl_status_is_dump(const struct swl_timeline_rank *rank);

/* The innermost nested span that is open; failing that the oldest keyed one; or NULL. */
const struct swl_open_span *swl_status_innermost(const struct swl_lane_status *lane);

const char *swl_lane_condition_word(enum swl_lane_condition condition);

void swl_status_write_json(const struct swl_status *status, struct swl_output *output);

void swl_status_free(struct swl_status *status);

#endif
