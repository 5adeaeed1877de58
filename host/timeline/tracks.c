/* Lays out the ranks, devices, epochs, lanes and tracks, and adds up their markers. */
#include "timeline/model.h"

#include <stdlib.h>
#include <string.h>

static bool allocate(struct swl_model *model)
{
    size_t devices = 0, epochs = 0, lanes = 0, tracks = 0;
    for (size_t i = 0; i < model->sources.count; i++) {
        const struct swl_catalog *catalog = model->sources.items[i].catalog;
        tracks += model->sources.items[i].surveys.count;
        devices += catalog->devices.count;
        for (size_t j = 0; j < catalog->devices.count; j++) {
            epochs += catalog->devices.items[j].epochs.count;
            lanes += catalog->devices.items[j].lanes.count;
        }
    }
    model->shown.ranks = model->ranks = calloc(model->sources.count + 1, sizeof *model->ranks);
    model->devices = calloc(devices + 1, sizeof *model->devices);
    model->epochs = calloc(epochs + 1, sizeof *model->epochs);
    model->epoch_extents = calloc(epochs + 1, sizeof *model->epoch_extents);
    model->shown.lanes = model->lanes = calloc(lanes + 1, sizeof *model->lanes);
    model->shown.tracks = model->tracks = calloc(tracks + 1, sizeof *model->tracks);
    model->trails = calloc(tracks + 1, sizeof *model->trails);
    return model->ranks && model->devices && model->epochs && model->lanes && model->tracks &&
           model->trails && model->epoch_extents;
}

static int compare_numbers(uint32_t a, uint32_t b)
{
    return (a > b) - (a < b);
}

static int compare_device(const void *number, const void *item)
{
    const struct swl_timeline_device *device = item;
    return compare_numbers(*(const uint32_t *)number, device->meta.device);
}

static int compare_epoch(const void *number, const void *item)
{
    const struct swl_timeline_epoch *epoch = item;
    return compare_numbers(*(const uint32_t *)number, epoch->meta.epoch);
}

static int compare_lane(const void *number, const void *item)
{
    const struct swl_timeline_lane *lane = item;
    return compare_numbers(*(const uint32_t *)number, lane->meta.lane);
}

static int compare_track(const void *number, const void *item)
{
    return compare_epoch(number, ((const struct swl_track *)item)->epoch);
}

const struct swl_track *swl_track_find(const struct swl_timeline_rank *rank, uint32_t device,
                                       uint32_t lane, uint32_t epoch)
{
    const struct swl_timeline_device *owner =
        bsearch(&device, rank->devices, rank->device_count, sizeof *owner, compare_device);
    const struct swl_timeline_lane *found =
        owner ? bsearch(&lane, owner->lanes, owner->lane_count, sizeof *found, compare_lane) : NULL;
    return found ? bsearch(&epoch, found->tracks, found->track_count, sizeof *found->tracks,
                           compare_track)
                 : NULL;
}

static bool is_selected(const struct swl_selection *selection, uint32_t lane)
{
    for (size_t i = 0; i < selection->lane_count; i++)
        if (selection->lanes[i] == lane)
            return true;
    return !selection->lane_count;
}

static void add_totals(struct swl_marker_totals *sum, const struct swl_marker_totals *part)
{
    sum->kept += part->kept;
    sum->lost += part->lost;
    sum->evicted += part->evicted;
    sum->lost_args += part->lost_args;
    sum->exact &= part->exact;
}

/* Markers before a lane's first chunk went with a deleted part, if there is one, or are damaged. */
static struct swl_marker_totals totals_of(const struct swl_catalog *catalog,
                                          const struct swl_catalog_lane *lane)
{
    const struct swl_markers_header *first = &lane->first.header, *last = &lane->last.header;
    uint64_t earlier = first->kept - SWL_MIN(first->kept, first->markers);
    uint64_t overwritten = lane->meta.history.evicted;
    uint64_t evicted = catalog->meta.part ? SWL_MIN(earlier, last->kept) : 0;
    return (struct swl_marker_totals){
        .kept = last->kept - evicted,
        .lost = last->lost,
        .evicted = evicted + overwritten,
        .lost_args = last->lost_args,
        .exact = catalog->complete && !overwritten &&
                 !(last->flags & (SWL_LANE_UNPUBLISHED | SWL_LANE_UNCOUNTED)),
    };
}

/* The source's surveys are in the order of its tracks. */
static void add_tracks(struct swl_model *model, struct swl_rank_source *source,
                       struct swl_timeline_lane *lane)
{
    const struct swl_timeline_device *device = lane->device;
    lane->tracks = &model->tracks[model->shown.track_count];
    for (; source->track_count < source->surveys.count; source->track_count++) {
        const struct swl_survey *survey = &source->surveys.items[source->track_count];
        const struct swl_markers_header *header = &survey->last_header;
        if (header->device != lane->meta.device || header->lane != lane->meta.lane)
            break;
        size_t index = model->shown.track_count++;
        model->trails[index].survey = *survey;
        model->tracks[index] = (struct swl_track){
            .index = (uint32_t)index,
            .lane = lane,
            .epoch = bsearch(&header->epoch, device->epochs, device->epoch_count,
                             sizeof *device->epochs, compare_epoch),
        };
        lane->markers.exact &= !(survey->flags & SWL_LANE_UNCOUNTED);
        lane->track_count++;
    }
}

static const struct swl_timeline_lane *add_lane(struct swl_model *model,
                                                struct swl_rank_source *source,
                                                const struct swl_timeline_device *device,
                                                const struct swl_catalog_lane *listed)
{
    const struct swl_markers_header *last = &listed->last.header;
    size_t index = model->shown.lane_count++;
    struct swl_timeline_lane *lane = &model->lanes[index];
    *lane = (struct swl_timeline_lane){
        .index = (uint32_t)index,
        .device = device,
        .meta = listed->meta,
        .markers = totals_of(source->catalog, listed),
        .selected = is_selected(&model->shown.selection, listed->meta.lane) &&
                    !(model->shown.selection.cycles && device->meta.host_clock) &&
                    swl_ranges_hold(model->shown.selection.devices, device->meta.device) &&
                    swl_ranges_hold(model->shown.selection.ranks, source->catalog->meta.rank < 0
                                                                      ? (int64_t)device->rank->index
                                                                      : source->catalog->meta.rank),
        .flags = last->flags & (SWL_MARKERS_KEYED_ENDS - 1),
        .launch = last->launch,
        .dropped_open = last->dropped_open,
        .knows_dropped = last->dropped_open && last->dropped_name != SWL_NO_NAME,
        .drained.ns = swl_sane_ns(last->drained_ns),
    };
    if (!lane->meta.name)
        lane->meta.name = "";
    add_tracks(model, source, lane);
    return lane;
}

static void add_device(struct swl_model *model, struct swl_rank_source *source,
                       struct swl_timeline_rank *rank, const struct swl_catalog_device *listed)
{
    struct swl_timeline_device *device = &model->devices[model->device_count++];
    *device = (struct swl_timeline_device){
        .rank = rank,
        .meta = listed->meta,
        .finished = listed->ended && !listed->end.vanished,
        .vanished = listed->ended && listed->end.vanished,
        .epochs = &model->epochs[model->epoch_count],
        .epoch_count = listed->epochs.count,
        .lanes = &model->lanes[model->shown.lane_count],
        .lane_count = listed->lanes.count,
    };
    if (!device->meta.name)
        device->meta.name = "";
    for (size_t i = 0; i < listed->epochs.count; i++)
        model->epochs[model->epoch_count++] =
            (struct swl_timeline_epoch){ .device = device, .meta = listed->epochs.items[i].meta };
    for (size_t i = 0; i < listed->lanes.count; i++)
        add_totals(&rank->markers,
                   &add_lane(model, source, device, &listed->lanes.items[i])->markers);
}

/* The final chunk's totals show whether damage took any lane's last chunk. */
static bool doubts_tails(const struct swl_catalog *catalog, const struct swl_marker_totals *found)
{
    uint64_t recorded = found->kept + found->evicted;
    for (size_t i = 0; i < catalog->devices.count; i++)
        for (size_t j = 0; j < catalog->devices.items[i].lanes.count; j++)
            recorded -= catalog->devices.items[i].lanes.items[j].meta.history.evicted;
    return catalog->damage.count && !(catalog->complete && catalog->end.kept == recorded &&
                                      catalog->end.lost == found->lost);
}

static int64_t wall_offset_ns(const struct swl_catalog *catalog)
{
    const struct swl_clocks_meta *clocks = &catalog->last_clocks;
    return catalog->has_clocks ? (int64_t)((uint64_t)clocks->wall_ns - (uint64_t)clocks->raw.ns)
                               : 0;
}

static int64_t monotonic_offset_ns(const struct swl_catalog *catalog)
{
    const struct swl_clocks_meta *clocks = &catalog->last_clocks;
    uint64_t outside_ns =
        (uint64_t)clocks->monotonic_ns - (uint64_t)catalog->meta.time_namespace_offset_ns;
    return catalog->has_clocks ? swl_sane_ns((int64_t)(outside_ns - (uint64_t)clocks->raw.ns)) : 0;
}

static void add_rank(struct swl_model *model, struct swl_rank_source *source)
{
    const struct swl_catalog *catalog = source->catalog;
    const struct swl_input *input = source->input;
    size_t index = model->shown.rank_count++;
    struct swl_timeline_rank *rank = &model->ranks[index];
    *rank = (struct swl_timeline_rank){
        .index = index,
        .path = input->path,
        .parts = input->parts.items,
        .part_count = input->parts.count,
        .meta = catalog->meta,
        .complete = catalog->complete,
        .end = catalog->end,
        .last.ns = swl_sane_ns(catalog->last.ns),
        .wall_offset_ns = wall_offset_ns(catalog),
        .monotonic_offset_ns = monotonic_offset_ns(catalog),
        .markers.exact = catalog->complete && catalog->end.exact,
        .devices = &model->devices[model->device_count],
        .device_count = catalog->devices.count,
    };
    source->first_track = model->shown.track_count;
    for (size_t i = 0; i < catalog->devices.count; i++)
        add_device(model, source, rank, &catalog->devices.items[i]);
    source->tails_in_doubt = doubts_tails(catalog, &rank->markers);
    rank->markers.exact &= !source->tails_in_doubt;
    add_totals(&model->shown.markers, &rank->markers);
    model->shown.has_links |= source->has_links;
    free(source->surveys.items);
    memset(&source->surveys, 0, sizeof source->surveys);
}

int swl_tracks_build(struct swl_model *model, struct swl_error *error)
{
    if (!allocate(model))
        return swl_fail_memory(error);
    model->shown.markers.exact = true;
    for (size_t i = 0; i < model->sources.count; i++)
        add_rank(model, &model->sources.items[i]);
    return 0;
}
