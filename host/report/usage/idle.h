/* Why workers idle, and how much of communication and transfers is hidden under compute. */
#ifndef SWL_REPORT_USAGE_IDLE_H
#define SWL_REPORT_USAGE_IDLE_H

#include "report/summary/summary.h"
#include "report/usage/usage.h"

/* What a lane lacked before a task. Time that several could explain goes to the first. */
enum swl_owner {
    SWL_OWNER_INPUT,
    SWL_OWNER_HOST,
    SWL_OWNER_TRANSFER,
    SWL_OWNER_SCHEDULER,
    SWL_OWNERS,
};

struct swl_idle_parts {
    int64_t ns[SWL_OWNERS];
    /*
     * What ended with a transfer that no id or link ties to the task. That is chance, unless it is
     * so for most of what nothing else explains; swl_find_idle() moves it to where it belongs.
     */
    int64_t after_transfer_ns;
    int64_t unexplained_ns;
};

static inline void swl_add_idle(struct swl_idle_parts *sum, const struct swl_idle_parts *more)
{
    for (size_t owner = 0; owner < SWL_OWNERS; owner++)
        swl_add(&sum->ns[owner], more->ns[owner]);
    swl_add(&sum->after_transfer_ns, more->after_transfer_ns);
    swl_add(&sum->unexplained_ns, more->unexplained_ns);
}

/* What led up to a task: the one before it on its lane or, if that ended later, its input. */
struct swl_trace_back {
    struct swl_idle_parts idle;
    int64_t work_ns, last_ns; /* of all those tasks, and of the last */
    int64_t linked_ns;        /* the work of those that the next needed as its input */
    uint64_t tasks;
    const struct swl_label *label; /* the one with most of the work, if any has more than half */
    int64_t label_lead_ns;
};

struct swl_lane_idle {
    struct swl_idle_parts idle; /* all of a worker's time without a task */
    int64_t occupied_ns, end_ns;
    struct swl_trace_back back; /* of its last task */
};

/* The time in which any of some spans ran, and that in which compute ran too. */
struct swl_overlap {
    int64_t ns, hidden_ns;
};

struct swl_gap {
    const struct swl_track *track; /* NULL: there is none */
    int64_t begin_ns, end_ns;
};

struct swl_device_use {
    const struct swl_timeline_device *device;
    int64_t extent_ns, busy_ns; /* from its first task to its last, and while any ran */
    int64_t served_ns;          /* from the first launch, dispatch or task to the last task's end */
    struct swl_overlap communication, transfer;
    bool out_of_order; /* its lanes came too far out of step for the figures above to be known */
    uint64_t launches; /* that were joined to a task */
    int64_t latency_median_ns, latency_p99_ns, latency_max_ns;
    struct swl_idle_parts idle; /* summed over its workers */
    struct swl_gap longest[SWL_OWNERS];
};

struct swl_idle {
    struct swl_lane_idle *lanes;              /* by the lane's index; NULL if nothing was asked */
    SWL_ARRAY(struct swl_device_use) devices; /* those with tasks, in the timeline's order */
};

/*
 * Walks again, if anything was recorded that could own idle time or overlap with compute. `idle`
 * starts zeroed; free it whatever comes.
 */
int swl_find_idle(struct swl_timeline *timeline, const struct swl_summary *summary,
                  const struct swl_usage *usage, const char *barrier, struct swl_idle *idle,
                  struct swl_error *error);

void swl_idle_free(struct swl_idle *idle);

#endif
