#include "report/summary/sweep.h"

#include "base/order.h"

#include <string.h>

#define LINKS 0 /* the first half of a link's key; a dispatch's is its epoch */
#define NO_NODE UINT32_MAX

static void forget_awaited(struct swl_sweep *sweep)
{
    sweep->waits->unmatched += sweep->awaited_count;
    sweep->awaited_count = sweep->awaited.count = 0;
    swl_map_free(&sweep->by_key);
}

static bool await(struct swl_sweep *sweep, uint64_t scope, uint64_t id,
                  const struct swl_task_event *event)
{
    if (sweep->awaited_count == SWL_MOST_AWAITED && !sweep->waits->has_path) {
        sweep->waits->overflowed = true;
        forget_awaited(sweep);
    }
    uint32_t at = sweep->first_free;
    if (sweep->awaited_count < sweep->awaited.count)
        sweep->first_free = sweep->awaited.items[at].next;
    else if (swl_array_push(&sweep->awaited))
        at = (uint32_t)sweep->awaited_count;
    else
        return false;
    sweep->awaited_count++;

    struct swl_awaited *all = sweep->awaited.items;
    uint32_t newest = swl_map_get(&sweep->by_key, scope, id);
    all[at] = (struct swl_awaited){ event->span,
                                    event->begin_ns,
                                    event->end_ns,
                                    event->error_ns,
                                    .next = newest == SWL_MAP_NONE ? at : all[newest].next,
                                    .node = (uint32_t)sweep->nodes.count - 1 };
    if (newest != SWL_MAP_NONE)
        all[newest].next = at;
    return swl_map_put(&sweep->by_key, scope, id, at);
}

/* Takes the oldest of a key. Without any, the result's span has no track. */
static struct swl_awaited take(struct swl_sweep *sweep, uint64_t scope, uint64_t id)
{
    struct swl_awaited *all = sweep->awaited.items, taken = { 0 };
    uint32_t newest = swl_map_get(&sweep->by_key, scope, id);
    if (newest == SWL_MAP_NONE)
        return taken;
    uint32_t oldest = all[newest].next;
    taken = all[oldest];
    if (oldest == newest)
        swl_map_remove(&sweep->by_key, scope, id);
    all[newest].next = taken.next;
    all[oldest].next = sweep->first_free;
    sweep->first_free = oldest;
    sweep->awaited_count--;
    return taken;
}

/* Ids may be used again, so a dispatch that is over gives way to a later one that has begun. */
static struct swl_awaited take_dispatch(struct swl_sweep *sweep, const struct swl_task_event *start)
{
    uint64_t scope = (uintptr_t)start->span.track->epoch, id = start->span.task;
    for (;; sweep->waits->unmatched++) {
        struct swl_awaited dispatch = take(sweep, scope, id);
        if (!dispatch.span.track || dispatch.end_ns >= start->begin_ns ||
            swl_map_get(&sweep->by_key, scope, id) == SWL_MAP_NONE ||
            sweep->awaited.items[dispatch.next].begin_ns > start->begin_ns)
            return dispatch;
    }
}

static void take_input(struct swl_sweep *sweep, const struct swl_task_event *event)
{
    struct swl_awaited input = take(sweep, LINKS, event->link);
    if (input.span.track && (!sweep->input.span.track || input.end_ns > sweep->input.end_ns))
        sweep->input = input;
}

/* Moves `*now_ns` on to `until_ns`, but not back and not past the start. Returns how far. */
static int64_t pass(int64_t *now_ns, int64_t until_ns, const struct swl_task_event *start)
{
    int64_t passed_ns = SWL_MAX(SWL_MIN(until_ns, start->begin_ns), *now_ns) - *now_ns;
    *now_ns += passed_ns;
    return passed_ns;
}

static struct swl_wait split_wait(int64_t now_ns, const struct swl_awaited *input,
                                  const struct swl_awaited *dispatch,
                                  const struct swl_task_event *start)
{
    struct swl_wait wait;
    wait.input_ns = input->span.track ? pass(&now_ns, input->end_ns, start) : 0;
    wait.dispatch_ns = dispatch->span.track ? pass(&now_ns, dispatch->begin_ns, start) : 0;
    wait.lane_ns = pass(&now_ns, start->lane_free_ns, start);
    wait.idle_ns = pass(&now_ns, start->begin_ns, start);
    return wait;
}

static void note_if_among_latest(struct swl_waits *waits, const struct swl_late_start *late)
{
    size_t at = waits->latest_count;
    while (at && swl_wait_ns(&waits->latest[at - 1].wait) < swl_wait_ns(&late->wait))
        at--;
    if (at == SWL_LATEST_STARTS)
        return;
    waits->latest_count = SWL_MIN(waits->latest_count + 1, SWL_LATEST_STARTS);
    memmove(&waits->latest[at + 1], &waits->latest[at],
            (waits->latest_count - 1 - at) * sizeof *late);
    waits->latest[at] = *late;
}

static bool count_wait(struct swl_sweep *sweep, const struct swl_awaited *dispatch,
                       const struct swl_task_event *start)
{
    const struct swl_awaited *cause = dispatch->span.track ? dispatch : &sweep->input;
    int64_t ready_ns = cause == dispatch ? dispatch->begin_ns : cause->end_ns;
    struct swl_late_start late = { start->span, sweep->input.span,
                                   split_wait(ready_ns, &sweep->input, dispatch, start) };
    int64_t wait_ns = swl_wait_ns(&late.wait);
    if (!swl_array_reserve(&sweep->by_label, (size_t)start->span.label->index + 1))
        return false;
    struct swl_wait_tally *tally = &sweep->by_label.items[start->span.label->index];
    tally->row.label = start->span.label;
    tally->row.dispatched += cause == dispatch;
    swl_add(&tally->row.sum.input_ns, late.wait.input_ns);
    swl_add(&tally->row.sum.lane_ns, late.wait.lane_ns);
    swl_add(&tally->row.sum.idle_ns, late.wait.idle_ns);
    if (wait_ns > swl_difference_bound_ns(cause->span.track, cause->error_ns, start->span.track,
                                          start->error_ns))
        note_if_among_latest(sweep->waits, &late);
    else
        tally->row.unresolved++;
    return swl_distribution_add(&tally->lengths, wait_ns);
}

static int64_t end_of(const struct swl_step *step)
{
    return step->begin_ns + step->work_ns;
}

static const struct swl_path_node *find_node(const struct swl_sweep *sweep, const void *scope,
                                             uint64_t id)
{
    uint32_t at = swl_map_get(&sweep->latest, (uintptr_t)scope, id);
    return at == SWL_MAP_NONE ? NULL : &sweep->nodes.items[at];
}

/* A start follows whatever held it back longest: its input, its task's input, or its lane. */
static struct swl_path_node make_node(const struct swl_sweep *sweep,
                                      const struct swl_awaited *dispatch,
                                      const struct swl_task_event *start)
{
    const struct swl_awaited *input = &sweep->input;
    const struct swl_path_node *nodes = sweep->nodes.items, *before = NULL;
    const struct swl_path_node *ahead =
        start->queues ? find_node(sweep, start->span.track, 0) : NULL;
    struct swl_path_node node = { { start->span, start->begin_ns,
                                    .work_ns = start->end_ns - start->begin_ns },
                                  NO_NODE,
                                  INT64_MIN,
                                  .linked = start->linked };
    if (input->span.track) {
        before = &nodes[input->node];
        node.input_ns = input->end_ns;
    } else if (start->span.has_task &&
               (before = find_node(sweep, start->span.track->epoch, start->span.task))) {
        node.input_ns = before->input_ns;
        node.is_block = true;
    }
    int64_t since_ns = node.input_ns;
    if (ahead && end_of(&ahead->step) > node.input_ns &&
        (!dispatch->span.track || dispatch->begin_ns < end_of(&ahead->step))) {
        node.is_block &= ahead->step.task.has_task && ahead->step.task.task == start->span.task &&
                         ahead->input_ns == node.input_ns;
        before = ahead;
        since_ns = end_of(&ahead->step);
    }
    if (before) {
        node.before = (uint32_t)(before - nodes);
        node.linked |= before->linked;
        node.step.wait = split_wait(since_ns, input, dispatch, start);
    }
    return node;
}

static bool add_node(struct swl_sweep *sweep, const struct swl_awaited *dispatch,
                     const struct swl_task_event *start)
{
    const struct swl_track *track = start->span.track;
    struct swl_path_node node = make_node(sweep, dispatch, start);
    uint32_t at = (uint32_t)sweep->nodes.count;
    if (!swl_array_reserve(&sweep->nodes, (size_t)at + 1))
        return false;
    sweep->nodes.items[sweep->nodes.count++] = node;
    /* Of two that are on different clocks, neither ends last: the later epoch is taken. */
    const struct swl_step *last = &sweep->nodes.items[sweep->last_node].step;
    if (node.linked && (!sweep->has_last || !swl_comparable(last->task.track, track) ||
                        start->end_ns >= end_of(last))) {
        sweep->last_node = at;
        sweep->has_last = true;
    }
    return (!start->queues || swl_map_put(&sweep->latest, (uintptr_t)track, 0, at)) &&
           (!sweep->input.span.track ||
            swl_map_put(&sweep->latest, (uintptr_t)track->epoch, start->span.task, at));
}

static bool start_task(struct swl_sweep *sweep, const struct swl_task_event *start)
{
    struct swl_awaited dispatch = { 0 };
    if (start->takes_dispatch)
        dispatch = take_dispatch(sweep, start);
    bool fine = true;
    if (dispatch.span.track || sweep->input.span.track)
        fine = count_wait(sweep, &dispatch, start);
    if (fine && (start->linked || start->queues) && sweep->waits->has_path)
        fine = add_node(sweep, &dispatch, start);
    sweep->input.span.track = NULL;
    return fine;
}

bool swl_sweep_event(struct swl_sweep *sweep, const struct swl_task_event *event)
{
    switch (event->kind) {
    case SWL_EVENT_DISPATCH:
        return await(sweep, (uintptr_t)event->span.track->epoch, event->span.task, event);
    case SWL_EVENT_OUTPUT:
        return await(sweep, LINKS, event->link, event);
    case SWL_EVENT_INPUT:
        take_input(sweep, event);
        return true;
    default:
        return start_task(sweep, event);
    }
}

/* A task of several blocks is one step: from its first on the path, to its last. */
static bool trace_path(struct swl_sweep *sweep)
{
    const struct swl_path_node *nodes = sweep->nodes.items;
    size_t count = 0;
    for (uint32_t at = sweep->last_node; at != NO_NODE; at = nodes[at].before)
        count += !nodes[at].is_block;
    if (!swl_array_reserve(&sweep->waits->path, count))
        return false;
    sweep->waits->path.count = count;
    int64_t next_begin_ns = INT64_MAX;
    for (uint32_t at = sweep->last_node; at != NO_NODE; at = nodes[at].before) {
        const struct swl_step *last = &nodes[at].step;
        while (nodes[at].is_block)
            at = nodes[at].before;
        struct swl_step *step = &sweep->waits->path.items[--count];
        *step = nodes[at].step;
        step->task = last->task;
        step->work_ns = SWL_MIN(end_of(last), next_begin_ns) - step->begin_ns;
        next_begin_ns = step->begin_ns;
    }
    return true;
}

/* Whether this rank's path is to replace an earlier rank's. */
static bool ends_later(const struct swl_sweep *sweep)
{
    const struct swl_waits *waits = sweep->waits;
    if (!waits->path.count)
        return true;
    const struct swl_step *own = &sweep->nodes.items[sweep->last_node].step;
    const struct swl_step *other = &waits->path.items[waits->path.count - 1];
    return swl_comparable(own->task.track, other->task.track) && end_of(own) > end_of(other);
}

bool swl_sweep_end_rank(struct swl_sweep *sweep)
{
    bool fine = !sweep->has_last || !ends_later(sweep) || trace_path(sweep);
    sweep->nodes.count = sweep->last_node = sweep->has_last = 0;
    swl_map_free(&sweep->latest);
    forget_awaited(sweep);
    return fine;
}

static int most_waiting_first(const void *a, const void *b)
{
    const struct swl_wait_row *one = a, *other = b;
    int order = SWL_ORDER(swl_wait_ns(&other->sum), swl_wait_ns(&one->sum));
    return order ? order : SWL_ORDER(one->label->index, other->label->index);
}

bool swl_sweep_finish(struct swl_sweep *sweep)
{
    for (size_t i = 0; i < sweep->by_label.capacity; i++) {
        struct swl_wait_tally *tally = &sweep->by_label.items[i];
        if (!tally->row.label)
            continue;
        struct swl_wait_row *row = swl_array_push(&sweep->waits->names);
        if (!row)
            return false;
        *row = tally->row;
        row->count = tally->lengths.count;
        row->median_ns = swl_distribution_percentile(&tally->lengths, 50);
        row->p99_ns = swl_distribution_percentile(&tally->lengths, 99);
        row->max_ns = tally->lengths.most_ns;
    }
    swl_array_sort(&sweep->waits->names, most_waiting_first);
    return true;
}

void swl_sweep_free(struct swl_sweep *sweep)
{
    for (size_t i = 0; i < sweep->by_label.capacity; i++)
        swl_distribution_free(&sweep->by_label.items[i].lengths);
    free(sweep->by_label.items);
    free(sweep->awaited.items);
    free(sweep->nodes.items);
    swl_map_free(&sweep->latest);
    swl_map_free(&sweep->by_key);
}
