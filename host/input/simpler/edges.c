/* A link joins two kernels, so a dependency must pass through the tasks that ran none. */
#include "input/simpler/simpler.h"

#include <stdlib.h>

#define MOST_STEPS (4 * (uint64_t)SWL_SIMPLER_MOST_ROWS)

struct search {
    struct swl_simpler *capture;
    struct swl_map ran, first_edges;
    struct swl_map reached; /* each task, to the first edge of the last source that reached it */
    SWL_ARRAY(uint64_t) pending;
    SWL_ARRAY(struct swl_simpler_edge) found;
    uint64_t steps;
};

static bool ran(const struct search *search, uint64_t task)
{
    return swl_map_get(&search->ran, task, 0) != SWL_MAP_NONE;
}

static bool index_tasks(struct search *search)
{
    const struct swl_simpler *capture = search->capture;
    for (size_t i = 0; i < capture->rows.count; i++)
        if (capture->rows.items[i].kind == SWL_SIMPLER_KERNEL &&
            !swl_map_put(&search->ran, capture->rows.items[i].task, 0, 0))
            return false;
    for (size_t i = capture->edges.count; i--;)
        if (!swl_map_put(&search->first_edges, capture->edges.items[i].from, 0, (uint32_t)i))
            return false;
    return true;
}

static bool reach(struct search *search, uint32_t source, uint64_t task)
{
    if (swl_map_get(&search->reached, task, 0) == source)
        return true;
    if (!swl_map_put(&search->reached, task, 0, source) ||
        !swl_array_reserve(&search->found, search->found.count + 1) ||
        !swl_array_reserve(&search->pending, search->pending.count + 1))
        return false;
    if (ran(search, task))
        search->found.items[search->found.count++] =
            (struct swl_simpler_edge){ search->capture->edges.items[source].from, task };
    else
        search->pending.items[search->pending.count++] = task;
    return true;
}

/* Past the limits, only the source's own edges are taken. */
static bool follow(struct search *search, uint32_t source)
{
    const struct swl_simpler *capture = search->capture;
    for (uint64_t task = capture->edges.items[source].from;;) {
        for (size_t i = swl_map_get(&search->first_edges, task, 0);
             i < capture->edges.count && capture->edges.items[i].from == task; i++, search->steps++)
            if (!reach(search, source, capture->edges.items[i].to))
                return false;
        if (search->steps > MOST_STEPS || search->found.count > SWL_SIMPLER_MOST_ROWS) {
            search->capture->has_unfollowed_edges |= search->pending.count > 0;
            search->pending.count = 0;
        }
        if (!search->pending.count)
            return true;
        task = search->pending.items[--search->pending.count];
    }
}

int swl_simpler_bridge_edges(struct swl_simpler *capture, struct swl_error *error)
{
    struct search search = { .capture = capture };
    const struct swl_simpler_edge *edges = capture->edges.items;
    bool fine = !capture->edges.count || index_tasks(&search);
    for (uint32_t i = 0; fine && i < capture->edges.count; i++)
        if ((!i || edges[i - 1].from != edges[i].from) && ran(&search, edges[i].from))
            fine = follow(&search, i);
    free(capture->edges.items);
    capture->edges.items = search.found.items;
    capture->edges.count = search.found.count;
    capture->edges.capacity = search.found.capacity;
    free(search.pending.items);
    swl_map_free(&search.ran);
    swl_map_free(&search.first_edges);
    swl_map_free(&search.reached);
    return fine ? 0 : swl_fail_memory(error);
}
