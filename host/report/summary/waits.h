/* Why tasks started late, from dispatch spans and links, and the critical path through them. */
#ifndef SWL_REPORT_SUMMARY_WAITS_H
#define SWL_REPORT_SUMMARY_WAITS_H

#include "report/place.h"
#include "report/summary/summary.h"

/*
 * Lanes reach the matching out of step, by up to this many dispatches, starts and link ends; and
 * as many dispatches and links may await their task. The critical path lifts both limits.
 */
#define SWL_MOST_AWAITED 131072
#define SWL_LATEST_STARTS 5

/* A wait runs from a task's dispatch, or else its last input's end, to its start. */
struct swl_wait {
    int64_t input_ns;    /* a task that is linked to it had not ended */
    int64_t dispatch_ns; /* on the critical path alone: it was ready, and not yet dispatched */
    int64_t lane_ns;     /* then its lane was busy with another task */
    int64_t idle_ns;     /* then nothing that was recorded held it back */
};

static inline int64_t swl_wait_ns(const struct swl_wait *wait)
{
    int64_t sum_ns = wait->input_ns;
    swl_add(&sum_ns, wait->dispatch_ns);
    swl_add(&sum_ns, wait->lane_ns);
    swl_add(&sum_ns, wait->idle_ns);
    return sum_ns;
}

struct swl_wait_row {
    const struct swl_label *label;
    uint64_t count, dispatched;
    uint64_t unresolved; /* waits inside the clock bound */
    struct swl_wait sum;
    int64_t median_ns, p99_ns, max_ns;
};

struct swl_late_start {
    struct swl_span_id task, input; /* the input that ended last */
    struct swl_wait wait;
};

/* The steps' waits and work add up to the path's length. */
struct swl_step {
    struct swl_span_id task;
    int64_t begin_ns, work_ns; /* up to its end, or to the next step's start if that is earlier */
    struct swl_wait wait;      /* since the step before */
};

struct swl_waits {
    SWL_ARRAY(struct swl_wait_row) names; /* the most waiting first */
    struct swl_late_start latest[SWL_LATEST_STARTS];
    size_t latest_count;
    uint64_t unmatched; /* dispatches and links whose task was not found */
    bool overflowed;    /* some of those for want of room */
    bool has_path;      /* it was asked for */
    SWL_ARRAY(struct swl_step) path;
};

/* Walks again, if there are dispatches or links. `waits` starts zeroed; free it whatever comes. */
int swl_find_waits(struct swl_timeline *timeline, const struct swl_summary *summary,
                   bool critical_path, struct swl_waits *waits, struct swl_error *error);

void swl_waits_free(struct swl_waits *waits);

#endif
