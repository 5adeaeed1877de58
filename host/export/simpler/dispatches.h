/* A task takes the oldest dispatch of its id that was in flight when it began. */
#ifndef SWL_EXPORT_SIMPLER_DISPATCHES_H
#define SWL_EXPORT_SIMPLER_DISPATCHES_H

#include "export/simpler/block.h"

/* Adds a row to a sorter that orders by task and time. */
int swl_add_by_task(struct swl_sorter *sorter, const struct swl_block_row *row,
                    struct swl_error *error);

/*
 * `offered` is ordered by task and time. Those of it that a row of `cores` takes go to `taken` in
 * that order, with that row's lane and serial.
 */
int swl_match_dispatches(struct swl_sorter *cores, struct swl_sorter *offered,
                         struct swl_sorter *taken, uint64_t *taken_count, struct swl_error *error);

#endif
