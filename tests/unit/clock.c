/* The solver on synthetic facts: the truth lies within the bound, and the bound is not slack. */
#include "clock/join.h"
#include "synthetic.h"

#include <criterion/criterion.h>
#include <math.h>

#define PERIOD_NS (10 * MS)

/*
 * By hand: a tick is half a period at most from a fact of that width, and both readings may be
 * off by a tick. Over that distance the rate may be off by the wander on either side, and by what
 * the two ends of a steady stretch leave open.
 */
static double hand_bound_ns(const struct world *world, double width_ns, double steady_ns)
{
    double fact_ns = width_ns + 2 * SECOND / world->hz + 2;
    return fact_ns + PERIOD_NS / 2 * (200e-6 + 2 * fact_ns / steady_ns);
}

static void check_stretch(struct world *world, double from_ns, double to_ns, double cap_ns)
{
    for (int i = 0; i < 20; i++) {
        double ns = world_between(world, from_ns, to_ns);
        struct swl_placement placed = world_check(world, ns);
        if ((double)placed.error_ns > cap_ns)
            cr_assert_fail("seed %u: a bound of %jd ns at %.0f, above %.0f", world->seed,
                           (intmax_t)placed.error_ns, ns, cap_ns);
    }
}

TestSuite(clock, .timeout = 120);

Test(clock, wandering_counter_is_one_segment_with_a_tight_true_bound)
{
    for (unsigned seed = 0; seed < 3000; seed++) {
        struct world world = world_open(seed);
        double width_ns = world_scale(&world, 50, 100 * US);
        double length_ns = world_scale(&world, 2 * MS, 3 * SECOND);
        world_wander(&world, 0, length_ns, 1);
        world_add_facts(&world, 0, length_ns, PERIOD_NS, width_ns);
        /* A few facts cannot tell a counter that is slower than declared from one that sleeps. */
        if (seed % 3 == 0)
            world.counter.declared_hz = seed % 2 ? 0 : world.counter.declared_hz * 3;
        if (seed % 6 == 0 && world.facts.count < 8)
            world.counter.declared_hz /= 9;
        const struct swl_clock_report *report = world_solve(&world);
        cr_assert(report->placed && !report->change_count, "seed %u", seed);
        check_stretch(&world, 0, length_ns, 2 * hand_bound_ns(&world, width_ns, length_ns));
        world_close(&world);
    }
}

Test(clock, ticks_beyond_the_facts_are_still_bounded)
{
    for (unsigned seed = 0; seed < 1000; seed++) {
        struct world world = world_open(seed);
        double length_ns = world_scale(&world, 100 * US, SECOND);
        world.counter.step_ticks = 1u << seed % 6;
        world_wander(&world, 0, 3 * length_ns, 1);
        world_add_facts(&world, length_ns, 2 * length_ns, PERIOD_NS, world_scale(&world, 50, MS));
        if (world_solve(&world)->placed)
            check_stretch(&world, 0, 3 * length_ns, INFINITY);
        world_close(&world);
    }
}

Test(clock, passive_facts_bound_from_both_sides)
{
    for (unsigned seed = 0; seed < 1000; seed++) {
        struct world world = world_open(seed);
        double slack_ns = world_scale(&world, US, 200 * US);
        world_wander(&world, 0, SECOND, 1);
        world_add_passive_facts(&world, 0, SECOND, PERIOD_NS, slack_ns);
        cr_assert(world_solve(&world)->placed, "seed %u", seed);
        check_stretch(&world, 0, SECOND, 2 * hand_bound_ns(&world, 2 * slack_ns, SECOND / 2));
        world_close(&world);
    }
}

Test(clock, halving_is_found_and_widens_bounds_only_near_it)
{
    for (unsigned seed = 0; seed < 2000; seed++) {
        struct world world = world_open(seed);
        double width_ns = world_scale(&world, 50, 100 * US);
        double change_ns = world_between(&world, 200 * MS, 400 * MS), end_ns = 600 * MS;
        world_wander(&world, 0, change_ns, 1);
        world_wander(&world, change_ns, end_ns, seed % 2 ? 0.5 : 2);
        world_add_facts(&world, 0, end_ns, PERIOD_NS, width_ns);
        const struct swl_clock_report *report = world_solve(&world);
        cr_assert_eq(report->change_count, 1, "seed %u", seed);
        int64_t truth_ns = world_host(&world, change_ns).ns;
        cr_assert(report->changes->begin.ns <= truth_ns && truth_ns <= report->changes->end.ns,
                  "seed %u", seed);
        double cap_ns =
            4 * hand_bound_ns(&world, width_ns, 100 * MS); /* ticks may be twice as long */
        check_stretch(&world, 0, change_ns - 7 * PERIOD_NS, cap_ns);
        check_stretch(&world, change_ns - 7 * PERIOD_NS, change_ns + 7 * PERIOD_NS, 3 * PERIOD_NS);
        check_stretch(&world, change_ns - PERIOD_NS, change_ns + PERIOD_NS, 3 * PERIOD_NS);
        check_stretch(&world, change_ns + 7 * PERIOD_NS, end_ns, cap_ns);
        world_close(&world);
    }
}

Test(clock, dips_and_pauses_that_contradict_a_fact_keep_the_truth_inside)
{
    unsigned contradicted = 0;
    for (unsigned seed = 0; seed < 3000; seed++) {
        struct world world = world_open(seed);
        double end_ns = world_scale(&world, 40 * MS, 500 * MS);
        double from_ns = world_between(&world, 0.1, 0.7) * end_ns;
        double to_ns = from_ns + world_scale(&world, 0.002, 0.2) * end_ns;
        world_set_rate(&world, from_ns, seed % 3 ? world_between(&world, 0.2, 0.8) : 0);
        world_set_rate(&world, to_ns, 1);
        world_add_facts(&world, 0, end_ns, PERIOD_NS, world_scale(&world, 50, 10 * US));
        bool contradicts = world_contradicts(&world, SWL_CLOCK_WANDER_PPM + 1);
        const struct swl_clock_report *report = world_solve(&world);
        cr_assert(!contradicts || report->change_count, "seed %u", seed);
        if (contradicts) {
            check_stretch(&world, 0, end_ns, end_ns);
            check_stretch(&world, from_ns, to_ns, end_ns);
        }
        contradicted += contradicts;
        world_close(&world);
    }
    cr_assert_gt(contradicted, 2500);
}

Test(clock, later_tick_is_never_placed_earlier)
{
    for (unsigned seed = 0; seed < 300; seed++) {
        struct world world = world_open(seed);
        struct swl_clock_cursor cursor = { 0 };
        int64_t before_ns = INT64_MIN;
        world_set_rate(&world, 100 * MS, seed % 2 ? 0.3 : 1);
        world_add_passive_facts(&world, 0, 200 * MS, PERIOD_NS, 300 * US);
        world_solve(&world);
        for (int step = 0; step < 2500; step++) {
            struct swl_count at =
                swl_clock_count(world.clock, world_stamp(&world, step * 100 * US));
            int64_t ns = swl_clock_place(world.clock, &cursor, at).ns;
            if (ns < before_ns)
                cr_assert_fail("seed %u", seed);
            before_ns = ns;
        }
        world_close(&world);
    }
}

Test(clock, facts_of_one_side_place_nothing)
{
    struct world world = world_open(1);
    world_add_facts(&world, 0, SECOND, PERIOD_NS, US);
    for (size_t i = 0; i < world.facts.count; i++)
        world.facts.items[i].after.ns = SWL_HOST_NEVER;
    cr_assert(!world_solve(&world)->placed && world_solve(&world)->timed);
    world_close(&world);
}

/* Every other world has facts as wide as the drains between them, as a slow device gives. */
Test(clock, narrow_counter_is_unwrapped_through_silence)
{
    for (unsigned seed = 0; seed < 1000; seed++) {
        struct world world = world_open(seed);
        struct swl_unwrapper unwrapper;
        struct swl_clock_cursor cursor = { 0 };
        world.counter.bits =
            (uint32_t)fmax(16, ceil(log2(world.hz * world_scale(&world, 0.05, 1))));
        world_add_facts(&world, 0, 30 * MS, MS, seed % 2 ? MS : US);
        world_add_facts(&world, 40 * MS, 3 * SECOND, PERIOD_NS, seed % 2 ? MS : US);
        cr_assert(world_solve(&world)->placed, "seed %u", seed);
        swl_unwrapper_start(&unwrapper, world.clock);
        for (int i = 0; i < 3; i++) {
            double ns = (i + world_between(&world, 0.01, 0.99)) * SECOND;
            struct swl_count count;
            swl_unwrapper_window(&unwrapper, world.clock, world_host(&world, ns - MS),
                                 world_host(&world, ns + MS));
            cr_assert(swl_unwrap(&unwrapper, world.clock, world_stamp(&world, ns), &count),
                      "seed %u", seed);
            struct swl_placement placed = swl_clock_place(world.clock, &cursor, count);
            cr_assert(llabs(placed.ns - world_host(&world, ns).ns) <= placed.error_ns &&
                          placed.error_ns < 4000000,
                      "seed %u", seed);
        }
        world_close(&world);
    }
}

Test(clock, barriers_join_a_drifting_host)
{
    for (unsigned seed = 0; seed < 500; seed++) {
        struct world world = world_open(seed);
        struct swl_meeting meetings[40];
        struct swl_join *join;
        struct swl_error error;
        struct swl_clock_cursor cursor = { 0 };
        double share = 1 + world_between(&world, -400e-6, 400e-6);
        size_t count = 1 + seed % SWL_COUNT(meetings);
        for (size_t i = 0; i < count; i++) {
            double met_ns = (double)(i + 1) * 100 * MS, around[4];
            for (int j = 0; j < 4; j++)
                around[j] = met_ns + (j % 2 ? 1 : -1) * world_between(&world, 0, 50 * US);
            meetings[i] =
                (struct swl_meeting){ { { world_host(&world, around[0] * share).ns, 1 },
                                        { world_host(&world, around[1] * share).ns, 1 } },
                                      { { (int64_t)around[2], 1 }, { (int64_t)around[3], 1 } } };
        }
        cr_assert_eq(swl_join_open(meetings, count, &join, &error), 0);
        double ns = world_between(&world, 50 * MS, (double)count * 100 * MS + 50 * MS);
        struct swl_placement placed = swl_join_place(
            join, &cursor, (struct swl_placement){ world_host(&world, ns * share).ns, 1 });
        /* By hand: two barriers' widths, and 50 ms at the 1,000 ppm that one barrier leaves open.
         */
        cr_assert(llabs(placed.ns - (int64_t)ns) <= placed.error_ns + 1 &&
                      placed.error_ns < 2 * 150000,
                  "seed %u", seed);
        swl_join_close(join);
    }
}
