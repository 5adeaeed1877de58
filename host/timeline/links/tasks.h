/*
 * Which spans a link means. A task id may be used again in each launch, and a task may run as
 * several blocks (spans of one device with one id and name), or as none.
 */
#ifndef SWL_TIMELINE_LINKS_TASKS_H
#define SWL_TIMELINE_LINKS_TASKS_H

#include "base/order.h"
#include "timeline/timeline.h"

#define SWL_NO_RUN UINT32_MAX

/* What tells a span from the others of its rank. */
struct swl_span_key {
    uint64_t task, begin_ticks;
    uint32_t track;
    uint32_t level; /* 0 for a keyed span; else its depth + 1 */
};

static inline int swl_span_key_order(const struct swl_span_key *one,
                                     const struct swl_span_key *other)
{
    return SWL_ORDER(one->track, other->track)
               ?: SWL_ORDER(one->task, other->task)
               ?: SWL_ORDER(one->begin_ticks, other->begin_ticks)
               ?: SWL_ORDER(one->level, other->level);
}

static inline struct swl_span_key swl_span_key_of(const struct swl_batch *batch, size_t row)
{
    struct swl_traits traits = batch->traits[row];
    uint32_t level = traits.kind == SWL_SPAN_KEYED ? 0 : traits.depth + 1u;
    /* A row without a task must not pass for task 0. */
    return (struct swl_span_key){ traits.has_task ? batch->task[row] : 0, batch->begin_ticks[row],
                                  batch->track->index, traits.has_task ? level : ~level };
}

/* One time that a task ran on a track. */
struct swl_run {
    struct swl_span_key key;
    int64_t begin_ns, end_ns;
    const struct swl_timeline_epoch *epoch;
    uint32_t label, launch;
    bool selected;
};

struct swl_link {
    struct swl_link_side {
        const struct swl_track *track; /* NULL if the device has no such lane */
        uint64_t task;
        uint32_t run; /* the result: an index into `runs`, or SWL_NO_RUN */
        bool in_turn; /* its task ran there once for each such link */
    } sides[2];       /* the source, and the target */
    const struct swl_track *writer;
    const struct swl_label *label;
    int64_t written_ns;
    uint32_t launch, serial;
};

struct swl_task_graph {
    SWL_ARRAY(struct swl_link) links;
    SWL_ARRAY(struct swl_run) runs; /* of the tasks that links name */
    bool whole;                     /* no link and no run is missing, so they can be counted */
};

/* Sets each side's `run`. It reorders both arrays. False when memory is out. */
bool swl_task_graph_solve(struct swl_task_graph *graph);

#endif
