/* Turns facts into sorted points that agree on the one thing that needs no rate: order. */
#include "clock/solver.h"

#include <stdlib.h>

#define NEARBY_POINTS 8  /* facts come nearly in order, and so mostly need no sort */
#define MOST_WILD 4      /* more facts than this are no accident */
#define WILD_MAJORITY 4  /* each wild one contradicts at least so many */
#define FACTS_IN_DOUBT 2 /* of each side, beyond one that a step back has contradicted */

static bool push_point(struct swl_points *points, struct swl_point point)
{
    if (!swl_array_reserve(points, points->count + 1))
        return false;
    size_t at = points->count++, stop = at - SWL_MIN(at, NEARBY_POINTS);
    for (; at > stop && points->items[at - 1].ticks > point.ticks; at--)
        points->items[at] = points->items[at - 1];
    points->items[at] = point;
    return true;
}

/* Both clocks round down: the phase is below the reading plus a step, the time below `by` + 1. */
bool swl_clock_add_points(struct swl_clock *clock, const struct swl_fact *fact, int64_t ticks)
{
    bool has_lower = fact->after.ns != SWL_HOST_NEVER, has_upper = fact->by.ns != SWL_HOST_FOREVER;
    clock->asked_facts += fact->source == SWL_FACT_DIRECT || fact->source == SWL_FACT_POLL;
    clock->greatest_ticks = SWL_MAX(clock->greatest_ticks, ticks);
    if (has_lower && !push_point(&clock->lowers,
                                 (struct swl_point){ ticks + clock->step_ticks, fact->after.ns }))
        return false;
    return !has_upper || push_point(has_lower ? &clock->uppers : &clock->sightings,
                                    (struct swl_point){ ticks, fact->by.ns + 1 });
}

static int compare_points(const void *left, const void *right)
{
    const struct swl_point *a = left, *b = right;
    return (a->ticks > b->ticks) - (a->ticks < b->ticks);
}

static void sort_points(struct swl_points *points)
{
    size_t sorted = 1;
    while (sorted < points->count && points->items[sorted - 1].ticks <= points->items[sorted].ticks)
        sorted++;
    if (sorted < points->count)
        qsort(points->items, points->count, sizeof *points->items, compare_points);
}

/*
 * Counts the points of one side that some point of the other contradicts, which is when the lower
 * of the two has no greater count and no earlier time. Marks them in `marks`, unless that is NULL.
 */
static size_t find_conflicts(const struct swl_points *points, enum swl_side side,
                             const struct swl_points *others, bool *marks)
{
    size_t found = 0, seen = 0;
    int64_t extreme_ns = INT64_MIN;
    for (size_t n = 0; n < points->count; n++) {
        size_t i = side == SWL_UPPER ? n : points->count - 1 - n;
        for (; seen < others->count; seen++) {
            struct swl_point other =
                others->items[side == SWL_UPPER ? seen : others->count - 1 - seen];
            if (side * other.ticks > side * points->items[i].ticks)
                break;
            extreme_ns = SWL_MAX(extreme_ns, side * other.ns);
        }
        bool conflicts = extreme_ns >= side * points->items[i].ns;
        found += conflicts;
        if (marks)
            marks[i] = conflicts;
    }
    return found;
}

static bool reject_conflicts(struct swl_clock *clock, struct swl_points *points, enum swl_side side)
{
    bool *marks = calloc(points->count + 1, sizeof *marks);
    if (!marks)
        return false;
    clock->report.rejected_facts +=
        find_conflicts(points, side, side == SWL_UPPER ? &clock->lowers : &clock->uppers, marks);
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++)
        if (!marks[i])
            points->items[kept++] = points->items[i];
    points->count = kept;
    free(marks);
    return true;
}

static bool merge_sightings(struct swl_clock *clock)
{
    struct swl_points *uppers = &clock->uppers, *sightings = &clock->sightings;
    size_t upper = uppers->count, sighting = sightings->count;
    if (!swl_array_reserve(uppers, upper + sighting + 1))
        return false;
    uppers->count += sighting;
    for (size_t to = uppers->count; sighting;)
        uppers->items[--to] =
            upper && uppers->items[upper - 1].ticks > sightings->items[sighting - 1].ticks
                ? uppers->items[--upper]
                : sightings->items[--sighting];
    free(sightings->items);
    *sightings = (struct swl_points){ 0 };
    return true;
}

static void widen_to_neighbours(struct swl_zone *zone, const struct swl_points *points,
                                int64_t ticks)
{
    size_t below = swl_points_below(points->items, points->count, ticks);
    size_t above = swl_points_below(points->items, points->count, ticks + 1) + FACTS_IN_DOUBT - 1;
    int64_t first =
        below >= FACTS_IN_DOUBT ? points->items[below - FACTS_IN_DOUBT].ticks : -SWL_CLOCK_MAX;
    int64_t last = above < points->count ? points->items[above].ticks : SWL_CLOCK_MAX;
    zone->first_ticks = SWL_MIN(zone->first_ticks, first);
    zone->last_ticks = SWL_MAX(zone->last_ticks, last);
}

static bool add_zones_around_conflicts(struct swl_clock *clock, enum swl_side side)
{
    const struct swl_points *points = side == SWL_UPPER ? &clock->uppers : &clock->lowers;
    bool *marks = calloc(points->count + 1, sizeof *marks);
    bool ok = marks;
    if (ok)
        find_conflicts(points, side, side == SWL_UPPER ? &clock->lowers : &clock->uppers, marks);
    for (size_t i = 0; ok && i < points->count; i++) {
        if (!marks[i])
            continue;
        struct swl_zone zone = { points->items[i].ticks, points->items[i].ticks, true };
        widen_to_neighbours(&zone, &clock->uppers, points->items[i].ticks);
        widen_to_neighbours(&zone, &clock->lowers, points->items[i].ticks);
        ok = swl_array_reserve(&clock->zones, clock->zones.count + 1);
        if (ok)
            clock->zones.items[clock->zones.count++] = zone;
    }
    free(marks);
    return ok;
}

static int compare_zones(const void *left, const void *right)
{
    const struct swl_zone *a = left, *b = right;
    return (a->first_ticks > b->first_ticks) - (a->first_ticks < b->first_ticks);
}

void swl_clock_merge_zones(struct swl_clock *clock)
{
    struct swl_zone *zones = clock->zones.items;
    if (!clock->zones.count)
        return;
    qsort(zones, clock->zones.count, sizeof *zones, compare_zones);
    struct swl_zone *last = zones;
    for (size_t i = 1; i < clock->zones.count; i++) {
        if (zones[i].first_ticks > last->last_ticks + 1)
            *++last = zones[i];
        last->last_ticks = SWL_MAX(last->last_ticks, zones[i].last_ticks);
        last->stepped_back |= zones[i].stepped_back;
    }
    clock->zones.count = (size_t)(last - zones) + 1;
}

static void drop_points_in_zones(const struct swl_clock *clock, struct swl_points *points)
{
    const struct swl_zone *zone = clock->zones.items, *end = zone + clock->zones.count;
    size_t kept = 0;
    for (size_t i = 0; i < points->count; i++) {
        while (zone < end && zone->last_ticks < points->items[i].ticks)
            zone++;
        if (zone == end || points->items[i].ticks < zone->first_ticks)
            points->items[kept++] = points->items[i];
    }
    points->count = kept;
}

/* Counts that came twice have two times, and any fact about them is false of one. */
static bool excise_steps_back(struct swl_clock *clock)
{
    if (!add_zones_around_conflicts(clock, SWL_UPPER) ||
        !add_zones_around_conflicts(clock, SWL_LOWER))
        return false;
    swl_clock_merge_zones(clock);
    drop_points_in_zones(clock, &clock->uppers);
    drop_points_in_zones(clock, &clock->lowers);
    return true;
}

static bool is_wild(size_t conflicts, size_t other_conflicts)
{
    return conflicts <= MOST_WILD && conflicts * WILD_MAJORITY <= other_conflicts;
}

static bool resolve_conflicts(struct swl_clock *clock)
{
    size_t uppers = find_conflicts(&clock->uppers, SWL_UPPER, &clock->lowers, NULL);
    if (!uppers)
        return true;
    size_t lowers = find_conflicts(&clock->lowers, SWL_LOWER, &clock->uppers, NULL);
    if (is_wild(uppers, lowers))
        return reject_conflicts(clock, &clock->uppers, SWL_UPPER);
    if (is_wild(lowers, uppers))
        return reject_conflicts(clock, &clock->lowers, SWL_LOWER);
    return excise_steps_back(clock);
}

bool swl_clock_order_points(struct swl_clock *clock)
{
    sort_points(&clock->uppers);
    sort_points(&clock->lowers);
    sort_points(&clock->sightings);
    /* With room for one, neither array is NULL. */
    if (!swl_array_reserve(&clock->uppers, 1) || !swl_array_reserve(&clock->lowers, 1) ||
        !resolve_conflicts(clock))
        return false;
    /* A sighting is a stamp out of a ring, which may be corrupt: it yields to any other fact. */
    if (clock->zones.count)
        drop_points_in_zones(clock, &clock->sightings);
    return reject_conflicts(clock, &clock->sightings, SWL_UPPER) && merge_sightings(clock);
}
