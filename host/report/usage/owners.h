/* Takes a rank's tasks, and what they wait for, in their order of time, and accounts for each gap.
 */
#ifndef SWL_REPORT_USAGE_OWNERS_H
#define SWL_REPORT_USAGE_OWNERS_H

#include "report/usage/idle.h"

/* At one moment, they come in this order. */
enum swl_happening_kind {
    SWL_HAPPENING_LAUNCH,
    SWL_HAPPENING_DISPATCH,
    SWL_HAPPENING_ARRIVAL, /* a transfer's end */
    SWL_HAPPENING_OUTPUT,  /* the end of a link's source */
    SWL_HAPPENING_INPUT,   /* the start of a link's target */
    SWL_HAPPENING_TASK,
};

struct swl_happening {
    const struct swl_track *track;
    const struct swl_label *label;
    int64_t at_ns, begin_ns, end_ns; /* the last two are its span's */
    uint64_t id;                     /* of the task, or the link */
    uint32_t error_ns;
    uint8_t device; /* the task's, by its place in the rank */
    uint8_t kind, activity;
    bool has_id : 1, beside : 1; /* a keyed span does not occupy its lane */
};

/* Something that a task may have waited for. */
struct swl_enabler {
    const struct swl_track *track; /* NULL: there is none */
    int64_t begin_ns, ready_ns;
    uint32_t error_ns;
    bool is_transfer, taken;
    struct swl_trace_back back; /* of an input */
};

/* When the newer of the two is full the older is forgotten, which bounds their memory. */
struct swl_enablers {
    SWL_ARRAY(struct swl_enabler) all;
    struct swl_map places; /* kind and device, id -> all */
};

struct swl_union {
    int64_t ns, until_ns;
};

enum swl_union_kind {
    SWL_UNION_ALL,
    SWL_UNION_COMPUTE,
    SWL_UNION_COMMUNICATION,
    SWL_UNION_TRANSFER,
    SWL_UNION_COMPUTE_OR_COMMUNICATION,
    SWL_UNION_COMPUTE_OR_TRANSFER,
    SWL_UNIONS,
};

struct swl_device_state {
    struct swl_device_use time;
    const struct swl_track *clock; /* any track on the clock of the times here */
    int64_t since_ns;              /* when anything first happened for it */
    int64_t first_ns, latest_ns;   /* the starts of its tasks */
    struct swl_union unions[SWL_UNIONS];
    int64_t until_ns[SWL_OWNERS]; /* when its latest task got what it needed from each */
    uint64_t turns[SWL_OWNERS], free_runs[SWL_OWNERS]; /* see by_pace() */
    struct swl_enabler arrival;                        /* the latest */
    struct swl_distribution latencies;
};

struct swl_lane_state {
    const struct swl_track *track; /* of its latest task */
    int64_t input_at_ns;           /* the start that `input` and `transfer` are for */
    struct swl_enabler input, transfer;
};

/* Zeroed but for `idle`, it is ready. */
struct swl_owners {
    struct swl_idle *idle;
    const struct swl_timeline_rank *rank;
    struct swl_device_state *devices; /* by their place in the rank */
    struct swl_lane_state *lanes;     /* likewise */
    uint32_t first_lane;
    struct swl_enablers newer, older;
};

/* Each returns false when memory is out. */
bool swl_owners_begin_rank(struct swl_owners *owners, const struct swl_timeline_rank *rank);
bool swl_owners_take(struct swl_owners *owners, const struct swl_happening *happening);
bool swl_owners_end_rank(struct swl_owners *owners);

void swl_owners_free(struct swl_owners *owners);

#endif
