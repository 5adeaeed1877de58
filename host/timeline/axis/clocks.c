/* Gives each of a rank's tracks its clock, solved from the facts of its counter. */
#include "timeline/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Of one device: its lanes times its epochs, where every lane has a counter of its own. */
#define MOST_COUNTERS ((size_t)1 << 22)
#define TICK_A_NS_HZ 1000000000

static int compare_counter(const void *number, const void *item)
{
    uint32_t a = *(const uint32_t *)number, b = ((const struct swl_catalog_counter *)item)->counter;
    return (a > b) - (a < b);
}

static int solve(const struct swl_timeline_epoch *epoch, const struct swl_catalog_epoch *listed,
                 uint32_t number, uint64_t first_ticks, struct swl_clock **out,
                 struct swl_error *error)
{
    const struct swl_catalog_counter *counter =
        listed->counters.count ? bsearch(&number, listed->counters.items, listed->counters.count,
                                         sizeof *counter, compare_counter)
                               : NULL;
    int rc = swl_clock_open(&epoch->meta.counter, out, error);
    if (rc == 0 && counter)
        rc = swl_clock_add(*out, counter->facts.items, counter->facts.count, error);
    return rc < 0 ? rc : swl_clock_solve(*out, (struct swl_device_time){ first_ticks }, error);
}

static int make_room(struct swl_timeline_epoch *epoch, struct swl_error *error)
{
    const struct swl_timeline_device *device = epoch->device;
    size_t count = epoch->meta.counter.per_lane ? device->lane_count : 1;
    if (count * device->epoch_count > MOST_COUNTERS)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "%s: device %" PRIu32 " has %zu counters in each of %zu epochs, beyond the "
                        "limit of %zu in all; record shorter runs",
                        device->rank->path, device->meta.device, count, device->epoch_count,
                        MOST_COUNTERS);
    if (!(epoch->clocks = calloc(count + 1, sizeof(struct swl_clock *))))
        return swl_fail_memory(error);
    epoch->clock_count = count;
    return 0;
}

/* Whether a narrow counter's stamps get the same wraps, wherever in the track a reader starts. */
static bool reads_anywhere(const struct swl_model *model, const struct swl_track *track,
                           const struct swl_clock *clock)
{
    struct swl_host_time drained = { model->trails[track->index].survey.last_header.drained_ns };
    bool lacks_early_facts =
        model->sources.items[track->lane->device->rank->index].catalog->meta.part;
    return track->placed && !lacks_early_facts && swl_clock_is_watched(clock, drained);
}

/* Solves the track's clock, unless an earlier track has the same. */
static int attach(struct swl_model *model, const struct swl_catalog_device *listed,
                  struct swl_track *track, struct swl_error *error)
{
    const struct swl_timeline_epoch *epoch = track->epoch;
    const struct swl_timeline_lane *lane = track->lane;
    struct swl_trail *trail = &model->trails[track->index];
    bool own = epoch->meta.counter.per_lane;
    struct swl_clock **clock = &epoch->clocks[own ? lane - lane->device->lanes : 0];
    int rc = *clock ? 0
                    : solve(epoch, &listed->epochs.items[epoch - lane->device->epochs],
                            own ? lane->meta.lane : 0, trail->survey.first_ticks, clock, error);
    if (rc < 0)
        return rc;
    const struct swl_clock_report *report = swl_clock_report(*clock);
    trail->scale = (struct swl_scale){ .clock = *clock, .wraps = report->wraps };
    track->placed = report->placed;
    track->timed = report->timed;
    if (model->shown.selection.cycles) {
        swl_clock_keep_ticks(*clock);
        track->placed = false;
        track->timed = true;
        track->declared_hz = TICK_A_NS_HZ;
    }
    trail->needs_history |= report->wraps && !reads_anywhere(model, track, *clock);
    if (own && !track->placed &&
        asprintf(&trail->own_clock, "%s/%" PRIu32, epoch->meta.instance, lane->meta.lane) < 0) {
        trail->own_clock = NULL;
        return swl_fail_memory(error);
    }
    track->clock = trail->own_clock ? trail->own_clock : epoch->meta.instance;
    return 0;
}

/* Then its ticks are times already, and it has no clock to solve. */
static bool counts_ns(const struct swl_timeline_device *device)
{
    return device->meta.host_clock || device->rank->meta.stated_times;
}

static int attach_lane(struct swl_model *model, const struct swl_catalog_device *listed,
                       const struct swl_timeline_lane *lane, struct swl_error *error)
{
    for (size_t i = 0; i < lane->track_count; i++) {
        struct swl_track *track = &model->tracks[lane->tracks[i].index];
        struct swl_trail *trail = &model->trails[track->index];
        track->declared_hz = track->epoch->meta.counter.declared_hz;
        track->placed = track->timed = true;
        trail->needs_history =
            trail->survey.flags & (SWL_MARKERS_CARRY_PARTIAL | SWL_MARKERS_LOST_END);
        int rc = counts_ns(lane->device) ? 0 : attach(model, listed, track, error);
        if (rc < 0)
            return rc;
    }
    return 0;
}

/* An epoch without markers has a clock all the same, for what its facts tell of the counter. */
static int finish_epoch(struct swl_timeline_epoch *epoch, const struct swl_catalog_epoch *listed,
                        struct swl_error *error)
{
    if (epoch->clock_count && !epoch->meta.counter.per_lane && !epoch->clocks[0]) {
        int rc = solve(epoch, listed, 0, 0, &epoch->clocks[0], error);
        if (rc < 0)
            return rc;
    }
    epoch->placed = true;
    for (size_t i = 0; i < epoch->clock_count; i++)
        epoch->placed &= !epoch->clocks[i] || swl_clock_report(epoch->clocks[i])->placed;
    return 0;
}

static bool is_eager(const struct swl_model *model, const struct swl_timeline_device *device)
{
    for (const struct swl_timeline_lane *lane = device->lanes;
         lane < device->lanes + device->lane_count; lane++)
        for (size_t i = 0; i < lane->track_count; i++)
            if (model->trails[lane->tracks[i].index].survey.flags & SWL_LANE_BATCHED)
                return false;
    return true;
}

static int solve_device(struct swl_model *model, const struct swl_timeline_device *device,
                        const struct swl_catalog_device *listed, struct swl_error *error)
{
    struct swl_timeline_epoch *epochs = &model->epochs[device->epochs - model->epochs];
    bool eager = is_eager(model, device);
    int rc = 0;
    for (size_t i = 0; i < device->epoch_count; i++)
        epochs[i].meta.counter.eager = eager;
    for (size_t i = 0; i < device->epoch_count && rc == 0 && !counts_ns(device); i++)
        rc = make_room(&epochs[i], error);
    for (size_t i = 0; i < device->lane_count && rc == 0; i++)
        rc = attach_lane(model, listed, &device->lanes[i], error);
    for (size_t i = 0; i < device->epoch_count && rc == 0; i++)
        rc = finish_epoch(&epochs[i], &listed->epochs.items[i], error);
    return rc;
}

int swl_clocks_solve(struct swl_model *model, size_t rank_index, struct swl_error *error)
{
    const struct swl_timeline_rank *rank = &model->ranks[rank_index];
    struct swl_catalog *catalog = model->sources.items[rank_index].catalog;
    int rc = 0;
    for (size_t i = 0; i < rank->device_count && rc == 0; i++)
        rc = solve_device(model, &rank->devices[i], &catalog->devices.items[i], error);
    swl_catalog_drop_facts(catalog);
    return rc;
}

struct swl_host_range swl_timeline_stamped(const struct swl_timeline_epoch *epoch, size_t clock)
{
    const struct swl_timeline_device *device = epoch->device;
    struct swl_host_range range = { INT64_MAX, INT64_MIN };
    for (size_t i = clock; i < (epoch->meta.counter.per_lane ? clock + 1 : device->lane_count);
         i++) {
        const struct swl_track *track = swl_track_find(
            device->rank, device->meta.device, device->lanes[i].meta.lane, epoch->meta.epoch);
        if (track)
            range = (struct swl_host_range){ SWL_MIN(range.first_ns, track->begin_ns),
                                             SWL_MAX(range.last_ns, track->end_ns) };
    }
    return range.first_ns <= range.last_ns ? range : swl_clock_covered(epoch->clocks[clock]);
}
