/* Divides the counts into segments, each with one rate, and the zones in which the rate changed. */
#include "clock/scan.h"
#include "clock/solver.h"

/* A loose fact cannot show that a change is over, so a zone ends at the tightest of a few. */
#define EDGE_FACTS 4

static bool push_zone(struct swl_clock *clock, int64_t first_ticks, int64_t last_ticks)
{
    struct swl_zone *zone = swl_array_push(&clock->zones);
    if (zone)
        *zone = (struct swl_zone){ first_ticks, last_ticks, false };
    return zone;
}

/*
 * A scan notices a change only once it is past it, so the change lies between the places where the
 * two scans stop. Both are greedy, and so they stop equally often.
 */
static bool find_zones(struct swl_clock *clock, struct swl_fact_scan *scan)
{
    size_t first_found = clock->zones.count;
    scan->direction = SWL_FORWARD;
    scan->rest = swl_clock_corridor(clock);
    while (!swl_scan_done(scan))
        if (!swl_scan_step(scan) ||
            (!swl_scan_done(scan) && !push_zone(clock, scan->last_ticks, scan->stop_ticks)))
            return false;
    clock->report.contradictions = clock->zones.count - first_found;
    scan->direction = SWL_BACKWARD;
    scan->rest = swl_clock_corridor(clock);
    for (size_t i = clock->zones.count; i > first_found; i--) {
        struct swl_zone *zone = &clock->zones.items[i - 1];
        if (!swl_scan_step(scan))
            return false;
        zone->first_ticks = SWL_MIN(zone->first_ticks, scan->stop_ticks);
    }
    swl_clock_merge_zones(clock);
    return true;
}

static bool fit(const struct swl_clock *clock, struct swl_fact_scan *scan,
                struct swl_stretch *segment)
{
    scan->direction = SWL_FORWARD;
    scan->rest = segment->corridor;
    if (!swl_scan_step(scan))
        return false;
    segment->means = scan->means;
    segment->slopes = swl_slopes_with_wander(scan->means);
    struct swl_slopes both = { SWL_MAX(segment->slopes.least, clock->expected.least),
                               SWL_MIN(segment->slopes.most, clock->expected.most) };
    if (both.least <= scan->means.most && scan->means.least <= both.most && both.least < both.most)
        segment->slopes = both;
    return true;
}

/* Of the few points at one end, the count of the one that limits `edge_ticks` most tightly. */
static int64_t tightest_ticks(const struct swl_point *points, size_t count, enum swl_side side,
                              const struct swl_slopes *slopes, int64_t edge_ticks)
{
    size_t few = SWL_MIN(count, EDGE_FACTS);
    const struct swl_point *best = edge_ticks < points->ticks ? points : points + count - few;
    for (const struct swl_point *point = best + 1, *end = best + few; point < end; point++)
        if (side * swl_implied_ns(*point, slopes, edge_ticks, side) <
            side * swl_implied_ns(*best, slopes, edge_ticks, side))
            best = point;
    return best->ticks;
}

/* Where the zone beside `edge_ticks` ends, once it has stepped over a fact of each direction. */
static int64_t step_over_facts(const struct swl_stretch *segment, int64_t edge_ticks,
                               enum swl_direction direction)
{
    const struct swl_corridor *points = &segment->corridor;
    int64_t upper = tightest_ticks(points->uppers, points->upper_count, SWL_UPPER, &segment->slopes,
                                   edge_ticks);
    int64_t lower = tightest_ticks(points->lowers, points->lower_count, SWL_LOWER, &segment->slopes,
                                   edge_ticks);
    return direction == SWL_FORWARD ? SWL_MAX(upper, lower) : SWL_MIN(upper, lower);
}

static bool has_rate(const struct swl_stretch *segment)
{
    return segment->slopes.most < SWL_SLOPE_UNLIMITED && segment->corridor.upper_count &&
           segment->corridor.lower_count;
}

/* A zone after a zone adds to it. */
static bool append(struct swl_clock *clock, struct swl_stretch stretch)
{
    struct swl_stretch *last =
        clock->stretches.count ? &clock->stretches.items[clock->stretches.count - 1] : NULL;
    if (last && last->is_zone && stretch.is_zone) {
        last->stepped_back |= stretch.stepped_back;
        return true;
    }
    if ((last = swl_array_push(&clock->stretches)))
        *last = stretch;
    return last;
}

static bool append_zone(struct swl_clock *clock, int64_t first_ticks, bool stepped_back)
{
    return append(clock, (struct swl_stretch){ .first_ticks = first_ticks,
                                               .is_zone = true,
                                               .stepped_back = stepped_back,
                                               .slopes = { 0, SWL_SLOPE_UNLIMITED } });
}

/* Covers the counts between two zones. What is too short to have a rate joins the zones. */
static bool append_between(struct swl_clock *clock, struct swl_fact_scan *scan, int64_t first_ticks,
                           int64_t last_ticks)
{
    bool zone_before = first_ticks > -SWL_CLOCK_MAX, zone_after = last_ticks < SWL_CLOCK_MAX;
    struct swl_stretch segment = {
        .first_ticks = first_ticks,
        .corridor = swl_corridor_between(swl_clock_corridor(clock), first_ticks, last_ticks),
    };
    if (!fit(clock, scan, &segment))
        return false;
    if (has_rate(&segment) && (zone_before || zone_after)) {
        if (zone_before)
            segment.first_ticks = step_over_facts(&segment, first_ticks - 1, SWL_FORWARD) + 1;
        if (zone_after)
            last_ticks = step_over_facts(&segment, last_ticks + 1, SWL_BACKWARD) - 1;
        segment.corridor = swl_corridor_between(segment.corridor, segment.first_ticks, last_ticks);
        if (!fit(clock, scan, &segment))
            return false;
    }
    if (!has_rate(&segment) || !swl_clock_vet_segment(clock, &segment))
        return append_zone(clock, first_ticks, false);
    return append(clock, segment) && (!zone_after || append_zone(clock, last_ticks + 1, false));
}

bool swl_clock_find_segments(struct swl_clock *clock)
{
    struct swl_fact_scan scan = { .wanders = true };
    bool ok = find_zones(clock, &scan);
    int64_t next_ticks = -SWL_CLOCK_MAX;
    for (size_t i = 0; ok && i < clock->zones.count; i++) {
        const struct swl_zone *zone = &clock->zones.items[i];
        if (zone->first_ticks > next_ticks)
            ok = append_between(clock, &scan, next_ticks, zone->first_ticks - 1);
        ok = ok && append_zone(clock, zone->first_ticks, zone->stepped_back);
        next_ticks = zone->last_ticks + 1;
    }
    if (ok && next_ticks <= SWL_CLOCK_MAX)
        ok = append_between(clock, &scan, next_ticks, SWL_CLOCK_MAX);
    swl_scan_free(&scan);
    return ok;
}

static void tighten_towards(struct swl_point *points, size_t count, enum swl_side side,
                            const struct swl_slopes *slopes, enum swl_direction direction)
{
    const struct swl_point *binding = NULL;
    for (size_t n = 0; n < count; n++) {
        struct swl_point *point = &points[direction == SWL_FORWARD ? n : count - 1 - n];
        int64_t ns = binding ? swl_implied_ns(*binding, slopes, point->ticks, side) : point->ns;
        if (side * ns < side * point->ns)
            point->ns = ns;
        else
            binding = point;
    }
}

/* Afterwards a count's two neighbours of a side say all that the side has to say of it. */
void swl_clock_tighten(struct swl_clock *clock)
{
    static const struct swl_slopes by_order = { 0, SWL_SLOPE_UNLIMITED };
    for (size_t i = 0; i < clock->stretches.count; i++) {
        const struct swl_stretch *stretch = &clock->stretches.items[i];
        const struct swl_corridor *points = &stretch->corridor;
        const struct swl_slopes pausing = { stretch->fastest, SWL_SLOPE_UNLIMITED };
        const struct swl_slopes *slopes = stretch->pauses ? &pausing : &stretch->slopes;
        tighten_towards(points->uppers, points->upper_count, SWL_UPPER, slopes, SWL_FORWARD);
        tighten_towards(points->uppers, points->upper_count, SWL_UPPER, slopes, SWL_BACKWARD);
        tighten_towards(points->lowers, points->lower_count, SWL_LOWER, slopes, SWL_FORWARD);
        tighten_towards(points->lowers, points->lower_count, SWL_LOWER, slopes, SWL_BACKWARD);
    }
    if (clock->zones.count) {
        struct swl_corridor all = swl_clock_corridor(clock);
        tighten_towards(all.uppers, all.upper_count, SWL_UPPER, &by_order, SWL_BACKWARD);
        tighten_towards(all.lowers, all.lower_count, SWL_LOWER, &by_order, SWL_FORWARD);
    }
}
