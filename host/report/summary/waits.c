/* Turns spans into events, and puts those of all lanes in their order of time for the sweep. */
#include "report/summary/waits.h"

#include "base/order.h"
#include "report/summary/sweep.h"
#include "swl_region.h"

#include <string.h>

struct track_state {
    uint32_t task_level;
    int64_t free_ns; /* when its latest task ended */
};

struct sorter {
    struct swl_sweep sweep;
    SWL_ARRAY(struct swl_task_event) events;
    struct track_state *tracks;
    uint32_t serial;
    bool has_dispatches;
    struct swl_error *error;
};

/* With a counter for each lane, a task may seem to start before its dispatch by the clock bound. */
static int64_t due_ns(const struct swl_task_event *event)
{
    bool early =
        event->kind == SWL_EVENT_DISPATCH && event->span.track->epoch->meta.counter.per_lane;
    return event->begin_ns - (early ? SWL_MIN(event->error_ns, INT32_MAX) * 2 : 0);
}

static int by_epoch_then_time(const void *a, const void *b)
{
    const struct swl_task_event *one = a, *other = b;
    const struct swl_track *track = one->span.track, *other_track = other->span.track;
    if (track->epoch != other_track->epoch)
        return track->lane->device != other_track->lane->device
                   ? SWL_ORDER(track->lane->device, other_track->lane->device)
                   : SWL_ORDER(track->epoch, other_track->epoch);
    int order = SWL_ORDER(due_ns(one), due_ns(other));
    if (!order)
        order = SWL_ORDER(one->kind != SWL_EVENT_DISPATCH, other->kind != SWL_EVENT_DISPATCH);
    if (!order)
        order = SWL_ORDER(one->end_ns, other->end_ns);
    if (!order)
        order = SWL_ORDER(one->serial, other->serial);
    return order ? order : SWL_ORDER(one->kind, other->kind);
}

/* Sweeps all events, or each epoch's older half: a lane that is behind may yet add to the rest. */
static bool settle(struct sorter *sorter, bool all)
{
    struct swl_task_event *events = sorter->events.items;
    size_t count = sorter->events.count, kept = 0;
    swl_array_sort(&sorter->events, by_epoch_then_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && events[end].span.track->epoch == events[first].span.track->epoch)
            end++;
        size_t cut = all ? end : end - (end - first) / 2;
        while (cut < end && events[cut].serial == events[cut - 1].serial)
            cut++;
        for (size_t i = first; i < cut; i++)
            if (!swl_sweep_event(&sorter->sweep, &events[i]))
                return false;
        memmove(&events[kept], &events[cut], (end - cut) * sizeof *events);
        kept += end - cut;
    }
    sorter->events.count = kept;
    return true;
}

/* Room for it was reserved. */
static struct swl_task_event *add_event(struct sorter *sorter, const struct swl_span *span,
                                        enum swl_event_kind kind)
{
    struct swl_task_event *event = &sorter->events.items[sorter->events.count++];
    *event = (struct swl_task_event){ swl_span_id(span), span->begin.ns,           span->end.ns,
                                      span->error_ns,    .serial = sorter->serial, (uint8_t)kind };
    return event;
}

static void add_task(struct sorter *sorter, const struct swl_span *span)
{
    struct track_state *track = &sorter->tracks[span->track->index];
    bool nested = span->kind == SWL_SPAN_NESTED;
    bool is_task = nested && swl_task_level(span) == track->task_level;
    bool takes_dispatch = is_task && span->has_task && sorter->has_dispatches &&
                          span->track->lane->meta.role != SWL_SCHEDULER;
    if (span->has_begin &&
        (takes_dispatch || span->link_count || (is_task && sorter->sweep.waits->has_path))) {
        struct swl_task_event *start = add_event(sorter, span, SWL_EVENT_START);
        start->lane_free_ns = nested ? track->free_ns : INT64_MIN;
        start->takes_dispatch = takes_dispatch;
        start->linked = span->link_count;
        start->queues = is_task;
        for (size_t i = 0; i < span->link_count; i++)
            add_event(sorter, span, span->links[i].outgoing ? SWL_EVENT_OUTPUT : SWL_EVENT_INPUT)
                ->link = span->links[i].id;
    }
    if (is_task)
        track->free_ns = span->end.ns;
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct sorter *sorter = context;
    (void)opened;
    if (!swl_shares_clock(span->track) || span->state == SWL_SPAN_AMBIGUOUS)
        return 0;
    bool full = sorter->events.count >= 2 * SWL_MOST_AWAITED && !sorter->sweep.waits->has_path;
    if ((full && !settle(sorter, false)) ||
        !swl_array_reserve(&sorter->events, sorter->events.count + span->link_count + 1))
        return swl_fail_memory(sorter->error);
    sorter->serial++;
    if (!swl_is_dispatch(span))
        add_task(sorter, span);
    else if (span->has_begin)
        add_event(sorter, span, SWL_EVENT_DISPATCH);
    return 0;
}

static int on_rank_done(void *context, size_t rank_index)
{
    struct sorter *sorter = context;
    (void)rank_index;
    return settle(sorter, true) && swl_sweep_end_rank(&sorter->sweep)
               ? 0
               : swl_fail_memory(sorter->error);
}

static int walk(struct swl_timeline *timeline, const struct swl_summary *summary,
                struct sorter *sorter)
{
    struct swl_visitor visitor = { sorter, .span = on_span, .rank_done = on_rank_done,
                                   .wants_links = true,
                                   .wants_all_links = sorter->sweep.waits->has_path };
    for (size_t i = 0; i < summary->lanes.count; i++) {
        const struct swl_lane_summary *lane = &summary->lanes.items[i];
        for (size_t t = 0; t < lane->lane->track_count; t++)
            sorter->tracks[lane->lane->tracks[t].index] =
                (struct track_state){ lane->tasks.level, INT64_MIN };
    }
    int rc = swl_timeline_walk(timeline, &visitor, sorter->error);
    if (rc < 0)
        return rc;
    return swl_sweep_finish(&sorter->sweep) ? 0 : swl_fail_memory(sorter->error);
}

int swl_find_waits(struct swl_timeline *timeline, const struct swl_summary *summary,
                   bool critical_path, struct swl_waits *waits, struct swl_error *error)
{
    waits->has_path = critical_path;
    if (!summary->has_dispatches && !timeline->has_links)
        return 0;
    struct sorter sorter = { .sweep.waits = waits,
                             .tracks = calloc(timeline->track_count, sizeof *sorter.tracks),
                             .has_dispatches = summary->has_dispatches,
                             .error = error };
    int rc = sorter.tracks ? walk(timeline, summary, &sorter) : swl_fail_memory(error);
    swl_sweep_free(&sorter.sweep);
    free(sorter.events.items);
    free(sorter.tracks);
    return rc;
}

void swl_waits_free(struct swl_waits *waits)
{
    free(waits->names.items);
    free(waits->path.items);
}
