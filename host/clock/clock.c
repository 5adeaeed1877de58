#include "clock/solver.h"

#include <stdlib.h>

/* A counter of so many bits cannot wrap within any time that a capture can hold. */
#define WIDE_BITS 58
#define MOST_HZ ((uint64_t)1 << 50)

int swl_clock_open(const struct swl_counter_info *counter, struct swl_clock **out,
                   struct swl_error *error)
{
    struct swl_clock *clock = calloc(1, sizeof *clock);
    if (!clock)
        return swl_fail_memory(error);
    unsigned bits = counter->bits && counter->bits < 64 ? counter->bits : 64;
    clock->counter = *counter;
    clock->declared_hz = counter->declared_hz < MOST_HZ ? counter->declared_hz : 0;
    clock->mask = UINT64_MAX >> (64 - bits);
    clock->step_ticks = SWL_MAX(counter->step_ticks, 1);
    clock->expected = (struct swl_slopes){ 0, SWL_SLOPE_UNLIMITED };
    clock->report.wraps = bits < WIDE_BITS;
    *out = clock;
    return 0;
}

static bool is_host_time(int64_t ns)
{
    return ns > -SWL_FACT_REACH && ns < SWL_FACT_REACH;
}

static bool is_sane(const struct swl_fact *fact)
{
    if (fact->after.ns == SWL_HOST_NEVER)
        return is_host_time(fact->by.ns);
    return is_host_time(fact->after.ns) && fact->after.ns <= fact->by.ns &&
           (fact->by.ns == SWL_HOST_FOREVER || is_host_time(fact->by.ns));
}

static void cover(struct swl_clock *clock, const struct swl_fact *fact)
{
    int64_t ns = fact->by.ns == SWL_HOST_FOREVER ? fact->after.ns : fact->by.ns;
    if (!clock->report.facts++) {
        clock->first_fact = *fact;
        clock->origin = fact->at.ticks;
        clock->covered = (struct swl_host_range){ ns, ns };
    }
    if (fact->after.ns != SWL_HOST_NEVER && fact->by.ns != SWL_HOST_FOREVER) {
        int64_t *least_ns = &clock->report.round_trip_ns, width_ns = fact->by.ns - fact->after.ns;
        *least_ns = *least_ns ? SWL_MIN(*least_ns, width_ns) : width_ns;
    }
    clock->covered.first_ns = SWL_MIN(clock->covered.first_ns, ns);
    clock->covered.last_ns = SWL_MAX(clock->covered.last_ns, ns);
}

static bool add_fact(struct swl_clock *clock, const struct swl_fact *fact)
{
    bool sane = is_sane(fact);
    if (sane)
        cover(clock, fact);
    if (sane && clock->report.wraps) {
        if (fact->by.ns == SWL_HOST_FOREVER) /* it fits every later wrap */
            return true;
        struct swl_fact *kept = swl_array_push(&clock->wrapped);
        if (kept)
            *kept = *fact;
        return kept;
    }
    int64_t ticks = swl_clock_count(clock, fact->at).ticks;
    if (sane && llabs(ticks) < SWL_FACT_REACH)
        return swl_clock_add_points(clock, fact, ticks);
    clock->report.rejected_facts++;
    return true;
}

int swl_clock_add(struct swl_clock *clock, const struct swl_fact *facts, size_t count,
                  struct swl_error *error)
{
    struct swl_counter_faults *faults = &clock->report.faults;
    if (!swl_faults_find(&clock->counter, facts, count, faults))
        return swl_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        bool foreign = faults->foreign_register && facts[i].source == SWL_FACT_DIRECT;
        if (!foreign && !add_fact(clock, &facts[i]))
            return swl_fail_memory(error);
    }
    return 0;
}

int swl_clock_solve(struct swl_clock *clock, struct swl_device_time first_stamp,
                    struct swl_error *error)
{
    bool ok = swl_clock_unwrap_facts(clock);
    free(clock->wrapped.items);
    clock->wrapped.items = NULL;
    if (!ok || !swl_clock_order_points(clock) || !swl_clock_find_segments(clock))
        return swl_fail_memory(error);

    /* Facts that limit no rate, and contradict none, cannot bound ticks on both sides. */
    clock->report.placed =
        clock->zones.count || clock->blind.count || !clock->stretches.items[0].is_zone;
    clock->report.timed = clock->report.placed || clock->declared_hz;
    if (!clock->report.placed)
        clock->origin = first_stamp.ticks;
    swl_clock_tighten(clock);
    if (!swl_clock_estimate(clock) || !swl_clock_describe(clock))
        return swl_fail_memory(error);
    swl_clock_find_watched(clock);
    return 0;
}

const struct swl_clock_report *swl_clock_report(const struct swl_clock *clock)
{
    return &clock->report;
}

void swl_clock_close(struct swl_clock *clock)
{
    if (!clock)
        return;
    free(clock->wrapped.items);
    free(clock->sightings.items);
    free(clock->uppers.items);
    free(clock->lowers.items);
    free(clock->blind.items);
    free(clock->zones.items);
    free(clock->stretches.items);
    free(clock->knots.items);
    free(clock->segments.items);
    free(clock->changes.items);
    free(clock);
}
