/* Where the time went: by name, by category and by lane. It borrows from its timeline. */
#ifndef SWL_REPORT_SUMMARY_SUMMARY_H
#define SWL_REPORT_SUMMARY_SUMMARY_H

#include "report/summary/tally.h"
#include "timeline/timeline.h"

/* For a category, `label` is any one of its names. */
struct swl_row {
    const struct swl_label *label;
    struct swl_figures figures;
};

/* The parts add up to `elapsed_ns`. Keyed spans take no part. */
struct swl_lane_time {
    int64_t elapsed_ns;    /* from the device's first stamp to its last, in each epoch */
    int64_t busy_ns;       /* the self time of closed spans */
    int64_t unfinished_ns; /* that of the others */
    int64_t blocked_ns;    /* waiting for room in the ring */
    int64_t unknown_ns;    /* in no span, while markers were being lost */
    int64_t idle_ns;       /* in no selected span */
};

/* Both lists are sorted with the most self time first. */
struct swl_breakdown {
    const struct swl_timeline_device *device; /* NULL: all together */
    SWL_ARRAY(struct swl_row) names, categories;
    size_t lane_count;
    struct swl_lane_time time;
    uint64_t lost;
};

/* A lane's outermost spans that have a task id; if none has, its outermost spans. */
struct swl_tasks {
    uint32_t level; /* of swl_task_level(); SWL_NO_TASKS if there are none */
    uint64_t count; /* of closed ones */
    int64_t total_ns, open_ns;
    int64_t first_ns, last_ns;
    int64_t first_error_ns, last_error_ns;
};

#define SWL_NO_TASKS UINT32_MAX

#define SWL_LEVEL_DEPTH 0xffffu

/* Spans with a task id come first, and then the outer ones. */
static inline uint32_t swl_level_of(struct swl_traits traits)
{
    return traits.place ^ SWL_TRAITS(.has_task = true).place;
}

static inline uint32_t swl_task_level(const struct swl_span *span)
{
    return swl_level_of(SWL_TRAITS(.depth = (uint16_t)span->depth, .has_task = span->has_task));
}

struct swl_lane_summary {
    const struct swl_timeline_lane *lane;
    struct swl_lane_time time;
    int64_t in_flight_ns; /* while any keyed span was open */
    uint64_t spans, lost;
    bool lost_uncounted;
    /* The clock of the times below and of `tasks`. NULL if there is no span, or no one clock. */
    const struct swl_track *track;
    int64_t origin_ns; /* the run's start on that clock */
    int64_t first_ns, last_ns;
    struct swl_tasks tasks;
};

struct swl_summary {
    const struct swl_timeline *timeline;
    struct swl_breakdown combined;
    SWL_ARRAY(struct swl_breakdown) devices;  /* those with a selected lane */
    SWL_ARRAY(struct swl_lane_summary) lanes; /* the selected ones, in the timeline's order */
    bool has_dispatches;
};

/* `summary` starts zeroed. Free it after a failure too. */
int swl_summarize(struct swl_timeline *timeline, struct swl_summary *summary,
                  struct swl_error *error);

struct swl_account;
struct swl_ledger;

/*
 * Goes along on the summary's walk, share by share: see struct swl_sharer. Those that return
 * anything return 0, NULL or false when memory is out.
 */
struct swl_companion {
    void *context;
    void *(*start)(void *context); /* a share's `own` */
    /* Sees an account's first closed span. Returns the count at which it will see another. */
    uint64_t (*look)(void *own, struct swl_account *account, const struct swl_span *span);
    bool (*sample)(void *own, const struct swl_sample *sample);
    void (*hole)(void *own, const struct swl_hole *hole);
    bool (*join)(void *own, struct swl_ledger *ledger);
    void (*end)(void *own, struct swl_ledger *ledger); /* frees it and the notes, joined or not */
    bool (*rank_done)(void *context);
};

/* As swl_summarize(). `companion` may be NULL. */
int swl_summarize_with(struct swl_timeline *timeline, const struct swl_companion *companion,
                       struct swl_summary *summary, struct swl_error *error);

void swl_summary_free(struct swl_summary *summary);

/* A keyed span on a scheduler's lane: its key is the id of the task that it hands out. */
bool swl_is_dispatch(const struct swl_span *span);

#endif
