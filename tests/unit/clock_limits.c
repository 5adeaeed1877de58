/* The solver against brute force: its limits are all that the facts imply, and no more. */
#include "clock/solver.h"
#include "synthetic.h"

#include <criterion/criterion.h>
#include <math.h>

#define MOST_FACTS 64

struct corner {
    long double ticks, ns;
};

/* Times count from the world's begin, and ticks from its first stamp. */
struct naive {
    struct corner lowers[MOST_FACTS], uppers[MOST_FACTS];
    size_t lower_count, upper_count;
    long double least_mean, most_mean, least, most; /* nanoseconds a tick */
};

static struct naive solve_naively(const struct world *world)
{
    struct naive naive = { .most_mean = INFINITY };
    for (size_t i = 0; i < world->facts.count; i++) {
        const struct swl_fact *fact = &world->facts.items[i];
        long double ticks = (int64_t)(fact->at.ticks - world->start_ticks);
        if (fact->after.ns != SWL_HOST_NEVER)
            naive.lowers[naive.lower_count++] = (struct corner){ ticks + world->counter.step_ticks,
                                                                 fact->after.ns - world->begin.ns };
        naive.uppers[naive.upper_count++] =
            (struct corner){ ticks, fact->by.ns + 1 - world->begin.ns };
    }
    for (const struct corner *low = naive.lowers; low < naive.lowers + naive.lower_count; low++) {
        for (const struct corner *up = naive.uppers; up < naive.uppers + naive.upper_count; up++) {
            if (low->ticks < up->ticks)
                naive.most_mean =
                    fminl(naive.most_mean, (up->ns - low->ns) / (up->ticks - low->ticks));
            if (low->ticks > up->ticks)
                naive.least_mean =
                    fmaxl(naive.least_mean, (up->ns - low->ns) / (up->ticks - low->ticks));
        }
    }
    naive.least = naive.least_mean * (1 - 50e-6L) / (1 + 50e-6L);
    naive.most = naive.most_mean * (1 + 50e-6L) / (1 - 50e-6L);
    return naive;
}

static long double earliest_ns(const struct naive *naive, long double ticks)
{
    long double ns = -INFINITY;
    for (const struct corner *low = naive->lowers; low < naive->lowers + naive->lower_count; low++)
        ns = fmaxl(ns, low->ns + (ticks - low->ticks) *
                                     (ticks > low->ticks ? naive->least : naive->most));
    return ns;
}

static long double latest_ns(const struct naive *naive, long double ticks)
{
    long double ns = INFINITY;
    for (const struct corner *up = naive->uppers; up < naive->uppers + naive->upper_count; up++)
        ns = fminl(ns,
                   up->ns + (ticks - up->ticks) * (ticks > up->ticks ? naive->most : naive->least));
    return ns;
}

/* Few facts of very different widths, some of one side only, over a second. */
static struct world uneven_world(unsigned seed)
{
    struct world world = world_open(seed);
    world.counter.step_ticks = seed % 3 ? 1 : 16;
    world.counter.declared_hz *= seed % 2;
    world_wander(&world, -SECOND, 2 * SECOND, 1);
    world_add_fact(&world, 0, US);
    if (seed % 4 == 0)
        world_add_passive_facts(&world, MS, SECOND, 100 * MS, world_scale(&world, US, MS));
    for (unsigned i = seed % 20; i--;)
        world_add_fact(&world, world_between(&world, MS, SECOND), world_scale(&world, 50, MS));
    world_add_fact(&world, SECOND, US);
    return world;
}

static struct swl_placement place(const struct world *world, int64_t ticks)
{
    return swl_clock_place(world->clock, &(struct swl_clock_cursor){ 0 },
                           (struct swl_count){ ticks });
}

static void check_limits(const struct world *world, const struct naive *naive, int64_t ticks)
{
    struct swl_device_time stamp = { world->start_ticks + (uint64_t)ticks };
    int64_t count = swl_clock_count(world->clock, stamp).ticks, origin_ns = world->begin.ns;
    long double first_ns = earliest_ns(naive, ticks) + origin_ns;
    long double last_ns = latest_ns(naive, ticks + world->counter.step_ticks) + origin_ns;
    long double early_ns = first_ns - swl_clock_limit_ns(world->clock, count, SWL_LOWER);
    long double late_ns = swl_clock_limit_ns(world->clock, count, SWL_UPPER) - last_ns;
    struct swl_placement placed = place(world, count);
    if (early_ns < -0.1 || early_ns > 3 || late_ns < -0.1 || late_ns > 3 ||
        placed.ns - placed.error_ns > first_ns || placed.ns + placed.error_ns < last_ns)
        cr_assert_fail("seed %u, tick %jd: the limits are %.1Lf ns early and %.1Lf ns late",
                       world->seed, (intmax_t)ticks, early_ns, late_ns);
}

TestSuite(clock_limits, .timeout = 120);

Test(clock_limits, are_those_of_the_tightest_facts)
{
    for (unsigned seed = 0; seed < 400; seed++) {
        struct world world = uneven_world(seed);
        struct naive naive = solve_naively(&world);
        world_solve(&world);
        for (int i = 0; i < 20; i++)
            check_limits(&world, &naive,
                         world_ticks(&world, world_between(&world, -SECOND, 2 * SECOND)));
        for (size_t i = 0; i < naive.upper_count; i++)
            for (int64_t step = -1; step <= 1; step++)
                check_limits(&world, &naive, (int64_t)naive.uppers[i].ticks + step);
        world_close(&world);
    }
}

static bool is_near(double value, long double truth)
{
    return fabsl(value / truth - 1) < 1e-9;
}

Test(clock_limits, report_has_the_rates_and_the_facts_that_brute_force_finds)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        struct world world = uneven_world(seed);
        struct naive naive = solve_naively(&world);
        const struct swl_clock_report *report = world_solve(&world);
        int64_t narrowest_ns = INT64_MAX, first_ns = INT64_MAX;
        for (size_t i = 0; i < world.facts.count; i++) {
            const struct swl_fact *fact = &world.facts.items[i];
            first_ns = SWL_MIN(first_ns, fact->by.ns);
            if (fact->after.ns != SWL_HOST_NEVER)
                narrowest_ns = SWL_MIN(narrowest_ns, fact->by.ns - fact->after.ns);
        }
        struct swl_host_range covered = swl_clock_covered(world.clock);
        cr_assert(is_near(report->least_hz, 1e9 / naive.most) &&
                      is_near(report->most_hz, 1e9 / naive.least) &&
                      is_near(report->measured_hz, 2e9 / (naive.least_mean + naive.most_mean)) &&
                      report->facts == world.facts.count && !report->rejected_facts &&
                      !report->contradictions && !report->far_from_declared && !report->may_sleep &&
                      report->round_trip_ns == narrowest_ns && covered.first_ns == first_ns &&
                      llabs(covered.last_ns - world_host(&world, SECOND).ns) < 200000 &&
                      report->segment_count == 1 && report->segments->begin.ns == first_ns &&
                      report->segments->end.ns >= covered.last_ns,
                  "seed %u", seed);
        world_close(&world);
    }
}

/* By turns steady, slowed, paused, and asleep in a rhythm. */
static struct world eventful_world(unsigned seed)
{
    struct world world = world_open(seed);
    world_wander(&world, -SECOND, 100 * MS, 1);
    for (unsigned i = 0; i < seed % 4; i++) {
        world_set_rate(&world, (100 + 60 * i) * MS, seed % 8 < 4 ? 0.5 : 0);
        world_set_rate(&world, (110 + 60 * i) * MS, 1);
    }
    world_add_facts(&world, 0, 300 * MS, 4 * MS, world_scale(&world, 100, 20 * US));
    return world;
}

Test(clock_limits, do_not_depend_on_the_order_of_facts_or_on_repeats)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        struct world world = seed % 2 ? uneven_world(seed / 2) : eventful_world(seed / 2 & ~4u);
        struct swl_placement before[30];
        world_solve(&world);
        for (size_t i = 0; i < SWL_COUNT(before); i++)
            before[i] = world_check(&world, (double)i * 10 * MS);
        size_t count = world.facts.count;
        cr_assert(swl_array_reserve(&world.facts, count + 1));
        if (seed % 2) /* facts are counted where a counter has stopped */
            world.facts.items[world.facts.count++] = world.facts.items[0];
        for (size_t i = 0; i < count; i++) {
            struct swl_fact *other =
                &world.facts.items[(size_t)world_between(&world, 0, (double)count)];
            struct swl_fact fact = *other;
            *other = world.facts.items[i];
            world.facts.items[i] = fact;
        }
        world_solve(&world);
        for (size_t i = 0; i < SWL_COUNT(before); i++) {
            struct swl_placement after = world_check(&world, (double)i * 10 * MS);
            cr_assert(after.ns == before[i].ns && after.error_ns == before[i].error_ns, "seed %u",
                      seed);
        }
        world_close(&world);
    }
}

/* Returns the greatest error at the piece's ends. */
static int64_t check_piece(const struct world *world, struct swl_clock_cursor *cursor,
                           int64_t first)
{
    int64_t last = first + (int64_t)cursor->length_ticks - 1, most_ns = 0;
    for (int64_t half = 0; half <= 2; half++) {
        struct swl_count at = { first + (last - first) * half / 2 };
        struct swl_clock_cursor fresh = { 0 };
        struct swl_placement placed = swl_clock_place(world->clock, &fresh, at);
        int64_t below_ns = placed.ns - swl_clock_limit_ns(world->clock, at.ticks, SWL_LOWER);
        int64_t above_ns = swl_clock_limit_ns(world->clock, at.ticks, SWL_UPPER) - placed.ns;
        int64_t spare_ns = placed.error_ns - SWL_MAX(below_ns, above_ns);
        int64_t back = swl_clock_count_at(world->clock, placed.ns).ticks;
        if (fresh.first_ticks != first || fresh.length_ticks != cursor->length_ticks ||
            spare_ns < 0 || (half != 1 && spare_ns > 6) || place(world, back).ns != placed.ns ||
            place(world, back - 1).ns >= placed.ns || place(world, at.ticks - 1).ns > placed.ns)
            cr_assert_fail("seed %u, tick %jd: %jd ns to spare", world->seed, (intmax_t)at.ticks,
                           (intmax_t)spare_ns);
        most_ns = SWL_MAX(most_ns, placed.error_ns);
    }
    return most_ns;
}

Test(clock_limits, pieces_tile_the_counts_and_their_errors_are_tight_at_the_ends)
{
    for (unsigned seed = 0; seed < 120; seed++) {
        struct world world = seed % 2 ? uneven_world(seed / 2) : eventful_world(seed / 2);
        struct swl_clock_cursor cursor = { 0 };
        world_solve(&world);
        swl_clock_place(world.clock, &cursor,
                        (struct swl_count){ (int64_t)(world.hz * (seed % 2 ? -0.1 : 0.01)) });
        int64_t first = cursor.first_ticks, ticks = first, most_ns = 0;
        for (; ticks < (int64_t)(world.hz * (seed % 2 ? 1.2 : 0.25));
             ticks += (int64_t)cursor.length_ticks) {
            swl_clock_place(world.clock, &cursor, (struct swl_count){ ticks });
            most_ns = SWL_MAX(most_ns, check_piece(&world, &cursor, ticks));
        }
        struct swl_host_range range = { place(&world, first).ns, place(&world, ticks - 1).ns };
        int64_t median_ns = swl_clock_median_error_ns(world.clock, range), below = 0, above = 0;
        for (int64_t i = 0; i < 200; i++) {
            int64_t ns = range.first_ns + (range.last_ns - range.first_ns) / 200 * i;
            int64_t error_ns = place(&world, swl_clock_count_at(world.clock, ns).ticks).error_ns;
            below += error_ns < median_ns;
            above += error_ns > median_ns;
        }
        cr_assert(llabs(swl_clock_max_error_ns(world.clock, range) - most_ns) <= 1 && below < 125 &&
                      above < 125,
                  "seed %u", seed);
        world_close(&world);
    }
}

/* Lengths are differences of estimates, so the facts' noise must not get into those. */
Test(clock_limits, estimate_of_a_steady_counter_is_its_true_line)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        struct world world = world_open(seed);
        world.counter.step_ticks = 1u << seed % 5;
        world.hz = (double)world.counter.declared_hz * (1 + 100e-6);
        double step_ns = world.counter.step_ticks * SECOND / world.hz;
        for (int64_t i = 0; i <= 100; i++) {
            /* In the middle of a step, and in the middle of the fact. */
            double ns = (floor((double)i * 10 * MS / step_ns) + 0.5) * step_ns;
            int64_t half_ns = i % 10 ? (int64_t)world_scale(&world, 500, MS) : 500;
            int64_t host_ns = world_host(&world, ns).ns;
            world_add_fact(&world, ns, 0);
            world.facts.items[i] = (struct swl_fact){
                world_stamp(&world, ns), { host_ns - half_ns }, { host_ns + half_ns }, SWL_FACT_POLL
            };
        }
        world_solve(&world);
        for (int i = 0; i < 10; i++) {
            double ns = (floor(world_between(&world, 0, SECOND) / step_ns) + 0.5) * step_ns;
            cr_assert_leq(llabs(world_check(&world, ns).ns - world_host(&world, ns).ns), 4,
                          "seed %u", seed);
        }
        world_close(&world);
    }
}

Test(clock_limits, estimate_of_a_wandering_counter_keeps_near_its_facts_and_never_jumps)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        struct world world = world_open(seed);
        double width_ns = world_scale(&world, 100, 3 * US), tick_ns = SECOND / world.hz;
        world_wander(&world, 0, SECOND, 1);
        world_add_facts(&world, 0, SECOND, 10 * MS, width_ns);
        world_solve(&world);
        for (size_t i = 0; i < world.facts.count; i++) {
            const struct swl_fact *fact = &world.facts.items[i];
            int64_t ns = place(&world, swl_clock_count(world.clock, fact->at).ticks).ns;
            double outside_ns = (double)SWL_MAX(fact->after.ns - ns, ns - fact->by.ns);
            cr_assert_leq(outside_ns, 2 * (width_ns + tick_ns) + US, "seed %u", seed);
        }
        struct swl_clock_cursor cursor = { 0 };
        for (int64_t ticks = 0, run = (int64_t)(world.hz / 1e3); ticks < (int64_t)world.hz;
             ticks = cursor.first_ticks + (int64_t)cursor.length_ticks) {
            int64_t ns = swl_clock_place(world.clock, &cursor, (struct swl_count){ ticks }).ns;
            double rate = (double)(place(&world, ticks + run).ns - ns) / ((double)run * tick_ns);
            cr_assert_leq(fabs(rate - 1), 3e-3, "seed %u: %f", seed, rate);
        }
        world_close(&world);
    }
}
