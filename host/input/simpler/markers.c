/* Turns rows into the markers that a collector would have written, in their order of time. */
#include "input/simpler/lanes.h"

#include "base/order.h"
#include "swl_region.h"

#define EVENTS_PER_FLUSH 65536

struct event {
    uint64_t ticks;
    uint32_t order, row;
    bool is_end;
};

struct marking {
    struct swl_simpler *capture;
    SWL_ARRAY(struct event) events;
    struct swl_map first_rows, last_rows; /* of each task in each run: to start, and to end */
    struct swl_stream *streams;
    uint64_t markers;
};

/* Parents come before their children. */
static int by_lane_then_time(const void *left, const void *right)
{
    const struct swl_simpler_row *one = left, *other = right;
    return SWL_ORDER(one->lane, other->lane)
               ?: SWL_ORDER(one->begin_ticks, other->begin_ticks)
               ?: SWL_ORDER(one->end_ticks != one->begin_ticks, other->end_ticks != other->begin_ticks)
               ?: SWL_ORDER(other->end_ticks, one->end_ticks)
               ?: SWL_ORDER(one->serial, other->serial);
}

static int by_time(const void *left, const void *right)
{
    const struct event *one = left, *other = right;
    return SWL_ORDER(one->ticks, other->ticks) ?: SWL_ORDER(one->order, other->order);
}

static void add_event(struct marking *marking, uint32_t row, bool is_end)
{
    const struct swl_simpler_row *own = &marking->capture->rows.items[row];
    size_t at = marking->events.count++;
    marking->events.items[at] =
        (struct event){ is_end ? own->end_ticks : own->begin_ticks, (uint32_t)at, row, is_end };
}

/* A row that overlaps another without lying in it is keyed. So is a kernel in another's time. */
static void list_events(struct marking *marking)
{
    struct swl_simpler_row *rows = marking->capture->rows.items;
    uint32_t open[SWL_MAX_DEPTH], depth = 0, count = (uint32_t)marking->capture->rows.count;
    for (uint32_t i = 0; i < count; i++) {
        struct swl_simpler_row *row = &rows[i];
        while (depth && (rows[open[depth - 1]].lane != row->lane ||
                         rows[open[depth - 1]].end_ticks <= row->begin_ticks))
            add_event(marking, open[--depth], true);
        row->keyed = row->kind == SWL_SIMPLER_DISPATCH || depth == SWL_MAX_DEPTH ||
                     (depth && (row->kind == SWL_SIMPLER_KERNEL ||
                                row->end_ticks > rows[open[depth - 1]].end_ticks));
        add_event(marking, i, false);
        if (row->keyed)
            add_event(marking, i, true);
        else
            open[depth++] = i;
    }
    while (depth)
        add_event(marking, open[--depth], true);
}

static bool index_tasks(struct marking *marking)
{
    for (size_t i = 0; marking->capture->edges.count && i < marking->events.count; i++) {
        const struct event *event = &marking->events.items[i];
        const struct swl_simpler_row *row = &marking->capture->rows.items[event->row];
        struct swl_map *map = event->is_end ? &marking->last_rows : &marking->first_rows;
        if (row->kind == SWL_SIMPLER_KERNEL &&
            (event->is_end || swl_map_get(map, row->task, row->run) == SWL_MAP_NONE) &&
            !swl_map_put(map, row->task, row->run, event->row))
            return false;
    }
    return true;
}

static bool add_marker(struct marking *marking, uint32_t lane, const struct swl_entry *entry)
{
    marking->markers++;
    return swl_stream_add(&marking->streams[lane], entry);
}

static size_t first_edge(const struct swl_simpler *capture, uint64_t task)
{
    return SWL_COUNT_WHILE(i, capture->edges.count, capture->edges.items[i].from < task);
}

/* From the block of a task that ends last, to the block of each successor that starts first. */
static bool add_links(struct marking *marking, const struct swl_simpler_row *row)
{
    const struct swl_simpler *capture = marking->capture;
    for (size_t i = first_edge(capture, row->task);
         i < capture->edges.count && capture->edges.items[i].from == row->task; i++) {
        uint64_t target = capture->edges.items[i].to;
        uint32_t first = swl_map_get(&marking->first_rows, target, row->run);
        if (first == SWL_MAP_NONE || target == row->task)
            continue;
        struct swl_entry link = {
            SWL_ENTRY_LINK, SWL_SIMPLER_NAME_LINK,
            true,           row->end_ticks,
            row->task,      { target, row->lane, capture->rows.items[first].lane }
        };
        if (!add_marker(marking, row->lane, &link))
            return false;
    }
    return true;
}

static bool add_markers(struct marking *marking, const struct event *event)
{
    const struct swl_simpler_row *row = &marking->capture->rows.items[event->row];
    enum swl_entry_kind begin = row->keyed ? SWL_ENTRY_KEYED_BEGIN : SWL_ENTRY_BEGIN;
    struct swl_entry entry = { begin + event->is_end, row->name,
                               row->keyed || (row->has_task && !event->is_end), event->ticks,
                               .task = row->has_task || !row->keyed ? row->task : row->serial };
    if (event->is_end)
        return (swl_map_get(&marking->last_rows, row->task, row->run) != event->row ||
                add_links(marking, row)) &&
               add_marker(marking, row->lane, &entry);
    static const uint16_t argument_names[] = { SWL_SIMPLER_NAME_RECEIVED, SWL_SIMPLER_NAME_CORE,
                                               SWL_SIMPLER_NAME_PROCESSED,
                                               SWL_SIMPLER_NAME_PROCESSED };
    bool dispatch = row->kind == SWL_SIMPLER_DISPATCH;
    struct swl_entry argument = { SWL_ENTRY_ARG, argument_names[row->kind],
                                  .values = { dispatch ? row->unit : row->argument, row->name } };
    return add_marker(marking, row->lane, &entry) &&
           (!(dispatch || row->has_argument) ||
            swl_stream_add(&marking->streams[row->lane], &argument));
}

static int add_all(struct marking *marking, uint32_t lane_count, struct swl_writer *writer,
                   struct swl_error *error)
{
    int rc = 0;
    for (uint32_t lane = 0; lane < lane_count; lane++) {
        marking->streams[lane].header.lane = lane;
        swl_stream_begin_epoch(&marking->streams[lane], marking->capture->epoch);
        marking->streams[lane].changed = true;
    }
    for (size_t done = 0; rc == 0 && done <= marking->events.count; done += EVENTS_PER_FLUSH) {
        for (size_t i = done; i < SWL_MIN(done + EVENTS_PER_FLUSH, marking->events.count); i++)
            if (!add_markers(marking, &marking->events.items[i]))
                return swl_fail_memory(error);
        for (uint32_t lane = 0; rc == 0 && lane < lane_count; lane++)
            rc = swl_stream_write(&marking->streams[lane], writer, error);
    }
    return rc;
}

int swl_simpler_write_markers(struct swl_simpler *capture, struct swl_simpler_lanes *lanes,
                              struct swl_writer *writer, struct swl_error *error)
{
    struct marking marking = { capture, .streams = lanes->streams };
    bool ready = swl_array_reserve(&marking.events, 2 * capture->rows.count + 1);
    if (ready) {
        swl_array_sort(&capture->rows, by_lane_then_time);
        list_events(&marking);
        swl_array_sort(&marking.events, by_time);
    }
    int rc = ready && index_tasks(&marking) ? add_all(&marking, lanes->count, writer, error)
                                            : swl_fail_memory(error);
    lanes->markers += marking.markers;
    free(marking.events.items);
    swl_map_free(&marking.first_rows);
    swl_map_free(&marking.last_rows);
    return rc;
}
