#include "export/simpler/tables.h"

#include "export/simpler/cycles.h"
#include "export/simpler/dispatches.h"
#include "export/simpler/tokens.h"

static int divide_rows(struct swl_block_tables *tables, struct swl_block *block,
                       struct swl_sorter *rows, struct swl_sorter *dispatches,
                       struct swl_error *error)
{
    struct swl_mint mint = { block, &tables->cores, &tables->tasks, .error = error };
    struct swl_cycles_fit fit = swl_cycles_start(block);
    struct swl_block_row row;
    uint64_t left = block->core_rows + block->dispatch_rows;
    int rc = 0;
    while (rc == 0 && left-- && (rc = swl_sorter_next(rows, &row, error)) > 0) {
        swl_cycles_take(&fit, &row);
        rc =
            row.is_dispatch ? swl_add_by_task(dispatches, &row, error) : swl_mint_take(&mint, &row);
    }
    block->cycles = swl_cycles_choose(&fit);
    rc = rc ?: swl_mint_finish(&mint);
    swl_mint_free(&mint);
    return rc;
}

int swl_block_tables_fill(struct swl_block_tables *tables, struct swl_block *block,
                          struct swl_sorter *rows, struct swl_error *error)
{
    struct swl_sorter dispatches = { 0 };
    int rc = divide_rows(tables, block, rows, &dispatches, error);
    if (rc == 0 && block->dispatch_rows)
        rc = swl_match_dispatches(&tables->cores, &dispatches, &tables->dispatches,
                                  &tables->matched_dispatches, error);
    swl_sorter_free(&dispatches);
    return rc;
}

void swl_block_tables_free(struct swl_block_tables *tables)
{
    swl_sorter_free(&tables->cores);
    swl_sorter_free(&tables->tasks);
    swl_sorter_free(&tables->dispatches);
}
