/*
 * A Chrome trace on its way to a capture. Events come in any order, so each becomes a row, and the
 * rows are sorted on disk. Memory grows with names, threads, launches and flows alone.
 */
#ifndef SWL_INPUT_CHROME_TRACE_H
#define SWL_INPUT_CHROME_TRACE_H

#include "base/sorter.h"
#include "input/chrome/lanes.h"
#include "input/chrome/names.h"

#define SWL_CHROME_OPEN INT64_MAX /* the end of a span that has none */
#define SWL_CHROME_UNIX_NS \
    INT64_C(1000000000000000000) /* from here, in 2001, a time is Unix time */

/* The first of the common names. */
enum {
    SWL_CHROME_LAUNCH,
    SWL_CHROME_DEVICE,
};

enum swl_chrome_kind {
    SWL_CHROME_SPAN,
    SWL_CHROME_INSTANT,
    SWL_CHROME_COUNTER,
    SWL_CHROME_BEGIN, /* these two until they are paired */
    SWL_CHROME_END,
    SWL_CHROME_FLOW_START,
    SWL_CHROME_FLOW_STEP,
    SWL_CHROME_FLOW_END,
    SWL_CHROME_FLOW_END_AHEAD, /* at the next span of its lane, not the one around it */
};

struct swl_chrome_row {
    int64_t begin_ns, end_ns;
    uint64_t serial; /* its event's place in the file */
    uint64_t task;
    uint64_t value; /* a counter's; the task that a span may launch; what joins a flow's rows */
    uint64_t pair;  /* what joins a begin to its end */
    uint32_t lane;  /* its place in `lanes` */
    struct swl_chrome_name name; /* a flow's is a common one */
    uint8_t kind, argument_count;
    bool has_task, async, may_launch;
    struct swl_chrome_argument {
        int64_t value;
        uint16_t name;
    } arguments[SWL_CHROME_MOST_ARGUMENTS + 1]; /* only those in use are stored */
};

/* What is counted for a warning. */
enum swl_chrome_fault {
    SWL_CHROME_MALFORMED,
    SWL_CHROME_OUT_OF_RANGE,
    SWL_CHROME_UNKNOWN_PHASE,
    SWL_CHROME_LONE_END,
    SWL_CHROME_LONE_FLOW,
    SWL_CHROME_SURPLUS_ARGUMENT,
    SWL_CHROME_ROUNDED_COUNTER,
    SWL_CHROME_FAULTS,
};

/* A flow's row, and the span that it touches. */
struct swl_chrome_touch {
    uint64_t flow, serial, task;
    int64_t ns;
    uint32_t lane;
    uint16_t name;
    uint8_t kind;
};

struct swl_chrome_link {
    uint64_t source_serial, target_task;
    uint32_t target_lane;
    uint16_t name;
};

struct swl_chrome {
    struct swl_error *error;
    struct swl_chrome_lanes lanes;
    struct swl_chrome_names names;
    struct swl_sorter rows, halves;
    struct swl_map counter_lanes;
    struct swl_map task_pages; /* for each run of ids, the lanes that ran those tasks */
    SWL_ARRAY(struct swl_chrome_page) pages;
    SWL_ARRAY(struct swl_chrome_touch) touches;
    SWL_ARRAY(struct swl_chrome_link) links; /* by their sources */
    struct swl_map first_links;              /* of each span that any link touches, by its serial */
    uint64_t events, timed_events, unix_events, flow_rows;
    uint64_t faults[SWL_CHROME_FAULTS];
    bool is_pytorch;
};

static inline size_t swl_chrome_row_bytes(const struct swl_chrome_row *row)
{
    return offsetof(struct swl_chrome_row, arguments) +
           row->argument_count * sizeof *row->arguments;
}

/* Links and overlapping spans need a task id. This one is far above those that traces give. */
static inline uint64_t swl_chrome_spare_task(const struct swl_chrome_row *row)
{
    return UINT64_C(1000000000000) + row->serial;
}

static inline uint64_t swl_chrome_task(const struct swl_chrome_row *row)
{
    return row->has_task ? row->task : swl_chrome_spare_task(row);
}

/* rows.c. Of rows that start together, parents come first. */
int swl_chrome_add_event(struct swl_chrome *trace, const struct swl_chrome_event *event);
int swl_chrome_add_row(struct swl_chrome *trace, const struct swl_chrome_row *row);
const struct swl_chrome_lane *swl_chrome_lane_of_task(const struct swl_chrome *trace,
                                                      uint64_t task);

/* The steps after that, in their order: pairs.c, flows.c, markers.c. */
int swl_chrome_pair(struct swl_chrome *trace);
int swl_chrome_link_flows(struct swl_chrome *trace);

/* Adds `shift_ns` to each time. Fills in `end->kept`. */
int swl_chrome_write_markers(struct swl_chrome *trace, int64_t shift_ns, struct swl_writer *writer,
                             struct swl_end_meta *end);

#endif
