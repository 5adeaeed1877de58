#include "timeline/axis/wall.h"

#include "timeline/doubts/findings.h"

#include <math.h>
#include <string.h>

bool swl_is_on_wall_clock(const struct swl_timeline_rank *rank)
{
    return rank->meta.host_instance && !strcmp(rank->meta.host_instance, SWL_WALL_CLOCK);
}

/* How far the capture's own clock is ahead of the traces' at a reading of both. */
static int64_t lead_ns(const struct swl_clocks_meta *clocks)
{
    int64_t wall_ns = swl_sane_ns((int64_t)((uint64_t)clocks->wall_ns - SWL_WALL_CLOCK_ZERO_NS));
    return swl_sane_ns(clocks->raw.ns) - wall_ns;
}

/* The wall clock is slewed against the raw one, so the lead is taken where the traces lie. */
static int64_t lead_at_ns(const struct swl_catalog *catalog, int64_t trace_ns)
{
    int64_t first_ns = lead_ns(&catalog->first_clocks), last_ns = lead_ns(&catalog->last_clocks);
    double from = (double)catalog->first_clocks.raw.ns, to = (double)catalog->last_clocks.raw.ns;
    double share = to > from ? ((double)(trace_ns + first_ns) - from) / (to - from) : 0;
    return swl_sane_ns(first_ns + llround((double)(last_ns - first_ns) * fmin(fmax(share, 0), 1)));
}

static struct swl_extent extent_of(const struct swl_model *model, size_t host)
{
    struct swl_extent extent = { SWL_CLOCK_MAX, -SWL_CLOCK_MAX };
    for (const struct swl_track *track = model->tracks;
         track < model->tracks + model->shown.track_count; track++)
        if (track->placed && model->sources.items[track->lane->device->rank->index].host == host)
            swl_extent_widen(&extent, track->begin_ns, track->end_ns);
    return extent;
}

static int move_ranks(struct swl_model *model, size_t host, struct swl_error *error)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < model->shown.track_count; i++)
        if (model->sources.items[model->tracks[i].lane->device->rank->index].host == host)
            model->trails[i].scale.join = model->hosts.items[host].join;
    for (size_t i = 0; rc == 0 && i < model->shown.rank_count; i++)
        if (model->sources.items[i].host == host)
            rc = swl_extents_measure(model, i, error);
    return rc;
}

int swl_wall_join(struct swl_model *model, struct swl_error *error)
{
    struct swl_host *hosts = model->hosts.items;
    const struct swl_catalog *catalog = model->sources.items[hosts[0].first_rank].catalog;
    const char *trace = model->ranks[hosts[1].first_rank].path;
    const char *capture = model->ranks[hosts[0].first_rank].path;
    struct swl_extent own = extent_of(model, 1), axis = extent_of(model, 0);
    int64_t shift_ns = lead_at_ns(catalog, own.begin_ns / 2 + own.end_ns / 2);
    if (!(hosts[1].join = swl_join_open_shift(shift_ns)))
        return swl_fail_memory(error);
    swl_find(model, SWL_FINDING_NOTE, "%s is placed by the wall clock of %s, with no bound; %s",
             trace, capture,
             own.begin_ns + shift_ns <= axis.end_ns && axis.begin_ns <= own.end_ns + shift_ns
                 ? "if it ran on another host, it is off by as much as their clocks were"
                 : "they do not overlap, so see that they are of one run");
    return move_ranks(model, 1, error);
}
