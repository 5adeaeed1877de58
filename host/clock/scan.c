/*
 * From a lower point to a later upper one, the mean slope is at most that of the line between them;
 * from an upper point to a later lower one, at least. The points agree with one rate exactly when
 * the extremes of those two kinds do. Each extreme is a tangent to the convex hull of the earlier
 * points, and a tangent's foot only ever moves on, so a point costs constant time on average.
 */
#include "clock/scan.h"

#include <stdlib.h>

#define MILLION 1000000

/* The flattest line from any point added to any later point offered. */
struct tangent {
    struct swl_points *hull;
    size_t foot;       /* hull points before it can never give a flatter line */
    int64_t rise, run; /* a run of 0: none yet */
};

/* Positive if the path from a through b to c bends upward. */
static inline __int128 bend(struct swl_point a, struct swl_point b, struct swl_point c)
{
    return (__int128)(b.ticks - a.ticks) * (c.ns - b.ns) -
           (__int128)(b.ns - a.ns) * (c.ticks - b.ticks);
}

static inline bool add_to_hull(struct tangent *tangent, struct swl_point point)
{
    struct swl_points *hull = tangent->hull;
    if (hull->count > tangent->foot) {
        struct swl_point top = hull->items[hull->count - 1];
        if (top.ticks == point.ticks && top.ns >= point.ns)
            return true;
        hull->count -= top.ticks == point.ticks;
    }
    while (hull->count >= tangent->foot + 2 &&
           bend(hull->items[hull->count - 2], hull->items[hull->count - 1], point) >= 0)
        hull->count--;
    struct swl_point *top = swl_array_push(hull);
    if (top)
        *top = point;
    return top;
}

/* True if the point makes the line flatter. */
static inline bool flatten(struct tangent *tangent, struct swl_point point)
{
    const struct swl_point *hull = tangent->hull->items;
    size_t count = tangent->hull->count;
    count -= count && hull[count - 1].ticks == point.ticks;
    if (count <= tangent->foot)
        return false;
    while (tangent->foot + 1 < count &&
           bend(hull[tangent->foot], hull[tangent->foot + 1], point) <= 0)
        tangent->foot++;
    int64_t rise = point.ns - hull[tangent->foot].ns, run = point.ticks - hull[tangent->foot].ticks;
    if (tangent->run && (__int128)rise * tangent->run >= (__int128)tangent->rise * run)
        return false;
    tangent->rise = rise;
    tangent->run = run;
    return true;
}

static swl_slope steepest_with_wander(swl_slope slope)
{
    swl_slope spread = (slope / (MILLION - SWL_CLOCK_WANDER_PPM) + 1) * 2 * SWL_CLOCK_WANDER_PPM;
    return SWL_MIN(slope + spread, SWL_SLOPE_UNLIMITED);
}

struct swl_slopes swl_slopes_with_wander(struct swl_slopes means)
{
    swl_slope spread =
        (means.least / (MILLION + SWL_CLOCK_WANDER_PPM) + 1) * 2 * SWL_CLOCK_WANDER_PPM;
    return (struct swl_slopes){ means.least > spread ? means.least - spread : 0,
                                steepest_with_wander(means.most) };
}

/* One side's points as a scan meets them. A backward scan sees the plane turned by half a turn. */
struct queue {
    const struct swl_point *points;
    size_t count, taken;
};

static inline struct swl_point peek(const struct queue *queue, enum swl_direction direction)
{
    if (queue->taken == queue->count)
        return (struct swl_point){ INT64_MAX, 0 };
    if (direction == SWL_FORWARD)
        return queue->points[queue->taken];
    struct swl_point point = queue->points[queue->count - 1 - queue->taken];
    return (struct swl_point){ -point.ticks, -point.ns };
}

static inline struct swl_point mirrored(struct swl_point point)
{
    return (struct swl_point){ point.ticks, -point.ns };
}

static bool agree(const struct swl_fact_scan *scan, struct swl_slopes means)
{
    return means.least <= (scan->wanders ? steepest_with_wander(means.most) : means.most);
}

static void split(struct swl_point **rest, size_t *rest_count, size_t count,
                  enum swl_direction direction, struct swl_point **taken)
{
    *rest_count -= count;
    *taken = direction == SWL_FORWARD ? *rest : *rest + *rest_count;
    *rest += direction == SWL_FORWARD ? count : 0;
}

static void take(struct swl_fact_scan *scan, size_t uppers, size_t lowers)
{
    struct swl_corridor *rest = &scan->rest;
    split(&rest->uppers, &rest->upper_count, uppers, scan->direction, &scan->taken.uppers);
    split(&rest->lowers, &rest->lower_count, lowers, scan->direction, &scan->taken.lowers);
    scan->taken.upper_count = uppers;
    scan->taken.lower_count = lowers;
}

bool swl_scan_step(struct swl_fact_scan *scan)
{
    enum swl_direction direction = scan->direction;
    struct queue uppers = { scan->rest.uppers, scan->rest.upper_count, 0 };
    struct queue lowers = { scan->rest.lowers, scan->rest.lower_count, 0 };
    struct queue *above = direction == SWL_FORWARD ? &uppers : &lowers;
    struct queue *below = direction == SWL_FORWARD ? &lowers : &uppers;
    /* The steepest line is the flattest in a mirror. */
    struct tangent most = { .hull = &scan->hulls[0] }, least = { .hull = &scan->hulls[1] };
    most.hull->count = least.hull->count = 0;
    scan->means = (struct swl_slopes){ 0, SWL_SLOPE_UNLIMITED };

    for (size_t n = 0; n < uppers.count + lowers.count; n++) {
        struct swl_point high = peek(above, direction), low = peek(below, direction);
        bool is_high = high.ticks <= low.ticks;
        struct swl_slopes means = scan->means;
        scan->stop_ticks = direction * (is_high ? high.ticks : low.ticks);
        if (is_high ? flatten(&most, high) : flatten(&least, mirrored(low))) {
            if (is_high)
                means.most = swl_slope_of(SWL_MAX(most.rise, 0), most.run, SWL_UPPER);
            else
                means.least = swl_slope_of(SWL_MAX(-least.rise, 0), least.run, SWL_LOWER);
            if (!agree(scan, means))
                break;
            scan->means = means;
        }
        if (!(is_high ? add_to_hull(&least, mirrored(high)) : add_to_hull(&most, low)))
            return false;
        (is_high ? above : below)->taken++;
        scan->last_ticks = scan->stop_ticks;
        if (n == 0)
            scan->first_ticks = scan->stop_ticks;
    }
    take(scan, uppers.taken, lowers.taken);
    return true;
}

void swl_scan_free(struct swl_fact_scan *scan)
{
    free(scan->hulls[0].items);
    free(scan->hulls[1].items);
}
