/* Reads the records file of simpler's dialects B and C. Keys may come in any order. */
#include "base/text_map.h"
#include "input/simpler/simpler.h"
#include "json/reader.h"

#define MOST_PHASE_KINDS 4096

struct reader {
    struct swl_json_in *in;
    struct swl_simpler *capture;
    struct swl_map phase_places;
    struct swl_error *error;
};

static void add_row(struct reader *reader, const struct swl_simpler_row *row)
{
    struct swl_simpler *capture = reader->capture;
    if (row->end_ticks < row->begin_ticks)
        capture->backward_rows++;
    else if (capture->rows.count == SWL_SIMPLER_MOST_ROWS)
        swl_json_fail(reader->in, SWL_ERROR_LIMIT, "it is beyond the limit of %u rows; split it",
                      SWL_SIMPLER_MOST_ROWS);
    else if (!swl_array_reserve(&capture->rows, capture->rows.count + 1))
        swl_json_check(reader->in, swl_fail_memory(reader->error));
    else
        capture->rows.items[capture->rows.count++] = *row;
}

static uint32_t limited(struct swl_json_in *in, uint64_t number, uint32_t limit, const char *what)
{
    if (number >= limit)
        swl_json_fail(in, SWL_ERROR_LIMIT, "it is beyond the limit of %u %s", limit, what);
    return number < limit ? (uint32_t)number : 0;
}

/* Returns how many columns there were. Columns that a later version may add are passed over. */
static size_t read_columns(struct swl_json_in *in, uint64_t columns[7], size_t least,
                           const char *what)
{
    size_t count = 0;
    for (bool entered = swl_json_list(in, what); entered && swl_json_item(in); count++) {
        if (count < 7)
            columns[count] = swl_json_unsigned(in, "a column");
        else
            swl_json_skip(in);
    }
    if (count < least)
        swl_json_fail(in, SWL_ERROR_FORMAT, "%s has %zu columns, and needs at least %zu", what,
                      count, least);
    return count;
}

static void read_kernels(struct reader *reader)
{
    struct swl_json_in *in = reader->in;
    for (bool entered = swl_json_list(in, "aicore_tasks"); entered && swl_json_item(in);) {
        uint64_t columns[7] = { 0 };
        size_t count = read_columns(in, columns, 5, "a row of aicore_tasks");
        add_row(reader, &(struct swl_simpler_row){
                            columns[3], columns[4], columns[1], columns[2], columns[6], columns[5],
                            limited(in, columns[0], SWL_SIMPLER_MOST_CORES, "cores"),
                            .kind = SWL_SIMPLER_KERNEL, .has_task = true,
                            .has_argument = count > 5 && columns[5] });
    }
}

static void read_dispatches(struct reader *reader)
{
    struct swl_json_in *in = reader->in;
    for (bool entered = swl_json_list(in, "the scheduler's tasks"); entered && swl_json_item(in);) {
        uint64_t columns[7] = { 0 };
        read_columns(in, columns, 4, "a row of the scheduler's tasks");
        add_row(reader, &(struct swl_simpler_row){
                            columns[2], columns[3], .serial = columns[1], .run = columns[4],
                            .unit = limited(in, columns[0], SWL_SIMPLER_MOST_CORES, "cores"),
                            .kind = SWL_SIMPLER_DISPATCH });
    }
}

static uint32_t read_phase_kind(struct reader *reader)
{
    const char *kind = swl_json_string(reader->in, "kind");
    json_t *kinds = reader->capture->phases;
    uint32_t place = swl_map_get_text(&reader->phase_places, kind, 0);
    if (place != SWL_MAP_NONE)
        return place;
    place = limited(reader->in, json_array_size(kinds), MOST_PHASE_KINDS, "kinds of phase");
    if (json_array_append_new(kinds, swl_json_text(kind, strlen(kind))) < 0 ||
        !swl_map_put_text(&reader->phase_places, kind, 0, place))
        swl_json_check(reader->in, swl_fail_memory(reader->error));
    return place;
}

static void read_phase(struct reader *reader, enum swl_simpler_kind kind, uint32_t thread)
{
    enum {
        START,
        END,
        KIND,
        TASK,
        PROCESSED
    };
    static const char *const keys[] = { "start_cycles", "end_cycles",      "kind",
                                        "task_id",      "tasks_processed", NULL };
    struct swl_json_in *in = reader->in;
    struct swl_simpler_row row = { .unit = thread, .kind = (uint8_t)kind };
    uint64_t *const members[] = { &row.begin_ticks, &row.end_ticks, NULL, &row.task,
                                  &row.argument };
    uint32_t seen = 0,
             needed = 1u << START | 1u << END | (uint32_t)(kind == SWL_SIMPLER_PHASE) << KIND;
    bool entered = swl_json_object(in, "a phase");
    for (int key; entered && (key = swl_json_known_key(in, keys, &seen)) >= 0;) {
        if (key == KIND)
            row.phase = read_phase_kind(reader);
        else
            *members[key] = swl_json_unsigned(in, keys[key]);
    }
    if (needed & ~seen)
        swl_json_fail(in, SWL_ERROR_FORMAT, "a phase lacks \"%s\"",
                      keys[__builtin_ctz(needed & ~seen)]);
    row.has_task = seen >> TASK & 1;
    row.has_argument = seen >> PROCESSED & 1;
    add_row(reader, &row);
}

static void read_phases(struct reader *reader, enum swl_simpler_kind kind, uint32_t thread)
{
    for (bool entered = swl_json_list(reader->in, "a thread's phases");
         entered && swl_json_item(reader->in);)
        read_phase(reader, kind, thread);
}

static void read_threads(struct reader *reader, enum swl_simpler_kind kind)
{
    bool entered = swl_json_list(reader->in, "the phases");
    for (uint32_t thread = 0; entered && swl_json_item(reader->in); thread++)
        read_phases(reader, kind, limited(reader->in, thread, SWL_SIMPLER_MOST_THREADS, "threads"));
}

static void read_losses(struct reader *reader)
{
    json_t *counts = swl_json_value(reader->in), *truncated = json_object_get(counts, "truncated");
    json_int_t dropped = json_integer_value(json_object_get(counts, "dropped"));
    reader->capture->dropped_records += (uint64_t)SWL_MAX(dropped, 0);
    reader->capture->truncated |= json_is_true(truncated) || json_integer_value(truncated);
    json_decref(counts);
}

/* Its id may come after its records. */
static void read_stream(struct reader *reader, uint64_t thread)
{
    enum {
        ID,
        RECORDS,
        CAPTURE
    };
    static const char *const keys[] = { "scheduler_id", "records", "capture", NULL };
    struct swl_simpler *capture = reader->capture;
    size_t first = capture->rows.count;
    uint32_t seen = 0;
    bool entered = swl_json_object(reader->in, "a stream");
    for (int key; entered && (key = swl_json_known_key(reader->in, keys, &seen)) >= 0;) {
        if (key == ID)
            thread = swl_json_unsigned(reader->in, keys[key]);
        else if (key == RECORDS)
            read_phases(reader, SWL_SIMPLER_PHASE, 0);
        else
            read_losses(reader);
    }
    uint32_t unit = limited(reader->in, thread, SWL_SIMPLER_MOST_THREADS, "threads");
    for (size_t i = first; i < capture->rows.count; i++)
        capture->rows.items[i].unit = unit;
}

static void read_streams(struct reader *reader)
{
    bool entered = swl_json_list(reader->in, "streams");
    for (uint64_t thread = 0; entered && swl_json_item(reader->in); thread++)
        read_stream(reader, thread);
}

/* Reads the one member that matters of an object. */
static void read_within(struct reader *reader, const char *what, const char *key,
                        void (*read)(struct reader *))
{
    uint32_t seen = 0;
    for (bool entered = swl_json_object(reader->in, what);
         entered && swl_json_known_key(reader->in, (const char *const[]){ key, NULL }, &seen) >= 0;)
        read(reader);
}

enum key {
    METADATA,
    KERNELS,
    OLD_DISPATCHES,
    DISPATCHES,
    OLD_PHASES,
    PHASES,
    SUBMITS,
    HOST,
    LEVEL_A,
    TASKS_A
};

static const char *const document_keys[] = {
    "metadata",
    "aicore_tasks",
    "aicpu_tasks",
    "scheduler_tasks",
    "aicpu_scheduler_phases",
    "scheduler_records",
    "aicpu_orchestrator_phases",
    "host_orchestrator_phases",
    "l2_perf_level",
    "tasks",
    NULL,
};

static void read_member(struct reader *reader, enum key key)
{
    switch (key) {
    case METADATA:
        reader->capture->metadata = swl_json_value(reader->in);
        break;
    case KERNELS:
        read_kernels(reader);
        break;
    case OLD_DISPATCHES:
        read_dispatches(reader);
        break;
    case DISPATCHES:
        read_within(reader, document_keys[key], "records", read_dispatches);
        break;
    case PHASES:
        read_within(reader, document_keys[key], "streams", read_streams);
        break;
    case OLD_PHASES:
    case SUBMITS:
        read_threads(reader, key == SUBMITS ? SWL_SIMPLER_SUBMIT : SWL_SIMPLER_PHASE);
        break;
    default:
        reader->capture->has_host_phases |= key == HOST;
        swl_json_skip(reader->in);
    }
}

int swl_simpler_read(int fd, const char *path, struct swl_simpler *capture, struct swl_error *error)
{
    struct reader reader = { .capture = capture, .error = error };
    uint32_t seen = 0;
    int rc = swl_json_open(fd, path, &reader.in, error);
    if (rc < 0)
        return rc;
    bool entered = swl_json_object(reader.in, "the document");
    for (int key; entered && (key = swl_json_known_key(reader.in, document_keys, &seen)) >= 0;)
        read_member(&reader, (enum key)key);
    swl_map_free(&reader.phase_places);
    if ((rc = swl_json_finish(reader.in)) < 0 || seen >> KERNELS & 1)
        return rc;
    if (seen >> LEVEL_A)
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: this is simpler's dialect A (tasks[] in microseconds, as in "
                        "l2_perf_records.json), whose clock is unknown; record it again with a "
                        "simpler that writes aicore_tasks",
                        path);
    return swl_fail(error, SWL_ERROR_FORMAT,
                    "%s: \"aicore_tasks\" is missing; name simpler's chip_swimlane_records.json",
                    path);
}
