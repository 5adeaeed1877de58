/* One device's epoch, as simpler's files can hold it: rows of cycles at one exact rate. */
#ifndef SWL_EXPORT_SIMPLER_BLOCK_H
#define SWL_EXPORT_SIMPLER_BLOCK_H

#include "base/array.h"
#include "base/map.h"
#include "timeline/timeline.h"

struct swl_block_row {
    struct swl_moment begin, end; /* once the block is settled, `ticks` are the cycles to write */
    int64_t error_ns;
    uint64_t task, token, received_ticks;
    uint32_t lane;   /* of a dispatch: the one that it names, or UINT32_MAX */
    uint32_t serial; /* among its core's rows, from 1. Of a dispatch: its row's; 0 = it has none */
    bool has_task;
};

/* What a token stands for: the index of its label on a matrix and on a vector core, or -1. */
struct swl_block_task {
    uint64_t token;
    int64_t kernels[2];
};

struct swl_block_edge {
    uint64_t ends[2];
    unsigned seen;
};

struct swl_block {
    const struct swl_timeline_epoch *epoch;
    SWL_ARRAY(struct swl_block_row) cores, dispatches;
    SWL_ARRAY(struct swl_block_task) tasks;
    SWL_ARRAY(struct swl_block_edge) edges;     /* whole where `seen` is 3 */
    SWL_ARRAY(const struct swl_label *) labels; /* by their index; NULL where unused */
    struct swl_map task_places, minted_places, edge_places;
    uint64_t minted;
    /* Set by swl_block_settle(). */
    uint64_t hz, first_ticks, matched_dispatches;
    int64_t extent_ns;
    int64_t earliest_ns, latest_ns; /* if placed: the limits of first_ticks on the axis */
};

bool swl_is_matrix_core(const struct swl_timeline_lane *lane);

/* Returns 1, or 0 if the format has no place for the span. */
int swl_block_add(struct swl_block *block, const struct swl_span *span, struct swl_error *error);

void swl_block_settle(struct swl_block *block);

void swl_block_free(struct swl_block *block);

#endif
