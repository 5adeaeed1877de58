#include "clock/faults.h"

#include "base/array.h"
#include "base/order.h"
#include "clock/clock.h"

#include <math.h>
#include <stdlib.h>

/* A counter that declares no rate is taken to step at least so often. */
#define SLOWEST_HZ 1000
#define STILL_STEPS 16

static unsigned spare_bits(const struct swl_counter_info *counter)
{
    return counter->bits && counter->bits < 64 ? 64 - counter->bits : 0;
}

/* Which way the counter went from one fact to a later one; 0 if a wrap could explain either. */
static int direction(const struct swl_counter_info *counter, const struct swl_fact *from,
                     const struct swl_fact *to)
{
    unsigned spare = spare_bits(counter);
    int64_t from_ns = from->after.ns == SWL_HOST_NEVER ? from->by.ns : from->after.ns;
    double most_ticks = ((double)to->by.ns - (double)from_ns) * SWL_CLOCK_FASTEST_HZ / 1e9;
    if (most_ticks >= (double)(INT64_MAX >> spare))
        return 0;
    int64_t advance = (int64_t)((to->at.ticks - from->at.ticks) << spare);
    return (advance > 0) - (advance < 0);
}

/* How far it should have moved in so long. Whole periods bring a sound counter back. */
static double overdue_ticks(const struct swl_counter_info *counter, double ns)
{
    if (!counter->declared_hz || ns <= 0)
        return ns * SLOWEST_HZ / 1e9;
    return fabs(remainder(ns * (double)counter->declared_hz / 1e9,
                          ldexp(1, 64 - (int)spare_bits(counter))));
}

static bool stands_still(const struct swl_counter_info *counter, const struct swl_fact *facts,
                         size_t count)
{
    int64_t first_ns = SWL_HOST_FOREVER;
    for (size_t i = 0; i < count; i++) {
        if (facts[i].at.ticks != facts->at.ticks)
            return false;
        first_ns = SWL_MIN(first_ns, facts[i].by.ns);
    }
    for (size_t i = 0; i < count; i++)
        if (overdue_ticks(counter, (double)facts[i].after.ns - (double)first_ns) >
            STILL_STEPS * (double)SWL_MAX(counter->step_ticks, 1))
            return true;
    return false;
}

/* Only the lanes' own facts speak, and only pairs whose order in time is sure. */
static bool counts_down(const struct swl_counter_info *counter, const struct swl_fact *facts,
                        size_t count)
{
    size_t falls = 0, rises = 0;
    const struct swl_fact *last = NULL;
    for (const struct swl_fact *fact = facts; fact < facts + count; fact++) {
        if (fact->source == SWL_FACT_DIRECT || (last && fact->after.ns <= last->by.ns))
            continue;
        int way = last ? direction(counter, last, fact) : 0;
        falls += way < 0;
        rises += way > 0;
        last = fact;
    }
    return falls >= 4 && falls > 8 * rises;
}

struct readings {
    const struct swl_fact **items; /* in the order of time */
    size_t count;
};

static int compare_times(const void *left, const void *right)
{
    const struct swl_fact *const *a = left, *const *b = right;
    return ((*a)->by.ns > (*b)->by.ns) - ((*a)->by.ns < (*b)->by.ns);
}

static size_t readings_before(const struct readings *readings, int64_t ns)
{
    return SWL_COUNT_WHILE(i, readings->count, readings->items[i]->by.ns < ns);
}

/* 1 if a lane's fact lies between the readings around it, -1 if not, and 0 if they do not tell. */
static int agreement(const struct swl_counter_info *counter, const struct readings *readings,
                     const struct swl_fact *fact)
{
    size_t before = readings_before(readings, fact->after.ns);
    size_t next = readings_before(readings, fact->by.ns);
    /* A sighting may be as old as the runner's last look, and the counter has wrapped since. */
    struct swl_fact dated = *fact;
    if (fact->after.ns == SWL_HOST_NEVER)
        dated.after.ns = next ? readings->items[next - 1]->after.ns : 0;
    next += next < readings->count && readings->items[next]->after.ns < fact->by.ns;
    int since = before ? direction(counter, readings->items[before - 1], fact) : 0;
    int until = next < readings->count ? direction(counter, &dated, readings->items[next]) : 0;
    return since < 0 || until < 0 ? -1 : since && until;
}

/* Answers outvote sightings, which come out of a ring that may be corrupt. */
static bool is_outvoted(const struct swl_counter_info *counter, const struct readings *readings,
                        const struct swl_fact *facts, size_t count)
{
    int64_t answers = 0, sightings = 0;
    for (const struct swl_fact *fact = facts; fact < facts + count; fact++) {
        if (fact->source == SWL_FACT_DIRECT)
            continue;
        int vote = agreement(counter, readings, fact);
        if (fact->after.ns == SWL_HOST_NEVER)
            sightings += vote < 0 ? -1 : 1;
        else
            answers += vote;
    }
    return (answers ? answers : sightings) < 0;
}

static bool find_foreign_register(const struct swl_counter_info *counter,
                                  const struct swl_fact *facts, size_t count, bool *foreign)
{
    size_t direct = 0;
    for (size_t i = 0; i < count; i++)
        direct += facts[i].source == SWL_FACT_DIRECT;
    if (!direct || direct == count)
        return true;
    struct readings readings = { calloc(direct, sizeof(const struct swl_fact *)), 0 };
    if (!readings.items)
        return false;
    for (size_t i = 0; i < count; i++)
        if (facts[i].source == SWL_FACT_DIRECT)
            readings.items[readings.count++] = &facts[i];
    qsort(readings.items, readings.count, sizeof(const struct swl_fact *), compare_times);
    *foreign = is_outvoted(counter, &readings, facts, count);
    free(readings.items);
    return true;
}

bool swl_faults_find(const struct swl_counter_info *counter, const struct swl_fact *facts,
                     size_t count, struct swl_counter_faults *faults)
{
    *faults = (struct swl_counter_faults){
        .stands_still = count && stands_still(counter, facts, count),
        .counts_down = count && counts_down(counter, facts, count),
    };
    return faults->counts_down ||
           find_foreign_register(counter, facts, count, &faults->foreign_register);
}
