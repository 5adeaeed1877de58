#include "export/simpler/block.h"

#include "swl_region.h"

#include <string.h>

bool swl_is_matrix_core(const struct swl_timeline_lane *lane)
{
    return !strncmp(lane->meta.name, "aic", 3);
}

static int64_t argument_of(const struct swl_span *span, const char *name, int64_t otherwise)
{
    const struct swl_argument *argument = swl_argument_named(span, name);
    return argument && argument->value >= 0 ? argument->value : otherwise;
}

static bool add_link_ends(struct swl_block *block, const struct swl_span *span, int64_t arrival)
{
    uint32_t linked = (uint32_t)block->linked_tokens.count;
    if (!swl_array_append(&block->linked_tokens, 0) ||
        !swl_map_put(&block->linked_places, (uint64_t)arrival, 0, linked))
        return false;
    for (size_t i = 0; i < span->link_count; i++) {
        const struct swl_link_end *end = &span->links[i];
        uint32_t place = swl_map_get(&block->edge_places, end->id, 0);
        if (place == SWL_MAP_NONE) {
            place = (uint32_t)block->edges.count;
            if (!swl_array_append(&block->edges,
                                  (struct swl_block_edge){ { SWL_MAP_NONE, SWL_MAP_NONE } }) ||
                !swl_map_put(&block->edge_places, end->id, 0, place))
                return false;
        } else {
            swl_map_remove(&block->edge_places, end->id, 0);
        }
        block->edges.items[place].ends[!end->outgoing] = linked;
    }
    return true;
}

static bool add_core_row(struct swl_block *block, const struct swl_span *span,
                         struct swl_block_row *row)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    if (!block->serials)
        block->serials = calloc(lane->device->lane_count, sizeof *block->serials);
    if (!block->serials || !swl_array_reserve(&block->labels, span->label->index + 1))
        return false;
    row->lane = lane->meta.lane;
    row->serial = ++block->serials[lane - lane->device->lanes];
    row->received_ticks = (uint64_t)argument_of(span, "receive_to_start_ticks", 0);
    row->kernel = span->label->index;
    row->on_vector_core = !swl_is_matrix_core(lane);
    row->has_links = span->link_count > 0;
    block->labels.count = SWL_MAX(block->labels.count, span->label->index + 1);
    block->labels.items[span->label->index] = span->label;
    block->core_count = SWL_MAX(block->core_count, row->lane + 1);
    return !row->has_links || add_link_ends(block, span, row->arrival);
}

static bool is_before(struct swl_moment one, struct swl_moment other)
{
    return one.ns < other.ns || (one.ns == other.ns && one.ticks < other.ticks);
}

int swl_block_add(struct swl_block *block, const struct swl_span *span, struct swl_sorter *rows,
                  struct swl_error *error)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    bool is_task = lane->meta.role == SWL_WORKER && span->kind == SWL_SPAN_NESTED && !span->depth;
    bool is_dispatch = lane->meta.role == SWL_SCHEDULER && span->kind == SWL_SPAN_KEYED;
    /* Without the host's clock between them, lanes with counters of their own cannot share a file.
     */
    if (span->state != SWL_SPAN_CLOSED || lane->device->meta.host_clock ||
        !(is_task || is_dispatch) || (block->epoch->meta.counter.per_lane && !span->track->placed))
        return 0;
    struct swl_block_row row = { span->begin,
                                 span->end,
                                 SWL_MAX(span->error_ns, 0),
                                 span->task,
                                 .arrival = (int64_t)(block->core_rows + block->dispatch_rows),
                                 .is_dispatch = is_dispatch,
                                 .has_task = span->has_task };
    if (is_dispatch)
        row.lane = (uint32_t)argument_of(span, "lane", UINT32_MAX);
    else if (!add_core_row(block, span, &row))
        return swl_fail_memory(error);
    if (!row.arrival || is_before(row.begin, block->first))
        block->first = row.begin;
    ++*(is_dispatch ? &block->dispatch_rows : &block->core_rows);
    return swl_sorter_add(rows, (intptr_t)block->epoch, swl_task_key(row.task), &row, sizeof row,
                          error)
               ?: 1;
}

bool swl_block_edge_tokens(const struct swl_block *block, size_t index, uint64_t tokens[2])
{
    for (size_t side = 0; side < 2; side++) {
        uint32_t place = block->edges.items[index].ends[side];
        if (place == SWL_MAP_NONE)
            return false;
        tokens[side] = block->linked_tokens.items[place];
    }
    return tokens[0] != tokens[1];
}

void swl_block_free(struct swl_block *block)
{
    free(block->serials);
    free(block->labels.items);
    free(block->edges.items);
    free(block->linked_tokens.items);
    swl_map_free(&block->edge_places);
    swl_map_free(&block->linked_places);
    *block = (struct swl_block){ 0 };
}
