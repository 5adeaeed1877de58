/* Turns a Chrome trace into a capture: whose it is, its clock, and what could not be read. */
#include "base/quantity.h"
#include "input/chrome/trace.h"
#include "input/forms.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct import {
    struct swl_chrome trace;
    struct swl_chrome_event event;
    struct swl_json_in *in;
    struct swl_error stop; /* why the reading ended early, if its code is not 0 */
    bool cut, is_own_export;
    int64_t base_ns, rank, world_size;
    char host_name[SWL_CHROME_WORD_BYTES];
};

static int read_events(struct import *import)
{
    int rc = 0;
    for (bool listed = swl_json_list(import->in, "traceEvents");
         rc == 0 && listed && swl_json_item(import->in);) {
        swl_chrome_read_event(import->in, &import->event);
        if (!swl_json_status(import->in))
            rc = swl_chrome_add_event(&import->trace, &import->event);
    }
    return rc;
}

static void read_count(struct swl_json_in *in, int64_t below, int64_t *count)
{
    int64_t value;
    if (swl_chrome_read_whole(in, &value) && value >= 0 && value < below)
        *count = value;
}

/* Of `distributedInfo` or `otherData`. */
static void read_details(struct import *import)
{
    bool entered = swl_json_enter(import->in, SWL_TOKEN_OBJECT);
    for (const char *key; entered && (key = swl_json_key(import->in));) {
        import->is_own_export |= !strcmp(key, "base_ns");
        if (!strcmp(key, "rank"))
            read_count(import->in, SWL_MAX_RANKS, &import->rank);
        else if (!strcmp(key, "world_size"))
            read_count(import->in, SWL_MAX_RANKS + 1, &import->world_size);
        else
            swl_json_skip(import->in);
    }
}

static int read_member(struct import *import, const char *key)
{
    if (!strcmp(key, "traceEvents"))
        return read_events(import);
    if (!strcmp(key, "baseTimeNanoseconds"))
        read_count(import->in, INT64_MAX, &import->base_ns);
    else if (!strcmp(key, "host_name"))
        snprintf(import->host_name, sizeof import->host_name, "%s",
                 swl_json_scalar(import->in) ?: "");
    else if (!strcmp(key, "distributedInfo") || !strcmp(key, "otherData"))
        read_details(import);
    else
        swl_json_skip(import->in);
    return 0;
}

/* Fails only if what was read cannot be kept. The format lets a bare list lack its end. */
static int read_document(int fd, const char *path, struct import *import)
{
    int rc = swl_json_open(fd, path, &import->in, import->trace.error);
    if (rc < 0)
        return rc;
    swl_json_take_any_bytes(import->in);
    bool bare = swl_json_next(import->in) == SWL_TOKEN_LIST;
    if (bare)
        rc = read_events(import);
    else if (swl_json_object(import->in, "the document"))
        for (const char *key; rc == 0 && (key = swl_json_key(import->in));)
            rc = read_member(import, key);
    if (rc == 0) {
        swl_json_next(import->in);
        import->cut = swl_json_is_cut(import->in);
        if (swl_json_status(import->in) && !(bare && swl_json_lacks_only_end(import->in)))
            import->stop = *import->trace.error;
    } else {
        swl_error_name(import->trace.error, path);
    }
    swl_json_close(import->in);
    return import->stop.code == SWL_ERROR_MEMORY ? SWL_ERROR_MEMORY : rc;
}

/* Times that are not Unix time are of a clock that no other file is known to share. */
static int introduce(int fd, const struct import *import, bool on_wall_clock,
                     struct swl_writer *writer)
{
    char id[64];
    struct stat status = { 0 };
    fstat(fd, &status);
    snprintf(id, sizeof id, "chrome:%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    struct swl_capture_meta capture = {
        id,
        .rank = (int32_t)import->rank,
        .world_size = (int32_t)(import->world_size > import->rank ? import->world_size : -1),
        .host_name = *import->host_name ? import->host_name : NULL,
        .host_instance = on_wall_clock ? SWL_WALL_CLOCK : id,
        .producer = import->trace.is_pytorch ? "pytorch" : "chrome",
        .stated_times = true,
    };
    struct swl_clocks_meta clocks = { .wall_ns = SWL_WALL_CLOCK_ZERO_NS };
    int rc = swl_writer_meta(writer, swl_capture_meta_json(&capture), import->trace.error);
    return rc < 0 || !on_wall_clock
               ? rc
               : swl_writer_meta(writer, swl_clocks_meta_json(&clocks), import->trace.error);
}

static int write_faults(const struct swl_chrome *trace, struct swl_writer *writer, bool *exact)
{
    static const struct {
        enum swl_meta_kind kind;
        const char *noun, *rest;
    } faults[SWL_CHROME_FAULTS] = {
        [SWL_CHROME_MALFORMED] = { SWL_META_DAMAGE, "event",
                                   "left out for want of a usable ph, ts, dur, id, name or value" },
        [SWL_CHROME_OUT_OF_RANGE] = { SWL_META_DAMAGE, "event",
                                      "left out for a time that is decades from the rest; ts and "
                                      "dur must be microseconds" },
        [SWL_CHROME_UNKNOWN_PHASE] = { SWL_META_NOTE, "event",
                                       "left out: only spans, instants, counters and flows are "
                                       "read" },
        [SWL_CHROME_LONE_END] = { SWL_META_NOTE, "end", "left out for want of a begin" },
        [SWL_CHROME_LONE_FLOW] = { SWL_META_NOTE, "flow event",
                                   "left out for want of a span on a thread at each end" },
        [SWL_CHROME_SURPLUS_ARGUMENT] = { SWL_META_NOTE, "argument",
                                          "left out, beyond the limit of 32 to an event or 4,096 "
                                          "names" },
        [SWL_CHROME_ROUNDED_COUNTER] = { SWL_META_NOTE, "counter value",
                                         "rounded, since counters are whole numbers" },
    };
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < SWL_CHROME_FAULTS; i++) {
        char text[256];
        if (!trace->faults[i])
            continue;
        snprintf(text, sizeof text, "%s %s%s %s", swl_show_count(trace->faults[i]).text,
                 faults[i].noun, trace->faults[i] == 1 ? " is" : "s are", faults[i].rest);
        *exact &= faults[i].kind != SWL_META_DAMAGE;
        rc = swl_writer_meta(writer, swl_text_meta_json(faults[i].kind, text), trace->error);
    }
    return rc;
}

static int write_stop(const struct import *import, const char *path, struct swl_writer *writer)
{
    char text[sizeof import->stop.message + 128];
    const char *cause = import->stop.message;
    size_t named = strlen(path) + strlen(": ");
    snprintf(text, sizeof text, "it is read up to %s, after %s event%s%s%s",
             import->cut ? "where it is cut short" : "a fault",
             swl_show_count(import->trace.events).text, swl_plural(import->trace.events),
             import->cut ? "; for the rest, copy or export it again" : ": ",
             import->cut ? "" : cause + SWL_MIN(named, strlen(cause)));
    return swl_writer_meta(writer, swl_text_meta_json(SWL_META_DAMAGE, text), import->trace.error);
}

static int convert(int fd, const char *path, struct import *import, struct swl_spool *spool)
{
    struct swl_chrome *trace = &import->trace;
    struct swl_end_meta end = { "imported", -1, .exact = !import->stop.code };
    bool on_wall_clock =
        import->base_ns >= SWL_CHROME_UNIX_NS || trace->unix_events > trace->timed_events / 2;
    int64_t shift_ns = import->base_ns - (on_wall_clock ? SWL_WALL_CLOCK_ZERO_NS : 0);
    int rc;
    if ((rc = swl_spool_begin(spool, trace->error)) < 0 ||
        (rc = introduce(fd, import, on_wall_clock, spool->writer)) < 0 ||
        (rc = swl_chrome_write_lanes(&trace->lanes, trace->is_pytorch, spool->writer,
                                     trace->error)) < 0 ||
        (rc = swl_chrome_pair(trace)) < 0 || (rc = swl_chrome_link_flows(trace)) < 0 ||
        (rc = swl_chrome_write_markers(trace, shift_ns, spool->writer, &end)) < 0 ||
        (import->stop.code && (rc = write_stop(import, path, spool->writer)) < 0) ||
        (rc = write_faults(trace, spool->writer, &end.exact)) < 0 ||
        (rc = swl_writer_end(spool->writer, swl_end_meta_json(&end), trace->error)) < 0)
        return rc;
    return swl_spool_finish(spool, trace->error);
}

static void free_trace(struct swl_chrome *trace)
{
    swl_chrome_lanes_free(&trace->lanes);
    swl_chrome_names_free(&trace->names);
    swl_sorter_free(&trace->rows);
    swl_sorter_free(&trace->halves);
    swl_map_free(&trace->counter_lanes);
    swl_map_free(&trace->task_pages);
    swl_map_free(&trace->first_links);
    free(trace->pages.items);
    free(trace->touches.items);
    free(trace->links.items);
}

static int import_trace(int fd, const char *path, bool in_folder, struct import *import,
                        struct swl_spool *spool)
{
    struct swl_error *error = import->trace.error;
    int rc;
    if ((rc = swl_chrome_find_common(&import->trace.names, "launch", error)) < 0 ||
        (rc = swl_chrome_find_common(&import->trace.names, "device", error)) < 0 ||
        (rc = read_document(fd, path, import)) < 0)
        return rc;
    if (in_folder && import->is_own_export)
        return 0;
    if (import->stop.code && !import->trace.events) {
        *error = import->stop;
        return error->code;
    }
    if ((rc = convert(fd, path, import, spool)) < 0)
        swl_error_name(error, path);
    return rc;
}

int swl_import_chrome(int fd, const char *path, bool in_folder, struct swl_spool *spool,
                      struct swl_error *error)
{
    struct import *import = calloc(1, sizeof *import);
    if (!import)
        return swl_fail_memory(error);
    import->trace.error = error;
    import->rank = import->world_size = -1;
    int rc = import_trace(fd, path, in_folder, import, spool);
    free_trace(&import->trace);
    free(import);
    return rc;
}
