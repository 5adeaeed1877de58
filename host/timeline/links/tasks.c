#include "timeline/links/tasks.h"

enum {
    SOURCE,
    TARGET
};

/* Runs of one task on one track, in their order. */
struct series {
    uint32_t first, count;
};

/* A task that has no span is given runs on no track, at the times of its links. */
#define NO_TRACK UINT32_MAX
#define NO_LABEL UINT32_MAX /* so that such a run is no block of a real task */

static int by_task(const struct swl_run *one, const struct swl_run *other)
{
    return SWL_ORDER(one->epoch, other->epoch) ?: SWL_ORDER(one->key.task, other->key.task);
}

static int by_track(const void *left, const void *right)
{
    const struct swl_run *one = left, *other = right;
    return by_task(one, other) ?: SWL_ORDER(one->key.track, other->key.track);
}

/* Of two that begin together, the one that holds the other comes first. */
static int by_track_then_time(const void *left, const void *right)
{
    const struct swl_run *one = left, *other = right;
    return by_track(one, other)
               ?: SWL_ORDER(one->begin_ns, other->begin_ns)
               ?: SWL_ORDER(other->end_ns, one->end_ns)
               ?: SWL_ORDER(one->key.level - 1, other->key.level - 1);
}

/* A span inside another of its task is part of that run. */
static void keep_outermost(struct swl_task_graph *graph)
{
    struct swl_run *runs = graph->runs.items;
    size_t kept = 0;
    swl_array_sort(&graph->runs, by_track_then_time);
    for (size_t i = 0; i < graph->runs.count; i++) {
        const struct swl_run *outer = kept ? &runs[kept - 1] : NULL;
        if (!outer || by_track(outer, &runs[i]) || runs[i].end_ns > outer->end_ns ||
            (runs[i].begin_ns == outer->end_ns && runs[i].key.level == outer->key.level))
            runs[kept++] = runs[i];
    }
    graph->runs.count = kept;
}

static struct series find_series(const struct swl_task_graph *graph, size_t count,
                                 const struct swl_link *link, int side, bool on_track)
{
    const struct swl_track *track = link->sides[side].track;
    struct swl_run key = { { link->sides[side].task,
                             .track = on_track && track ? track->index : NO_TRACK },
                           .epoch = link->writer->epoch };
    size_t first = SWL_COUNT_WHILE(i, count, by_track(&graph->runs.items[i], &key) < 0);
    size_t end = SWL_COUNT_WHILE(i, count, by_track(&graph->runs.items[i], &key) <= 0);
    return (struct series){ (uint32_t)first, (uint32_t)(end - first) };
}

static int by_kind(const struct swl_link *one, const struct swl_link *other)
{
    int order = SWL_ORDER(one->writer->epoch, other->writer->epoch)
                    ?: SWL_ORDER(one->label->index, other->label->index);
    for (int side = SOURCE; !order && side <= TARGET; side++)
        order = SWL_ORDER(one->sides[side].task, other->sides[side].task)
                    ?: SWL_ORDER(one->sides[side].track, other->sides[side].track);
    return order;
}

static int by_kind_then_time(const void *left, const void *right)
{
    const struct swl_link *one = left, *other = right;
    return by_kind(one, other)
               ?: SWL_ORDER(one->written_ns, other->written_ns)
               ?: SWL_ORDER(one->serial, other->serial);
}

/* How many links from this one on are the same but for their times. */
static uint32_t count_alike(const struct swl_task_graph *graph, size_t first)
{
    size_t end = first + 1;
    while (end < graph->links.count &&
           !by_kind(&graph->links.items[first], &graph->links.items[end]))
        end++;
    return (uint32_t)(end - first);
}

/* A task with no span ran as often as its most frequent link was written. */
static bool add_spanless_runs(struct swl_task_graph *graph)
{
    size_t real = graph->runs.count, kept = real;
    for (size_t first = 0, count; first < graph->links.count; first += count) {
        const struct swl_link *links = &graph->links.items[first];
        count = count_alike(graph, first);
        for (int side = SOURCE; side <= TARGET; side++) {
            if (find_series(graph, real, links, side, true).count)
                continue;
            if (!swl_array_reserve(&graph->runs, graph->runs.count + count))
                return false;
            /* Until they are sorted out, the level ranks the kinds of link, and the ticks part
             * them. */
            for (size_t i = 0; i < count; i++)
                graph->runs.items[graph->runs.count++] =
                    (struct swl_run){ { links->sides[side].task, 2 * first + (size_t)side, NO_TRACK,
                                        (uint32_t)count },
                                      links[i].written_ns,
                                      links[i].written_ns,
                                      .epoch = links->writer->epoch,
                                      .label = NO_LABEL };
        }
    }
    struct swl_run *runs = graph->runs.items;
    if (graph->runs.count == real)
        return true;
    qsort(runs + real, graph->runs.count - real, sizeof *runs, by_track_then_time);
    for (size_t first = real, end = real; first < graph->runs.count; first = end) {
        struct swl_span_key best = runs[first].key;
        for (; end < graph->runs.count && !by_task(&runs[first], &runs[end]); end++)
            if (runs[end].key.level > best.level)
                best = runs[end].key;
        for (size_t i = first; i < end; i++)
            if (runs[i].key.begin_ticks == best.begin_ticks)
                runs[kept++] = runs[i];
    }
    graph->runs.count = kept;
    swl_array_sort(&graph->runs, by_track_then_time);
    return true;
}

/* How many of a series begin before that time or, with `or_at`, by it. */
static uint32_t count_begun(const struct swl_task_graph *graph, struct series series, int64_t ns,
                            bool or_at)
{
    const struct swl_run *runs = graph->runs.items + series.first;
    return (uint32_t)SWL_COUNT_WHILE(i, series.count, SWL_ORDER(runs[i].begin_ns, ns) < or_at);
}

static int64_t distance_ns(const struct swl_run *run, int64_t ns)
{
    return SWL_MAX(SWL_MAX(run->begin_ns - ns, ns - run->end_ns), 0);
}

/* On the lane that wrote a link, only runs of the link's own launch count. They lie together. */
static struct series within_launch(const struct swl_task_graph *graph, struct series series,
                                   const struct swl_link *link)
{
    const struct swl_run *runs = graph->runs.items + series.first;
    if (!series.count || runs->key.track != link->writer->index ||
        (runs->launch == link->launch && runs[series.count - 1].launch == link->launch))
        return series;
    uint32_t first = count_begun(graph, series, link->written_ns, true), end = first;
    /* The nearest two on each side are all that can be chosen. */
    for (int i = 0; i < 2; i++) {
        first -= first && runs[first - 1].launch == link->launch;
        end += end < series.count && runs[end].launch == link->launch;
    }
    return (struct series){ series.first + first, end - first };
}

static uint32_t nearest(const struct swl_task_graph *graph, struct series series, int64_t ns)
{
    const struct swl_run *runs = graph->runs.items + series.first;
    uint32_t next = count_begun(graph, series, ns, true);
    if (!series.count)
        return SWL_NO_RUN;
    return series.first + next -
           (next == series.count ||
            (next && distance_ns(&runs[next - 1], ns) <= distance_ns(&runs[next], ns)));
}

static bool is_real(const struct swl_task_graph *graph, uint32_t run)
{
    return run != SWL_NO_RUN && graph->runs.items[run].key.track != NO_TRACK;
}

/* A target follows its source. If not, the side that is further from the link is of another launch.
 */
static void put_in_order(const struct swl_task_graph *graph, struct swl_link *link,
                         const struct series *series)
{
    uint32_t *source = &link->sides[SOURCE].run, *target = &link->sides[TARGET].run;
    if (!is_real(graph, *source) || !is_real(graph, *target))
        return;
    const struct swl_run *from = &graph->runs.items[*source], *to = &graph->runs.items[*target];
    if (to->begin_ns >= from->begin_ns && from != to)
        return;
    uint32_t sources = count_begun(graph, series[SOURCE], to->begin_ns, from != to);
    uint32_t targets = count_begun(graph, series[TARGET], from->begin_ns, from == to);
    bool can_go_back = sources && !link->sides[SOURCE].in_turn;
    bool can_go_on = targets < series[TARGET].count && !link->sides[TARGET].in_turn;
    if (can_go_on &&
        (!can_go_back || distance_ns(from, link->written_ns) <= distance_ns(to, link->written_ns)))
        *target = series[TARGET].first + targets;
    else if (can_go_back)
        *source = series[SOURCE].first + sources - 1;
}

/* Where a task ran once for each link, the two go together in their order. Else the nearest does.
 */
static void choose_runs(struct swl_task_graph *graph, struct swl_link *links, uint32_t count)
{
    struct series all[2], own[2];
    for (int side = SOURCE; side <= TARGET; side++) {
        all[side] = find_series(graph, graph->runs.count, links, side, true);
        if (!all[side].count)
            all[side] = find_series(graph, graph->runs.count, links, side, false);
    }
    for (uint32_t i = 0; i < count; i++) {
        for (int side = SOURCE; side <= TARGET; side++) {
            own[side] = within_launch(graph, all[side], &links[i]);
            struct swl_link_side *chosen = &links[i].sides[side];
            uint32_t turn = all[side].first + i;
            chosen->in_turn = graph->whole && all[side].count == count &&
                              turn - own[side].first < own[side].count;
            chosen->run = chosen->in_turn ? turn : nearest(graph, own[side], links[i].written_ns);
        }
        put_in_order(graph, &links[i], own);
    }
}

static int by_block(const struct swl_run *one, const struct swl_run *other)
{
    return by_task(one, other) ?: SWL_ORDER(one->label, other->label);
}

static int by_block_then_end(const void *left, const void *right)
{
    const struct swl_run *one = *(const struct swl_run *const *)left;
    const struct swl_run *other = *(const struct swl_run *const *)right;
    return by_block(one, other) ?: SWL_ORDER(one->end_ns, other->end_ns);
}

static int by_block_then_begin(const void *left, const void *right)
{
    const struct swl_run *one = *(const struct swl_run *const *)left;
    const struct swl_run *other = *(const struct swl_run *const *)right;
    return by_block(one, other) ?: SWL_ORDER(one->begin_ns, other->begin_ns);
}

/*
 * Moves one side of each link to the block that is nearest to the other side: the source's last
 * before the target starts, or the target's first after the source ends. `sorted` has room for all.
 */
static void choose_blocks(struct swl_task_graph *graph, const struct swl_run **sorted, int side)
{
    int (*compare)(const void *, const void *) =
        side == SOURCE ? by_block_then_end : by_block_then_begin;
    const struct swl_run *runs = graph->runs.items;
    size_t count = graph->runs.count;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &runs[i];
    qsort(sorted, count, sizeof(const struct swl_run *), compare);
    for (struct swl_link *link = graph->links.items; link < swl_array_end(&graph->links); link++) {
        if (!is_real(graph, link->sides[SOURCE].run) || !is_real(graph, link->sides[TARGET].run))
            continue;
        const struct swl_run *from = &runs[link->sides[SOURCE].run],
                             *to = &runs[link->sides[TARGET].run];
        if (from->key.task == to->key.task || from->end_ns > to->begin_ns)
            continue;
        const struct swl_run *named = side == SOURCE ? from : to;
        struct swl_run edge = *named, *key = &edge;
        edge.end_ns = to->begin_ns;
        edge.begin_ns = from->end_ns;
        /* The named run is on the right side of the edge, so the search stays among its blocks. */
        size_t below = SWL_COUNT_WHILE(i, count, compare(&sorted[i], &key) < (side == SOURCE));
        const struct swl_run *block = sorted[below - (side == SOURCE)];
        /* A producer that is ahead has run again by then, for a later link. */
        bool other_turn = link->sides[side].in_turn && !by_track(block, named);
        if (!other_turn && compare(&block, &named))
            link->sides[side].run = (uint32_t)(block - runs);
    }
}

static int by_source(const void *left, const void *right)
{
    const struct swl_link *one = left, *other = right;
    return SWL_ORDER(one->sides[SOURCE].run, other->sides[SOURCE].run);
}

/* A link from a span to a task with none. */
struct inflow {
    int64_t end_ns;
    uint32_t source, target;
};

static int latest_first(const void *left, const void *right)
{
    const struct inflow *one = left, *other = right;
    return SWL_ORDER(other->end_ns, one->end_ns) ?: SWL_ORDER(one->source, other->source);
}

/* Gives `inflow`'s source to every spanless task that it reaches, and that has none yet. */
static void flood(const struct swl_task_graph *graph, struct inflow inflow, uint32_t *inputs,
                  uint32_t *stack)
{
    size_t depth = 0;
    if (inputs[inflow.target] == SWL_NO_RUN)
        inputs[stack[depth++] = inflow.target] = inflow.source;
    while (depth) {
        uint32_t task = stack[--depth];
        const struct swl_link *links = graph->links.items;
        size_t first = SWL_COUNT_WHILE(i, graph->links.count, links[i].sides[SOURCE].run < task);
        for (size_t i = first; i < graph->links.count && links[i].sides[SOURCE].run == task; i++) {
            uint32_t next = links[i].sides[TARGET].run;
            if (next != SWL_NO_RUN && !is_real(graph, next) && inputs[next] == SWL_NO_RUN)
                inputs[stack[depth++] = next] = inflow.source;
        }
    }
}

/* A task with no span ends with its last input, so what depends on it depends on that. */
static bool pass_through(struct swl_task_graph *graph)
{
    struct swl_link *links = graph->links.items;
    struct inflow *inflows = calloc(graph->links.count + 1, sizeof *inflows);
    uint32_t *inputs = calloc(2 * graph->runs.count + 1, sizeof *inputs);
    size_t count = 0;
    if (inflows && inputs) {
        swl_array_sort(&graph->links, by_source);
        for (size_t i = 0; i < graph->runs.count; i++)
            inputs[i] = is_real(graph, (uint32_t)i) ? (uint32_t)i : SWL_NO_RUN;
        for (size_t i = 0; i < graph->links.count; i++) {
            uint32_t source = links[i].sides[SOURCE].run, target = links[i].sides[TARGET].run;
            if (is_real(graph, source) && target != SWL_NO_RUN && !is_real(graph, target))
                inflows[count++] =
                    (struct inflow){ graph->runs.items[source].end_ns, source, target };
        }
        qsort(inflows, count, sizeof *inflows, latest_first);
        for (size_t i = 0; i < count; i++)
            flood(graph, inflows[i], inputs, inputs + graph->runs.count);
        for (size_t i = 0; i < graph->links.count; i++) {
            struct swl_link_side *sides = links[i].sides;
            sides[SOURCE].run =
                sides[SOURCE].run == SWL_NO_RUN ? SWL_NO_RUN : inputs[sides[SOURCE].run];
            sides[TARGET].run = is_real(graph, sides[TARGET].run) ? sides[TARGET].run : SWL_NO_RUN;
        }
    }
    bool fine = inflows && inputs;
    free(inflows);
    free(inputs);
    return fine;
}

bool swl_task_graph_solve(struct swl_task_graph *graph)
{
    keep_outermost(graph);
    swl_array_sort(&graph->links, by_kind_then_time);
    if (!add_spanless_runs(graph))
        return false;
    for (size_t first = 0, count; first < graph->links.count; first += count)
        choose_runs(graph, &graph->links.items[first],
                    (uint32_t)(count = count_alike(graph, first)));
    const struct swl_run **sorted = calloc(graph->runs.count + 1, sizeof(const struct swl_run *));
    bool fine = sorted && pass_through(graph);
    for (int side = SOURCE; fine && side <= TARGET; side++)
        choose_blocks(graph, sorted, side);
    free(sorted);
    return fine;
}
