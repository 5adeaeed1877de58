/* Turns one of simpler's captures into one of ours: whose it is, its clock, and what it lacks. */
#include "input/simpler/simpler.h"

#include "input/forms.h"
#include "input/simpler/lanes.h"
#include "json/fields.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* That tool takes its rate as exact. Its alignment is carried to other ticks with this margin. */
#define RATE_MARGIN 100e-6
#define MOST_NS 1e18

struct identity {
    char id[64], run[16], host[160];
    int32_t rank;
};

/* Only its place, rankN/dK, says which rank and which run a file is of. */
static void identify(int fd, const char *path, const json_t *metadata, struct identity *identity)
{
    const char *domain = json_string_value(json_object_get(metadata, "host_clock_domain_id"));
    char *whole = realpath(path, NULL);
    struct stat status = { 0 };
    *identity = (struct identity){ .rank = -1 };
    fstat(fd, &status);
    snprintf(identity->id, sizeof identity->id, "simpler:%jx:%jx", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino);
    for (const char *at = whole; at && (at = strstr(at, "/rank")); at++) {
        char rank[8], run[8];
        int end = 0;
        if (sscanf(at, "/rank%6[0-9]/d%6[0-9]/%n", rank, run, &end) == 2 && end &&
            !strchr(at + end, '/')) {
            identity->rank = (int32_t)strtol(rank, NULL, 10);
            snprintf(identity->run, sizeof identity->run, "d%s", run);
        }
    }
    free(whole);
    /* Its host times are CLOCK_MONOTONIC, which must not pass for our clock of the same boot. */
    if (domain && *domain)
        snprintf(identity->host, sizeof identity->host, "%s%.120s/monotonic",
                 strchr(domain, ':') ? "" : SWL_BOOT_ID_PREFIX, domain);
}

static int introduce(const struct identity *identity, struct swl_writer *writer,
                     struct swl_error *error)
{
    struct swl_capture_meta capture = { identity->id,
                                        .run_id = *identity->run ? identity->run : NULL,
                                        .rank = identity->rank,
                                        .world_size = -1,
                                        .host_instance = *identity->host ? identity->host : NULL,
                                        .producer = "simpler" };
    int rc = swl_writer_meta(writer, swl_capture_meta_json(&capture), error);
    return rc < 0
               ? rc
               : swl_writer_meta(
                     writer, swl_device_meta_json(&(struct swl_device_meta){ .name = "simpler" }),
                     error);
}

struct alignment {
    uint64_t ticks;
    int64_t least_ns, most_ns;
};

static bool read_alignment(const json_t *metadata, struct alignment *alignment)
{
    static const struct swl_field fields[] = {
        SWL_FIELD("device_anchor_cycles", alignment, ticks, SWL_FIELD_TICKS, .required = true),
        SWL_FIELD("host_anchor_min_ns", alignment, least_ns, SWL_FIELD_TIME, .required = true),
        SWL_FIELD("host_anchor_max_ns", alignment, most_ns, SWL_FIELD_TIME, .required = true),
        { 0 },
    };
    const json_t *object = json_object_get(metadata, "clock_alignment");
    const char *status = json_string_value(json_object_get(object, "status"));
    struct swl_error why;
    return status && !strcmp(status, "bounded") &&
           swl_fields_read(object, fields, alignment, NULL, &why) == 0 &&
           alignment->least_ns >= 0 && alignment->least_ns <= alignment->most_ns &&
           alignment->most_ns < (int64_t)MOST_NS;
}

static struct swl_fact fact_at(const struct alignment *alignment, uint64_t hz, uint64_t ticks)
{
    double ns = (double)(int64_t)(ticks - alignment->ticks) * 1e9 / (double)hz;
    int64_t shift_ns = llround(fmax(fmin(ns, MOST_NS), -MOST_NS));
    int64_t margin_ns = llround(ceil((double)llabs(shift_ns) * RATE_MARGIN));
    return (struct swl_fact){ { ticks },
                              { alignment->least_ns + shift_ns - margin_ns },
                              { alignment->most_ns + shift_ns + margin_ns },
                              SWL_FACT_IMPORTED };
}

/* The last fact lies so far out that the rate, which the file states, follows from the facts. */
static int write_facts(const struct swl_simpler *capture, struct swl_writer *writer,
                       struct swl_error *error)
{
    struct alignment alignment;
    uint64_t first = UINT64_MAX, last = 0, hz = capture->hz;
    if (!capture->rows.count || !read_alignment(capture->metadata, &alignment))
        return 0;
    for (size_t i = 0; i < capture->rows.count; i++) {
        first = SWL_MIN(first, capture->rows.items[i].begin_ticks);
        last = SWL_MAX(last, capture->rows.items[i].end_ticks);
    }
    double width_ticks = (double)(alignment.most_ns - alignment.least_ns) * (double)hz / 1e9;
    uint64_t beyond = last + (uint64_t)fmin(1000 * (width_ticks + 1), MOST_NS);
    struct swl_fact facts[] = { fact_at(&alignment, hz, first), fact_at(&alignment, hz, last),
                                fact_at(&alignment, hz, beyond) };
    return swl_writer_facts(
        writer, &(struct swl_facts_header){ .epoch = capture->epoch, .count = SWL_COUNT(facts) },
        facts, error);
}

static int write_doubts(const struct swl_simpler *capture, struct swl_writer *writer,
                        struct swl_error *error)
{
    char text[160];
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < json_array_size(capture->notes); i++)
        rc = swl_writer_meta(
            writer,
            swl_text_meta_json(SWL_META_NOTE, json_string_value(json_array_get(capture->notes, i))),
            error);
    if (rc == 0 && capture->has_host_phases)
        rc = swl_writer_meta(
            writer,
            swl_text_meta_json(SWL_META_NOTE, "its host orchestrator's phases are left out, since "
                                              "their fields are not documented"),
            error);
    if (rc == 0 && capture->has_unfollowed_edges)
        rc = swl_writer_meta(
            writer,
            swl_text_meta_json(
                SWL_META_NOTE,
                "too many dependencies pass through tasks without a kernel, so some are left out"),
            error);
    snprintf(text, sizeof text,
             "simpler dropped %" PRIu64 " of its scheduler's records%s; enlarge its buffers",
             capture->dropped_records, capture->truncated ? ", and cut a stream short" : "");
    if (rc == 0 && (capture->dropped_records || capture->truncated))
        rc = swl_writer_meta(writer, swl_text_meta_json(SWL_META_DAMAGE, text), error);
    snprintf(text, sizeof text, "%" PRIu64 " of its rows end before they start, and are left out",
             capture->backward_rows);
    if (rc == 0 && capture->backward_rows)
        rc = swl_writer_meta(writer, swl_text_meta_json(SWL_META_DAMAGE, text), error);
    return rc;
}

/* Nothing says that two launches count alike, so each is an epoch, with a clock of its own. */
static int write_launch(struct swl_simpler *capture, const struct identity *identity,
                        struct swl_simpler_lanes *lanes, struct swl_writer *writer,
                        struct swl_error *error)
{
    char instance[sizeof identity->id + 16];
    snprintf(instance, sizeof instance, capture->epoch ? "%s:%" PRIu32 : "%s", identity->id,
             capture->epoch);
    struct swl_epoch_meta epoch = { 0, capture->epoch, instance,
                                    .counter = { capture->hz, 64, .step_ticks = 1 } };
    int rc;
    if ((rc = swl_writer_meta(writer, swl_epoch_meta_json(&epoch), error)) < 0 ||
        (rc = write_facts(capture, writer, error)) < 0 ||
        (rc = write_doubts(capture, writer, error)) < 0 ||
        (rc = swl_simpler_lay_out(capture, lanes, writer, error)) < 0)
        return rc;
    return swl_simpler_write_markers(capture, lanes, writer, error);
}

static int convert(struct swl_simpler *launches, size_t count, const struct identity *identity,
                   struct swl_spool *spool, struct swl_error *error)
{
    struct swl_simpler_lanes lanes = { 0 };
    for (size_t i = 0; i < count; i++)
        swl_simpler_count_lanes(&launches[i], &lanes);
    if (!(lanes.streams = calloc(lanes.count + 1, sizeof *lanes.streams)))
        return swl_fail_memory(error);
    int rc = swl_spool_begin(spool, error);
    if (rc == 0)
        rc = introduce(identity, spool->writer, error);
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = write_launch(&launches[i], identity, &lanes, spool->writer, error);
    struct swl_end_meta end = { "imported", -1, lanes.markers, .exact = true };
    if (rc == 0)
        rc = swl_writer_end(spool->writer, swl_end_meta_json(&end), error);
    for (uint32_t lane = 0; lane < lanes.count; lane++)
        swl_stream_free(&lanes.streams[lane]);
    free(lanes.streams);
    return rc < 0 ? rc : swl_spool_finish(spool, error);
}

static int load(const struct swl_named_file *file, struct swl_simpler *capture,
                struct identity *identity, struct swl_error *error)
{
    int fd = file->fd < 0 ? open(file->path, O_RDONLY | O_CLOEXEC) : file->fd;
    int64_t hz = 0;
    if (fd < 0)
        return swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot open it: %s", file->path,
                        strerror(errno));
    int rc = swl_simpler_read(fd, file->path, capture, error);
    identify(fd, file->path, capture->metadata, identity);
    if (fd != file->fd)
        close(fd);
    if (rc == 0 &&
        (!swl_json_whole(json_object_get(capture->metadata, "clock_freq_hz"), &hz) || hz <= 0))
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: metadata.clock_freq_hz is missing, or no whole number above 0, so its "
                        "cycles are no times; put the chip's rate there",
                        file->path);
    capture->hz = (uint64_t)hz;
    if (rc == 0)
        rc = swl_simpler_read_side_files(file->path, capture, error);
    return rc < 0 ? rc : swl_simpler_bridge_edges(capture, error);
}

static void free_launch(struct swl_simpler *capture)
{
    json_decref(capture->metadata);
    json_decref(capture->phases);
    json_decref(capture->kernel_names);
    json_decref(capture->notes);
    free(capture->rows.items);
    free(capture->tasks.items);
    free(capture->edges.items);
    swl_map_free(&capture->task_places);
}

int swl_import_simpler(const struct swl_named_file *files, size_t count, struct swl_spool *spool,
                       struct swl_error *error)
{
    struct swl_simpler *launches = calloc(count, sizeof *launches);
    struct identity identity = { 0 }, later;
    int rc = launches ? 0 : swl_fail_memory(error);
    for (uint32_t i = 0; rc == 0 && i < count; i++) {
        launches[i] = (struct swl_simpler){ i, .phases = json_array(), .notes = json_array() };
        rc = load(&files[i], &launches[i], i ? &later : &identity, error);
        if (rc == 0 && i && *identity.host && *later.host && strcmp(identity.host, later.host) != 0)
            rc = swl_fail(error, SWL_ERROR_REFUSED,
                          "%s is from another host or boot than %s; name their folders one by one",
                          files[i].path, files->path);
        if (rc == 0 && i && !*identity.host)
            memcpy(identity.host, later.host, sizeof later.host);
    }
    if (count > 1)
        *identity.run = '\0';
    if (rc == 0 && (rc = convert(launches, count, &identity, spool, error)) < 0)
        swl_error_name(error, files->path);
    for (size_t i = 0; launches && i < count; i++)
        free_launch(&launches[i]);
    free(launches);
    return rc;
}
