/* A narrow counter's stamps: which wrap each gets, and when it is called ambiguous. */
#include "synthetic.h"

#include <criterion/criterion.h>
#include <math.h>

#define BITS 28
#define PERIOD_NS 268435456.0 /* at 1 GHz */

struct lane {
    struct world world;
    struct swl_unwrapper unwrapper;
    struct swl_placement placed; /* the latest stamp */
};

static struct lane lane_open(unsigned seed)
{
    struct lane lane = { .world = world_open(seed) };
    lane.world.hz = 1e9;
    lane.world.counter.declared_hz = 1000000000;
    lane.world.counter.bits = BITS;
    return lane;
}

static const struct swl_clock_report *solve(struct lane *lane)
{
    const struct swl_clock_report *report = world_solve(&lane->world);
    swl_unwrapper_start(&lane->unwrapper, lane->world.clock);
    return report;
}

static void drain(struct lane *lane, double after_ns, double by_ns)
{
    swl_unwrapper_window(&lane->unwrapper, lane->world.clock, world_host(&lane->world, after_ns),
                         world_host(&lane->world, by_ns));
}

/* Returns whether it is sure. Sure or not, the truth must lie within its bound. */
static bool stamp(struct lane *lane, double ns)
{
    const struct world *world = &lane->world;
    struct swl_count count;
    bool sure = swl_unwrap(&lane->unwrapper, world->clock, world_stamp(world, ns), &count);
    struct swl_placement *placed = &lane->placed;
    *placed = swl_clock_place(world->clock, &(struct swl_clock_cursor){ 0 }, count);
    if (!sure)
        placed->error_ns = swl_unwrapper_doubt_ns(&lane->unwrapper, world->clock, placed->ns);
    if (placed->error_ns >= 0 && llabs(placed->ns - world_host(world, ns).ns) > placed->error_ns)
        cr_assert_fail("seed %u: the stamp at %.0f ns is outside its bound", world->seed, ns);
    return sure;
}

static double placed_ns(const struct lane *lane)
{
    return (double)(lane->placed.ns - lane->world.begin.ns);
}

TestSuite(clock_wraps, .timeout = 120);

Test(clock_wraps, stamp_may_be_published_half_a_period_late_or_step_back_a_little)
{
    for (unsigned seed = 0; seed < 50; seed++) {
        struct lane lane = lane_open(seed);
        double ns = world_between(&lane.world, 1, 2) * SECOND;
        world_add_facts(&lane.world, 0, 3 * SECOND, 10 * MS, US);
        solve(&lane);
        drain(&lane, ns, ns + 0.45 * PERIOD_NS);
        cr_assert(stamp(&lane, ns - 0.49 * PERIOD_NS) && stamp(&lane, ns + 0.44 * PERIOD_NS) &&
                      stamp(&lane, ns + 0.39 * PERIOD_NS) && lane.placed.error_ns < 5000,
                  "seed %u", seed);
        world_close(&lane.world);
    }
}

Test(clock_wraps, long_window_leaves_stamps_ambiguous_until_their_order_fills_it)
{
    for (unsigned seed = 0; seed < 50; seed++) {
        struct lane lane = lane_open(seed);
        double from_ns = SECOND, to_ns = from_ns + 4 * PERIOD_NS;
        world_add_facts(&lane.world, 0, 3 * SECOND, 10 * MS, US);
        solve(&lane);
        drain(&lane, from_ns - MS, from_ns);
        cr_assert(stamp(&lane, from_ns));
        drain(&lane, from_ns, to_ns);
        for (int i = 0; i < 13; i++) {
            double ns = from_ns + (0.1 + 0.3 * i) * PERIOD_NS;
            cr_assert_eq(stamp(&lane, ns), to_ns - ns < PERIOD_NS, "seed %u, stamp %d", seed, i);
            cr_assert(fabs(placed_ns(&lane) - ns) < 5 * US &&
                      (double)lane.placed.error_ns < 4.5 * PERIOD_NS);
        }
        world_close(&lane.world);
    }
}

Test(clock_wraps, doubt_covers_a_lone_stamp_anywhere_in_a_long_window)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        struct lane lane = lane_open(seed);
        world_add_facts(&lane.world, 0, 3 * SECOND, 10 * MS, US);
        solve(&lane);
        drain(&lane, SECOND - PERIOD_NS, SECOND - PERIOD_NS + MS);
        cr_assert(seed % 2 || stamp(&lane, SECOND - PERIOD_NS));
        drain(&lane, SECOND, 2 * SECOND);
        cr_assert(!stamp(&lane, world_between(&lane.world, SECOND - 0.49 * PERIOD_NS, 2 * SECOND)));
        cr_assert(placed_ns(&lane) > SECOND - MS && placed_ns(&lane) < 2 * SECOND + MS);
        world_close(&lane.world);
    }
}

/* At most 10 GHz is assumed, so drains must be a tenth as far apart as the true rate would allow.
 */
Test(clock_wraps, unplaced_counter_is_followed_from_stamp_to_stamp)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        struct lane lane = lane_open(seed);
        if (seed % 2) {
            world_add_fact(&lane.world, 5 * MS, US);
            lane.world.facts.items->after.ns = SWL_HOST_NEVER;
        }
        cr_assert(!solve(&lane)->placed);
        for (int64_t i = 0; i < 200; i++) {
            drain(&lane, (double)(i - 1) * 5 * MS, (double)i * 5 * MS);
            cr_assert(stamp(&lane, (double)i * 5 * MS) && lane.placed.ns == i * 5000000, "seed %u",
                      seed);
            cr_assert(stamp(&lane, (double)i * 5 * MS - US) &&
                      lane.placed.ns == i * 5000000 - 1000);
        }
        drain(&lane, SECOND, SECOND + 30 * MS);
        cr_assert(!stamp(&lane, SECOND) && lane.placed.ns == 1000000000 &&
                  lane.placed.error_ns == -1);
        world_close(&lane.world);
    }
}

Test(clock_wraps, unplaced_lane_that_starts_long_after_the_first_fact_is_ambiguous)
{
    for (int ms = 10; ms <= 50; ms += 40) {
        struct lane lane = lane_open(1);
        world_add_fact(&lane.world, 0, US);
        lane.world.facts.items->after.ns = SWL_HOST_NEVER;
        solve(&lane);
        drain(&lane, (ms - 1) * MS, ms * MS);
        cr_assert_eq(stamp(&lane, ms * MS), ms == 10);
        cr_assert_eq(lane.placed.ns, ms * 1000000);
        world_close(&lane.world);
    }
}

/* The same facts with all their bits are the truth for those with few. */
Test(clock_wraps, steady_narrow_counter_is_placed_as_a_wide_one_is)
{
    for (unsigned seed = 0; seed < 150; seed++) {
        struct lane wide = lane_open(seed), narrow = lane_open(seed);
        wide.world.counter.bits = 64;
        narrow.world.counter.bits = BITS + 2 * (seed % 3);
        for (struct lane *lane = &wide; lane; lane = lane == &wide ? &narrow : NULL) {
            world_wander(&lane->world, 0, 8 * SECOND, 1);
            world_add_facts(&lane->world, 0, 0.2 * SECOND, seed % 2 ? 5 * MS : 100 * MS, 20 * US);
            world_add_passive_facts(&lane->world, 0.21 * SECOND, 0.6 * SECOND, 10 * MS, 30 * US);
            world_add_facts(&lane->world, 6 * SECOND, 8 * SECOND, 50 * MS, 20 * US);
            cr_assert(!solve(lane)->change_count, "seed %u", seed);
        }
        for (int i = 0; i < 40; i++) {
            double ns = (i < 30 ? 20 * i : 200 * i) * MS;
            drain(&narrow, ns - MS, ns + MS);
            cr_assert(stamp(&narrow, ns) && stamp(&wide, ns), "seed %u", seed);
            cr_assert(narrow.placed.ns == wide.placed.ns &&
                          narrow.placed.error_ns == wide.placed.error_ns,
                      "seed %u, stamp %d", seed, i);
        }
        world_close(&wide.world);
        world_close(&narrow.world);
    }
}

Test(clock_wraps, halt_in_silence_makes_only_the_stamps_within_it_ambiguous)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        struct lane lane = lane_open(seed);
        double silence_ns = seed % 2 ? 2 * SECOND : 200 * MS, resumed_ns = SECOND + silence_ns;
        world_set_rate(&lane.world, SECOND + 20 * MS, 0);
        world_set_rate(&lane.world, SECOND + world_between(&lane.world, 60, 150) * MS, 1);
        world_add_facts(&lane.world, 0, SECOND, 10 * MS, US);
        world_add_facts(&lane.world, resumed_ns, resumed_ns + SECOND, 10 * MS, US);
        cr_assert(solve(&lane)->placed, "seed %u", seed);
        const double times[] = { 0.2 * SECOND, 0.8 * SECOND, resumed_ns - 30 * MS,
                                 resumed_ns + 0.3 * SECOND, resumed_ns + 0.8 * SECOND };
        for (size_t i = 0; i < SWL_COUNT(times); i++) {
            drain(&lane, times[i] - MS, times[i] + MS);
            bool sure = stamp(&lane, times[i]);
            cr_assert(i == 2 ? !sure || seed % 2 == 0 : sure && lane.placed.error_ns < 20000,
                      "seed %u, stamp %zu", seed, i);
        }
        world_close(&lane.world);
    }
}

Test(clock_wraps, facts_too_far_apart_to_count_wraps_put_each_stamp_at_its_drain)
{
    struct lane lane = lane_open(3);
    for (int i = 0; i < 3; i++)
        world_add_fact(&lane.world, i * 10 * SECOND, 100 * MS);
    const struct swl_clock_report *report = solve(&lane);
    cr_assert(report->placed && !report->segment_count && report->measured_hz == 0);
    for (int i = 1; i < 20; i++) {
        drain(&lane, i * SECOND - MS, i * SECOND + MS);
        cr_assert(!stamp(&lane, i * SECOND) && fabs(placed_ns(&lane) - i * SECOND) < 1.1 * MS);
    }
    world_close(&lane.world);
}

/* At 10 GHz it could have wrapped seven times in that silence; at its own rate, not once. */
Test(clock_wraps, short_halt_between_well_tried_rates_leaves_no_stamp_ambiguous)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct lane lane = lane_open(seed);
        world_set_rate(&lane.world, 1020 * MS, 0);
        world_set_rate(&lane.world, 1150 * MS, 1);
        world_add_facts(&lane.world, 0, SECOND, 10 * MS, US);
        world_add_facts(&lane.world, 1200 * MS, 2 * SECOND, 10 * MS, US);
        solve(&lane);
        drain(&lane, 1169 * MS, 1171 * MS);
        cr_assert(stamp(&lane, 1170 * MS), "seed %u", seed);
        world_close(&lane.world);
    }
}

/* Until 1 s the lane answers; from then on the runner only sees its markers, promptly. */
Test(clock_wraps, sightings_bound_a_narrow_counter_as_they_do_a_wide_one)
{
    int64_t errors_ns[2];
    for (int wide = 0; wide < 2; wide++) {
        struct lane lane = lane_open(5);
        lane.world.counter.bits = wide ? 64 : 32;
        world_add_facts(&lane.world, 0, SECOND, 10 * MS, 400 * US);
        for (int ms = 1001; ms < 1100; ms++) {
            world_add_fact(&lane.world, ms * MS, US);
            struct swl_fact *fact = &lane.world.facts.items[lane.world.facts.count - 1];
            fact->after.ns = SWL_HOST_NEVER;
            fact->source = SWL_FACT_PASSIVE;
        }
        cr_assert_eq(solve(&lane)->facts, lane.world.facts.count);
        drain(&lane, 1049 * MS, 1051 * MS);
        cr_assert(stamp(&lane, 1050 * MS));
        errors_ns[wide] = lane.placed.error_ns;
        world_close(&lane.world);
    }
    cr_assert_eq(errors_ns[0], errors_ns[1]);
}

Test(clock_wraps, rate_is_found_though_it_wraps_between_every_two_facts)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct lane lane = lane_open(seed);
        for (int i = 0; i < 30; i++)
            world_add_fact(&lane.world, (3 * i + world_between(&lane.world, 0, 1)) * PERIOD_NS, US);
        cr_assert(fabs(solve(&lane)->measured_hz / 1e9 - 1) < 1e-6, "seed %u", seed);
        drain(&lane, 10 * SECOND - MS, 10 * SECOND + MS);
        cr_assert(stamp(&lane, 10 * SECOND) && lane.placed.error_ns < 100000, "seed %u", seed);
        world_close(&lane.world);
    }
}

/* Its rate is not trusted beyond the last fact, but not even 10 GHz would wrap it in 5 ms. */
Test(clock_wraps, counter_that_often_halts_is_sure_just_after_its_last_fact)
{
    struct lane lane = lane_open(1);
    for (int ms = 100; ms < 900; ms += 200) {
        world_set_rate(&lane.world, (ms + 1) * MS, 0);
        world_set_rate(&lane.world, (ms + 9) * MS, 1);
    }
    world_add_facts(&lane.world, 0, SECOND, 10 * MS, US);
    solve(&lane);
    drain(&lane, SECOND, SECOND + 5 * MS);
    cr_assert(stamp(&lane, SECOND + 500 * US));
    world_close(&lane.world);
}

/* Such facts fit any rate. A slow one predicts them best, and would win by its odds. */
Test(clock_wraps, facts_wider_than_a_period_do_not_prove_a_slower_rate)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct lane lane = lane_open(seed);
        for (int i = 0; i < 60; i++) {
            double after_ns = 2 * i * PERIOD_NS, by_ns = after_ns + 2 * PERIOD_NS;
            struct swl_fact *fact = swl_array_push(&lane.world.facts);
            cr_assert(fact);
            double ns =
                after_ns + fmod(i * 0.01 + world_between(&lane.world, 0, 0.005), 1) * PERIOD_NS;
            *fact =
                (struct swl_fact){ world_stamp(&lane.world, ns), world_host(&lane.world, after_ns),
                                   world_host(&lane.world, by_ns), SWL_FACT_PASSIVE };
        }
        cr_assert(solve(&lane)->measured_hz == 0, "seed %u", seed);
        for (int i = 0; i < 59; i++) {
            drain(&lane, 2 * i * PERIOD_NS, (2 * i + 2) * PERIOD_NS);
            cr_assert(!stamp(&lane, (2 * i + 0.6) * PERIOD_NS), "seed %u", seed);
        }
        world_close(&lane.world);
    }
}

static bool is_watched(double gap_periods, double until_ns)
{
    struct lane lane = lane_open(2);
    world_add_facts(&lane.world, 0, SECOND, 2 * MS, US);
    world_add_facts(&lane.world, SECOND + gap_periods * PERIOD_NS, 2 * SECOND, 2 * MS, US);
    solve(&lane);
    bool watched = swl_clock_is_watched(lane.world.clock, world_host(&lane.world, until_ns));
    world_close(&lane.world);
    return watched;
}

Test(clock_wraps, counter_is_watched_until_facts_lie_an_eighth_of_a_period_apart)
{
    cr_assert(is_watched(0.12, 2 * SECOND) && !is_watched(0.13, 2 * SECOND));
    cr_assert(is_watched(0.13, SECOND), "a later gap does not count");
    cr_assert(is_watched(0.01, 2 * SECOND + 0.11 * PERIOD_NS));
    cr_assert(!is_watched(0.01, 2 * SECOND + 0.13 * PERIOD_NS));
}

/* Any rate fits loose facts, so they do not show that the counter ran on while they were taken. */
Test(clock_wraps, eight_loose_facts_before_the_first_tight_one_leave_their_time_ambiguous)
{
    for (int loose = 7; loose <= 8; loose++) {
        struct lane lane = lane_open(4);
        for (int i = 0; i < loose; i++)
            world_add_fact(&lane.world, (2 + i) * SECOND, SECOND);
        world_add_facts(&lane.world, 12 * SECOND, 15 * SECOND, 10 * MS, US);
        solve(&lane);
        drain(&lane, 5 * SECOND - MS, 5 * SECOND + MS);
        cr_assert_eq(stamp(&lane, 5 * SECOND), loose < 8, "%d loose facts", loose);
        world_close(&lane.world);
    }
}

/* Of some forty numbers of wraps between the first two facts, often just one fits the third. */
Test(clock_wraps, rate_that_fits_three_facts_by_chance_is_not_believed)
{
    for (unsigned seed = 0; seed < 50; seed++) {
        struct lane lane = lane_open(seed);
        lane.world.counter.declared_hz = 0;
        world_set_rate(&lane.world, 1500 * MS, world_between(&lane.world, 0.1, 0.9));
        world_add_fact(&lane.world, 0, US);
        world_add_fact(&lane.world, SECOND, US);
        world_add_fact(&lane.world, world_between(&lane.world, 2, 3) * SECOND, US);
        cr_assert(solve(&lane)->measured_hz == 0, "seed %u", seed);
        world_close(&lane.world);
    }
}
