/* The summary's one walk, and the account of each lane's time. */
#include "report/summary/summary.h"

#include "capture/format.h"
#include "report/place.h"
#include "report/summary/breakdown.h"
#include "swl_region.h"

#include <stdlib.h>

/* Its times are not clipped to the window yet. */
struct track_tally {
    struct swl_tasks tasks;
    struct swl_lane_time time;
    uint64_t spans, lost;
    int64_t first_ns, last_ns;
    int64_t in_flight_ns, flight_mark_ns;
    uint32_t open_keyed, open_nested;
    bool lost_uncounted;
};

struct gatherer {
    struct track_tally *tracks;
    struct swl_tallies tallies;
    struct swl_summary *summary;
    struct swl_error *error;
};

struct extent {
    int64_t from_ns, to_ns;
};

static const struct extent nothing = { INT64_MAX, INT64_MIN };

bool swl_is_dispatch(const struct swl_span *span)
{
    return span->kind == SWL_SPAN_KEYED && span->track->lane->meta.role == SWL_SCHEDULER;
}

static void widen(struct extent *extent, int64_t from_ns, int64_t to_ns)
{
    extent->from_ns = SWL_MIN(extent->from_ns, from_ns);
    extent->to_ns = SWL_MAX(extent->to_ns, to_ns);
}

static struct extent clip(const struct gatherer *gatherer, const struct swl_track *track,
                          int64_t from_ns, int64_t to_ns)
{
    struct extent window;
    swl_timeline_window(gatherer->summary->timeline, track, &window.from_ns, &window.to_ns);
    return (struct extent){ SWL_MAX(from_ns, window.from_ns), SWL_MIN(to_ns, window.to_ns) };
}

static int64_t length_of(struct extent extent)
{
    return extent.to_ns > extent.from_ns ? extent.to_ns - extent.from_ns : 0;
}

/* Whether the span is one of the track's tasks, as far as is known by now. */
static inline bool note_task(struct swl_tasks *tasks, const struct swl_span *span)
{
    uint32_t level = swl_task_level(span);
    if (level > tasks->level)
        return false;
    if (level < tasks->level)
        *tasks = (struct swl_tasks){ level, .first_ns = span->begin.ns,
                                     .first_error_ns = span->error_ns };
    tasks->last_ns = span->end.ns;
    tasks->last_error_ns = span->error_ns;
    return true;
}

static inline void note_extent(struct track_tally *track, const struct swl_span *span)
{
    track->first_ns = SWL_MIN(track->first_ns, span->begin.ns);
    track->last_ns = SWL_MAX(track->last_ns, span->end.ns);
}

/* Counts the time up to `now_ns` as in flight, if any keyed span was open. */
static void advance_flight(struct gatherer *gatherer, const struct swl_track *track, int64_t now_ns)
{
    struct track_tally *tally = &gatherer->tracks[track->index];
    if (tally->open_keyed)
        swl_add(&tally->in_flight_ns,
                length_of(clip(gatherer, track, tally->flight_mark_ns, now_ns)));
    tally->flight_mark_ns = SWL_MAX(tally->flight_mark_ns, now_ns);
}

static int on_begin(void *context, const struct swl_span *span)
{
    struct gatherer *gatherer = context;
    struct track_tally *track = &gatherer->tracks[span->track->index];
    if (span->kind == SWL_SPAN_KEYED) {
        advance_flight(gatherer, span->track, span->begin.ns);
        track->open_keyed++;
    } else {
        track->open_nested++;
    }
    return 0;
}

static int add_keyed(struct gatherer *gatherer, const struct swl_span *span, struct swl_tally *name,
                     bool opened)
{
    struct track_tally *track = &gatherer->tracks[span->track->index];
    gatherer->summary->has_dispatches |= swl_is_dispatch(span);
    advance_flight(gatherer, span->track, span->end.ns);
    track->open_keyed -= opened;
    if (span->state != SWL_SPAN_CLOSED)
        return 0;
    track->spans++;
    name->sums.overlapping++;
    swl_add(&name->sums.total_ns, span->inside_ns);
    swl_tally_arguments(name, span);
    return swl_distribution_add(&name->lengths, span->inside_ns) ? 0
                                                                 : swl_fail_memory(gatherer->error);
}

/* Anything but a closed nested span. */
static __attribute__((noinline)) int on_other_span(struct gatherer *gatherer,
                                                   const struct swl_span *span, bool opened)
{
    struct track_tally *track = &gatherer->tracks[span->track->index];
    if (span->kind == SWL_SPAN_INSTANT)
        return 0;
    note_extent(track, span);
    track->open_nested -= opened && span->kind != SWL_SPAN_KEYED;
    if (span->kind == SWL_SPAN_WAIT) {
        swl_add(&track->time.blocked_ns, span->self_ns);
        return 0;
    }
    struct swl_tally *name = swl_tallies_find(&gatherer->tallies, span);
    if (!name)
        return swl_fail_memory(gatherer->error);
    name->sums.unfinished += span->state != SWL_SPAN_CLOSED;
    if (span->kind == SWL_SPAN_KEYED)
        return add_keyed(gatherer, span, name, opened);
    swl_add(&track->time.unfinished_ns, span->self_ns);
    if (note_task(&track->tasks, span) && span->state == SWL_SPAN_OPEN)
        track->tasks.open_ns = span->inside_ns;
    return 0;
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct gatherer *gatherer = context;
    if (span->kind != SWL_SPAN_NESTED || span->state != SWL_SPAN_CLOSED)
        return on_other_span(gatherer, span, opened);
    struct swl_tally *name = swl_tallies_find(&gatherer->tallies, span);
    if (!name || !swl_distribution_add(&name->lengths, span->inside_ns))
        return swl_fail_memory(gatherer->error);
    swl_add(&name->sums.total_ns, span->inside_ns);
    swl_add(&name->sums.self_ns, span->self_ns);

    /* These two sums are within one track's length, and so cannot overflow. */
    struct track_tally *track = &gatherer->tracks[span->track->index];
    track->time.busy_ns += span->self_ns;
    if (note_task(&track->tasks, span)) {
        track->tasks.count++;
        track->tasks.total_ns += span->inside_ns;
    }
    track->spans++;
    track->open_nested -= opened;
    note_extent(track, span);
    if (span->argument_count)
        swl_tally_arguments(name, span);
    return 0;
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    struct gatherer *gatherer = context;
    struct track_tally *track = &gatherer->tracks[hole->track->index];
    track->lost += hole->counted ? hole->markers : 0;
    track->lost_uncounted |= !hole->counted || hole->cause != SWL_HOLE_DROPPED;
    if (!track->open_nested)
        swl_add(&track->time.unknown_ns,
                length_of(clip(gatherer, hole->track, hole->begin_ns, hole->end_ns)));
    return 0;
}

static struct extent extent_of(const struct gatherer *gatherer, const struct swl_track *track)
{
    const struct track_tally *tally = &gatherer->tracks[track->index];
    struct extent extent = { track->begin_ns, track->end_ns };
    widen(&extent, tally->first_ns, tally->last_ns);
    return extent;
}

/* For each epoch, what all of its tracks that share a clock cover. The caller frees it. */
static struct extent *epoch_extents(const struct gatherer *gatherer,
                                    const struct swl_timeline_device *device)
{
    struct extent *extents = calloc(device->epoch_count + 1, sizeof *extents);
    for (size_t i = 0; extents && i < device->epoch_count; i++)
        extents[i] = nothing;
    for (size_t i = 0; extents && i < device->lane_count; i++) {
        const struct swl_timeline_lane *lane = &device->lanes[i];
        for (size_t t = 0; t < lane->track_count; t++) {
            const struct swl_track *track = &lane->tracks[t];
            struct extent extent = extent_of(gatherer, track);
            if (swl_shares_clock(track))
                widen(&extents[track->epoch - device->epochs], extent.from_ns, extent.to_ns);
        }
    }
    return extents;
}

static void add_time(struct swl_lane_time *sum, const struct swl_lane_time *more)
{
    swl_add(&sum->elapsed_ns, more->elapsed_ns);
    swl_add(&sum->busy_ns, more->busy_ns);
    swl_add(&sum->unfinished_ns, more->unfinished_ns);
    swl_add(&sum->blocked_ns, more->blocked_ns);
    swl_add(&sum->unknown_ns, more->unknown_ns);
    swl_add(&sum->idle_ns, more->idle_ns);
}

/* A hole may lie under a span that was not selected, or that stands in for a lost one. */
static void settle_time(struct swl_lane_time *time, int64_t elapsed_ns)
{
    int64_t in_spans_ns = time->busy_ns;
    swl_add(&in_spans_ns, time->unfinished_ns);
    swl_add(&in_spans_ns, time->blocked_ns);
    time->elapsed_ns = SWL_MAX(elapsed_ns, in_spans_ns);
    time->unknown_ns = SWL_MIN(time->unknown_ns, time->elapsed_ns - in_spans_ns);
    time->idle_ns = time->elapsed_ns - in_spans_ns - time->unknown_ns;
}

static void add_tasks(struct swl_tasks *sum, struct swl_tasks later, struct extent extent)
{
    later.first_ns = extent.from_ns;
    later.last_ns = extent.to_ns;
    if (later.level == sum->level) {
        later.first_ns = sum->first_ns;
        later.first_error_ns = sum->first_error_ns;
        later.count += sum->count;
        swl_add(&later.total_ns, sum->total_ns);
    }
    if (later.level <= sum->level)
        *sum = later;
}

/* Where hosts have no common axis, each device's times count from its own start. */
static int64_t origin_of(const struct swl_timeline *timeline, const struct swl_track *track,
                         const struct extent *epochs)
{
    const struct swl_timeline_device *device = track->lane->device;
    if (!track->placed || timeline->one_axis)
        return track->placed ? timeline->begin_ns : 0;
    int64_t origin_ns = track->begin_ns;
    for (size_t i = 0; i < device->epoch_count; i++)
        if (device->epochs[i].placed)
            origin_ns = SWL_MIN(origin_ns, epochs[i].from_ns);
    return origin_ns;
}

static void summarize_lane(struct gatherer *gatherer, const struct extent *epochs,
                           struct swl_lane_summary *sum)
{
    const struct swl_timeline *timeline = gatherer->summary->timeline;
    const struct swl_timeline_lane *lane = sum->lane;
    struct extent spans = nothing;
    bool one_clock = true;
    for (const struct swl_track *track = lane->tracks; track < lane->tracks + lane->track_count;
         track++) {
        struct track_tally *tally = &gatherer->tracks[track->index];
        struct extent all = swl_shares_clock(track) ? epochs[track->epoch - lane->device->epochs]
                                                    : extent_of(gatherer, track);
        settle_time(&tally->time, length_of(clip(gatherer, track, all.from_ns, all.to_ns)));
        add_time(&sum->time, &tally->time);
        swl_add(&sum->in_flight_ns, tally->in_flight_ns);
        sum->spans += tally->spans;
        sum->lost += tally->lost;
        sum->lost_uncounted |= tally->lost_uncounted;
        if (tally->first_ns > tally->last_ns)
            continue;
        struct extent clipped = clip(gatherer, track, tally->first_ns, tally->last_ns);
        widen(&spans, clipped.from_ns, clipped.to_ns);
        if (tally->tasks.level != SWL_NO_TASKS)
            add_tasks(&sum->tasks, tally->tasks,
                      clip(gatherer, track, tally->tasks.first_ns, tally->tasks.last_ns));
        one_clock &= !sum->track || swl_comparable(sum->track, track);
        sum->track = track;
    }
    sum->track = one_clock ? sum->track : NULL;
    sum->origin_ns = sum->track ? origin_of(timeline, sum->track, epochs) : 0;
    sum->first_ns = spans.from_ns;
    sum->last_ns = spans.to_ns;
    sum->lost_uncounted |= (lane->flags & SWL_LANE_UNCOUNTED) != 0;
    if (!timeline->selection.has_from && !timeline->selection.has_to)
        sum->lost = lane->markers.lost;
}

static void count_lane(struct swl_breakdown *breakdown, const struct swl_lane_summary *lane)
{
    breakdown->lane_count++;
    breakdown->lost += lane->lost;
    add_time(&breakdown->time, &lane->time);
}

/* Room for all lanes was reserved. False when memory is out. */
static bool summarize_device(struct gatherer *gatherer, const struct swl_timeline_device *device)
{
    struct swl_summary *summary = gatherer->summary;
    struct swl_lane_summary *first = summary->lanes.items + summary->lanes.count;
    struct swl_breakdown breakdown = { .device = device };
    struct extent *epochs = epoch_extents(gatherer, device);
    if (!epochs)
        return false;
    for (size_t i = 0; i < device->lane_count; i++) {
        if (!device->lanes[i].selected)
            continue;
        struct swl_lane_summary *lane = &summary->lanes.items[summary->lanes.count++];
        lane->lane = &device->lanes[i];
        lane->tasks.level = SWL_NO_TASKS;
        summarize_lane(gatherer, epochs, lane);
        count_lane(&breakdown, lane);
        count_lane(&summary->combined, lane);
    }
    free(epochs);
    if (!breakdown.lane_count)
        return true;
    struct swl_breakdown *kept = swl_array_push(&summary->devices);
    if (!kept)
        return false;
    *kept = breakdown;
    return swl_tallies_fold_device(&gatherer->tallies, first, kept);
}

static int on_rank_done(void *context, size_t rank_index)
{
    struct gatherer *gatherer = context;
    const struct swl_timeline_rank *rank = &gatherer->summary->timeline->ranks[rank_index];
    for (size_t i = 0; i < rank->device_count; i++)
        if (!summarize_device(gatherer, &rank->devices[i]))
            return swl_fail_memory(gatherer->error);
    swl_tallies_end_rank(&gatherer->tallies);
    return 0;
}

static int gather(struct swl_timeline *timeline, struct gatherer *gatherer)
{
    struct swl_summary *summary = gatherer->summary;
    struct swl_visitor visitor = { gatherer, on_begin, on_span, .hole = on_hole,
                                   .rank_done = on_rank_done };
    if (!gatherer->tracks || !swl_array_reserve(&summary->lanes, timeline->lane_count + 1))
        return swl_fail_memory(gatherer->error);
    for (size_t i = 0; i < timeline->track_count; i++)
        gatherer->tracks[i] = (struct track_tally){ .tasks.level = SWL_NO_TASKS,
                                                    .first_ns = INT64_MAX,
                                                    .last_ns = INT64_MIN,
                                                    .flight_mark_ns = INT64_MIN };
    int rc = swl_timeline_walk(timeline, &visitor, gatherer->error);
    if (rc < 0)
        return rc;
    return swl_tallies_fold_combined(&gatherer->tallies, &summary->combined)
               ? 0
               : swl_fail_memory(gatherer->error);
}

int swl_summarize(struct swl_timeline *timeline, struct swl_summary *summary,
                  struct swl_error *error)
{
    int rc = swl_timeline_require_times(timeline, error);
    if (rc < 0)
        return rc;
    struct gatherer gatherer = { calloc(timeline->track_count + 1, sizeof *gatherer.tracks),
                                 .summary = summary, .error = error };
    summary->timeline = timeline;
    rc = gather(timeline, &gatherer);
    swl_tallies_free(&gatherer.tallies);
    free(gatherer.tracks);
    return rc;
}

static void free_rows(struct swl_breakdown *breakdown)
{
    free(breakdown->names.items);
    free(breakdown->categories.items);
}

void swl_summary_free(struct swl_summary *summary)
{
    for (size_t i = 0; i < summary->devices.count; i++)
        free_rows(&summary->devices.items[i]);
    free_rows(&summary->combined);
    free(summary->devices.items);
    free(summary->lanes.items);
}
