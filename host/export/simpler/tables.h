/* A block's rows, on disk in the orders in which its files list them. */
#ifndef SWL_EXPORT_SIMPLER_TABLES_H
#define SWL_EXPORT_SIMPLER_TABLES_H

#include "export/simpler/block.h"

struct swl_block_tables {
    struct swl_sorter cores;      /* rows, by lane and serial */
    struct swl_sorter tasks;      /* each swl_block_task, in the order of their first rows */
    struct swl_sorter dispatches; /* the rows that found a core's, by task and time */
    uint64_t matched_dispatches;
};

/*
 * Takes the block's rows, which come next in `rows`, and settles its cycles and its edges.
 * `tables` starts zeroed; free it whatever comes.
 */
int swl_block_tables_fill(struct swl_block_tables *tables, struct swl_block *block,
                          struct swl_sorter *rows, struct swl_error *error);

void swl_block_tables_free(struct swl_block_tables *tables);

#endif
