/* Finds which wrap of a narrow counter a stamp belongs to, from the drains on either side of it. */
#include "base/order.h"
#include "clock/solver.h"

#include <math.h>

/* A stamp up to this part of a period below the last has stepped back, and not nearly wrapped. */
#define STEP_BACK_PARTS 16

/* A window spans at most three gaps between facts, and publishing adds half a period. */
#define WATCHED_PARTS 8

static int64_t period_ticks(const struct swl_unwrapper *unwrapper)
{
    return (int64_t)unwrapper->mask + 1;
}

/* The least count from `least` on at which the counter shows `stamp`. */
static int64_t first_fit(const struct swl_unwrapper *unwrapper, struct swl_device_time stamp,
                         int64_t least)
{
    return least + (int64_t)((stamp.ticks - unwrapper->origin - (uint64_t)least) & unwrapper->mask);
}

/* A count that had surely passed by `ns` (SWL_LOWER), or surely had not (SWL_UPPER). */
static int64_t count_limit(const struct swl_clock *clock, int64_t ns, enum swl_side side)
{
    enum swl_side other = side == SWL_UPPER ? SWL_LOWER : SWL_UPPER;
    for (int64_t margin_ns = 0; margin_ns < SWL_CLOCK_MAX;) {
        int64_t ticks = swl_clock_count_at(clock, ns + side * margin_ns).ticks + side;
        int64_t short_ns = side * (ns - swl_clock_limit_ns(clock, ticks, other));
        if (short_ns < 0)
            return ticks;
        margin_ns += SWL_MAX(short_ns, margin_ns / 4) + margin_ns / 4 + 1;
    }
    return side * SWL_CLOCK_MAX;
}

static bool is_brief(const struct swl_clock *clock, int64_t first_ns, int64_t last_ns)
{
    return count_limit(clock, last_ns, SWL_UPPER) - count_limit(clock, first_ns, SWL_LOWER) <=
           (int64_t)(clock->mask / WATCHED_PARTS);
}

void swl_clock_find_watched(struct swl_clock *clock)
{
    const struct swl_point *points = clock->uppers.items;
    int64_t stride_ticks = (int64_t)(clock->mask / WATCHED_PARTS / 2);
    clock->watched =
        clock->report.wraps && clock->report.placed && !clock->blind.count ? points : NULL;
    for (size_t i = 1; clock->watched && i < clock->uppers.count; i++) {
        if (i + 1 < clock->uppers.count &&
            points[i + 1].ticks - clock->watched->ticks < stride_ticks)
            continue;
        if (!is_brief(clock, clock->watched->ns, points[i].ns))
            return;
        clock->watched = &points[i];
    }
}

bool swl_clock_is_watched(const struct swl_clock *clock, struct swl_host_time until)
{
    return clock->watched && is_brief(clock, clock->watched->ns, swl_saturate(until.ns));
}

static void look_for_blind_gaps(struct swl_unwrapper *unwrapper, const struct swl_clock *clock)
{
    const struct swl_blind_gap *gaps = clock->blind.items;
    size_t low = SWL_COUNT_WHILE(i, clock->blind.count, gaps[i].last_ns < unwrapper->after.ns);
    unwrapper->blind = low < clock->blind.count && gaps[low].first_ns <= unwrapper->by.ns;
    unwrapper->known_ticks =
        low && clock->report.placed ? gaps[low - 1].resumed_ticks : -SWL_CLOCK_MAX;
}

static int64_t most_ticks_in(const struct swl_clock *clock, double ns)
{
    return (int64_t)fmin(swl_clock_fastest_ticks_per_ns(clock) * fmax(ns, 0),
                         (double)SWL_CLOCK_MAX);
}

/* Beyond the outermost facts order limits no count, but the fastest rate does. */
static void limit_by_fastest_rate(struct swl_unwrapper *unwrapper, const struct swl_clock *clock)
{
    if (!clock->uppers.count || !clock->lowers.count)
        return;
    struct swl_point first = clock->uppers.items[0];
    struct swl_point last = clock->lowers.items[clock->lowers.count - 1];
    int64_t least = first.ticks - most_ticks_in(clock, (double)(first.ns - unwrapper->after.ns));
    int64_t most = last.ticks + most_ticks_in(clock, (double)(unwrapper->by.ns - last.ns));
    unwrapper->likely_ticks = SWL_MAX(unwrapper->likely_ticks, least - clock->step_ticks);
    unwrapper->most_ticks = SWL_MIN(unwrapper->most_ticks, most);
}

/* A stamp is published within half a period of being made. */
static void limit_by_facts(struct swl_unwrapper *unwrapper, const struct swl_clock *clock)
{
    unwrapper->likely_ticks = count_limit(clock, unwrapper->after.ns, SWL_LOWER);
    unwrapper->most_ticks = count_limit(clock, unwrapper->by.ns, SWL_UPPER);
    limit_by_fastest_rate(unwrapper, clock);
    int64_t least = unwrapper->likely_ticks - period_ticks(unwrapper) / 2;
    if (least > unwrapper->least_ticks || unwrapper->least_ticks > unwrapper->most_ticks)
        unwrapper->least_ticks = SWL_MIN(least, unwrapper->most_ticks);
    unwrapper->sure = false;
}

/* Without a measured rate, the counter may have done anything from standing to its fastest. */
static void limit_by_last_stamp(struct swl_unwrapper *unwrapper, const struct swl_clock *clock)
{
    int64_t last = unwrapper->last_ticks, lag = period_ticks(unwrapper) / 4;
    int64_t most = most_ticks_in(clock, (double)(unwrapper->by.ns - unwrapper->last_after.ns));
    unwrapper->likely_ticks = last;
    unwrapper->least_ticks = swl_saturate(last - unwrapper->slack_ticks);
    unwrapper->most_ticks = swl_saturate(last + most + lag);
    unwrapper->sure = false;
}

void swl_unwrapper_window(struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                          struct swl_host_time after, struct swl_host_time by)
{
    if (!clock->report.wraps)
        return;
    unwrapper->after.ns = SWL_MAX(0, swl_saturate(after.ns));
    unwrapper->by.ns = SWL_MAX(unwrapper->after.ns, swl_saturate(by.ns));
    look_for_blind_gaps(unwrapper, clock);
    if (clock->report.placed)
        limit_by_facts(unwrapper, clock);
    else if (unwrapper->has_last)
        limit_by_last_stamp(unwrapper, clock);
}

void swl_unwrapper_start(struct swl_unwrapper *unwrapper, const struct swl_clock *clock)
{
    *unwrapper = (struct swl_unwrapper){
        .origin = clock->origin,
        .mask = clock->mask,
        .least_ticks = -SWL_CLOCK_MAX,
        .most_ticks = SWL_CLOCK_MAX,
        .slack_ticks = clock->report.wraps ? (int64_t)(clock->mask / STEP_BACK_PARTS) : INT64_MAX,
        .sure = clock->mask == UINT64_MAX,
    };
    swl_unwrapper_window(unwrapper, clock, (struct swl_host_time){ 0 },
                         (struct swl_host_time){ clock->covered.last_ns });
}

/* An unplaced lane starts at the first wrap after the first fact, which aligns it with others. */
static bool first_unplaced_count(const struct swl_unwrapper *unwrapper,
                                 const struct swl_clock *clock, struct swl_device_time stamp,
                                 int64_t *ticks)
{
    const struct swl_fact *fact = &clock->first_fact;
    if (!clock->report.facts || fact->by.ns == SWL_HOST_FOREVER) {
        *ticks = first_fit(unwrapper, stamp, -unwrapper->slack_ticks);
        return true;
    }
    int64_t half = period_ticks(unwrapper) / 2, from = first_fit(unwrapper, fact->at, -half);
    *ticks = first_fit(unwrapper, stamp, from - half);
    int64_t most = most_ticks_in(clock, (double)unwrapper->by.ns - (double)fact->by.ns);
    return !unwrapper->blind && *ticks + 2 * half > from + most;
}

/* Of several wraps that fit, or none: the first after the last stamp, within the window. */
static int64_t likeliest_count(const struct swl_unwrapper *unwrapper, struct swl_device_time stamp)
{
    int64_t latest = first_fit(unwrapper, stamp, unwrapper->most_ticks - (int64_t)unwrapper->mask);
    if (!unwrapper->has_last)
        return latest;
    int64_t from = SWL_MAX(unwrapper->likely_ticks, unwrapper->last_ticks - unwrapper->slack_ticks);
    int64_t ticks = SWL_MIN(first_fit(unwrapper, stamp, from), latest);
    return SWL_MAX(ticks, unwrapper->last_ticks);
}

/* Where wraps were not counted, the drain says more of a stamp's time than its ticks do. */
static int64_t count_in_window(const struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                               int64_t ticks)
{
    int64_t first = swl_clock_count_at(clock, unwrapper->after.ns).ticks;
    int64_t last = swl_clock_count_at(clock, unwrapper->by.ns).ticks;
    ticks = SWL_MAX(first, SWL_MIN(ticks, last));
    return unwrapper->has_last ? SWL_MAX(ticks, unwrapper->last_ticks) : ticks;
}

static bool guess_count(struct swl_unwrapper *unwrapper, struct swl_device_time stamp,
                        int64_t *ticks)
{
    int64_t earliest = first_fit(unwrapper, stamp, unwrapper->least_ticks);
    bool fits = earliest <= unwrapper->most_ticks && !unwrapper->blind;
    if (fits)
        unwrapper->least_ticks = SWL_MAX(unwrapper->least_ticks, earliest - unwrapper->slack_ticks);
    /* One that lies before an earlier guess would be levelled to that guess, and is no better. */
    bool sure =
        fits && unwrapper->most_ticks - earliest < period_ticks(unwrapper) &&
        earliest >= unwrapper->known_ticks &&
        (!unwrapper->has_last || earliest >= unwrapper->last_ticks - unwrapper->slack_ticks);
    if (sure) /* so that the fast path takes no count from before a blind gap */
        unwrapper->least_ticks = SWL_MAX(unwrapper->least_ticks, unwrapper->known_ticks);
    *ticks = sure ? earliest : likeliest_count(unwrapper, stamp);
    return sure;
}

bool swl_unwrapper_guess(struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                         struct swl_device_time stamp, struct swl_count *out)
{
    if (!clock->report.wraps) {
        *out = swl_clock_count(clock, stamp);
        return true;
    }
    bool starts = !clock->report.placed && !unwrapper->has_last, sure;
    if (starts)
        sure = first_unplaced_count(unwrapper, clock, stamp, &out->ticks);
    else
        sure = guess_count(unwrapper, stamp, &out->ticks);
    if (unwrapper->blind && clock->report.placed)
        out->ticks = count_in_window(unwrapper, clock, out->ticks);
    unwrapper->last_ticks = out->ticks = swl_saturate(out->ticks);
    unwrapper->last_after = unwrapper->after;
    unwrapper->has_last = true;
    if (starts)
        limit_by_last_stamp(unwrapper, clock);
    unwrapper->sure = sure;
    return sure;
}

int64_t swl_unwrapper_doubt_ns(const struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                               int64_t ns)
{
    if (!clock->report.placed)
        return -1;
    int64_t earliest_ns = swl_clock_limit_ns(
        clock, swl_saturate(unwrapper->likely_ticks - period_ticks(unwrapper) / 2), SWL_LOWER);
    return SWL_MAX(ns - SWL_MAX(earliest_ns, 0), unwrapper->by.ns - ns);
}
