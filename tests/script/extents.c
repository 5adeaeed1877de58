/* Holds each track's first and last moment, and the sums of markers, against the script. */
#include "check.h"
#include "clock/clock.h"

#include <inttypes.h>

/* Far below a wrap, and above what the rate's wander adds over a program's longest silence. */
#define SLACK_NS 20000000

static bool is_of(const struct step *step, const struct swl_track *track)
{
    return step->verb <= ARG && step->lane == track->lane->meta.lane &&
           step->epoch == track->epoch->meta.epoch;
}

/* Its kept markers lie within it. Any other step of its lane may have left a stamp too. */
static void check_extent(const struct trial *trial, const struct swl_track *track)
{
    const struct script *script = &trial->program->script;
    const struct step *first = NULL, *last = NULL, *first_kept = NULL, *last_kept = NULL;
    for (const struct step *step = script->steps; step < script->steps + script->count; step++) {
        if (!is_of(step, track))
            continue;
        last = step;
        first = first ?: step;
        last_kept = is_marker(step) && step->fate == KEPT ? step : last_kept;
        first_kept = first_kept ?: last_kept;
    }
    if (first_kept &&
        (track->begin_ns < first->came_ns - SLACK_NS ||
         track->begin_ns > first_kept->ns + SLACK_NS || track->end_ns < last_kept->ns - SLACK_NS ||
         track->end_ns > last->ns + SLACK_NS))
        trial_fail(trial, "the track of steps %td to %td lasts from %" PRId64 " to %" PRId64 " ns",
                   first - script->steps, last - script->steps, track->begin_ns, track->end_ns);
}

static void check_order(const struct trial *trial, const struct swl_timeline *timeline,
                        const struct swl_track *track)
{
    int64_t first_ns = track->placed ? timeline->begin_ns : 0;
    int64_t last_ns = track->placed ? timeline->end_ns : track->until_ns;
    if (track->begin_ns < first_ns || track->end_ns < track->begin_ns ||
        track->until_ns < track->end_ns || last_ns < track->until_ns)
        trial_fail(trial, "track %u runs backwards, or lies outside the run", track->index);
}

static void check_sum(const struct trial *trial, const struct swl_timeline *timeline,
                      struct swl_marker_totals sum)
{
    for (size_t i = 0; i < timeline->lane_count; i++) {
        const struct swl_marker_totals *lane = &timeline->lanes[i].markers;
        sum.kept -= lane->kept;
        sum.lost -= lane->lost;
        sum.evicted -= lane->evicted;
        sum.lost_args -= lane->lost_args;
    }
    if (sum.kept || sum.lost || sum.evicted || sum.lost_args)
        trial_fail(trial, "the lanes' markers do not add up");
}

static bool is_sharp(const struct trial *trial, const struct swl_track *track)
{
    const struct program *program = trial->program;
    const struct swl_clock *clock = track->epoch->clocks[0];
    struct swl_host_range range = { track->begin_ns, track->end_ns };
    return track->placed && program->script.direct && !program->sleepy &&
           !swl_clock_report(clock)->change_count && swl_clock_report(clock)->segment_count &&
           swl_clock_max_error_ns(clock, range) < SLACK_NS;
}

void check_extents(const struct trial *trial, const struct swl_timeline *timeline)
{
    for (const struct swl_track *track = timeline->tracks;
         track < timeline->tracks + timeline->track_count; track++) {
        check_order(trial, timeline, track);
        if (!trial->program->script.keep_bytes && is_sharp(trial, track))
            check_extent(trial, track);
    }
    check_sum(trial, timeline, timeline->markers);
    check_sum(trial, timeline, timeline->ranks->markers);
}
