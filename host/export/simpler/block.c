#include "export/simpler/block.h"

#include "base/order.h"
#include "swl_region.h"

#include <math.h>
#include <string.h>

/* Ring 255, in that tool's reading of a task id. */
#define FIRST_MINTED_TOKEN (UINT64_C(0xff) << 32)

bool swl_is_matrix_core(const struct swl_timeline_lane *lane)
{
    return !strncmp(lane->meta.name, "aic", 3);
}

static int64_t argument_of(const struct swl_span *span, const char *name, int64_t otherwise)
{
    for (size_t i = 0; i < span->argument_count; i++)
        if (!strcmp(span->arguments[i].label->text, name) && span->arguments[i].value >= 0)
            return span->arguments[i].value;
    return otherwise;
}

static struct swl_block_task *task_of(struct swl_block *block, uint64_t token)
{
    uint32_t place = swl_map_get(&block->task_places, token, 0);
    if (place != SWL_MAP_NONE)
        return &block->tasks.items[place];
    struct swl_block_task *task = swl_array_push(&block->tasks);
    if (!task || !swl_map_put(&block->task_places, token, 0, (uint32_t)block->tasks.count - 1))
        return NULL;
    *task = (struct swl_block_task){ token, { -1, -1 } };
    return task;
}

/* There a name follows from the token, so an id that is absent or has another name gets a new one.
 */
static bool choose_token(struct swl_block *block, const struct swl_span *span, uint64_t *token)
{
    int64_t kernel = span->label->index;
    size_t slot = !swl_is_matrix_core(span->track->lane);
    uint64_t key = (uint64_t)kernel * 2 + span->has_task;
    struct swl_block_task *task = span->has_task ? task_of(block, span->task) : NULL;
    if (span->has_task && !task)
        return false;
    if (!task || (task->kernels[slot] >= 0 && task->kernels[slot] != kernel)) {
        uint32_t place = swl_map_get(&block->minted_places, span->task, key * 2 + slot);
        while (place == SWL_MAP_NONE &&
               swl_map_get(&block->task_places, FIRST_MINTED_TOKEN + block->minted, 0) !=
                   SWL_MAP_NONE)
            block->minted++;
        task = place == SWL_MAP_NONE ? task_of(block, FIRST_MINTED_TOKEN + block->minted)
                                     : &block->tasks.items[place];
        if (!task || !swl_map_put(&block->minted_places, span->task, key * 2 + slot,
                                  (uint32_t)(task - block->tasks.items)))
            return false;
    }
    task->kernels[slot] = kernel;
    *token = task->token;
    if (!swl_array_reserve(&block->labels, span->label->index + 1))
        return false;
    block->labels.count = SWL_MAX(block->labels.count, span->label->index + 1);
    block->labels.items[span->label->index] = span->label;
    return true;
}

static bool add_link_ends(struct swl_block *block, const struct swl_span *span, uint64_t token)
{
    for (size_t i = 0; i < span->link_count; i++) {
        const struct swl_link_end *end = &span->links[i];
        uint32_t place = swl_map_get(&block->edge_places, end->id, 0);
        if (place == SWL_MAP_NONE) {
            place = (uint32_t)block->edges.count;
            if (!swl_array_reserve(&block->edges, place + 1) ||
                !swl_map_put(&block->edge_places, end->id, 0, place))
                return false;
            block->edges.count++;
        }
        block->edges.items[place].ends[!end->outgoing] = token;
        block->edges.items[place].seen |= 1u << !end->outgoing;
    }
    return true;
}

int swl_block_add(struct swl_block *block, const struct swl_span *span, struct swl_error *error)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    bool is_task = lane->meta.role == SWL_WORKER && span->kind == SWL_SPAN_NESTED && !span->depth;
    bool is_dispatch = lane->meta.role == SWL_SCHEDULER && span->kind == SWL_SPAN_KEYED;
    /* Without the host's clock between them, lanes with counters of their own cannot share a file.
     */
    if (span->state != SWL_SPAN_CLOSED || lane->device->meta.host_clock ||
        !(is_task || is_dispatch) || (block->epoch->meta.counter.per_lane && !span->track->placed))
        return 0;
    struct swl_block_row row = {
        span->begin,
        span->end,
        SWL_MAX(span->error_ns, 0),
        span->task,
        .received_ticks = (uint64_t)argument_of(span, "receive_to_start_ticks", 0),
        .lane = is_task ? lane->meta.lane : (uint32_t)argument_of(span, "lane", UINT32_MAX),
        .has_task = span->has_task
    };
    struct swl_block_row *place =
        is_task ? swl_array_push(&block->cores) : swl_array_push(&block->dispatches);
    if (!place || (is_task && !(choose_token(block, span, &row.token) &&
                                add_link_ends(block, span, row.token))))
        return swl_fail_memory(error);
    *place = row;
    return 1;
}

static int by_lane(const void *left, const void *right)
{
    const struct swl_block_row *one = left, *other = right;
    return SWL_ORDER(one->lane, other->lane) ?: SWL_ORDER(one->begin.ns, other->begin.ns) ?: SWL_ORDER(one->end.ns, other->end.ns);
}

static int by_task(const void *left, const void *right)
{
    const struct swl_block_row *one = left, *other = right;
    return SWL_ORDER(one->task, other->task) ?: SWL_ORDER(one->begin.ns, other->begin.ns);
}

static bool is_past(const struct swl_block_row *dispatch, const struct swl_block_row *core)
{
    return dispatch->serial || dispatch->task < core->task ||
           (dispatch->task == core->task &&
            dispatch->end.ns + dispatch->error_ns + core->error_ns < core->begin.ns);
}

/* A task takes the oldest dispatch of its id that was in flight when it began. */
static void match_dispatches(struct swl_block *block)
{
    struct swl_block_row *dispatches = block->dispatches.items;
    size_t first = 0, count = block->dispatches.count;
    swl_array_sort(&block->cores, by_task);
    swl_array_sort(&block->dispatches, by_task);
    for (size_t i = 0; i < block->cores.count; i++) {
        const struct swl_block_row *core = &block->cores.items[i];
        while (first < count && is_past(&dispatches[first], core))
            first++;
        for (size_t j = first; core->has_task && j < SWL_MIN(count, first + SWL_MAX_LANES); j++) {
            struct swl_block_row *dispatch = &dispatches[j];
            if (dispatch->task != core->task ||
                dispatch->begin.ns - dispatch->error_ns - core->error_ns > core->begin.ns)
                break;
            if (is_past(dispatch, core) ||
                (dispatch->lane != UINT32_MAX && dispatch->lane != core->lane))
                continue;
            dispatch->serial = core->serial;
            dispatch->lane = core->lane;
            block->matched_dispatches++;
            break;
        }
    }
}

static struct swl_block_row *row_at(const struct swl_block *block, size_t index)
{
    return index < block->cores.count ? &block->cores.items[index]
                                      : &block->dispatches.items[index - block->cores.count];
}

/* Finds where `first` may lie if every stamp is to be within its bound. Returns the worst misfit.
 */
static int64_t fit(struct swl_block *block, struct swl_moment first)
{
    int64_t misfit_ns = 0;
    block->first_ticks = first.ticks;
    block->extent_ns = 0;
    block->earliest_ns = block->latest_ns = first.ns;
    for (size_t i = 0; i < 2 * (block->cores.count + block->dispatches.count); i++) {
        const struct swl_block_row *row = row_at(block, i / 2);
        struct swl_moment at = i % 2 ? row->end : row->begin;
        double exact_ns = (double)(at.ticks - first.ticks) * 1e9 / (double)block->hz;
        int64_t ns = llround(fmin(exact_ns, 1e18)), origin_ns = at.ns - ns;
        block->extent_ns = SWL_MAX(block->extent_ns, ns);
        block->earliest_ns = SWL_MIN(block->earliest_ns, origin_ns - row->error_ns);
        block->latest_ns = SWL_MAX(block->latest_ns, origin_ns + row->error_ns);
        misfit_ns = SWL_MAX(misfit_ns, llabs(origin_ns - first.ns) - row->error_ns);
    }
    return misfit_ns;
}

/* That tool takes the rate as exact. Where raw ticks would mislead it, it gets nanoseconds. */
static void choose_cycles(struct swl_block *block)
{
    size_t count = block->cores.count + block->dispatches.count;
    struct swl_moment first = block->cores.items[0].begin;
    for (size_t i = 0; i < count; i++)
        if (row_at(block, i)->begin.ns < first.ns)
            first = row_at(block, i)->begin;
    block->hz = block->epoch->meta.counter.declared_hz;
    if (block->hz && first.ticks && fit(block, first) <= 2)
        return;
    for (size_t i = 0; i < count; i++) {
        struct swl_block_row *row = row_at(block, i);
        row->begin.ticks = (uint64_t)(row->begin.ns - first.ns) + 1; /* it may skip a start of 0 */
        row->end.ticks = (uint64_t)(row->end.ns - first.ns) + 1;
        row->received_ticks = 0;
    }
    block->hz = 1000000000;
    fit(block, (struct swl_moment){ 1, first.ns });
}

void swl_block_settle(struct swl_block *block)
{
    struct swl_block_row *cores = block->cores.items;
    swl_array_sort(&block->cores, by_lane);
    for (size_t i = 0; i < block->cores.count; i++)
        cores[i].serial = i && cores[i - 1].lane == cores[i].lane ? cores[i - 1].serial + 1 : 1;
    match_dispatches(block);
    swl_array_sort(&block->cores, by_lane);
    if (block->cores.count)
        choose_cycles(block);
}

void swl_block_free(struct swl_block *block)
{
    free(block->cores.items);
    free(block->dispatches.items);
    free(block->tasks.items);
    free(block->edges.items);
    free(block->labels.items);
    swl_map_free(&block->task_places);
    swl_map_free(&block->minted_places);
    swl_map_free(&block->edge_places);
    *block = (struct swl_block){ 0 };
}
