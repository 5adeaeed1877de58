/* Which ranks share a host, and so whether their times may lie on one axis. */
#include "base/quantity.h"
#include "timeline/axis/wall.h"
#include "timeline/doubts/findings.h"

#include <stdlib.h>
#include <string.h>

#define UNKNOWN_HOST "unknown-host"
/* One host's wall clock may be stepped by so much against its raw clock, and slewed at 500 ppm. */
#define WALL_STEP_NS 1000000000
#define WALL_SLEW_PARTS 2000

static bool has_placed_tracks(const struct swl_model *model, size_t rank_index)
{
    const struct swl_rank_source *source = &model->sources.items[rank_index];
    for (size_t i = 0; i < source->track_count; i++)
        if (model->tracks[source->first_track + i].placed)
            return true;
    return false;
}

/* How far two ranks' wall clocks disagree, beyond what one host explains; else 0. */
static int64_t wall_excess_ns(const struct swl_timeline_rank *one,
                              const struct swl_timeline_rank *other)
{
    int64_t apart_ns = llabs(
        swl_sane_ns((int64_t)((uint64_t)one->wall_offset_ns - (uint64_t)other->wall_offset_ns)));
    int64_t allowed_ns = WALL_STEP_NS + llabs(one->last.ns - other->last.ns) / WALL_SLEW_PARTS;
    return one->wall_offset_ns && other->wall_offset_ns && apart_ns > allowed_ns ? apart_ns : 0;
}

/* With a barrier to join them, ranks that only may share a host need not be taken to. */
static bool shares_host(struct swl_model *model, const struct swl_timeline_rank *rank,
                        const struct swl_timeline_rank *first)
{
    const char *own = rank->meta.host_instance, *other = first->meta.host_instance;
    if (swl_is_on_wall_clock(rank) && swl_is_on_wall_clock(first))
        return !model->options.barrier;
    if (!own || !other)
        return !model->options.barrier && !rank->meta.stated_times && !first->meta.stated_times;
    if (strcmp(own, other) != 0)
        return false;
    int64_t excess_ns = wall_excess_ns(rank, first);
    if (excess_ns && !model->options.barrier)
        swl_find(model, SWL_FINDING_NOTE,
                 "%s and %s have the same boot ID, but their wall clocks are %s apart; if their "
                 "hosts are clones of one virtual machine, join them with --barrier NAME",
                 first->path, rank->path, swl_show_ns(excess_ns).text);
    return !excess_ns || !model->options.barrier;
}

static bool assign_host(struct swl_model *model, size_t rank_index)
{
    const struct swl_timeline_rank *rank = &model->ranks[rank_index];
    size_t *host = &model->sources.items[rank_index].host;
    for (*host = 0; *host < model->hosts.count; ++*host)
        if (shares_host(model, rank, &model->ranks[model->hosts.items[*host].first_rank]))
            return true;
    struct swl_host *added = swl_array_push(&model->hosts);
    if (added)
        *added = (struct swl_host){ rank_index, .instance = rank->meta.host_instance
                                                                ? rank->meta.host_instance
                                                                : UNKNOWN_HOST };
    return added;
}

/* Those with a boot ID come first, so that it names the axis, and other tools' traces last. */
static int precedence(const struct swl_timeline_rank *rank)
{
    return rank->meta.stated_times ? 2 : !rank->meta.host_instance;
}

/* Unplaced ranks are on no host. */
static bool assign_hosts(struct swl_model *model)
{
    size_t placed = 0;
    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 0; i < model->shown.rank_count; i++) {
            if (precedence(&model->ranks[i]) != turn || !has_placed_tracks(model, i))
                continue;
            if (!assign_host(model, i))
                return false;
            placed += turn < 2;
        }
    }
    for (size_t i = 0; i < model->shown.rank_count && placed > 1 && !model->options.barrier; i++) {
        if (model->ranks[i].meta.host_instance || !has_placed_tracks(model, i))
            continue;
        model->shown.assumed_one_host = true;
        swl_find(model, SWL_FINDING_NOTE,
                 "%s has no boot ID, so one host is assumed; if it ran on another, its times are "
                 "wrong, and --barrier NAME would join it",
                 model->ranks[i].path);
    }
    return true;
}

static int refuse(const struct swl_model *model, struct swl_error *error)
{
    const struct swl_host *hosts = model->hosts.items;
    for (size_t i = 0; i < model->hosts.count; i++) {
        const struct swl_timeline_rank *rank = &model->ranks[hosts[i].first_rank];
        if (rank->meta.stated_times && !swl_is_on_wall_clock(rank))
            return swl_fail(error, SWL_ERROR_REFUSED,
                            "%s: its times are not Unix time, so they compare with no other "
                            "input's; add baseTimeNanoseconds to it, join them with --barrier "
                            "NAME, or export them one by one",
                            rank->path);
    }
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s (%s) and %s (%s) are from different hosts or boots, whose clocks cannot be "
                    "compared; join them with --barrier NAME, a span that all ranks share, or "
                    "export them one by one",
                    model->ranks[hosts[0].first_rank].path, hosts[0].instance,
                    model->ranks[hosts[1].first_rank].path, hosts[1].instance);
}

static void put_on_axis(struct swl_model *model, size_t rank_index)
{
    const struct swl_rank_source *source = &model->sources.items[rank_index];
    struct swl_timeline_rank *rank = &model->ranks[rank_index];
    rank->axis = rank->meta.host_instance ? rank->meta.host_instance : UNKNOWN_HOST;
    for (size_t i = source->first_track; i < source->first_track + source->track_count; i++) {
        struct swl_track *track = &model->tracks[i];
        if (!track->placed)
            continue;
        struct swl_host *axis = swl_axis_of(model, track);
        track->clock = rank->axis = axis->instance;
        /* A lane that never stamped anything says nothing of when the run was. */
        if (model->trails[i].survey.stamped)
            swl_extent_widen(&axis->extent, track->begin_ns, track->until_ns);
        else
            axis->idle_ns = track->begin_ns;
    }
}

static bool lost_markers(const struct swl_model *model, const struct swl_track *track)
{
    const struct swl_trail *trail = &model->trails[track->index];
    return trail->survey.last_header.lost >
           (track == track->lane->tracks ? 0 : trail[-1].survey.last_header.lost);
}

/* Such a lane must lie within the run all the same. If it lost markers, the run went on so long. */
static void clamp_idle_tracks(struct swl_model *model)
{
    for (size_t i = 0; i < model->shown.track_count; i++) {
        struct swl_track *track = &model->tracks[i];
        if (!track->placed || model->trails[i].survey.stamped)
            continue;
        struct swl_host *axis = swl_axis_of(model, track);
        if (axis->extent.begin_ns > axis->extent.end_ns)
            axis->extent = (struct swl_extent){ axis->idle_ns, axis->idle_ns };
        track->begin_ns = track->end_ns = SWL_MAX(track->begin_ns, axis->extent.begin_ns);
        track->until_ns = SWL_MAX(track->until_ns, track->end_ns);
        if (lost_markers(model, track))
            axis->extent.end_ns = SWL_MAX(axis->extent.end_ns, track->until_ns);
        track->begin_ns = track->end_ns = SWL_MIN(track->end_ns, axis->extent.end_ns);
        track->until_ns = SWL_MIN(track->until_ns, axis->extent.end_ns);
    }
}

static bool joins_by_wall_clock(const struct swl_model *model)
{
    const struct swl_host *hosts = model->hosts.items;
    return model->hosts.count == 2 && model->ranks[hosts[0].first_rank].wall_offset_ns &&
           swl_is_on_wall_clock(&model->ranks[hosts[1].first_rank]);
}

static void note_wall_clocks(struct swl_model *model)
{
    size_t count = 0;
    for (size_t i = 0; i < model->shown.rank_count; i++)
        count += swl_is_on_wall_clock(&model->ranks[i]);
    if (count > 1)
        swl_find(model, SWL_FINDING_NOTE,
                 "%zu traces share the axis by their wall clocks, with no bound; if their hosts' "
                 "clocks may differ, join them with --barrier NAME",
                 count);
}

static int join_hosts(struct swl_model *model, struct swl_error *error)
{
    bool several = model->hosts.count > 1;
    model->shown.one_axis = !several || model->options.barrier || !model->options.separate_hosts;
    if (model->options.barrier)
        return several ? swl_barrier_join(model, error) : 0;
    if (model->options.separate_hosts)
        return 0;
    note_wall_clocks(model);
    return !several                     ? 0
           : joins_by_wall_clock(model) ? swl_wall_join(model, error)
                                        : refuse(model, error);
}

int swl_axis_choose(struct swl_model *model, struct swl_error *error)
{
    if (!assign_hosts(model))
        return swl_fail_memory(error);
    int rc = join_hosts(model, error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < model->hosts.count; i++)
        model->hosts.items[i].extent = (struct swl_extent){ INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < model->shown.rank_count; i++)
        put_on_axis(model, i);
    clamp_idle_tracks(model);
    if (model->hosts.count) {
        model->shown.begin_ns = model->hosts.items[0].extent.begin_ns;
        model->shown.end_ns = model->hosts.items[0].extent.end_ns;
    }
    return 0;
}
