/* Takes dispatches, starts and link ends in their order of time, and finds each task's wait. */
#ifndef SWL_REPORT_SUMMARY_SWEEP_H
#define SWL_REPORT_SUMMARY_SWEEP_H

#include "base/map.h"
#include "report/summary/waits.h"

/* A span's events come together, in this order. */
enum swl_event_kind {
    SWL_EVENT_DISPATCH,
    SWL_EVENT_INPUT,
    SWL_EVENT_START,
    SWL_EVENT_OUTPUT,
};

struct swl_task_event {
    struct swl_span_id span;
    int64_t begin_ns, end_ns, error_ns;
    union {
        uint64_t link;        /* of an input or output */
        int64_t lane_free_ns; /* of a start: when the lane's task before it ended */
    };
    uint32_t serial; /* of the span, in the walk */
    uint8_t kind;
    bool takes_dispatch, linked; /* of a start */
    bool queues;                 /* likewise: it is one of its lane's tasks */
};

/* A dispatch or a link that awaits its task. Those of one key form a ring, the newest in the map.
 */
struct swl_awaited {
    struct swl_span_id span;
    int64_t begin_ns, end_ns, error_ns;
    uint32_t next;
    uint32_t node; /* of a link's source, for the critical path */
};

struct swl_path_node {
    struct swl_step step;
    uint32_t before;
    int64_t input_ns; /* when its task's last input ended */
    bool linked;      /* it, or a node before it, has a link */
    bool is_block;    /* of the same task as the node before it */
};

struct swl_wait_tally {
    struct swl_wait_row row;
    struct swl_distribution lengths;
};

/* Zeroed but for `waits`, it is ready. */
struct swl_sweep {
    struct swl_waits *waits;
    struct swl_map by_key;
    SWL_ARRAY(struct swl_awaited) awaited;
    size_t awaited_count;
    uint32_t first_free;      /* valid while awaited_count < awaited.count */
    struct swl_awaited input; /* the last to end of the coming start's */
    SWL_ARRAY(struct swl_wait_tally) by_label;
    SWL_ARRAY(struct swl_path_node) nodes;
    struct swl_map latest; /* by track, its last task; by epoch and id, the last with an input */
    bool has_last;
    uint32_t last_node; /* of the linked ones, the one that ends last */
};

/* Each returns false when memory is out. */
bool swl_sweep_event(struct swl_sweep *sweep, const struct swl_task_event *event);
bool swl_sweep_end_rank(struct swl_sweep *sweep);
bool swl_sweep_finish(struct swl_sweep *sweep);

void swl_sweep_free(struct swl_sweep *sweep);

#endif
