/* One device's epoch, as simpler's files can hold it: rows of cycles at one exact rate. */
#ifndef SWL_EXPORT_SIMPLER_BLOCK_H
#define SWL_EXPORT_SIMPLER_BLOCK_H

#include "base/map.h"
#include "base/sorter.h"
#include "timeline/timeline.h"

/* A task on a core, or its dispatch. */
struct swl_block_row {
    struct swl_moment begin, end;
    int64_t error_ns;
    uint64_t task, token, received_ticks;
    int64_t arrival; /* among its block's rows, from 0 */
    uint32_t lane;   /* of a dispatch: the one that it names, or UINT32_MAX */
    uint32_t serial; /* among its core's rows, from 1. Of a dispatch: its row's; 0 = it has none */
    uint32_t kernel; /* the index of its label */
    bool is_dispatch, has_task, has_links, on_vector_core;
};

/* Its ends are places in `linked_tokens`, or SWL_MAP_NONE. */
struct swl_block_edge {
    uint32_t ends[2];
};

/* How a block's stamps become cycles, and where those lie. */
struct swl_block_cycles {
    bool are_ns; /* and not the counter's own ticks */
    uint64_t hz, first;
    int64_t extent_ns;
    int64_t earliest_ns, latest_ns; /* if placed: the limits of `first` on the axis */
};

struct swl_block {
    const struct swl_timeline_epoch *epoch;
    uint64_t core_rows, dispatch_rows;
    uint32_t core_count;
    uint32_t *serials; /* the latest of each of its device's lanes */
    struct swl_moment first;
    SWL_ARRAY(const struct swl_label *) labels; /* by their index; NULL where unused */
    SWL_ARRAY(struct swl_block_edge) edges;
    SWL_ARRAY(uint64_t) linked_tokens;
    struct swl_map edge_places, linked_places; /* by a link's id; by a row's arrival */
    struct swl_block_cycles cycles;            /* set with its tables */
};

bool swl_is_matrix_core(const struct swl_timeline_lane *lane);

/*
 * Returns 1, or 0 if the format has no place for the span. The blocks of a rank share `rows`, which
 * orders them by epoch, task and arrival.
 */
int swl_block_add(struct swl_block *block, const struct swl_span *span, struct swl_sorter *rows,
                  struct swl_error *error);

/* Whether the edge joins two tasks. If so, it gives their tokens. */
bool swl_block_edge_tokens(const struct swl_block *block, size_t index, uint64_t tokens[2]);

void swl_block_free(struct swl_block *block);

/* A sorter's key for a task id. */
static inline int64_t swl_task_key(uint64_t task)
{
    return (int64_t)(task ^ UINT64_C(1) << 63);
}

#endif
