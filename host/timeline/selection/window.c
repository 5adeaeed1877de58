/* Turns --from and --to into times on each track's clock. */
#include "base/quantity.h"
#include "timeline/doubts/findings.h"

#include <inttypes.h>

static int64_t edge_ns(struct swl_extent run, int64_t ns)
{
    return (ns < 0 ? run.end_ns : run.begin_ns) + swl_sane_ns(ns);
}

static void note_unknown_lanes(struct swl_model *model)
{
    const struct swl_selection *selection = &model->shown.selection;
    for (size_t i = 0; i < selection->lane_count; i++) {
        size_t lane = 0;
        while (lane < model->shown.lane_count &&
               model->lanes[lane].meta.lane != selection->lanes[i])
            lane++;
        if (lane == model->shown.lane_count)
            swl_find(model, SWL_FINDING_NOTE,
                     "there is no lane %" PRIu32 "; `swimlane info` lists the lanes",
                     selection->lanes[i]);
    }
}

static void note_empty_places(struct swl_model *model)
{
    const struct swl_selection *selection = &model->shown.selection;
    bool any = !selection->ranks.count && !selection->devices.count;
    for (size_t i = 0; i < model->shown.lane_count; i++)
        any |= model->lanes[i].selected;
    if (!any)
        swl_find(model, SWL_FINDING_NOTE,
                 "--rank and --device select no lane; `swimlane info` lists the ranks and devices");
}

void swl_window_choose(struct swl_model *model)
{
    const struct swl_selection *selection = &model->shown.selection;
    int64_t longest_ns = -1;
    bool holds_any = false;
    for (size_t i = 0; i < model->shown.track_count; i++) {
        const struct swl_track *track = &model->tracks[i];
        struct swl_trail *trail = &model->trails[i];
        struct swl_extent run = track->placed ? swl_axis_of(model, track)->extent
                                              : (struct swl_extent){ 0, trail->clock_end_ns };
        trail->from_ns = selection->has_from ? edge_ns(run, selection->from_ns) : INT64_MIN;
        trail->to_ns = selection->has_to ? edge_ns(run, selection->to_ns) : INT64_MAX;
        holds_any |= SWL_MAX(trail->from_ns, run.begin_ns) <= SWL_MIN(trail->to_ns, run.end_ns);
        longest_ns = SWL_MAX(longest_ns, run.end_ns - run.begin_ns);
        trail->from_ns = SWL_MAX(trail->from_ns, trail->retained_ns);
        if (trail->to_ns < trail->from_ns) /* no span can reach into it */
            trail->from_ns = INT64_MAX, trail->to_ns = INT64_MIN;
    }
    if (longest_ns >= 0 && !holds_any)
        swl_find(model, SWL_FINDING_NOTE,
                 "the window holds nothing, since the run lasts %s; choose --from and --to within "
                 "that",
                 swl_show_ns(longest_ns).text);
    note_unknown_lanes(model);
    note_empty_places(model);
}

void swl_timeline_window(const struct swl_timeline *timeline, const struct swl_track *track,
                         int64_t *from_ns, int64_t *to_ns)
{
    const struct swl_trail *trail = &((const struct swl_model *)timeline)->trails[track->index];
    bool empty = trail->to_ns < trail->from_ns;
    *from_ns = empty ? track->begin_ns : trail->from_ns;
    *to_ns = empty ? track->begin_ns - 1 : trail->to_ns;
}
