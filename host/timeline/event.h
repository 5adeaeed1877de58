/* What a walk of a timeline shows. Exports and reports see this and nothing of the capture. */
#ifndef SWL_TIMELINE_EVENT_H
#define SWL_TIMELINE_EVENT_H

#include "base/error.h"
#include "clock/time.h"
#include "spans/batch.h"

struct swl_timeline_lane;
struct swl_timeline_epoch;

/* One lane during one epoch: its times are all on one clock. */
struct swl_track {
    uint32_t index; /* dense, from 0, in the order of rank, device, lane, epoch */
    const struct swl_timeline_lane *lane;
    const struct swl_timeline_epoch *epoch;
    const char *clock; /* the instance that its `ns` are on */
    bool placed;       /* on the axis. If not, `ns` count from the epoch's first stamp */
    bool timed;        /* if not, the counter has no rate at all and only ticks mean anything */
    uint64_t declared_hz;
    /* Its first and last stamp. After a step back or an ambiguous stamp, events may lie later. */
    int64_t begin_ns, end_ns;
    int64_t until_ns; /* how long its open spans and last loss are known to run; else end_ns */
};

/*
 * Any member but `context` may be NULL; a negative result ends the walk and is returned from it.
 * Ranks come one after another. A track's spans and holes come in its order of time, but that its
 * shared spans come last; its samples in theirs. Tracks interleave. Spans come as they end:
 * children before their parent.
 */
struct swl_visitor {
    void *context;
    /* Spans and instants, many at a time. */
    int (*batch)(void *context, const struct swl_batch *batch);
    /* The same, one by one. `opened` says that it had a row at its start. */
    int (*span)(void *context, const struct swl_span *span, bool opened);
    int (*sample)(void *context, const struct swl_sample *sample);
    int (*hole)(void *context, const struct swl_hole *hole);
    /* Nothing more comes of this rank's tracks, so state that was kept for them can go. */
    int (*rank_done)(void *context, size_t rank_index);
    bool wants_starts;    /* rows of SWL_PHASE_START, in batches alone */
    bool wants_links;     /* costs two more passes over a rank that has any */
    bool wants_launches;  /* with those, a link from each launch to its task */
    bool wants_all_links; /* beyond the limit, in memory that grows with them */
};

/*
 * Visits a timeline in shares: ranks, or some lanes of a large one. Each share is walked on a
 * thread of its own, with labels and a visitor of its own. Then it is joined: one share at a time,
 * in the timeline's order, on any thread. Any member may be NULL.
 */
struct swl_sharer {
    void *context;
    /* Fills in a zeroed visitor, whose `rank_done` ends the share. Its failures go to `error`. */
    int (*start)(void *context, struct swl_visitor *visitor, struct swl_error *error);
    /*
     * Takes in and frees a visitor's context. Its labels lead to the timeline's by `common`, and
     * end with this call. After a failure, `status` is negative, and it only frees and returns
     * that.
     */
    int (*join)(void *context, void *own, int status);
    int (*rank_done)(void *context, size_t rank_index); /* after its last share is joined */
    bool whole_ranks;
};

#endif
