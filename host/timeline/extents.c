/* Where each of a rank's tracks begins and ends, from its first and last chunk where those do. */
#include "timeline/chunks.h"

#include <stdlib.h>

#define NONE INT64_MAX

/* A cursor that delivers nothing. */
struct gauge {
    struct swl_span_cursor cursor;
    int64_t first_restated_ns; /* by its first chunk */
    bool started, in_step;
};

/* The stamps of an unplaced counter that wraps can be told only from all those before them. */
static bool reads_all(const struct swl_model *model, const struct swl_track *track)
{
    return model->trails[track->index].scale.wraps && !track->placed && !model->options.tail_only;
}

/* Of a chunk that is not the last, the header's stamps will do unless the counter wraps. */
static int take_chunk(struct gauge *gauge, struct swl_chunks *chunks, const struct swl_chunk *chunk,
                      bool whole, struct swl_error *error)
{
    const struct swl_markers_header *header = &chunk->markers;
    struct swl_span_cursor *cursor = &gauge->cursor;
    bool wraps = cursor->placer.scale.wraps;
    struct swl_entries entries;
    int rc = swl_chunks_load(chunks, chunk, &entries, error);
    if (rc < 0 || (rc == 0 && wraps))
        return rc;
    bool resumes = !gauge->in_step;
    if (rc > 0)
        swl_span_cursor_enter(cursor, header, &entries, !resumes);
    if (!gauge->started)
        gauge->first_restated_ns = cursor->first_restated_ns;
    gauge->started = gauge->in_step = true;
    bool reads = rc > 0 && (whole || wraps);
    if (reads && (rc = swl_span_cursor_read(cursor, &entries)) < 0)
        return rc;
    if (!reads && header->markers)
        swl_span_cursor_place(cursor, header->first_ticks);
    if (!header->last_ticks || (wraps && (header->markers || !resumes)))
        return 0;
    swl_placer_rewind(&cursor->placer);
    swl_span_cursor_place(cursor, header->last_ticks);
    return 0;
}

static int take_ends(struct gauge *gauge, struct swl_chunks *chunks,
                     const struct swl_survey *survey, struct swl_error *error)
{
    const struct swl_chunk_place places[] = { survey->first, survey->last };
    int rc = 0;
    for (int i = !swl_place_precedes(places[0], places[1]); rc >= 0 && i < 2; i++) {
        struct swl_chunk chunk;
        gauge->in_step = false;
        if ((rc = swl_chunks_fetch(chunks, places[i], &chunk, error)) > 0)
            rc = take_chunk(gauge, chunks, &chunk, i == 1, error);
    }
    return rc;
}

static int take_all(const struct swl_model *model, size_t rank_index, struct gauge *gauges,
                    struct swl_error *error)
{
    const struct swl_rank_source *source = &model->sources.items[rank_index];
    struct swl_chunks chunks = { .input = source->input };
    struct swl_chunk chunk;
    int rc = 0;
    while (rc >= 0 && (rc = swl_chunks_hop(&chunks, &chunk, error)) > 0) {
        const struct swl_track *track =
            swl_track_find(&model->ranks[rank_index], chunk.markers.device, chunk.markers.lane,
                           chunk.markers.epoch);
        if (track && reads_all(model, track))
            rc = take_chunk(&gauges[track->index - source->first_track], &chunks, &chunk, true,
                            error);
    }
    swl_chunks_close(&chunks);
    return rc;
}

/* Returns whether the track has any stamp. */
static bool note_extent(struct swl_model *model, struct swl_track *track, struct gauge *gauge)
{
    struct swl_trail *trail = &model->trails[track->index];
    const struct swl_markers_header *last = &trail->survey.last_header;
    const struct swl_span_cursor *cursor = &gauge->cursor;
    int64_t first_ns = SWL_MIN(gauge->first_restated_ns, cursor->first_ns);
    struct swl_stamp end = cursor->placer.last.at;
    trail->has_open = last->flags & SWL_LANE_OPEN &&
                      (swl_pairing_depth(&cursor->pairing) || cursor->pairing.keyed_count ||
                       last->dropped_open || last->flags & SWL_MARKERS_CARRY_PARTIAL);
    trail->ends_dropping = last->lost > cursor->lost && last->flags & SWL_LANE_DROPPING;
    if (last->dropped_open && last->dropped_name != SWL_NO_NAME) {
        struct swl_stamp *dropped = &trail->dropped.at;
        trail->dropped = swl_placer_dropped(&cursor->placer, last);
        /* Unless the lane has only dropped since, it may precede others by any number of wraps. */
        if (trail->scale.wraps && (cursor->pairing.lost || !trail->ends_dropping)) {
            int64_t start_ns =
                SWL_MIN(first_ns, swl_scale_host_ns(&trail->scale, track->epoch->meta.seen));
            trail->dropped.ambiguous = true;
            if (dropped->error_ns >= 0)
                dropped->error_ns =
                    swl_sane_ns(dropped->error_ns + SWL_MAX(dropped->ns - start_ns, 0));
        }
        first_ns = SWL_MIN(first_ns, dropped->ns);
        end = swl_later_stamp(end, *dropped);
    }
    track->begin_ns = first_ns;
    track->end_ns = SWL_MAX(end.ns, first_ns);
    trail->end_error_ns = end.error_ns;
    trail->retained_ns = cursor->first_ns;
    return trail->survey.stamped = first_ns != NONE;
}

static struct swl_epoch_extent *extent_of(struct swl_model *model, const struct swl_track *track)
{
    return &model->epoch_extents[track->epoch - model->epochs];
}

/* Beyond its last stamp, a track is known only while the runner could see all that it wrote. */
static void note_until(struct swl_model *model, struct swl_track *track, int64_t epoch_end_ns)
{
    struct swl_trail *trail = &model->trails[track->index];
    const struct swl_markers_header *last = &trail->survey.last_header;
    const struct swl_timeline_device *device = track->lane->device;
    bool watched = track->placed && !device->vanished &&
                   track->epoch + 1 == device->epochs + device->epoch_count;
    int64_t seen_ns = watched ? swl_scale_host_ns(&trail->scale, device->rank->last) : epoch_end_ns;
    int64_t drained_ns =
        watched ? swl_scale_host_ns(&trail->scale, (struct swl_host_time){ last->drained_ns })
                : epoch_end_ns;
    trail->dropped_until_ns = SWL_MAX(track->end_ns, trail->ends_dropping ? drained_ns : INT64_MIN);
    track->until_ns = trail->dropped_until_ns;
    if (trail->has_open && !(last->flags & SWL_LANE_UNPUBLISHED))
        track->until_ns = SWL_MAX(track->until_ns, seen_ns);
    trail->until_error_ns = track->until_ns == track->end_ns ? trail->end_error_ns
                            : watched                        ? -1
                                      : extent_of(model, track)->end_error_ns;
}

static void note_retained(struct swl_model *model, const struct swl_track *track)
{
    struct swl_trail *trail = &model->trails[track->index];
    const struct swl_catalog *catalog =
        model->sources.items[track->lane->device->rank->index].catalog;
    if (!track->lane->markers.evicted || track != track->lane->tracks || model->options.tail_only)
        trail->retained_ns = INT64_MIN;
    else if (trail->retained_ns == NONE)
        trail->retained_ns = track->end_ns;
    else if (track->placed && catalog->has_clocks && trail->retained_ns == track->end_ns)
        trail->retained_ns = SWL_MAX(
            trail->retained_ns,
            SWL_MIN(swl_scale_host_ns(&trail->scale, catalog->first_clocks.raw), track->until_ns));
    /* Spans that are open reach into what is retained, even if they are known no further. */
    if (trail->has_open)
        trail->retained_ns = SWL_MIN(trail->retained_ns, track->until_ns - 1);
}

/* Starts each unplaced clock at zero, and gives a track without stamps a place among its like. */
static void align(struct swl_model *model, struct swl_track *track)
{
    struct swl_trail *trail = &model->trails[track->index];
    struct swl_extent all = extent_of(model, track)->all;
    if (trail->own_clock || all.begin_ns == NONE) {
        int64_t seen_ns =
            track->placed ? swl_scale_host_ns(&trail->scale, track->epoch->meta.seen) : 0;
        all = trail->survey.stamped ? (struct swl_extent){ track->begin_ns, track->end_ns }
                                    : (struct swl_extent){ seen_ns, seen_ns };
    }
    if (!trail->survey.stamped)
        track->begin_ns = track->end_ns = all.begin_ns;
    trail->scale.shift_ns = track->placed ? 0 : -all.begin_ns;
    track->begin_ns += trail->scale.shift_ns;
    track->end_ns += trail->scale.shift_ns;
    trail->dropped.at.ns += trail->scale.shift_ns;
    if (trail->retained_ns != NONE)
        trail->retained_ns += trail->scale.shift_ns;
    trail->clock_end_ns = all.end_ns + trail->scale.shift_ns;
    note_until(model, track, trail->clock_end_ns);
    note_retained(model, track);
}

static void widen_epoch(struct swl_model *model, const struct swl_track *track)
{
    struct swl_epoch_extent *epoch = extent_of(model, track);
    if (track->end_ns > epoch->all.end_ns)
        epoch->end_error_ns = model->trails[track->index].end_error_ns;
    swl_extent_widen(&epoch->all, track->begin_ns, track->end_ns);
}

static void note_extents(struct swl_model *model, const struct swl_rank_source *source,
                         struct gauge *gauges)
{
    struct swl_track *tracks = &model->tracks[source->first_track];
    for (size_t i = 0; i < source->track_count; i++)
        *extent_of(model, &tracks[i]) = (struct swl_epoch_extent){ { NONE, INT64_MIN }, -1 };
    for (size_t i = 0; i < source->track_count; i++)
        if (note_extent(model, &tracks[i], &gauges[i]) && !model->trails[tracks[i].index].own_clock)
            widen_epoch(model, &tracks[i]);
    for (size_t i = 0; i < source->track_count; i++)
        align(model, &tracks[i]);
}

int swl_extents_measure(struct swl_model *model, size_t rank_index, struct swl_error *error)
{
    const struct swl_rank_source *source = &model->sources.items[rank_index];
    struct gauge *gauges = calloc(source->track_count + 1, sizeof *gauges);
    struct swl_chunks chunks = { .input = source->input };
    struct swl_sink *sink = swl_sink_open(&model->labels, error);
    bool needs_all = false;
    int rc = gauges && sink ? 0 : swl_fail_memory(error);
    if (sink)
        sink->wants_last = model->options.tail_only;
    for (size_t i = 0; rc >= 0 && i < source->track_count; i++) {
        const struct swl_track *track = &model->tracks[source->first_track + i];
        struct swl_trail *trail = &model->trails[track->index];
        trail->scale.shift_ns = 0;
        swl_span_cursor_start(&gauges[i].cursor, sink, track, swl_track_names(model, track),
                              &trail->scale, -2 * SWL_CLOCK_MAX);
        gauges[i].first_restated_ns = NONE;
        needs_all |= reads_all(model, track);
        if (!reads_all(model, track))
            rc = take_ends(&gauges[i], &chunks, &trail->survey, error);
    }
    swl_chunks_close(&chunks);
    if (rc >= 0 && needs_all)
        rc = take_all(model, rank_index, gauges, error);
    if (rc >= 0)
        note_extents(model, source, gauges);
    for (size_t i = 0; gauges && i < source->track_count; i++)
        swl_pairing_free(&gauges[i].cursor.pairing);
    swl_sink_close(sink);
    free(gauges);
    return SWL_MIN(rc, 0);
}
