/* The summary's one walk, and the account of each lane's time. */
#include "report/summary/summary.h"

#include "capture/format.h"
#include "report/place.h"
#include "report/summary/breakdown.h"
#include "swl_region.h"

#include <stdlib.h>

struct gatherer {
    struct swl_track_tally *tracks;
    struct swl_tallies tallies;
    struct swl_summary *summary;
    const struct swl_companion *companion;
    struct swl_error *error;
};

struct share {
    struct swl_ledger ledger;
    const struct gatherer *gatherer;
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

static int on_batch(void *context, const struct swl_batch *batch)
{
    struct share *share = context;
    return swl_ledger_add(&share->ledger, batch) ? 0 : swl_fail_memory(share->error);
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    struct share *share = context;
    struct swl_ledger *ledger = &share->ledger;
    swl_ledger_turn_to(ledger, hole->track);
    ledger->tally.lost += hole->counted ? hole->markers : 0;
    ledger->tally.lost_uncounted |= !hole->counted || hole->cause != SWL_HOLE_DROPPED;
    if (!hole->in_span)
        swl_add(&ledger->tally.time.unknown_ns,
                length_of(clip(share->gatherer, hole->track, hole->begin_ns, hole->end_ns)));
    if (ledger->companion)
        ledger->companion->hole(ledger->companions_own, hole);
    return 0;
}

static int on_sample(void *context, const struct swl_sample *sample)
{
    struct share *share = context;
    return share->ledger.companion->sample(share->ledger.companions_own, sample)
               ? 0
               : swl_fail_memory(share->error);
}

static int start_share(void *context, struct swl_visitor *visitor, struct swl_error *error)
{
    struct gatherer *gatherer = context;
    const struct swl_companion *companion = gatherer->companion;
    struct share *share = malloc(sizeof *share);
    void *own = share && companion ? companion->start(companion->context) : NULL;
    if (!share || (companion && !own)) {
        free(share);
        return swl_fail_memory(error);
    }
    *share = (struct share){ { gatherer->tracks, &gatherer->tallies.store, companion,
                               .companions_own = own },
                             gatherer,
                             error };
    *visitor = (struct swl_visitor){ share, on_batch, .sample = companion ? on_sample : NULL,
                                     .hole = on_hole };
    return 0;
}

static int join_share(void *context, void *own, int status)
{
    struct gatherer *gatherer = context;
    const struct swl_companion *companion = gatherer->companion;
    struct swl_ledger *ledger = &((struct share *)own)->ledger;
    swl_ledger_turn_to(ledger, NULL);
    if (status == 0 && !(swl_tallies_take(&gatherer->tallies, ledger) &&
                         (!companion || companion->join(ledger->companions_own, ledger))))
        status = swl_fail_memory(gatherer->error);
    if (companion)
        companion->end(ledger->companions_own, ledger);
    swl_ledger_free(ledger);
    free(own);
    return status;
}

static struct extent extent_of(const struct gatherer *gatherer, const struct swl_track *track)
{
    const struct swl_track_tally *tally = &gatherer->tracks[track->index];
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
        struct swl_track_tally *tally = &gatherer->tracks[track->index];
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
        gatherer->summary->has_dispatches |= tally->has_keyed && lane->meta.role == SWL_SCHEDULER;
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
    const struct swl_companion *companion = gatherer->companion;
    const struct swl_timeline_rank *rank = &gatherer->summary->timeline->ranks[rank_index];
    for (size_t i = 0; i < rank->device_count; i++)
        if (!summarize_device(gatherer, &rank->devices[i]))
            return swl_fail_memory(gatherer->error);
    swl_tallies_end_rank(&gatherer->tallies);
    return !companion || companion->rank_done(companion->context)
               ? 0
               : swl_fail_memory(gatherer->error);
}

static int gather(struct swl_timeline *timeline, struct gatherer *gatherer)
{
    struct swl_summary *summary = gatherer->summary;
    struct swl_sharer sharer = { gatherer, start_share, join_share, .rank_done = on_rank_done };
    if (!gatherer->tracks || !swl_array_reserve(&summary->lanes, timeline->lane_count + 1))
        return swl_fail_memory(gatherer->error);
    for (size_t i = 0; i < timeline->track_count; i++)
        gatherer->tracks[i] = (struct swl_track_tally){ .tasks.level = SWL_NO_TASKS,
                                                        .first_ns = INT64_MAX,
                                                        .last_ns = INT64_MIN };
    int rc = swl_timeline_share(timeline, &sharer, gatherer->error);
    if (rc < 0)
        return rc;
    return swl_tallies_fold_combined(&gatherer->tallies, &summary->combined)
               ? 0
               : swl_fail_memory(gatherer->error);
}

int swl_summarize(struct swl_timeline *timeline, struct swl_summary *summary,
                  struct swl_error *error)
{
    return swl_summarize_with(timeline, NULL, summary, error);
}

int swl_summarize_with(struct swl_timeline *timeline, const struct swl_companion *companion,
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
