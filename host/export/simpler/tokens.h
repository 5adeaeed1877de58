/* There a name follows from the token, so an id that is absent or has another name gets a new one.
 */
#ifndef SWL_EXPORT_SIMPLER_TOKENS_H
#define SWL_EXPORT_SIMPLER_TOKENS_H

#include "export/simpler/block.h"

/* What a token stands for: the index of its label on a matrix and on a vector core, or -1. */
struct swl_block_task {
    uint64_t token;
    int64_t kernels[2];
};

/* The caller sets the first four, and zeroes the rest. */
struct swl_mint {
    struct swl_block *block;
    struct swl_sorter *cores; /* gets the rows, by lane and serial */
    struct swl_sorter *tasks; /* gets each swl_block_task, in the order of their first rows */
    struct swl_error *error;
    /* Of the id whose rows are coming. */
    struct swl_block_task task;
    int64_t first_arrival;
    bool is_used;
    struct swl_map stranger_places; /* kernel, core and has_task -> stranger_arrivals */
    SWL_ARRAY(int64_t) stranger_arrivals;
    struct swl_sorter strangers; /* rows that need a new id; those that share one come together */
    struct swl_sorter used_ids;  /* among those that could be minted */
};

/* Takes the rows of cores, by task and arrival. */
int swl_mint_take(struct swl_mint *mint, struct swl_block_row *row);

/* Comes after the last. */
int swl_mint_finish(struct swl_mint *mint);

void swl_mint_free(struct swl_mint *mint);

#endif
