/* Decides which chunks to read, which to skip, and where some are missing. */
#include "timeline/pass.h"

#include "swl_region.h"
#include "timeline/chunks.h"
#include "timeline/doubts/findings.h"
#include "timeline/doubts/oddities.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A narrow counter's stamp is taken to be placed no later than this after its chunk was written. */
#define WRITING_SLACK_NS 1000000000

/* A lane may always have so many open, whatever the others of its rank have. */
#define OWN_OPEN_KEYED 256u

#define MOST_VARIANTS 16384u

struct progress {
    struct swl_span_cursor cursor;
    const struct swl_trail *trail; /* NULL until it starts */
    bool finished;
    bool in_step; /* the chunk before the next one was read */
    bool has_skipped_stamp;
    uint32_t next_index;
    uint64_t kept, skipped_ticks;
};

struct reading {
    struct swl_pass *pass;
    const struct swl_rank_source *source;
    struct swl_chunks chunks;
    struct swl_sink *sink;
    struct progress *tracks; /* for each of the pass's */
    size_t track_count;
    size_t open_keyed; /* on all of them together */
    bool tails_only;
};

int swl_check_variants(const struct swl_model *model, struct swl_error *error)
{
    return model->labels.variant_count <= MOST_VARIANTS
               ? 0
               : swl_fail(error, SWL_ERROR_LIMIT,
                          "--by %s makes more than %u rows; choose an argument with fewer values, "
                          "or select with --name",
                          model->shown.selection.by, MOST_VARIANTS);
}

static int group_by(const struct swl_pass *pass, struct swl_batch *batch, const char *name)
{
    struct swl_labels *labels = &pass->model->labels;
    for (size_t row = 0; row < batch->count; row++) {
        for (size_t i = 0; i < swl_batch_argument_count(batch, row); i++) {
            const struct swl_argument *argument = &swl_batch_arguments(batch, row)[i];
            if (strcmp(argument->label->text, name) != 0)
                continue;
            if (!(batch->label[row] =
                      swl_labels_variant(labels, batch->label[row], argument->value)))
                return swl_fail_memory(pass->error);
        }
    }
    return swl_check_variants(pass->model, pass->error);
}

int swl_pass_deliver(const struct swl_pass *pass, struct swl_batch *batch)
{
    const struct swl_visitor *visitor = pass->visitor;
    if (pass->annotate)
        pass->annotate(pass->notes, batch);
    const char *by = pass->reports ? pass->model->shown.selection.by : NULL;
    int rc = by ? group_by(pass, batch, by) : 0;
    if (rc == 0 && visitor->batch)
        rc = visitor->batch(visitor->context, batch);
    for (size_t row = 0; visitor->span && rc >= 0 && row < batch->count; row++) {
        struct swl_span span = swl_batch_span(batch, row);
        if (batch->traits[row].phase != SWL_PHASE_START)
            rc = visitor->span(visitor->context, &span,
                               batch->traits[row].phase == SWL_PHASE_FINISH);
    }
    return rc;
}

static int take_batch(void *pass, struct swl_batch *batch)
{
    return swl_pass_deliver(pass, batch);
}

static void start(struct reading *reading, struct progress *progress, const struct swl_track *track,
                  const struct swl_markers_header *first)
{
    const struct swl_pass *pass = reading->pass;
    const struct swl_trail *trail = progress->trail = &pass->model->trails[track->index];
    struct swl_span_cursor *cursor = &progress->cursor;
    swl_span_cursor_start(cursor, reading->sink, track, swl_track_names(pass->model, track),
                          &trail->scale, track->begin_ns);
    if (!pass->unfiltered) {
        cursor->from_ns = trail->from_ns;
        cursor->to_ns = trail->to_ns;
    }
    if (track > track->lane->tracks) {
        const struct swl_markers_header *before = &trail[-1].survey.last_header;
        progress->next_index = before->index + 1;
        progress->kept = before->kept;
        cursor->lost = before->lost;
    } else if (reading->source->catalog->meta.part || reading->tails_only) {
        progress->next_index = first->index;
        progress->kept = first->kept - first->markers;
    }
}

static bool lies_before(const struct swl_span_cursor *cursor, const struct swl_chunk *chunk)
{
    const struct swl_scale *scale = &cursor->placer.scale;
    struct swl_host_time written = { chunk->header.written_ns };
    if (cursor->from_ns <= cursor->floor_ns)
        return false;
    if (scale->wraps)
        return swl_scale_host_ns(scale, written) + WRITING_SLACK_NS < cursor->from_ns;
    return swl_placer_recall(&cursor->placer, chunk->markers.last_ticks).at.ns < cursor->from_ns;
}

/* So many of the open nested spans began within the window or before it. */
static size_t wanted_depth(const struct swl_span_cursor *cursor)
{
    size_t depth = swl_pairing_depth(&cursor->pairing);
    while (depth && cursor->pairing.root[depth].begin.ns > cursor->to_ns)
        depth--;
    return depth;
}

static bool wants_keyed(const struct swl_span_cursor *cursor)
{
    const struct swl_open *span = swl_pairing_oldest(&cursor->pairing);
    while (span && span->begin.ns > cursor->to_ns)
        span = span->newer;
    return span;
}

static bool is_past(const struct swl_span_cursor *cursor)
{
    return swl_span_cursor_now(cursor) > cursor->to_ns && !cursor->holds_point;
}

/* A begin that was dropped may lie in the window, and only the last chunk tells of it. */
static bool is_done(const struct progress *progress)
{
    const struct swl_span_cursor *cursor = &progress->cursor;
    return is_past(cursor) && !wanted_depth(cursor) && !wants_keyed(cursor) &&
           !progress->trail->survey.last_header.dropped_open;
}

static bool can_skip(const struct reading *reading, const struct progress *progress,
                     const struct swl_chunk *chunk)
{
    const struct swl_markers_header *header = &chunk->markers;
    const struct swl_span_cursor *cursor = &progress->cursor;
    if (progress->trail->needs_history)
        return false;
    if (reading->pass->link)
        return !(header->flags & SWL_MARKERS_LINKS);
    if (!is_past(cursor))
        return !cursor->stamped && lies_before(cursor, chunk);
    return header->least_depth >= wanted_depth(cursor) &&
           !(header->flags & SWL_MARKERS_KEYED_ENDS && wants_keyed(cursor));
}

static void skip(struct progress *progress, const struct swl_markers_header *header)
{
    progress->in_step = progress->cursor.in_hole = false;
    progress->has_skipped_stamp = header->last_ticks;
    progress->skipped_ticks = header->last_ticks;
}

static void note_missing(struct progress *progress, uint64_t markers)
{
    swl_span_cursor_open_hole(&progress->cursor, SWL_HOLE_DAMAGED, markers);
    progress->in_step = progress->has_skipped_stamp = progress->cursor.knows_all = false;
}

static void enter(struct progress *progress, const struct swl_markers_header *header,
                  struct swl_entries *entries)
{
    struct swl_span_cursor *cursor = &progress->cursor;
    swl_span_cursor_enter(cursor, header, entries, progress->in_step);
    /* A hole that the chunk tells of began at the stamp before it. */
    bool restates_stamp = !header->markers && header->last_ticks && entries->at == entries->end;
    if (!progress->in_step && (progress->has_skipped_stamp || restates_stamp)) {
        struct swl_placed last = swl_placer_recall(
            &cursor->placer, restates_stamp ? header->last_ticks : progress->skipped_ticks);
        swl_placer_resume(&cursor->placer, &last);
        cursor->stamped = true;
    }
    progress->in_step = true;
}

static int read_chunk(struct reading *reading, struct progress *progress,
                      const struct swl_chunk *chunk)
{
    struct swl_pairing *pairing = &progress->cursor.pairing;
    struct swl_entries entries;
    int loaded = swl_chunks_load(&reading->chunks, chunk, &entries, reading->pass->error),
        rc = loaded;
    if (loaded > 0) {
        size_t others = reading->open_keyed - pairing->keyed_count;
        swl_pairing_limit(pairing, SWL_MOST_OPEN_KEYED -
                                       SWL_MIN(others, SWL_MOST_OPEN_KEYED - OWN_OPEN_KEYED));
        enter(progress, &chunk->markers, &entries);
        rc = swl_span_cursor_read(&progress->cursor, &entries);
        reading->open_keyed = others + pairing->keyed_count;
    }
    if (rc < 0 || (loaded && entries.at == entries.end))
        return rc;
    note_missing(progress, loaded ? 0 : chunk->markers.markers);
    swl_find_in_lane(reading->pass->model, SWL_FINDING_DAMAGE, progress->cursor.track->lane,
                     "has a damaged chunk at byte %" PRIu64 ", which held %" PRIu32
                     " marker%s; all else is read. If the file was copied, copy it again",
                     chunk->offset, chunk->markers.markers, swl_plural(chunk->markers.markers));
    return 0;
}

static void release(struct reading *reading, struct progress *progress)
{
    struct swl_model *model = reading->pass->model;
    struct swl_span_cursor *cursor = &progress->cursor;
    if (reading->pass->reports) {
        struct swl_timeline_epoch *epoch = &model->epochs[cursor->scope.serial];
        /* Other threads may be reading the epoch's other lanes. */
        __atomic_fetch_add(&epoch->steps_back, cursor->placer.steps_back, __ATOMIC_RELAXED);
        __atomic_fetch_add(&epoch->ambiguous_stamps, cursor->placer.ambiguous_stamps,
                           __ATOMIC_RELAXED);
        swl_oddities_tell(model, cursor->track->lane, &cursor->oddities);
    }
    reading->open_keyed -= cursor->pairing.keyed_count;
    swl_pairing_free(&cursor->pairing);
    progress->finished = true;
}

static int finish(struct reading *reading, struct progress *progress, bool may_go_on)
{
    const struct swl_track *track = progress->cursor.track;
    const struct swl_timeline_device *device = track->lane->device;
    struct swl_ending ending = {
        .last = &progress->trail->survey.last_header,
        .state =
            track->epoch + 1 < device->epochs + device->epoch_count ? SWL_SPAN_CUT : SWL_SPAN_OPEN,
        .in_doubt = (may_go_on && reading->source->tails_in_doubt) || !progress->in_step,
        .end_ns = track->end_ns,
        .until = { .ns = track->until_ns, progress->trail->until_error_ns },
        .dropped = progress->trail->dropped,
        .dropped_until_ns = progress->trail->dropped_until_ns,
    };
    /* A lost chunk that held no markers may still have told that the lane closed. */
    if (ending.in_doubt || may_go_on || !(ending.last->flags & SWL_LANE_OPEN))
        ending.state = SWL_SPAN_PARTIAL;
    reading->open_keyed -= progress->cursor.pairing.keyed_count;
    int rc = swl_span_cursor_finish(&progress->cursor, &ending);
    release(reading, progress);
    return rc;
}

static int take_chunk(struct reading *reading, const struct swl_chunk *chunk)
{
    struct swl_pass *pass = reading->pass;
    const struct swl_markers_header *header = &chunk->markers;
    const struct swl_track *track = swl_track_find(&pass->model->ranks[pass->rank_index],
                                                   header->device, header->lane, header->epoch);
    if (!track || !(track->lane->selected || pass->unfiltered) ||
        (pass->hosts_only && track->lane->meta.role != SWL_HOST_THREAD))
        return 0;
    size_t number = track->index - reading->source->first_track - pass->tracks_before;
    if (number >= reading->track_count)
        return 0;
    struct progress *progress = &reading->tracks[number];
    struct swl_chunk_place place = { reading->chunks.part, chunk->offset };
    if (!progress->trail)
        start(reading, progress, track, header);
    if (!progress->finished && is_done(progress))
        release(reading, progress);
    if (progress->finished)
        return 0;

    bool is_last = !swl_place_precedes(place, progress->trail->survey.last);
    if (header->index != progress->next_index) {
        uint64_t earlier = header->kept - header->markers;
        note_missing(progress, earlier - SWL_MIN(earlier, progress->kept));
    }
    progress->next_index = header->index + 1;
    progress->kept = header->kept;
    if (!is_last && can_skip(reading, progress, chunk)) {
        skip(progress, header);
        return 0;
    }
    int rc = read_chunk(reading, progress, chunk);
    return rc >= 0 && is_last && !reading->source->catalog->damage.count
               ? finish(reading, progress, false)
               : rc;
}

static int read_all(struct reading *reading)
{
    struct swl_pass *pass = reading->pass;
    struct swl_chunk chunk;
    int rc;
    while ((rc = swl_chunks_hop(&reading->chunks, &chunk, pass->error)) > 0 &&
           (rc = take_chunk(reading, &chunk)) >= 0)
        if (pass->reports)
            swl_model_progress(pass->model,
                               pass->earlier_bytes + reading->chunks.earlier_bytes + chunk.offset);
    return rc;
}

static int read_tails(struct reading *reading)
{
    const struct swl_trail *trails = &reading->pass->model->trails[reading->source->first_track];
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < reading->source->track_count; i++) {
        struct swl_chunk chunk;
        rc =
            swl_chunks_fetch(&reading->chunks, trails[i].survey.last, &chunk, reading->pass->error);
        if (rc > 0)
            rc = take_chunk(reading, &chunk);
    }
    return rc;
}

/* Damage after a track's last chunk may hide later ones. */
static bool may_go_on(const struct reading *reading, const struct progress *progress)
{
    return (reading->tails_only && reading->source->tails_in_doubt) ||
           (reading->chunks.damaged &&
            swl_place_precedes(progress->trail->survey.last, reading->chunks.damage));
}

static void aim_sink(struct swl_sink *sink, struct swl_pass *pass, bool tails_only)
{
    const struct swl_visitor *visitor = pass->visitor;
    const struct swl_selection *selection = &pass->model->shown.selection;
    sink->take_batch = take_batch;
    sink->batch_context = pass;
    sink->context = visitor->context;
    sink->take_sample = visitor->sample;
    sink->take_hole = visitor->hole;
    sink->take_link = pass->link;
    sink->wants_starts = visitor->wants_starts;
    sink->wants_halves = pass->for_halves;
    sink->wants_last = tails_only;
    sink->selects = !pass->unfiltered && (selection->name_glob || selection->category_glob);
}

int swl_pass_run(struct swl_pass *pass)
{
    const struct swl_rank_source *source = &pass->model->sources.items[pass->rank_index];
    size_t track_count = source->track_count - pass->tracks_before - pass->tracks_after;
    struct reading reading = {
        .pass = pass,
        .source = source,
        .chunks.input = source->input,
        .sink = swl_sink_open(&pass->model->labels, pass->error),
        .tracks = calloc(track_count + 1, sizeof *reading.tracks),
        .track_count = track_count,
        .tails_only = pass->model->options.tail_only && !pass->for_halves,
    };
    int rc = reading.sink && reading.tracks ? 0 : swl_fail_memory(pass->error);
    if (rc == 0) {
        aim_sink(reading.sink, pass, reading.tails_only);
        rc = reading.tails_only ? read_tails(&reading) : read_all(&reading);
    }
    for (size_t i = 0; reading.tracks && i < track_count; i++) {
        struct progress *progress = &reading.tracks[i];
        if (rc >= 0 && progress->trail && !progress->finished)
            rc = finish(&reading, progress, may_go_on(&reading, progress));
        swl_pairing_free(&progress->cursor.pairing);
    }
    swl_chunks_close(&reading.chunks);
    swl_sink_close(reading.sink);
    free(reading.tracks);
    return SWL_MIN(rc, 0);
}
