/* A recording as a whole: its devices, its pace, and what it says of the host. */
#include "record/recorder.h"

#include "base/host_clock.h"
#include "record/file.h"
#include "record/launcher/attempt.h"
#include "record/source.h"
#include "spans/silence.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_THREADS 8 /* more would only wait for the writer */
#define FLUSH_NS 400000000
#define CLOCKS_NS 30000000000
#define ACTIVE_REST_NS 1000000
#define IDLE_REST_NS 5000000
#define HALTING_REST_NS 10000000
#define IDLE_AFTER_NS 1500000000
#define REST_PER_POLL 24 /* on many lanes, in times what it takes to find nothing */
#define MOST_REST_NS 100000000
#define PENDING_BYTES (8u << 20) /* over all lanes */
#define TOTALS_NS_A_LANE 5000    /* a hundred times what it takes to add one up */
/* What each part of a capture spends on a lane's name and state. */
#define PLAIN_LANE_BYTES 256
#define BUNDLED_LANE_BYTES 32

/* Over all lanes. */
struct totals {
    uint64_t kept, lost;
    bool inexact, odd;
    int64_t silent_since_ns;  /* the earliest, of those in a span; INT64_MAX = none is */
    struct swl_host_time due; /* to be added up again */
};

struct swl_recording {
    struct totals totals;
    int64_t bare_poll_ns;
    struct swl_session session;
    SWL_ARRAY(struct swl_source_state *) sources;
    struct swl_feeds feeds;
    char *path, *moved_to;
    bool force, read_back;
    json_t *introduction; /* the capture's own record; each part sets its number */
    struct swl_host_time polled, flushed, clocks_read, active;
};

static int write_clocks(struct swl_recording *recording, struct swl_error *error)
{
    struct swl_clocks_meta clocks;
    swl_host_read_clocks(&clocks);
    recording->clocks_read = clocks.raw;
    return swl_writer_meta(recording->session.parts.writer, swl_clocks_meta_json(&clocks), error);
}

static uint64_t started_lanes(const struct swl_recording *recording)
{
    uint64_t lanes = 0;
    for (size_t i = 0; i < recording->sources.count; i++)
        if (recording->sources.items[i]->epochs.all.count)
            lanes += recording->sources.items[i]->lanes.count;
    return lanes;
}

/* Of the regions that are known so far. A job's threads take only as many as they need. */
static uint64_t device_lanes(const struct swl_recording *recording)
{
    uint64_t lanes = 0;
    for (size_t i = 0; i < recording->sources.count; i++)
        if (!recording->sources.items[i]->host_clock)
            lanes += recording->sources.items[i]->planned.lane_count;
    return lanes;
}

/* Only where headers would weigh: damage costs a whole bundle, and older readers refuse one. */
static void consider_bundles(struct swl_recording *recording)
{
    const struct swl_parts *parts = &recording->session.parts;
    uint64_t lanes = SWL_MAX(started_lanes(recording), device_lanes(recording));
    if (lanes > SWL_MANY_LANES ||
        (parts->keep_bytes && lanes * PLAIN_LANE_BYTES > parts->keep_bytes / 8))
        swl_writer_bundle(parts->writer);
}

static int serve_feeds(struct swl_recording *recording, enum swl_feed_turn turn, int rc,
                       struct swl_error *error)
{
    return rc ? rc
              : swl_feeds_serve(&recording->feeds, turn, recording->session.parts.writer, error);
}

static int restate(struct swl_recording *recording, struct swl_error *error)
{
    int rc = write_clocks(recording, error);
    for (size_t i = 0; rc == 0 && i < recording->sources.count; i++)
        rc = swl_source_introduce(recording->sources.items[i], error);
    return serve_feeds(recording, SWL_FEED_INTRODUCE, rc, error);
}

static int introduce(void *context, struct swl_error *error)
{
    struct swl_recording *recording = context;
    const struct swl_parts *parts = &recording->session.parts;
    if (json_object_set_new(recording->introduction, "part", json_integer(parts->part)) < 0)
        return swl_fail_memory(error);
    consider_bundles(recording);
    int rc = swl_writer_meta(parts->writer, json_incref(recording->introduction), error);
    return rc < 0 ? rc : restate(recording, error);
}

static int describe_capture(struct swl_recording *recording, struct swl_capture_meta meta,
                            struct swl_error *error)
{
    char id[40], host_name[HOST_NAME_MAX + 1] = { 0 }, instance[80];
    int rc = swl_random_id(id, sizeof id, "", error);
    if (rc < 0)
        return rc;
    meta.id = id;
    meta.host_name = gethostname(host_name, HOST_NAME_MAX) == 0 ? host_name : NULL;
    meta.host_instance = swl_host_instance(instance, sizeof instance) ? instance : NULL;
    meta.time_namespace_offset_ns = swl_host_namespace_offset_ns();
    meta.producer = "swimlane " SWL_VERSION;
    recording->introduction = swl_capture_meta_json(&meta);
    return recording->introduction ? 0 : swl_fail_memory(error);
}

static bool copy_text(const char *text, char **copy)
{
    return !text || (*copy = strdup(text));
}

int swl_recording_open(const struct swl_recording_options *options, struct swl_recording **out,
                       struct swl_error *error)
{
    if (options->keep_bytes && options->keep_bytes < SWL_MIN_KEEP_BYTES)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "--keep: %u bytes cannot hold a capture's parts; keep at least 64K",
                        (unsigned)options->keep_bytes);
    struct swl_recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        return swl_fail_memory(error);
    struct swl_session *session = &recording->session;
    struct swl_capture_meta meta = options->meta;
    meta.block = options->block;
    bool copied = (!options->path ||
                   (recording->path = swl_attempt_choose(options->path, options->force, &meta))) &&
                  copy_text(options->meta.categories, &session->categories) &&
                  (session->copy = malloc(SWL_COPY_BYTES));
    recording->force = options->force;
    recording->read_back = options->read_back;
    session->warner = options->warner;
    session->block = options->block;
    session->threads = SWL_MIN(options->cores, MOST_THREADS);
    session->look_only = options->look_only;
    session->parts = (struct swl_parts){ .path = recording->path,
                                         .fd = recording->path ? -1 : options->fd,
                                         .keep_bytes = options->keep_bytes,
                                         .warner = &session->warner,
                                         .introduce = introduce,
                                         .context = recording,
                                         .tap = options->tap };
    int rc = copied ? describe_capture(recording, meta, error) : swl_fail_memory(error);
    if (rc < 0)
        swl_recording_close(recording);
    else
        *out = recording;
    return rc;
}

int swl_recording_add(struct swl_recording *recording, struct swl_transport *transport,
                      const struct swl_source_options *options, struct swl_error *error)
{
    struct swl_source_state *source = calloc(1, sizeof *source);
    if (!source || !swl_array_reserve(&recording->sources, recording->sources.count + 1)) {
        free(source);
        swl_transport_close(transport);
        return swl_fail_memory(error);
    }
    source->session = &recording->session;
    source->transport = transport;
    source->number = (uint32_t)recording->sources.count;
    int rc = source->number < SWL_MAX_DEVICES
                 ? swl_attach_inspect(source, options, error)
                 : swl_fail(error, SWL_ERROR_LIMIT,
                            "%s: a capture holds at most %u devices; use a runner for each group",
                            transport->name, SWL_MAX_DEVICES);
    if (rc < 0)
        swl_source_close(source);
    else
        recording->sources.items[recording->sources.count++] = source;
    return rc;
}

int swl_recording_add_feed(struct swl_recording *recording, struct swl_feed *feed,
                           struct swl_error *error)
{
    struct swl_feed **place = swl_array_push(&recording->feeds.all);
    if (!place)
        return swl_fail_memory(error);
    *place = feed;
    feed->warner = &recording->session.warner;
    feed->categories = recording->session.categories;
    feed->block = recording->session.block;
    return 0;
}

static void let_go(struct swl_recording *recording)
{
    serve_feeds(recording, SWL_FEED_LET_GO, 0, NULL);
    for (size_t i = 0; i < recording->sources.count; i++)
        swl_attach_let_go(recording->sources.items[i]);
}

static int let_go_on_failure(struct swl_recording *recording, int rc)
{
    if (rc < 0)
        let_go(recording);
    return rc;
}

int swl_recording_restate(struct swl_recording *recording, struct swl_error *error)
{
    return let_go_on_failure(recording, restate(recording, error));
}

/* Shares the memory, and under --keep the room between two looks at the disk, among the lanes. */
static size_t lane_bytes(const struct swl_recording *recording)
{
    uint64_t keep_bytes = recording->session.parts.keep_bytes;
    uint64_t pending = keep_bytes ? SWL_MIN(keep_bytes / 32, PENDING_BYTES) : PENDING_BYTES;
    return pending / (started_lanes(recording) + 1);
}

static int poll_sources(struct swl_recording *recording, struct swl_error *error)
{
    int rc = 0;
    recording->session.lane_bytes = lane_bytes(recording);
    swl_session_size_chunks(&recording->session);
    consider_bundles(recording);
    swl_writer_set_time(recording->session.parts.writer, swl_host_now());
    for (size_t i = 0; rc == 0 && i < recording->sources.count; i++)
        rc = swl_source_poll(recording->sources.items[i], error);
    rc = serve_feeds(recording, SWL_FEED_POLL, rc, error);
    swl_writer_set_time(recording->session.parts.writer, swl_host_now());
    return rc;
}

static int check_keep(const struct swl_recording *recording, struct swl_error *error)
{
    uint64_t lanes = device_lanes(recording), keep_bytes = recording->session.parts.keep_bytes;
    if (!keep_bytes || keep_bytes / 4 >= lanes * BUNDLED_LANE_BYTES)
        return 0;
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "--keep: each part of a capture restates all %" PRIu64 " lanes, which leaves "
                    "no room for markers; give --keep %" PRIu64 "K or more",
                    lanes, swl_parts_least_keep(2 * lanes * BUNDLED_LANE_BYTES) >> 10);
}

int swl_recording_start(struct swl_recording *recording, struct swl_error *error)
{
    int rc = check_keep(recording, error);
    if (rc == 0)
        rc = swl_feeds_number(&recording->feeds, recording->sources.count, error);
    if (rc == 0)
        rc = swl_parts_create(&recording->session.parts, recording->force, error);
    for (size_t i = 0; rc == 0 && i < recording->sources.count; i++)
        rc = swl_attach_format(recording->sources.items[i], error);
    recording->polled = recording->active = recording->flushed = swl_host_now();
    return let_go_on_failure(recording, rc < 0 ? rc : poll_sources(recording, error));
}

int swl_recording_flush(struct swl_recording *recording, struct swl_error *error)
{
    struct swl_parts *parts = &recording->session.parts;
    int rc = 0;
    recording->flushed = swl_host_now();
    for (size_t i = 0; rc == 0 && i < recording->sources.count; i++)
        rc = swl_source_flush(recording->sources.items[i], error);
    rc = serve_feeds(recording, SWL_FEED_FLUSH, rc, error);
    if (rc == 0 && recording->flushed.ns - recording->clocks_read.ns >= CLOCKS_NS)
        rc = write_clocks(recording, error);
    if (rc == 0 && (rc = swl_parts_tend(parts, error)) == 0 &&
        (rc = swl_writer_pulse(parts->writer, error)) == 0)
        rc = swl_parts_flush(parts, error);
    return let_go_on_failure(recording, rc);
}

/* Soon enough that no ring gets more than an eighth full, and no counter goes a quarter round. */
static int64_t rest_of(const struct swl_source_state *source, int64_t elapsed_ns, int64_t rest_ns)
{
    const struct swl_epoch *epoch = swl_epochs_current(&source->epochs);
    if (source->fullest_permille >= 250 || source->finish_seen != source->finished)
        return 0;
    if (source->fullest_permille)
        rest_ns = SWL_MIN(rest_ns, elapsed_ns * 125 / source->fullest_permille);
    if (epoch && epoch->meta.counter.bits && epoch->meta.counter.bits <= 32) {
        uint64_t hz =
            epoch->meta.counter.declared_hz ? epoch->meta.counter.declared_hz : 1000000000;
        int64_t quarter_ns = (int64_t)((250000000ull << epoch->meta.counter.bits) / hz);
        rest_ns = SWL_MIN(rest_ns, quarter_ns);
    }
    return rest_ns;
}

/* A poll that finds nothing costs in proportion to the lanes. The cheapest of late stands for one.
 */
static int64_t least_rest_ns(struct swl_recording *recording, int64_t poll_ns)
{
    if (SWL_MAX(started_lanes(recording), device_lanes(recording)) <= SWL_MANY_LANES)
        return 0;
    recording->bare_poll_ns = SWL_MIN(poll_ns, recording->bare_poll_ns * 9 / 8 + 10000);
    return SWL_MIN(recording->bare_poll_ns * REST_PER_POLL, MOST_REST_NS);
}

int swl_recording_poll(struct swl_recording *recording, int64_t *rest_ns, struct swl_error *error)
{
    struct swl_host_time now = swl_host_now();
    int64_t elapsed_ns = now.ns - recording->polled.ns;
    int rc = poll_sources(recording, error);
    recording->polled = now;
    for (size_t i = 0; i < recording->sources.count; i++)
        if (recording->sources.items[i]->busy)
            recording->active = now;
    *rest_ns = now.ns - recording->active.ns < IDLE_AFTER_NS ? ACTIVE_REST_NS : IDLE_REST_NS;
    int64_t least_ns = least_rest_ns(recording, swl_host_now().ns - now.ns);
    *rest_ns = SWL_MAX(*rest_ns, least_ns);
    for (size_t i = 0; i < recording->sources.count; i++)
        if (recording->sources.items[i]->transport->halts)
            *rest_ns = HALTING_REST_NS;
    for (size_t i = 0; i < recording->sources.count; i++)
        *rest_ns = rest_of(recording->sources.items[i], elapsed_ns, *rest_ns);
    *rest_ns = swl_feeds_rest_ns(&recording->feeds, *rest_ns);
    if (rc == 0 && now.ns - recording->flushed.ns >= FLUSH_NS)
        rc = swl_recording_flush(recording, error);
    return let_go_on_failure(recording, rc);
}

static int64_t silent_since_ns(const struct swl_source_state *source,
                               const struct swl_source_lane *lane)
{
    const struct swl_stream *stream = &lane->decoder.stream;
    uint32_t role = lane->label.role;
    /* A core's lane is always inside some thread's turn, if only the idle one's. */
    if (role >> SWL_ROLE_BITS && role % (1u << SWL_ROLE_BITS) == SWL_SCHEDULER)
        return SWL_NOT_SILENT;
    const struct swl_markers_header *header = &stream->header;
    bool latest = header->epoch + 1 == source->epochs.all.count;
    return swl_stalled_since_ns((struct swl_lane_signs){
        header->flags,
        swl_stream_depth(stream) || stream->pairing.keyed_count || header->dropped_open, latest,
        source->finished, header->drained_ns,
        latest ? source->epochs.all.items[header->epoch].meta.seen.ns : 0 });
}

static void add_up(struct swl_recording *recording)
{
    struct totals totals = { .silent_since_ns = SWL_NOT_SILENT, .due = recording->polled };
    for (size_t i = 0; i < recording->sources.count; i++) {
        const struct swl_source_state *source = recording->sources.items[i];
        totals.inexact |= source->epochs.all.count &&
                          source->epochs.all.items->meta.handover == SWL_HANDOVER_BROKEN;
        totals.due.ns += (int64_t)source->lanes.count * TOTALS_NS_A_LANE;
        for (size_t lane = 0; lane < source->lanes.count; lane++) {
            const struct swl_stream *stream = &source->lanes.items[lane].decoder.stream;
            totals.kept += stream->header.kept;
            totals.lost += stream->header.lost;
            totals.odd |= stream->odd;
            totals.inexact |= stream->header.flags & (SWL_LANE_UNPUBLISHED | SWL_LANE_UNCOUNTED);
            totals.inexact |= source->lanes.items[lane].laps.evicted > 0;
            totals.silent_since_ns = SWL_MIN(totals.silent_since_ns,
                                             silent_since_ns(source, &source->lanes.items[lane]));
        }
    }
    for (size_t i = 0; i < recording->feeds.all.count; i++) {
        const struct swl_feed *feed = recording->feeds.all.items[i];
        totals.kept += feed->kept;
        totals.lost += feed->lost;
        totals.inexact |= feed->inexact;
    }
    recording->totals = totals;
}

static int64_t stalled_ns(const struct swl_recording *recording)
{
    int64_t since_ns = recording->totals.silent_since_ns;
    return since_ns < recording->polled.ns ? recording->polled.ns - since_ns : 0;
}

void swl_recording_progress(struct swl_recording *recording,
                            struct swl_recording_progress *progress)
{
    if (recording->polled.ns >= recording->totals.due.ns ||
        started_lanes(recording) <= SWL_MANY_LANES)
        add_up(recording);
    *progress = (struct swl_recording_progress){
        .kept = recording->totals.kept,
        .lost = recording->totals.lost,
        .file_bytes = swl_parts_bytes(&recording->session.parts),
        .file_lost = recording->session.parts.lost,
        .exact = !recording->totals.inexact,
        .odd = recording->totals.odd,
        .attached = true,
        .finished = true,
        .stalled_ns = stalled_ns(recording),
    };
    for (size_t i = 0; i < recording->sources.count; i++) {
        const struct swl_source_state *source = recording->sources.items[i];
        progress->attached &= source->attached;
        progress->finished &= source->finished || source->vanished || source->host_clock;
        progress->vanished |= source->vanished;
        progress->busy |= source->busy;
        progress->fullest_percent =
            SWL_MAX(progress->fullest_percent, source->fullest_permille / 10);
    }
    for (size_t i = 0; i < recording->feeds.all.count; i++)
        progress->vanished |= recording->feeds.all.items[i]->vanished;
}

static void warn_of_unknown_categories(const struct swl_recording *recording)
{
    for (const char *list = recording->session.categories; list;) {
        struct swl_word name = swl_list_next(&list);
        bool known =
            !name.length || swl_feeds_have_category(&recording->feeds, name.text, name.length);
        for (size_t i = 0; i < recording->sources.count; i++)
            known |= swl_tables_have_category(recording->sources.items[i], name);
        if (!known)
            swl_warn(&recording->session.warner,
                     "--categories: no device has a category '%.*s'; check its spelling",
                     (int)name.length, name.text);
    }
}

int swl_recording_finish(struct swl_recording *recording, const char *reason, int job_status,
                         struct swl_error *error)
{
    struct swl_recording_progress progress;
    int rc = 0;
    /* Twice: the first may only learn that a device has finished, or has started again. */
    for (int i = 0; rc == 0 && i < (recording->session.look_only ? 0 : 2); i++)
        rc = poll_sources(recording, error);
    for (size_t i = 0; rc == 0 && i < recording->sources.count; i++) {
        rc = swl_source_finish(recording->sources.items[i], error);
        if (!recording->read_back)
            swl_losses_warn(recording->sources.items[i]);
    }
    rc = serve_feeds(recording, SWL_FEED_FINISH, rc, error);
    warn_of_unknown_categories(recording);
    add_up(recording);
    swl_recording_progress(recording, &progress);
    struct swl_end_meta end = { reason, job_status, progress.kept, progress.lost, progress.exact };
    if (rc == 0 && (rc = write_clocks(recording, error)) == 0 &&
        (rc = swl_writer_end(recording->session.parts.writer, swl_end_meta_json(&end), error)) == 0)
        rc = swl_parts_flush(&recording->session.parts, error);
    recording->session.completed = rc == 0;
    if (rc == 0 && recording->path &&
        (recording->moved_to = swl_file_moved_to(recording->session.parts.fd, recording->path)))
        swl_warn(&recording->session.warner, "%s was moved while it was recorded, and is now %s",
                 recording->path, recording->moved_to);
    let_go(recording);
    return rc;
}

const char *swl_recording_path(const struct swl_recording *recording)
{
    return recording->moved_to ? recording->moved_to : recording->path;
}

void swl_recording_close(struct swl_recording *recording)
{
    if (!recording)
        return;
    for (size_t i = 0; i < recording->sources.count; i++)
        swl_source_close(recording->sources.items[i]);
    swl_hands_close(recording->session.hands);
    swl_feeds_close(&recording->feeds);
    swl_parts_close(&recording->session.parts);
    json_decref(recording->introduction);
    free(recording->sources.items);
    free(recording->session.categories);
    free(recording->session.copy);
    free(recording->path);
    free(recording->moved_to);
    free(recording);
}
