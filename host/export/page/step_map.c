#include "export/page/step_map.h"

#include <math.h>
#include <stdlib.h>

#define MOST_COLUMNS 400
#define MOST_CELLS 65536

bool swl_step_map_init(struct swl_step_map *map, const struct swl_timeline *timeline,
                       const struct swl_steps *steps)
{
    size_t most = SWL_MIN(MOST_CELLS / SWL_MAX(timeline->rank_count, 1) + 1, MOST_COLUMNS);
    *map = (struct swl_step_map){ steps, .columns = SWL_MIN(steps->all.count, most) };
    map->cells = calloc(timeline->rank_count * map->columns + 1, sizeof *map->cells);
    map->lane_waits = calloc(timeline->lane_count + 1, sizeof *map->lane_waits);
    return map->cells && map->lane_waits;
}

bool swl_step_map_add_wait(struct swl_step_map *map, const struct swl_span *span)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    const struct swl_step_mark *mark =
        map->columns ? swl_step_at(map->steps, span->track, span->begin.ns, &map->latest_mark)
                     : NULL;
    if (!mark)
        return true;
    const struct swl_rank_steps *rank = &map->steps->ranks.items[lane->device->rank->index];
    if (!swl_array_reserve(&map->waits_ns, rank->count))
        return false;
    map->waits_ns.items[mark - rank->marks] += (float)span->self_ns;
    map->waiting_lanes += !map->lane_waits[lane->index];
    map->lane_waits[lane->index] = true;
    return true;
}

void swl_step_map_end_rank(struct swl_step_map *map, size_t rank)
{
    const struct swl_rank_steps *own = map->columns ? &map->steps->ranks.items[rank] : NULL;
    for (size_t i = 0; own && i < own->count; i++) {
        const struct swl_step_mark *mark = &own->marks[i];
        float work_ns = mark->length_ns;
        if (map->waiting_lanes) {
            work_ns = fmaxf(work_ns - map->waits_ns.items[i] / (float)map->waiting_lanes, 0);
            map->waits_ns.items[i] = 0;
        }
        size_t column = mark->step * map->columns / map->steps->all.count;
        struct swl_step_cell *cell = &map->cells[rank * map->columns + column];
        if (!cell->mark || work_ns > cell->work_ns)
            *cell = (struct swl_step_cell){ mark, work_ns };
    }
    map->waiting_lanes = 0;
}

static json_t *cell_json(const struct swl_step_map *map, const struct swl_strip *strip,
                         const struct swl_step_cell *cell)
{
    if (!cell->mark)
        return json_null();
    return json_pack("[oIII]", swl_json_u64(map->steps->all.items[cell->mark->step].number),
                     (json_int_t)swl_strip_time(strip, cell->mark->begin_ns),
                     llroundf(cell->mark->length_ns), llroundf(cell->work_ns));
}

static const struct swl_step_mark *mark_of(const struct swl_rank_steps *rank, uint32_t step)
{
    const struct swl_step_mark *longest = NULL;
    for (size_t i = 0; i < rank->count; i++)
        if (rank->marks[i].step == step &&
            (!longest || rank->marks[i].length_ns > longest->length_ns))
            longest = &rank->marks[i];
    return longest;
}

/* On the rank where something took longer in it, or else where it is longest. */
static json_t *place_json(const struct swl_steps *steps, const struct swl_chart *chart,
                          const struct swl_slow_step *slow)
{
    const struct swl_rank_steps *rank =
        &steps->ranks.items[slow->lane ? slow->lane->device->rank->index : 0];
    const struct swl_step_mark *best = slow->lane ? mark_of(rank, slow->step) : NULL;
    bool at_fault = best;
    for (size_t i = 0; !at_fault && i < chart->timeline->rank_count; i++) {
        const struct swl_step_mark *mark = mark_of(&steps->ranks.items[i], slow->step);
        if (mark && (!best || mark->length_ns > best->length_ns))
            best = mark, rank = &steps->ranks.items[i];
    }
    if (!best)
        return json_null();
    const struct swl_strip *strip = swl_chart_strip(chart, rank->track);
    return json_pack("[III]", (json_int_t)strip->index,
                     (json_int_t)swl_strip_time(strip, best->begin_ns), llroundf(best->length_ns));
}

void swl_step_map_write(const struct swl_step_map *map, const struct swl_chart *chart,
                        struct swl_document *document)
{
    swl_document_list(document, "step_map");
    for (size_t rank = 0; map->columns && rank < chart->timeline->rank_count; rank++) {
        const struct swl_rank_steps *own = &map->steps->ranks.items[rank];
        if (!own->count)
            continue;
        const struct swl_strip *strip = swl_chart_strip(chart, own->track);
        json_t *cells = json_array();
        for (size_t i = 0; i < map->columns; i++)
            cells =
                swl_json_append(cells, cell_json(map, strip, &map->cells[rank * map->columns + i]));
        swl_document_row(document,
                         json_pack("{sI so}", "strip", (json_int_t)strip->index, "cells", cells));
    }
    swl_document_list(document, "slowest_places");
    for (size_t i = 0; i < map->steps->slowest_count; i++)
        swl_document_row(document, place_json(map->steps, chart, &map->steps->slowest[i]));
}

void swl_step_map_free(struct swl_step_map *map)
{
    free(map->cells);
    free(map->lane_waits);
    free(map->waits_ns.items);
}
