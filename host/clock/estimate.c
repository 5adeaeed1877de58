/*
 * The best estimate: as few straight runs as the facts allow, each down the middle of its points.
 * Following the limits instead would put their noise into every duration.
 */
#include "clock/scan.h"
#include "clock/solver.h"

/* A rate that the facts fix to one part in so many is better than the declared one. */
#define PRECISE_PARTS (1000000 / (2 * SWL_CLOCK_WANDER_PPM))
/* A small step between two runs is spread over so many times its height. */
#define RAMP_RATIO 1000
#define MOST_RAMPED_NS 100000

struct run {
    struct swl_corridor points;
    int64_t first_ticks, last_ticks;
    struct swl_point through;
    swl_slope slope;
};

static int64_t run_at(const struct run *run, int64_t ticks)
{
    return swl_line_at(run->through, run->slope, ticks, SWL_LOWER);
}

/* `usual` is for points that limit the slope on one side at most. */
static swl_slope choose_slope(struct swl_slopes means, swl_slope declared, swl_slope usual)
{
    bool limited = means.least && means.most < SWL_SLOPE_UNLIMITED;
    bool precise = limited && means.most - means.least <= means.least / PRECISE_PARTS;
    if (!precise && declared && means.least <= declared && declared <= means.most)
        return declared;
    if (limited || (!usual && means.most < SWL_SLOPE_UNLIMITED))
        return means.least + (means.most - means.least) / 2;
    return SWL_MAX(means.least, SWL_MIN(usual, means.most));
}

/* How far the run may move towards these points before it passes one; negative if it has. */
static int64_t clearance_ns(const struct run *run, const struct swl_point *points, size_t count,
                            enum swl_side side)
{
    int64_t least_ns = 4 * SWL_CLOCK_MAX;
    for (size_t i = 0; i < count; i++) {
        int64_t ns = side * (points[i].ns - run_at(run, points[i].ticks));
        least_ns = SWL_MIN(least_ns, ns);
    }
    return least_ns;
}

static struct run make_run(const struct swl_fact_scan *scan, swl_slope slope)
{
    const struct swl_corridor *points = &scan->taken;
    struct run run = { *points, scan->first_ticks, scan->last_ticks,
                       points->upper_count ? points->uppers[0] : points->lowers[0], slope };
    int64_t up_ns = clearance_ns(&run, points->uppers, points->upper_count, SWL_UPPER);
    int64_t down_ns = clearance_ns(&run, points->lowers, points->lower_count, SWL_LOWER);
    run.through.ns += !points->lower_count   ? up_ns
                      : !points->upper_count ? -down_ns
                                             : (up_ns - down_ns) / 2;
    return run;
}

/* Knots only move on, and never down. A stamp lies in the middle of its step. */
static bool add_knot(struct swl_clock *clock, const struct run *run, int64_t ticks)
{
    struct swl_point at = { ticks, run_at(run, ticks) };
    int64_t step_ns =
        swl_line_at((struct swl_point){ 0 }, run->slope, clock->step_ticks, SWL_LOWER);
    at.ns = swl_saturate(at.ns + step_ns / 2);
    if (clock->knots.count) {
        struct swl_knot *last = &clock->knots.items[clock->knots.count - 1];
        at.ticks = SWL_MAX(at.ticks, last->at.ticks + 1);
        at.ns = SWL_MAX(at.ns, last->at.ns);
        last->slope = swl_slope_of(at.ns - last->at.ns, at.ticks - last->at.ticks, SWL_LOWER);
    }
    struct swl_knot *knot = swl_array_push(&clock->knots);
    if (knot)
        *knot = (struct swl_knot){ at, 0 };
    return knot;
}

/* The ticks in which `slope` rises by `ns`, saturated. */
static int64_t ticks_for(int64_t ns, swl_slope slope)
{
    return slope ? swl_saturate((__int128)(((swl_slope)ns << 64) / slope)) : SWL_CLOCK_MAX;
}

static bool keeps_to(const struct run *run, struct swl_corridor points)
{
    return clearance_ns(run, points.uppers, points.upper_count, SWL_UPPER) >= 0 &&
           clearance_ns(run, points.lowers, points.lower_count, SWL_LOWER) >= 0;
}

/* Whether the runs cross, so that one can take over from the other against no point's word. */
static bool find_crossing(const struct run *left, const struct run *right, int64_t *ticks)
{
    int64_t gap_ns = run_at(right, left->last_ticks) - run_at(left, left->last_ticks);
    bool steeper = right->slope > left->slope;
    int64_t distance = ticks_for(gap_ns < 0 ? -gap_ns : gap_ns,
                                 steeper ? right->slope - left->slope : left->slope - right->slope);
    *ticks = left->last_ticks + ((gap_ns < 0) == steeper ? distance : -distance);
    return *ticks > left->first_ticks && *ticks < right->last_ticks &&
           keeps_to(right, swl_corridor_between(left->points, *ticks, SWL_CLOCK_MAX)) &&
           keeps_to(left, swl_corridor_between(right->points, -SWL_CLOCK_MAX, *ticks));
}

/* Moves the start of `right` to where the estimate has reached it. */
static bool connect(struct swl_clock *clock, const struct run *left, struct run *right)
{
    int64_t ticks;
    if (find_crossing(left, right, &ticks))
        return add_knot(clock, left, right->first_ticks = ticks);
    int64_t step_ns = run_at(right, right->first_ticks) - run_at(left, right->first_ticks);
    step_ns = step_ns < 0 ? -step_ns : step_ns;
    if (step_ns <= MOST_RAMPED_NS)
        right->first_ticks += SWL_MIN(ticks_for(step_ns * RAMP_RATIO, right->slope),
                                      (right->last_ticks - right->first_ticks) / 2);
    return add_knot(clock, left, left->last_ticks) && add_knot(clock, right, right->first_ticks);
}

/* The outermost runs go on for as long as counts and times can be held. */
static bool add_end(struct swl_clock *clock, const struct run *run, enum swl_direction direction)
{
    int64_t from = direction == SWL_FORWARD ? run->last_ticks : run->first_ticks;
    int64_t reach = SWL_MIN(ticks_for(SWL_CLOCK_MAX / 4, run->slope), SWL_CLOCK_MAX / 4);
    return add_knot(clock, run, from + direction * reach);
}

/* A run of a few points says little of the rate, and the segment that holds it says more. */
static struct swl_slopes plausible_slopes(const struct swl_clock *clock,
                                          const struct swl_fact_scan *scan, size_t *place)
{
    const struct swl_stretch *stretches = clock->stretches.items;
    while (*place + 1 < clock->stretches.count &&
           stretches[*place + 1].first_ticks <= scan->last_ticks)
        ++*place;
    struct swl_slopes both = { SWL_MAX(scan->means.least, stretches[*place].slopes.least),
                               SWL_MIN(scan->means.most, stretches[*place].slopes.most) };
    return both.least <= both.most ? both : scan->means;
}

static bool follow_points(struct swl_clock *clock, struct swl_fact_scan *scan)
{
    swl_slope declared = swl_clock_declared_slope(clock);
    struct run last = { .slope = declared };
    size_t place = 0;
    for (bool first = true; !swl_scan_done(scan); first = false) {
        if (!swl_scan_step(scan))
            return false;
        struct run run = make_run(
            scan, choose_slope(plausible_slopes(clock, scan, &place), declared, last.slope));
        if (!(first ? add_end(clock, &run, SWL_BACKWARD) && add_knot(clock, &run, run.first_ticks)
                    : connect(clock, &last, &run)))
            return false;
        last = run;
    }
    return add_knot(clock, &last, last.last_ticks) && add_end(clock, &last, SWL_FORWARD);
}

/* One line at the declared rate, on which whole numbers of nanoseconds come out whole. */
static bool follow_declared_rate(struct swl_clock *clock, struct swl_point through)
{
    swl_slope slope = swl_clock_declared_slope(clock);
    int64_t reach = SWL_MIN(ticks_for(SWL_CLOCK_MAX / 2, slope), SWL_CLOCK_MAX / 2);
    if (!swl_array_reserve(&clock->knots, 3))
        return false;
    for (int64_t ticks = -reach; clock->knots.count < 3; ticks += reach)
        clock->knots.items[clock->knots.count++] =
            (struct swl_knot){ { ticks, swl_line_at(through, slope, ticks, SWL_LOWER) }, slope };
    return true;
}

bool swl_clock_estimate(struct swl_clock *clock)
{
    struct swl_fact_scan scan = { .direction = SWL_FORWARD, .rest = swl_clock_corridor(clock) };
    if (!clock->report.placed)
        return follow_declared_rate(clock, (struct swl_point){ 0, 0 });
    if (swl_scan_done(&scan))
        return follow_declared_rate(clock, (struct swl_point){ 0, clock->covered.first_ns });
    bool ok = follow_points(clock, &scan);
    swl_scan_free(&scan);
    return ok;
}
