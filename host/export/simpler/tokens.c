#include "export/simpler/tokens.h"

/* Ring 255, in that tool's reading of a task id. */
#define FIRST_MINTED (UINT64_C(0xff) << 32)

struct stranger {
    struct swl_block_row row;
    bool is_first; /* of those that share a new id */
};

static int pass_on(struct swl_mint *mint, struct swl_block_row *row, uint64_t token)
{
    struct swl_block *block = mint->block;
    row->token = token;
    if (row->has_links)
        block->linked_tokens.items[swl_map_get(&block->linked_places, (uint64_t)row->arrival, 0)] =
            token;
    return swl_sorter_add(mint->cores, row->lane, row->serial, row, sizeof *row, mint->error);
}

static int list_task(struct swl_mint *mint, const struct swl_block_task *task, int64_t arrival)
{
    return swl_sorter_add(mint->tasks, arrival, 0, task, sizeof *task, mint->error);
}

static int end_id(struct swl_mint *mint)
{
    const uint64_t *id = &mint->task.token;
    int rc = mint->is_used ? list_task(mint, &mint->task, mint->first_arrival) : 0;
    if (rc == 0 && mint->is_used && *id >= FIRST_MINTED)
        rc = swl_sorter_add(&mint->used_ids, 0, 0, id, sizeof *id, mint->error);
    mint->is_used = false;
    mint->stranger_arrivals.count = 0;
    swl_map_free(&mint->stranger_places);
    return rc;
}

static int set_aside(struct swl_mint *mint, const struct swl_block_row *row)
{
    uint64_t way = 2u * row->has_task + row->on_vector_core;
    uint32_t place = swl_map_get(&mint->stranger_places, row->kernel, way);
    struct stranger stranger = { *row, .is_first = place == SWL_MAP_NONE };
    if (stranger.is_first) {
        place = (uint32_t)mint->stranger_arrivals.count;
        if (!swl_array_append(&mint->stranger_arrivals, row->arrival) ||
            !swl_map_put(&mint->stranger_places, row->kernel, way, place))
            return swl_fail_memory(mint->error);
    }
    return swl_sorter_add(&mint->strangers, mint->stranger_arrivals.items[place], 0, &stranger,
                          sizeof stranger, mint->error);
}

int swl_mint_take(struct swl_mint *mint, struct swl_block_row *row)
{
    if (row->task != mint->task.token && end_id(mint) < 0)
        return mint->error->code;
    if (!mint->is_used) {
        mint->task = (struct swl_block_task){ row->task, { -1, -1 } };
        mint->first_arrival = row->arrival;
        mint->is_used = row->has_task;
    }
    int64_t *kernel = &mint->task.kernels[row->on_vector_core];
    if (!row->has_task || (*kernel >= 0 && *kernel != row->kernel))
        return set_aside(mint, row);
    *kernel = row->kernel;
    return pass_on(mint, row, row->task);
}

struct series {
    struct swl_mint *mint;
    uint64_t token, used_id; /* the latest of each */
};

static int next_token(struct series *series)
{
    int rc = 1;
    do {
        series->token++;
        while (rc > 0 && series->used_id < series->token)
            rc = swl_sorter_next(&series->mint->used_ids, &series->used_id, series->mint->error);
    } while (series->token == series->used_id);
    return SWL_MIN(rc, 0);
}

static int take_stranger(void *context, void *record)
{
    struct series *series = context;
    struct stranger *stranger = record;
    int rc = stranger->is_first ? next_token(series) : 0;
    if (rc == 0 && stranger->is_first) {
        struct swl_block_task task = { series->token, { -1, -1 } };
        task.kernels[stranger->row.on_vector_core] = stranger->row.kernel;
        rc = list_task(series->mint, &task, stranger->row.arrival);
    }
    return rc ?: pass_on(series->mint, &stranger->row, series->token);
}

int swl_mint_finish(struct swl_mint *mint)
{
    struct series series = { mint, .token = FIRST_MINTED - 1 };
    return end_id(mint)
               ?: swl_sorter_rewind(&mint->used_ids, mint->error)
               ?: swl_sorter_walk(&mint->strangers, take_stranger, &series, mint->error);
}

void swl_mint_free(struct swl_mint *mint)
{
    swl_map_free(&mint->stranger_places);
    free(mint->stranger_arrivals.items);
    swl_sorter_free(&mint->strangers);
    swl_sorter_free(&mint->used_ids);
}
