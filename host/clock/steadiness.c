/*
 * Decides how far a segment's rate may be believed. Facts that agree on a rate do not prove it: any
 * few do, and so do those of a core that sleeps in a rhythm and answers once on each waking.
 */
#include "clock/solver.h"

/* Fewer facts than this agree by chance. */
#define CONVINCING_FACTS 8
#define AMPLE_FACTS 32

static swl_slope declared_with_slack(const struct swl_clock *clock, int sign)
{
    swl_slope slope = swl_clock_declared_slope(clock);
    return slope / 1000000 * (unsigned)(1000000 + sign * SWL_CLOCK_FAR_PPM);
}

/* The host chose the moments of these facts, so they cannot all have missed the counter's stops. */
static bool was_asked(const struct swl_clock *clock, const struct swl_corridor *points)
{
    return points->lower_count >= CONVINCING_FACTS && clock->asked_facts * 4 >= clock->lowers.count;
}

/*
 * Whether `upper`, a marker between two answers, was seen so soon that it would have shown a stop.
 * One just before an answer may have been batched until the core woke, and shows nothing.
 */
static bool is_witness(const struct swl_clock *clock, struct swl_point upper,
                       const struct swl_point *gap)
{
    double ticks = (double)(gap[1].ticks - gap[0].ticks), ns = (double)(gap[1].ns - gap[0].ns);
    double share = (double)(upper.ticks - gap[0].ticks) / ticks;
    double lost_ns = ns - ticks * 1e9 / (double)clock->declared_hz;
    double late_ns = (double)(upper.ns - gap[0].ns) - share * ns;
    if (clock->counter.eager)
        return upper.ticks + clock->step_ticks != gap[1].ticks && late_ns < lost_ns / 2;
    return share >= 0.25 && share <= 0.75 && late_ns < lost_ns / 8;
}

static bool was_witnessed(const struct swl_clock *clock, const struct swl_corridor *points)
{
    size_t witnesses = 0, next = 0;
    for (size_t i = 0; i < points->upper_count; i++) {
        while (next < points->lower_count && points->lowers[next].ticks <= points->uppers[i].ticks)
            next++;
        if (next && next < points->lower_count)
            witnesses += is_witness(clock, points->uppers[i], &points->lowers[next - 1]);
    }
    return witnesses >= CONVINCING_FACTS && witnesses * 16 >= points->lower_count;
}

bool swl_clock_vet_segment(const struct swl_clock *clock, struct swl_stretch *segment)
{
    const struct swl_corridor *points = &segment->corridor;
    if (clock->expected.least || clock->uncounted) /* a host's clock, or a made-up one */
        return true;
    swl_slope declared = swl_clock_declared_slope(clock);
    bool restless = clock->report.contradictions > 1 || clock->blind.count,
         asked = was_asked(clock, points);
    bool slow = clock->declared_hz && segment->slopes.least > declared_with_slack(clock, 1);
    if (restless && SWL_MIN(points->lower_count, points->upper_count) < CONVINCING_FACTS)
        return false;
    segment->may_sleep = slow && !asked && !was_witnessed(clock, points);
    segment->pauses = restless || segment->may_sleep;
    segment->fastest = segment->slopes.least;
    /* One that is far off, or has changed its rate, may also outrun the declared one. */
    bool near = !clock->report.contradictions && segment->slopes.least < declared / 10 * 11;
    if (segment->may_sleep)
        segment->fastest = near ? declared_with_slack(clock, -1) : 0;
    /* Loose facts hide short stops, which make a counter that is known to stop look slower. */
    if (restless && !asked && points->lower_count < AMPLE_FACTS)
        segment->fastest = 0;
    return true;
}
