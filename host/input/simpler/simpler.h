/* One of simpler's captures, in memory: its rows come in no order, so they cannot be streamed. */
#ifndef SWL_INPUT_SIMPLER_SIMPLER_H
#define SWL_INPUT_SIMPLER_SIMPLER_H

#include "base/array.h"
#include "base/error.h"
#include "base/map.h"

#include <jansson.h>

#define SWL_SIMPLER_MOST_ROWS (1u << 24)
#define SWL_SIMPLER_MOST_CORES 8192u
#define SWL_SIMPLER_MOST_THREADS 1024u

enum swl_simpler_kind {
    SWL_SIMPLER_KERNEL,
    SWL_SIMPLER_DISPATCH,
    SWL_SIMPLER_PHASE,
    SWL_SIMPLER_SUBMIT,
};

struct swl_simpler_row {
    uint64_t begin_ticks, end_ticks, task;
    uint64_t serial, run; /* with the core, they join a dispatch to its kernel */
    uint64_t argument;    /* a kernel's receive_to_start, or a phase's tasks_processed */
    uint32_t unit;        /* a core; of a phase or a submit, a thread */
    uint32_t phase;       /* its place in `phases` */
    uint8_t kind;
    bool has_task, has_argument;
    /* Set as the rows are laid out. */
    bool keyed;
    uint16_t name;
    uint32_t lane;
};

struct swl_simpler_task {
    int64_t kernels[3]; /* of the matrix core and the two vector cores; -1 = none */
};

struct swl_simpler_edge {
    uint64_t from, to;
};

struct swl_simpler {
    uint32_t epoch; /* its place among the launches of its rank */
    uint64_t hz;
    json_t *metadata;
    SWL_ARRAY(struct swl_simpler_row) rows;
    json_t *phases;           /* the distinct kinds of phase */
    uint64_t backward_rows;   /* left out: they end before they start */
    uint64_t dropped_records; /* by simpler's own count */
    bool truncated, has_host_phases, has_unfollowed_edges;
    /* From the side files. */
    SWL_ARRAY(struct swl_simpler_task) tasks;
    struct swl_map task_places;
    SWL_ARRAY(struct swl_simpler_edge) edges; /* distinct, and sorted by `from` */
    json_t *kernel_names;                     /* by their ids in decimal; may be NULL */
    json_t *notes;                            /* sentences */
};

/* records.c */
int swl_simpler_read(int fd, const char *path, struct swl_simpler *capture,
                     struct swl_error *error);

/* side.c. A side file that is unreadable becomes a note. */
int swl_simpler_read_side_files(const char *path, struct swl_simpler *capture,
                                struct swl_error *error);

/* edges.c. Leaves only edges between tasks that ran a kernel. */
int swl_simpler_bridge_edges(struct swl_simpler *capture, struct swl_error *error);

#endif
