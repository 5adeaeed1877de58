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
    int64_t in_flight_ns;
    bool lost_uncounted, has_keyed;
};

struct gatherer {
    struct track_tally *tracks;
    struct swl_tallies tallies;
    struct swl_summary *summary;
    const struct swl_visitor *companion;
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

static __attribute__((noinline)) void
start_tasks(struct swl_tasks *tasks, const struct swl_batch *batch, size_t row, uint32_t level)
{
    *tasks = (struct swl_tasks){ level, .first_ns = batch->begin_ns[row],
                                 .first_error_ns = swl_batch_error_ns(batch, row) };
}

/* Whether the span is one of the track's tasks, as far as is known by now. */
SWL_HOT bool note_task(struct swl_tasks *tasks, const struct swl_batch *batch, size_t row)
{
    uint32_t level = swl_level_of(batch->traits[row].depth, batch->traits[row].has_task);
    if (SWL_RARELY(level < tasks->level))
        start_tasks(tasks, batch, row, level);
    return level == tasks->level;
}

/* The last of a batch's spans, and the last of its tasks. Only shared spans are out of order. */
static void note_ends(struct track_tally *track, const struct swl_batch *batch)
{
    for (size_t row = batch->count; row--;) {
        struct swl_traits traits = batch->traits[row];
        if (traits.kind != SWL_SPAN_INSTANT)
            track->last_ns = SWL_MAX(track->last_ns, batch->end_ns[row]);
        if (traits.kind == SWL_SPAN_NESTED &&
            swl_level_of(traits.depth, traits.has_task) == track->tasks.level) {
            track->tasks.last_ns = batch->end_ns[row];
            track->tasks.last_error_ns = swl_batch_error_ns(batch, row);
            return;
        }
    }
}

/* Anything but a closed span of the user's. False when memory is out. */
static __attribute__((noinline)) bool add_odd(struct gatherer *gatherer, struct track_tally *track,
                                              const struct swl_batch *batch, size_t row)
{
    struct swl_traits traits = batch->traits[row];
    track->spans--;
    if (traits.kind == SWL_SPAN_INSTANT)
        return true;
    track->first_ns = SWL_MIN(track->first_ns, batch->begin_ns[row]);
    if (traits.kind == SWL_SPAN_WAIT) {
        swl_add(&track->time.blocked_ns, batch->self_ns[row]);
        return true;
    }
    struct swl_name_tally *name =
        swl_tallies_find(&gatherer->tallies, batch->track, batch->label[row]);
    if (!name)
        return false;
    name->tally.sums.unfinished++;
    if (traits.kind == SWL_SPAN_KEYED) {
        track->has_keyed = true;
        track->in_flight_ns += batch->flight_ns[row];
        return true;
    }
    swl_add(&track->time.unfinished_ns, batch->self_ns[row]);
    if (note_task(&track->tasks, batch, row) && traits.state == SWL_SPAN_OPEN)
        track->tasks.open_ns = batch->inside_ns[row];
    return true;
}

/* The sums that are not checked lie within one track's length. */
SWL_HOT bool add_closed(struct gatherer *gatherer, struct track_tally *track,
                        const struct swl_batch *batch, size_t row, bool keyed)
{
    struct swl_name_tally *name =
        swl_tallies_find(&gatherer->tallies, batch->track, batch->label[row]);
    if (SWL_RARELY(!name || !swl_distribution_add(&name->tally.lengths, batch->inside_ns[row])))
        return false;
    struct swl_sums *sums = &name->tally.sums;
    if (SWL_RARELY(batch->begin_ns[row] < track->first_ns))
        track->first_ns = batch->begin_ns[row];
    if (keyed) {
        swl_add(&sums->keyed_ns, batch->inside_ns[row]);
        sums->overlapping++;
        track->has_keyed = true;
        track->in_flight_ns += batch->flight_ns[row];
    } else {
        sums->total_ns += batch->name_ns[row];
        sums->category_ns += batch->category_ns[row];
        sums->self_ns += batch->self_ns[row];
        track->time.busy_ns += batch->self_ns[row];
        if (note_task(&track->tasks, batch, row)) {
            track->tasks.count++;
            track->tasks.total_ns += batch->inside_ns[row];
        }
    }
    return swl_tallies_add_work(&gatherer->tallies, name, batch, row);
}

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct gatherer *gatherer = context;
    struct track_tally *track = &gatherer->tracks[batch->track->index];
    const uint64_t sort = SWL_TRAITS(.kind = UINT8_MAX, .state = UINT8_MAX).word;
    if (!swl_tallies_prepare(&gatherer->tallies, gatherer->summary->timeline->label_count))
        return swl_fail_memory(gatherer->error);
    track->spans += batch->count;
    for (size_t row = 0, count = batch->count; row < count; row++) {
        uint64_t closed = batch->traits[row].word & sort;
        if (SWL_RARELY(!(closed == SWL_TRAITS(.kind = SWL_SPAN_NESTED).word
                             ? add_closed(gatherer, track, batch, row, false)
                         : closed == SWL_TRAITS(.kind = SWL_SPAN_KEYED).word
                             ? add_closed(gatherer, track, batch, row, true)
                             : add_odd(gatherer, track, batch, row))))
            return swl_fail_memory(gatherer->error);
    }
    note_ends(track, batch);
    gatherer->summary->has_dispatches |=
        track->has_keyed && batch->track->lane->meta.role == SWL_SCHEDULER;
    const struct swl_visitor *companion = gatherer->companion;
    return companion->batch ? companion->batch(companion->context, batch) : 0;
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    struct gatherer *gatherer = context;
    struct track_tally *track = &gatherer->tracks[hole->track->index];
    track->lost += hole->counted ? hole->markers : 0;
    track->lost_uncounted |= !hole->counted || hole->cause != SWL_HOLE_DROPPED;
    if (!hole->in_span)
        swl_add(&track->time.unknown_ns,
                length_of(clip(gatherer, hole->track, hole->begin_ns, hole->end_ns)));
    const struct swl_visitor *companion = gatherer->companion;
    return companion->hole ? companion->hole(companion->context, hole) : 0;
}

static int on_sample(void *context, const struct swl_sample *sample)
{
    const struct swl_visitor *companion = ((struct gatherer *)context)->companion;
    return companion->sample ? companion->sample(companion->context, sample) : 0;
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
        /* Shared and keyed spans are added up apart, and may have been in flight together. */
        tally->in_flight_ns = SWL_MIN(
            tally->in_flight_ns, length_of(clip(gatherer, track, tally->first_ns, tally->last_ns)));
        /* A lane with only keyed spans is busy while any is in flight, unless they are dispatches.
         */
        if (tally->tasks.level == SWL_NO_TASKS && lane->meta.role != SWL_SCHEDULER)
            tally->time.busy_ns = tally->in_flight_ns;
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
    const struct swl_visitor *companion = gatherer->companion;
    const struct swl_timeline_rank *rank = &gatherer->summary->timeline->ranks[rank_index];
    for (size_t i = 0; i < rank->device_count; i++)
        if (!summarize_device(gatherer, &rank->devices[i]))
            return swl_fail_memory(gatherer->error);
    swl_tallies_end_rank(&gatherer->tallies);
    return companion->rank_done ? companion->rank_done(companion->context, rank_index) : 0;
}

static int gather(struct swl_timeline *timeline, struct gatherer *gatherer)
{
    struct swl_summary *summary = gatherer->summary;
    struct swl_visitor visitor = { gatherer, on_batch, .sample = on_sample, .hole = on_hole,
                                   .rank_done = on_rank_done };
    if (!gatherer->tracks || !swl_array_reserve(&summary->lanes, timeline->lane_count + 1))
        return swl_fail_memory(gatherer->error);
    for (size_t i = 0; i < timeline->track_count; i++)
        gatherer->tracks[i] = (struct track_tally){ .tasks.level = SWL_NO_TASKS,
                                                    .first_ns = INT64_MAX,
                                                    .last_ns = INT64_MIN };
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
    return swl_summarize_with(timeline, &(struct swl_visitor){ 0 }, summary, error);
}

int swl_summarize_with(struct swl_timeline *timeline, const struct swl_visitor *companion,
                       struct swl_summary *summary, struct swl_error *error)
{
    int rc = swl_timeline_require_times(timeline, error);
    if (rc < 0)
        return rc;
    struct gatherer gatherer = { calloc(timeline->track_count + 1, sizeof *gatherer.tracks),
                                 .summary = summary, .companion = companion, .error = error };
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
