/* Turns sorted rows into the markers that a collector would have written. */
#include "input/chrome/trace.h"
#include "spans/stream.h"

#define ROWS_PER_FLUSH 32768
#define MOST_TICKS ((int64_t)1 << 60) /* what a timeline holds */

struct lane {
    struct swl_stream stream;
    SWL_ARRAY(int64_t) nested_ends;
    uint32_t open; /* spans that never end */
    uint16_t table;
};

/* A span whose end is still to be written. */
struct running {
    uint64_t task;
    uint32_t lane;
    struct swl_chrome_name name;
    bool keyed;
};

struct marking {
    struct swl_chrome *trace;
    struct swl_writer *writer;
    struct lane *lanes;
    SWL_ARRAY(struct running) running;
    SWL_ARRAY(size_t) free_slots; /* of `running` */
    struct swl_heap ends;         /* of those that end together, the one that began last is first */
    struct swl_map keys;          /* of the keyed spans that run */
    uint64_t tables[SWL_MAX_DEVICES];
    int64_t shift_ns, rows, now_ns;
};

static bool add(struct marking *marking, uint32_t lane, struct swl_entry entry)
{
    return swl_stream_add(&marking->lanes[lane].stream, &entry);
}

static bool use_table(struct marking *marking, uint32_t index, uint16_t table)
{
    struct lane *lane = &marking->lanes[index];
    bool same = lane->table == table;
    lane->table = table;
    marking->tables[marking->trace->lanes.all.items[index].device] |= UINT64_C(1) << table;
    return same || add(marking, index,
                       (struct swl_entry){ SWL_ENTRY_CONTEXT,
                                           .values = { table, lane->nested_ends.count } });
}

static uint64_t scope_of(const struct running *span)
{
    return (uint64_t)span->lane << 32 | (uint32_t)span->name.table << 16 | span->name.number;
}

static bool end_until(struct marking *marking, int64_t ns)
{
    while (marking->ends.count && marking->ends.items[0].first <= ns) {
        struct swl_heap_key end = swl_heap_pop(&marking->ends);
        const struct running *span = &marking->running.items[end.index];
        size_t *free_slot = swl_array_push(&marking->free_slots);
        if (!free_slot || !use_table(marking, span->lane, span->name.table) ||
            !add(marking, span->lane,
                 (struct swl_entry){ span->keyed ? SWL_ENTRY_KEYED_END : SWL_ENTRY_END,
                                     span->name.number, span->keyed, (uint64_t)end.first,
                                     .task = span->task }))
            return false;
        *free_slot = end.index;
        marking->now_ns = end.first;
        if (span->keyed)
            swl_map_remove(&marking->keys, span->task, scope_of(span));
        else
            marking->lanes[span->lane].nested_ends.count--;
    }
    return true;
}

static bool add_argument(struct marking *marking, const struct swl_chrome_row *row, uint16_t name,
                         uint64_t value)
{
    return add(marking, row->lane,
               (struct swl_entry){ SWL_ENTRY_ARG, name, .values = { value, row->name.number } });
}

static bool add_arguments(struct marking *marking, const struct swl_chrome_row *row)
{
    const struct swl_chrome_lane *target =
        row->may_launch ? swl_chrome_lane_of_task(marking->trace, row->value) : NULL;
    for (size_t i = 0; i < row->argument_count; i++)
        if (!add_argument(marking, row, row->arguments[i].name, (uint64_t)row->arguments[i].value))
            return false;
    return !target ||
           (add_argument(marking, row, SWL_CHROME_LAUNCH, row->value) &&
            (!target->device || add_argument(marking, row, SWL_CHROME_DEVICE, target->device)));
}

static bool add_links(struct marking *marking, const struct swl_chrome_row *row, size_t first)
{
    const struct swl_chrome *trace = marking->trace;
    const struct swl_chrome_lane *lanes = trace->lanes.all.items;
    for (size_t i = first;
         i < trace->links.count && trace->links.items[i].source_serial == row->serial; i++) {
        const struct swl_chrome_link *link = &trace->links.items[i];
        if (!add(marking, row->lane,
                 (struct swl_entry){ SWL_ENTRY_LINK,
                                     link->name,
                                     true,
                                     (uint64_t)row->begin_ns,
                                     row->task,
                                     { link->target_task, lanes[row->lane].number,
                                       lanes[link->target_lane].number } }))
            return false;
    }
    return true;
}

/* What overlaps another span without lying in it is keyed. So is a kernel in another's time. */
static bool nests(const struct marking *marking, const struct swl_chrome_row *row)
{
    const struct lane *lane = &marking->lanes[row->lane];
    size_t depth = lane->nested_ends.count;
    bool on_stream = marking->trace->lanes.all.items[row->lane].place == SWL_CHROME_STREAM;
    return !row->async && (!depth || (depth < SWL_MAX_DEPTH && !on_stream &&
                                      row->end_ns <= lane->nested_ends.items[depth - 1]));
}

static bool expect_end(struct marking *marking, const struct running *span, int64_t end_ns)
{
    if (end_ns == SWL_CHROME_OPEN)
        return ++marking->lanes[span->lane].open;
    size_t slot = marking->free_slots.count ? marking->free_slots.items[--marking->free_slots.count]
                                            : marking->running.count;
    if (!swl_array_reserve(&marking->running, slot + 1))
        return false;
    marking->running.count += slot == marking->running.count;
    marking->running.items[slot] = *span;
    return swl_heap_push(&marking->ends, (struct swl_heap_key){ end_ns, -marking->rows, slot });
}

/* Takes the span's place on its lane: a level, or a key that no other has. */
static bool open_span(struct marking *marking, struct swl_chrome_row *row, bool keyed)
{
    struct running span = { row->task, row->lane, row->name, keyed };
    if (keyed) {
        if (!row->has_task ||
            swl_map_get(&marking->keys, row->task, scope_of(&span)) != SWL_MAP_NONE)
            row->task = span.task = swl_chrome_spare_task(row);
        row->has_task = true;
        if (!swl_map_put(&marking->keys, span.task, scope_of(&span), 0))
            return false;
    } else {
        int64_t *end_ns = swl_array_push(&marking->lanes[row->lane].nested_ends);
        if (!end_ns)
            return false;
        *end_ns = row->end_ns;
    }
    return expect_end(marking, &span, row->end_ns);
}

static bool add_row(struct marking *marking, struct swl_chrome_row *row)
{
    uint32_t first_link = swl_map_get(&marking->trace->first_links, row->serial, 0);
    enum swl_entry_kind kind = row->kind == SWL_CHROME_COUNTER   ? SWL_ENTRY_COUNTER
                               : row->kind == SWL_CHROME_INSTANT ? SWL_ENTRY_INSTANT
                               : nests(marking, row)             ? SWL_ENTRY_BEGIN
                                                                 : SWL_ENTRY_KEYED_BEGIN;
    if (first_link != SWL_MAP_NONE) {
        row->task = swl_chrome_task(row);
        row->has_task = true;
    }
    return use_table(marking, row->lane, row->name.table) &&
           (row->kind != SWL_CHROME_SPAN ||
            open_span(marking, row, kind == SWL_ENTRY_KEYED_BEGIN)) &&
           add(marking, row->lane,
               (struct swl_entry){ kind,
                                   row->name.number,
                                   row->has_task,
                                   (uint64_t)row->begin_ns,
                                   row->task,
                                   { row->value } }) &&
           add_arguments(marking, row) && add_links(marking, row, first_link);
}

static int flush(struct marking *marking, bool last)
{
    int rc = 0;
    swl_writer_set_time(marking->writer, (struct swl_host_time){ marking->now_ns });
    for (size_t i = 0; rc == 0 && i < marking->trace->lanes.all.count; i++) {
        struct swl_stream *stream = &marking->lanes[i].stream;
        stream->header.drained_ns = marking->now_ns;
        stream->changed |= last;
        if (last && !marking->lanes[i].open)
            stream->header.flags &= (uint16_t)~SWL_LANE_OPEN;
        rc = swl_stream_write(stream, marking->writer, marking->trace->error);
    }
    return rc;
}

static bool shift(int64_t *ns, int64_t shift_ns)
{
    return !__builtin_add_overflow(*ns, shift_ns, ns) && *ns > -MOST_TICKS && *ns < MOST_TICKS;
}

static int take_row(void *context, void *record)
{
    struct marking *marking = context;
    struct swl_chrome_row *row = record;
    if (row->kind >= SWL_CHROME_FLOW_START)
        return 0;
    if (!shift(&row->begin_ns, marking->shift_ns) ||
        (row->end_ns != SWL_CHROME_OPEN && !shift(&row->end_ns, marking->shift_ns))) {
        marking->trace->faults[SWL_CHROME_OUT_OF_RANGE]++;
        return 0;
    }
    if (!end_until(marking, row->begin_ns) || !add_row(marking, row))
        return swl_fail_memory(marking->trace->error);
    marking->now_ns = row->begin_ns;
    return ++marking->rows % ROWS_PER_FLUSH ? 0 : flush(marking, false);
}

static int write_all(struct marking *marking)
{
    struct swl_chrome *trace = marking->trace;
    for (size_t i = 0; i < trace->lanes.all.count; i++) {
        struct swl_markers_header *header = &marking->lanes[i].stream.header;
        header->device = (uint16_t)trace->lanes.all.items[i].device;
        header->lane = trace->lanes.all.items[i].number;
        header->dropped_name = SWL_NO_NAME;
        header->flags = SWL_LANE_OPEN;
    }
    int rc = swl_sorter_walk(&trace->rows, take_row, marking, trace->error);
    if (rc == 0)
        rc = end_until(marking, INT64_MAX) ? flush(marking, true) : swl_fail_memory(trace->error);
    for (uint32_t device = 0; rc == 0 && device < trace->lanes.device_count; device++)
        rc = swl_chrome_write_names(&trace->names, device, marking->tables[device], marking->writer,
                                    trace->error);
    return rc;
}

int swl_chrome_write_markers(struct swl_chrome *trace, int64_t shift_ns, struct swl_writer *writer,
                             struct swl_end_meta *end)
{
    struct marking marking = { trace, writer,
                               calloc(trace->lanes.all.count + 1, sizeof *marking.lanes),
                               .shift_ns = shift_ns };
    if (!marking.lanes)
        return swl_fail_memory(trace->error);
    int rc = write_all(&marking);
    for (size_t i = 0; i < trace->lanes.all.count; i++) {
        end->kept += marking.lanes[i].stream.header.kept;
        swl_stream_free(&marking.lanes[i].stream);
        free(marking.lanes[i].nested_ends.items);
    }
    free(marking.lanes);
    free(marking.running.items);
    free(marking.free_slots.items);
    free(marking.ends.items);
    swl_map_free(&marking.keys);
    return rc;
}
