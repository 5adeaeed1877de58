#include "timeline/links/links.h"

#include "base/order.h"
#include "base/quantity.h"
#include "timeline/doubts/findings.h"
#include "timeline/links/launches.h"

/* Ids that are used again give a link many runs to choose from. */
#define MOST_RUNS (4 * SWL_MOST_LINKS)

struct search {
    struct swl_task_graph graph;
    struct swl_launches launches;
    const struct swl_pass *pass;
    struct swl_map named; /* the epochs and task ids that links name */
    bool capped;
    size_t early_links, early_runs; /* so many lie before the window */
    uint32_t serial;
    uint64_t left_out;
    int64_t runs_until_ns; /* from here on, some were left out */
};

static const struct swl_trail *trail_of(const struct search *search, uint32_t track)
{
    return &search->pass->model->trails[track];
}

static bool is_early_link(const struct search *search, const struct swl_link *link)
{
    return link->written_ns < trail_of(search, link->writer->index)->from_ns;
}

static bool is_early_run(const struct search *search, const struct swl_run *run)
{
    return run->end_ns < trail_of(search, run->key.track)->from_ns;
}

/* Makes room by forgetting the older half of what lies before the window, if that is worth it. */
#define FORGET_EARLY(search, array, early, is_early)                      \
    do {                                                                  \
        size_t spared = (early) / 2, kept = 0;                            \
        if ((early) <= (array)->count / 64)                               \
            break;                                                        \
        for (size_t i = 0; i < (array)->count; i++) {                     \
            if ((early) > spared && is_early(search, &(array)->items[i])) \
                (early)--;                                                \
            else                                                          \
                (array)->items[kept++] = (array)->items[i];               \
        }                                                                 \
        (array)->count = kept;                                            \
    } while (0)

static struct swl_link_side side_of(const struct swl_track *writer, uint64_t lane, uint64_t task)
{
    const struct swl_timeline_device *device = writer->lane->device;
    return (struct swl_link_side){ swl_track_find(device->rank, device->meta.device, (uint32_t)lane,
                                                  writer->epoch->meta.epoch),
                                   task, .run = SWL_NO_RUN };
}

static int take_link(void *context, const struct swl_sample *at, const struct swl_entry *entry,
                     uint32_t launch)
{
    struct search *search = context;
    struct swl_task_graph *graph = &search->graph;
    struct swl_link link = { { side_of(at->track, entry->values[1], entry->task),
                               side_of(at->track, entry->values[2], entry->values[0]) },
                             at->track,
                             at->label,
                             at->at.ns,
                             launch,
                             search->serial++ };
    const struct swl_track *target = link.sides[1].track;
    if (search->capped && graph->links.count == SWL_MOST_LINKS) {
        graph->whole = false;
        FORGET_EARLY(search, &graph->links, search->early_links, is_early_link);
    }
    if (search->capped && graph->links.count == SWL_MOST_LINKS) {
        search->left_out += target && target->lane->selected &&
                            link.written_ns <= trail_of(search, at->track->index)->to_ns;
        return 0;
    }
    if (!swl_array_reserve(&graph->links, graph->links.count + 1))
        return swl_fail_memory(search->pass->error);
    graph->links.items[graph->links.count++] = link;
    search->early_links += is_early_link(search, &link);
    return 0;
}

static bool is_task(const struct swl_batch *batch, size_t row)
{
    return batch->traits[row].has_task && batch->traits[row].has_begin;
}

static int take_runs(void *context, const struct swl_batch *batch)
{
    struct search *search = context;
    struct swl_task_graph *graph = &search->graph;
    const struct swl_track *track = batch->track;
    const struct swl_trail *trail = trail_of(search, track->index);
    for (size_t row = 0; row < batch->count; row++) {
        if (!is_task(batch, row) ||
            swl_map_get(&search->named, (uintptr_t)track->epoch, batch->task[row]) == SWL_MAP_NONE)
            continue;
        struct swl_run run = { swl_span_key_of(batch, row),
                               batch->begin_ns[row],
                               batch->end_ns[row],
                               track->epoch,
                               batch->label[row]->index,
                               batch->launch,
                               track->lane->selected && !batch->label[row]->left_out &&
                                   swl_is_within(trail->from_ns, trail->to_ns, batch->begin_ns[row],
                                                 batch->end_ns[row]) };
        if (search->capped && graph->runs.count == MOST_RUNS) {
            graph->whole = false;
            FORGET_EARLY(search, &graph->runs, search->early_runs, is_early_run);
        }
        if (search->capped && graph->runs.count == MOST_RUNS) {
            search->runs_until_ns = SWL_MIN(search->runs_until_ns, run.begin_ns);
            continue;
        }
        if (!swl_array_reserve(&graph->runs, graph->runs.count + 1))
            return swl_fail_memory(search->pass->error);
        graph->runs.items[graph->runs.count++] = run;
        search->early_runs += is_early_run(search, &run);
    }
    return 0;
}

static int gather(struct search *search, const struct swl_halves *shared)
{
    struct swl_visitor visitor = { .context = search };
    struct swl_pass scout = { search->pass->model, search->pass->rank_index, &visitor,
                              search->pass->error, .unfiltered = true,       .link = take_link };
    int rc = swl_pass_run(&scout);
    for (size_t i = 0; rc >= 0 && i < 2 * search->graph.links.count; i++) {
        const struct swl_link *link = &search->graph.links.items[i / 2];
        if (!swl_map_put(&search->named, (uintptr_t)link->writer->epoch, link->sides[i % 2].task,
                         0))
            rc = swl_fail_memory(scout.error);
    }
    scout.link = NULL;
    visitor.batch = take_runs;
    if (rc < 0 || !search->graph.links.count || (rc = swl_pass_run(&scout)) < 0)
        return rc;
    return swl_shared_deliver(shared, &scout);
}

struct placed_end {
    struct swl_span_key span;
    struct swl_link_end end;
};

static int by_span(const void *left, const void *right)
{
    const struct placed_end *one = left, *other = right;
    return swl_span_key_order(&one->span, &other->span) ?: SWL_ORDER(one->end.id, other->end.id);
}

/* Whether the walk will visit both of its spans. */
static bool is_shown(struct search *search, const struct swl_link *link)
{
    if (link->written_ns >= search->runs_until_ns) {
        search->left_out += link->written_ns <= trail_of(search, link->writer->index)->to_ns;
        return false;
    }
    for (int side = 0; side < 2; side++)
        if (link->sides[side].run == SWL_NO_RUN ||
            !search->graph.runs.items[link->sides[side].run].selected)
            return false;
    return link->sides[0].run != link->sides[1].run;
}

static bool keep_ends(struct swl_links *links, struct search *search)
{
    const struct swl_task_graph *graph = &search->graph;
    struct placed_end *ends =
        calloc(2 * (graph->links.count + search->launches.all.count), sizeof *ends);
    uint64_t first_id = ((uint64_t)search->pass->rank_index << 32) + 1;
    size_t count = 0;
    if (!ends)
        return false;
    for (const struct swl_link *link = graph->links.items; link < swl_array_end(&graph->links);
         link++)
        for (int side = is_shown(search, link) ? 0 : 2; side < 2; side++)
            ends[count++] =
                (struct placed_end){ graph->runs.items[link->sides[side].run].key,
                                     { first_id + link->serial, link->label, side == 0 } };
    for (size_t i = 0; i < search->launches.all.count; i++) {
        const struct swl_task_launch *launch = &search->launches.all.items[i];
        for (int side = launch->joined ? 0 : 2; side < 2; side++)
            ends[count++] =
                (struct placed_end){ side ? launch->target : launch->source,
                                     { first_id + search->serial + i, launch->label, side == 0 } };
    }
    qsort(ends, count, sizeof *ends, by_span);
    bool fine = swl_array_reserve(&links->spans, count) && swl_array_reserve(&links->ends, count);
    for (size_t i = 0; fine && i < count; i++) {
        links->spans.items[links->spans.count++] = ends[i].span;
        links->ends.items[links->ends.count++] = ends[i].end;
    }
    free(ends);
    return fine;
}

int swl_links_resolve(struct swl_links *links, const struct swl_pass *pass,
                      const struct swl_halves *shared)
{
    const struct swl_timeline_rank *rank = &pass->model->ranks[pass->rank_index];
    struct search search = {
        .graph.whole = !rank->markers.lost && !rank->markers.evicted &&
                       !pass->model->sources.items[pass->rank_index].catalog->damage.count,
        .pass = pass,
        .capped = !pass->visitor->wants_all_links,
        .runs_until_ns = INT64_MAX,
    };
    int rc = pass->model->sources.items[pass->rank_index].has_links ? gather(&search, shared) : 0;
    swl_map_free(&search.named);
    if (rc >= 0 && search.graph.links.count && !swl_task_graph_solve(&search.graph))
        rc = swl_fail_memory(pass->error);
    if (rc >= 0 && pass->visitor->wants_launches)
        rc = swl_launches_join(&search.launches, pass);
    if (rc >= 0 && search.graph.links.count + search.launches.all.count &&
        !keep_ends(links, &search))
        rc = swl_fail_memory(pass->error);
    if (search.left_out)
        swl_find(pass->model, SWL_FINDING_NOTE,
                 "%s: only the first %u links are followed, among %u spans of their tasks, and %s "
                 "more are left out; choose a window with --from and --to",
                 rank->path, SWL_MOST_LINKS, MOST_RUNS, swl_show_count(search.left_out).text);
    free(search.graph.links.items);
    free(search.graph.runs.items);
    free(search.launches.all.items);
    return rc;
}

void swl_links_attach(const void *notes, struct swl_batch *batch)
{
    const struct swl_links *links = notes;
    const struct swl_span_key *spans = links->spans.items;
    batch->links = links->ends.items;
    for (size_t row = 0; row < batch->count; row++) {
        struct swl_span_key key = swl_span_key_of(batch, row);
        bool may_hold = is_task(batch, row) ||
                        (batch->traits[row].has_begin && swl_batch_argument_count(batch, row));
        size_t count = may_hold ? links->spans.count : 0;
        size_t first = SWL_COUNT_WHILE(i, count, swl_span_key_order(&spans[i], &key) < 0);
        size_t end = first;
        while (end < count && !swl_span_key_order(&spans[end], &key))
            end++;
        batch->first_link[row] = (uint32_t)first;
        batch->link_count[row] = (uint32_t)(end - first);
    }
}

void swl_links_free(struct swl_links *links)
{
    free(links->spans.items);
    free(links->ends.items);
}
