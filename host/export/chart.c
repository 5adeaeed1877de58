#include "export/chart.h"

#include "base/order.h"

#include <stdlib.h>
#include <string.h>

/* A device's placed tracks are one group, before each of its epochs that is not placed. */
static int compare_groups(const struct swl_track *a, const struct swl_track *b)
{
    const struct swl_timeline_device *first = a->lane->device, *second = b->lane->device;
    if (first->rank != second->rank)
        return SWL_ORDER(first->rank->index, second->rank->index);
    if (first->meta.host_clock != second->meta.host_clock)
        return first->meta.host_clock ? -1 : 1;
    if (first != second)
        return SWL_ORDER(first->meta.device, second->meta.device);
    if (a->placed || b->placed)
        return b->placed - a->placed;
    return SWL_ORDER(a->epoch->meta.epoch, b->epoch->meta.epoch);
}

static int compare_tracks(const void *left, const void *right, void *timeline)
{
    const struct swl_track *tracks = ((const struct swl_timeline *)timeline)->tracks;
    const struct swl_track *a = &tracks[*(const uint32_t *)left];
    const struct swl_track *b = &tracks[*(const uint32_t *)right];
    int order = compare_groups(a, b);
    return order ? order : SWL_ORDER(a->index, b->index);
}

static void add_group(struct swl_chart *chart, const struct swl_track *track)
{
    size_t index = chart->groups.count++;
    chart->groups.items[index] = (struct swl_group){
        .index = (uint32_t)index,
        .device = track->lane->device,
        .unplaced = track->placed ? NULL : track->epoch,
        .zero_ns = track->placed ? chart->base_ns : 0,
        .error_ns = -1,
    };
}

static void add_strip(struct swl_chart *chart, const struct swl_track *track)
{
    size_t index = chart->strips.count++;
    chart->strips.items[index] = (struct swl_strip){
        .index = (uint32_t)index,
        .group = &chart->groups.items[chart->groups.count - 1],
        .lane = track->lane,
    };
}

/* Two epochs have bounds of their own, so their estimates may overlap. */
static bool continues(const struct swl_track *before, const struct swl_track *track)
{
    return before->lane == track->lane &&
           SWL_MAX(before->end_ns, before->until_ns) < track->begin_ns;
}

static void arrange(struct swl_chart *chart, const uint32_t *order)
{
    const struct swl_track *before = NULL;
    for (size_t i = 0; i < chart->timeline->track_count; i++) {
        const struct swl_track *track = &chart->timeline->tracks[order[i]];
        bool new_group = !before || compare_groups(before, track);
        if (new_group)
            add_group(chart, track);
        if (new_group || !continues(before, track))
            add_strip(chart, track);
        chart->strip_of_track[track->index] = (uint32_t)chart->strips.count - 1;
        struct swl_group *group = &chart->groups.items[chart->groups.count - 1];
        if (!track->placed)
            group->zero_ns = SWL_MIN(group->zero_ns, track->begin_ns);
        before = track;
    }
}

/* Only a rank on whose own clock the axis is can tell. */
static int64_t find_wall_ns(const struct swl_chart *chart)
{
    for (size_t i = 0; chart->axis && i < chart->timeline->rank_count; i++) {
        const struct swl_timeline_rank *rank = &chart->timeline->ranks[i];
        int64_t ns;
        if (rank->wall_offset_ns && rank->meta.host_instance &&
            !strcmp(rank->meta.host_instance, chart->axis) &&
            !__builtin_add_overflow(chart->base_ns, rank->wall_offset_ns, &ns))
            return SWL_MAX(ns, 0);
    }
    return 0;
}

bool swl_chart_init(struct swl_chart *chart, const struct swl_timeline *timeline)
{
    size_t count = timeline->track_count;
    *chart = (struct swl_chart){ .timeline = timeline, .first_ns = INT64_MAX, .last_ns = -1 };
    chart->strip_of_track = calloc(count + 1, sizeof *chart->strip_of_track);
    uint32_t *order = calloc(count + 1, sizeof *order);
    bool ready = order && chart->strip_of_track && swl_array_reserve(&chart->groups, count) &&
                 swl_array_reserve(&chart->strips, count);
    for (uint32_t i = 0; ready && i < count; i++) {
        order[i] = i;
        if (timeline->tracks[i].placed && !chart->axis) {
            chart->axis = timeline->tracks[i].clock;
            chart->base_ns = timeline->begin_ns;
        }
    }
    chart->wall_ns = find_wall_ns(chart);
    if (ready) {
        qsort_r(order, count, sizeof *order, compare_tracks, (void *)timeline);
        arrange(chart, order);
    }
    free(order);
    return ready;
}

void swl_chart_free(struct swl_chart *chart)
{
    for (size_t i = 0; i < chart->strips.count; i++)
        swl_levels_free(&chart->strips.items[i].levels);
    free(chart->strips.items);
    free(chart->groups.items);
    free(chart->strip_of_track);
}

bool swl_chart_extent(const struct swl_chart *chart, int64_t *from_ns, int64_t *to_ns)
{
    int64_t earliest = INT64_MAX, latest = 0;
    for (size_t i = 0; i < chart->timeline->track_count; i++) {
        const struct swl_track *track = &chart->timeline->tracks[i];
        const struct swl_strip *strip = swl_chart_strip(chart, track);
        int64_t from, to;
        swl_timeline_window(chart->timeline, track, &from, &to);
        earliest = SWL_MIN(earliest, from == INT64_MIN ? 0 : swl_strip_time(strip, from));
        latest = SWL_MAX(latest, to == INT64_MAX ? to : swl_strip_time(strip, to));
    }
    *from_ns = SWL_MAX(chart->first_ns, earliest);
    *to_ns = SWL_MIN(chart->last_ns, latest);
    return *from_ns <= *to_ns;
}

const char *swl_chart_reset(const struct swl_chart *chart, const struct swl_track *track)
{
    const struct swl_timeline_device *device = track->lane->device;
    const struct swl_timeline_epoch *next = track->epoch + 1;
    int64_t from_ns, to_ns;
    swl_timeline_window(chart->timeline, track, &from_ns, &to_ns);
    if (next == device->epochs + device->epoch_count || next->meta.cause == SWL_EPOCH_FIRST ||
        !track->lane->selected || track->until_ns < from_ns || track->until_ns > to_ns)
        return NULL;
    return next->meta.cause == SWL_EPOCH_WIPE ? "reset, memory wiped" : "reset";
}
