/* What each lane was in the middle of when its runner last looked, and which ranks are alike. */
#ifndef SWL_REPORT_STATUS_STATUS_H
#define SWL_REPORT_STATUS_STATUS_H

#include "base/array.h"
#include "report/place.h"
#include "report/status/pace.h"
#include "report/usage/waiting.h"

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
    enum swl_activity activity;
    uint32_t depth;
    bool keyed;
    bool certain;       /* if not, its end may lie in the unpublished tail */
    int64_t age_ns;     /* -1 = unknown */
    int64_t age_cycles; /* likewise; the host has none */
    int64_t wall_ns;    /* when it began; 0 = unknown */
    int64_t order_ns;
};

struct swl_lane_status {
    enum swl_lane_condition condition;
    int64_t silent_ns;                    /* at least; -1 for a closed lane */
    uint32_t unknown_begins;              /* dropped, still open, and not among `open` */
    SWL_ARRAY(struct swl_open_span) open; /* nested ones, outermost first; then keyed ones */
    struct swl_span_id last;              /* none where a later one may be hidden */
    int64_t last_end_ns;
    struct swl_pace_meter meter;
    struct swl_lane_pace pace;
    const struct swl_open_span *wait; /* the innermost of `open` that is one, or NULL */
    bool unheard;                     /* as its rank is */
    bool waits;                       /* it has long been silent, for want of another */
    bool waits_for_device;            /* a host thread, whose rank's device has work */
};

struct swl_rank_status {
    const struct swl_timeline_rank *rank;
    enum swl_runner_condition runner;
    bool unheard;          /* its recording did not end, and yet nothing comes of it */
    uint64_t shape, tasks; /* hashes of its lanes' states, and of the ids that they are stuck at */
    size_t group_size, group_first;
};

struct swl_status_options {
    int64_t stuck_after_ns; /* of silence in a span */
    const char *barrier;    /* the name of a span at which all meet, or NULL */
    uint64_t history_bytes; /* in a hang, captures up to this size are read from their starts */
    bool in_cycles;         /* ages are wanted in ticks too; silence is the host's to measure */
    bool of_device;         /* it was looked at directly, so there is no runner to speak of */
};

#define SWL_STATUS_DEFAULTS                                       \
    {                                                             \
        .stuck_after_ns = 1000000000, .history_bytes = 128u << 20 \
    }

struct swl_status {
    struct swl_status_options options;
    const struct swl_timeline *timeline;
    struct swl_lane_status *lanes; /* as the timeline has them */
    struct swl_rank_status *ranks; /* equal ones together, the smallest group first */
};

/* How to open the timeline. */
#define SWL_STATUS_READING                                                             \
    {                                                                                  \
        .separate_hosts = true, .tail_only = true, .tolerant = true, .all_ranks = true \
    }

/* Each lane by itself; swl_judge() weighs them together. Free `status` after a failure too. */
int swl_status_find(struct swl_timeline *timeline, const struct swl_status_options *options,
                    struct swl_status *status, struct swl_error *error);

/* Sorts `ranks`, once the lanes' conditions are final. */
void swl_status_group(struct swl_status *status);

/* A dump tells what was open, and neither when nor for how long. */
bool swl_status_is_dump(const struct swl_timeline_rank *rank);

/* The innermost nested span that is open; failing that the oldest keyed one; or NULL. */
const struct swl_open_span *swl_status_innermost(const struct swl_lane_status *lane);

const char *swl_lane_condition_word(enum swl_lane_condition condition);

/* For people: "waiting", or else its condition. */
const char *swl_lane_state_word(const struct swl_lane_status *lane);

void swl_status_free(struct swl_status *status);

#endif
