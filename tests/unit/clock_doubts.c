/* Facts that are wild, few or at odds, and what the solver makes of them. */
#include "clock/join.h"
#include "synthetic.h"

#include <criterion/criterion.h>
#include <math.h>

#define FACT_NS 100

/* Exactly 1 GHz, from tick 0. */
static struct world plain_world(uint32_t bits)
{
    return (struct world){ .counter = { .declared_hz = 1000000000, .bits = bits, .step_ticks = 1 },
                           .hz = 1e9,
                           .begin = { 1000000000000 } };
}

/* The counter showed at `read_ns` what it truly shows at `shown_ns`. */
static struct swl_fact *claim(struct world *world, double shown_ns, double read_ns,
                              enum swl_fact_source source)
{
    struct swl_fact *fact = swl_array_push(&world->facts);
    cr_assert(fact);
    *fact = (struct swl_fact){ world_stamp(world, shown_ns), world_host(world, read_ns - FACT_NS),
                               world_host(world, read_ns + FACT_NS), source };
    return fact;
}

static void tell_truth(struct world *world, int from_ms, int to_ms, enum swl_fact_source source)
{
    for (int ms = from_ms; ms <= to_ms; ms++)
        claim(world, ms * MS, ms * MS, source);
}

static void check_all(const struct world *world, int from_ms, int to_ms, double cap_ns)
{
    for (int step = 3 * from_ms; step <= 3 * to_ms; step++)
        if ((double)world_check(world, step * MS / 3).error_ns > cap_ns)
            cr_assert_fail("a bound above %.0f ns at %d ms", cap_ns, step / 3);
}

TestSuite(clock_doubts, .timeout = 120);

Test(clock_doubts, up_to_four_wild_facts_of_either_side_are_left_out)
{
    for (unsigned wild = 1; wild <= 5; wild++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            struct world world = plain_world(64);
            tell_truth(&world, 0, 100, SWL_FACT_POLL);
            for (unsigned i = 0; i < wild; i++)
                claim(&world, (50.5 + sign * 30 + i) * MS, 50.5 * MS, SWL_FACT_POLL);
            const struct swl_clock_report *report = world_solve(&world);
            cr_assert_eq(report->rejected_facts, wild < 5 ? wild : 0);
            cr_assert_eq(report->change_count, wild == 5);
            check_all(&world, 0, 100, wild < 5 ? 300 : 100 * MS);
            world_close(&world);
        }
    }
}

Test(clock_doubts, fact_is_wild_once_it_contradicts_four_others)
{
    for (unsigned others = 3; others <= 4; others++) {
        struct world world = plain_world(64);
        tell_truth(&world, 0, 100, SWL_FACT_POLL);
        claim(&world, (50.5 + others) * MS, 50.5 * MS, SWL_FACT_POLL);
        cr_assert_eq(world_solve(&world)->rejected_facts, others == 4);
        world_close(&world);
    }
}

Test(clock_doubts, a_sighting_yields_to_any_other_fact)
{
    struct world world = plain_world(64);
    tell_truth(&world, 0, 20, SWL_FACT_POLL);
    for (int i = 0; i < 10; i++)
        claim(&world, (i + 2.5) * MS, (i + 1.5) * MS, SWL_FACT_PASSIVE)->after.ns = SWL_HOST_NEVER;
    const struct swl_clock_report *report = world_solve(&world);
    cr_assert(report->rejected_facts == 10 && !report->change_count);
    check_all(&world, 0, 20, 300);
    world_close(&world);
}

Test(clock_doubts, facts_that_no_host_could_have_seen_are_left_out)
{
    for (uint32_t bits = 40; bits <= 64; bits += 24) {
        struct world world = plain_world(bits);
        tell_truth(&world, 0, 20, SWL_FACT_POLL);
        claim(&world, MS, MS, SWL_FACT_POLL)->after.ns += 1000;
        claim(&world, MS, MS, SWL_FACT_POLL)->after.ns = INT64_MIN + 1;
        claim(&world, MS, MS, SWL_FACT_POLL)->by.ns = INT64_MAX - 1;
        *claim(&world, MS, MS, SWL_FACT_POLL) =
            (struct swl_fact){ { 5 }, { SWL_HOST_NEVER }, { SWL_HOST_FOREVER }, SWL_FACT_POLL };
        claim(&world, 2 * MS, 2 * MS, SWL_FACT_POLL)->by.ns = SWL_HOST_FOREVER;
        claim(&world, 3 * MS, 3 * MS + FACT_NS, SWL_FACT_POLL)->by = world_host(&world, 3 * MS);
        const struct swl_clock_report *report = world_solve(&world);
        cr_assert(report->rejected_facts == 4 && report->facts == 23 && !report->change_count);
        check_all(&world, 0, 20, 300);
        world_close(&world);
    }
}

Test(clock_doubts, counts_that_came_twice_have_bounds_for_both_times)
{
    for (int back_ms = 2; back_ms < 12; back_ms++) {
        struct world world = plain_world(64);
        tell_truth(&world, 0, 50, SWL_FACT_POLL);
        for (int ms = 51; ms <= 100; ms++)
            claim(&world, (ms - back_ms - 0.5) * MS, ms * MS, SWL_FACT_POLL);
        const struct swl_clock_report *report = world_solve(&world);
        cr_assert(report->change_count == 1 && report->changes->stepped_back &&
                  report->segment_count == 2 && !report->rejected_facts);
        check_all(&world, 0, 42 - back_ms, 300);
        check_all(&world, 0, 50, (2 * back_ms + 12) * MS);
        world.begin.ns += (int64_t)((back_ms + 0.5) * MS);
        check_all(&world, 50 - back_ms, 99 - back_ms, (2 * back_ms + 12) * MS);
        check_all(&world, 58, 99 - back_ms, 300);
        world_close(&world);
    }
}

/* A scan runs on far beyond so slight a change before a fact contradicts it. */
Test(clock_doubts, slight_change_lies_within_its_zone_and_both_rates_are_told)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        struct world world = world_open(seed);
        double change_ns = world_between(&world, 0.2, 0.8) * SECOND,
               share = seed % 2 ? 1.003 : 0.997;
        world.counter.declared_hz = 0;
        world_set_rate(&world, change_ns, share);
        world_add_facts(&world, 0, SECOND, 2 * MS, world_scale(&world, 10 * US, 50 * US));
        const struct swl_clock_report *report = world_solve(&world);
        const struct swl_clock_change *change = report->changes;
        int64_t truth_ns = world_host(&world, change_ns).ns;
        cr_assert(report->change_count == 1 && report->contradictions == 1 &&
                      report->segment_count == 2 && !change->stepped_back &&
                      change->begin.ns <= truth_ns && truth_ns <= change->end.ns &&
                      change->end.ns - change->begin.ns < 150000000 &&
                      report->segments[0].end.ns == change->begin.ns &&
                      report->segments[1].begin.ns == change->end.ns &&
                      fabs(change->before_hz / world.hz - 1) < 5e-4 &&
                      fabs(change->after_hz / world.hz - share) < 5e-4,
                  "seed %u", seed);
        if (fabs(change_ns / SECOND - 0.5) > 0.1)
            cr_assert_eq(report->measured_hz,
                         change_ns > SECOND / 2 ? change->before_hz : change->after_hz);
        for (int ms = 0; ms < 1000; ms += 7)
            world_check(&world, ms * MS);
        world_close(&world);
    }
}

Test(clock_doubts, rate_is_far_from_the_declared_one_beyond_1000_ppm)
{
    static const double ppms[] = { -1300, -900, 0, 900, 1300 };
    for (size_t i = 0; i < 2 * SWL_COUNT(ppms); i++) {
        struct world world = plain_world(64);
        double ppm = ppms[i / 2];
        world.hz *= 1 + ppm / 1e6;
        tell_truth(&world, 0, 100, i % 2 ? SWL_FACT_DIRECT : SWL_FACT_PASSIVE);
        const struct swl_clock_report *report = world_solve(&world);
        cr_assert_eq(report->far_from_declared, fabs(ppm) > 1000);
        cr_assert_eq(report->may_sleep, ppm < -1000 && i % 2 == 0);
        check_all(&world, 1, 99, report->may_sleep ? 3000 : 300);
        world_close(&world);
    }
}

/* Answers 10 ms apart from a counter at half its declared rate, and a marker between each two. */
static bool may_sleep(bool eager, int markers, double share, double late_ns)
{
    struct world world = plain_world(64);
    world.counter.declared_hz *= 2;
    world.counter.eager = eager;
    for (int i = 0; i <= 20; i++) {
        double ns = (i + share) * 10 * MS;
        claim(&world, i * 10 * MS, i * 10 * MS, SWL_FACT_PASSIVE);
        if (i < markers)
            claim(&world, ns, ns + late_ns, SWL_FACT_PASSIVE)->after.ns = SWL_HOST_NEVER;
    }
    bool may = world_solve(&world)->may_sleep;
    world_close(&world);
    return may;
}

Test(clock_doubts, eight_markers_seen_promptly_between_answers_rule_out_sleep)
{
    cr_assert(!may_sleep(false, 8, 0.5, 0.5 * MS) && may_sleep(false, 7, 0.5, 0.5 * MS));
    cr_assert(may_sleep(false, 20, 0.5, 0.8 * MS));
    cr_assert(!may_sleep(false, 20, 0.3, 0) && !may_sleep(false, 20, 0.7, 0));
    cr_assert(may_sleep(false, 20, 0.2, 0) && may_sleep(false, 20, 0.8, 0));
    cr_assert(!may_sleep(true, 8, 0.1, 2 * MS) && may_sleep(true, 7, 0.1, 2 * MS));
    cr_assert(may_sleep(true, 20, 0.1, 3 * MS));
}

Test(clock_doubts, counter_stands_still_once_sixteen_steps_are_overdue)
{
    static const struct {
        uint64_t hz;
        uint32_t step_ticks;
        int ms;
        bool moves, still;
    } cases[] = { { 1000, 1, 15, false, false }, { 1000, 1, 18, false, true },
                  { 0, 1, 15, false, false },    { 0, 1, 18, false, true },
                  { 4000, 4, 15, false, false }, { 4000, 4, 18, false, true },
                  { 1000, 1, 18, true, false } };
    for (size_t i = 0; i < SWL_COUNT(cases); i++) {
        struct world world = plain_world(64);
        world.counter.declared_hz = cases[i].hz;
        world.counter.step_ticks = cases[i].step_ticks;
        for (int ms = 0; ms <= cases[i].ms; ms++)
            claim(&world, cases[i].moves && ms == cases[i].ms ? MS : 0, ms * MS, SWL_FACT_POLL);
        cr_assert_eq(world_solve(&world)->faults.stands_still, cases[i].still, "case %zu", i);
        world_close(&world);
    }
}

static bool counts_down(uint32_t bits, int falls, int rises, enum swl_fact_source source)
{
    struct world world = plain_world(bits);
    for (int i = 0; i <= falls + rises; i++)
        claim(&world, abs(falls - i) * MS, i * MS, source);
    bool down = world_solve(&world)->faults.counts_down;
    world_close(&world);
    return down;
}

Test(clock_doubts, counter_counts_down_if_the_lanes_see_it_fall_four_times_and_seldom_rise)
{
    cr_assert(counts_down(64, 4, 0, SWL_FACT_POLL) && !counts_down(64, 3, 0, SWL_FACT_POLL));
    cr_assert(counts_down(32, 9, 1, SWL_FACT_POLL) && !counts_down(32, 8, 1, SWL_FACT_POLL));
    cr_assert(!counts_down(64, 9, 0, SWL_FACT_DIRECT));
    cr_assert(!counts_down(24, 9, 0, SWL_FACT_POLL), "a wrap explains each fall");
}

Test(clock_doubts, facts_that_touch_have_no_order_and_show_no_fall)
{
    for (int gap_ns = 0; gap_ns <= 1; gap_ns++) {
        struct world world = plain_world(64);
        for (int i = 0; i <= 4; i++)
            claim(&world, (4 - i) * MS, i * (2 * FACT_NS + gap_ns), SWL_FACT_POLL);
        cr_assert_eq(world_solve(&world)->faults.counts_down, gap_ns == 1);
        world_close(&world);
    }
}

/* The lanes' facts lie between readings of the register: so many ahead of them, or behind. */
static bool is_foreign(int agreeing, int off, double off_ns, bool sightings)
{
    struct world world = plain_world(64);
    for (int i = 0; i <= 20; i++) /* in no order */
        claim(&world, i * 8 % 21 * MS, i * 8 % 21 * MS, SWL_FACT_DIRECT);
    for (int i = 0; i < agreeing + off; i++) {
        double ns = (i + 5.5) * MS;
        struct swl_fact *fact = claim(&world, ns + (i < off ? off_ns : 0), ns, SWL_FACT_PASSIVE);
        fact->after.ns = sightings ? SWL_HOST_NEVER : fact->after.ns;
    }
    const struct swl_clock_report *report = world_solve(&world);
    bool foreign = report->faults.foreign_register;
    cr_assert_eq(report->facts, (uint64_t)(agreeing + off + 21 * !foreign));
    world_close(&world);
    return foreign;
}

Test(clock_doubts, register_is_foreign_if_most_of_the_lanes_facts_contradict_it)
{
    cr_assert(is_foreign(2, 3, 0.7 * MS, false) && is_foreign(2, 3, -0.7 * MS, false));
    cr_assert(!is_foreign(3, 3, 0.7 * MS, false) && !is_foreign(0, 3, 0.4 * MS, false));
    cr_assert(is_foreign(2, 3, 0.7 * MS, true) && !is_foreign(3, 3, 0.7 * MS, true));
    cr_assert(!is_foreign(0, 3, -3 * MS, true), "a marker may be seen late");
}

/* Each marker is three quarters of a period old when it is seen, and so seems yet to come. */
Test(clock_doubts, old_sightings_of_a_narrow_counter_do_not_make_its_register_foreign)
{
    struct world world = plain_world(30);
    for (int second = 2; second < 20; second += 2) {
        claim(&world, (second - 0.8) * SECOND, second * SECOND - 10 * US, SWL_FACT_PASSIVE)
            ->after.ns = SWL_HOST_NEVER;
        claim(&world, second * SECOND, second * SECOND, SWL_FACT_DIRECT);
    }
    cr_assert(!world_solve(&world)->faults.foreign_register);
    world_close(&world);
}

Test(clock_doubts, join_allows_for_the_errors_of_all_four_stamps_and_of_the_one_it_places)
{
    for (int64_t which = 0; which < 5; which++) {
        int64_t errors[5] = { 0 }, own_ns = 5000000000, axis_ns = 9000000000;
        errors[which] = 10000;
        struct swl_meeting meeting = { { { own_ns, errors[0] }, { own_ns + 100, errors[1] } },
                                       { { axis_ns, errors[2] }, { axis_ns + 100, errors[3] } } };
        struct swl_join *join;
        struct swl_error error;
        cr_assert_eq(swl_join_open(&meeting, 1, &join, &error), 0);
        struct swl_placement placed = swl_join_place(join, &(struct swl_clock_cursor){ 0 },
                                                     (struct swl_placement){ own_ns, errors[4] });
        int64_t earliest_ns = axis_ns - 100 - errors[1] - errors[2] - errors[4];
        int64_t latest_ns = axis_ns + 100 + errors[0] + errors[3] + errors[4];
        cr_assert(placed.ns - placed.error_ns <= earliest_ns &&
                      placed.ns + placed.error_ns >= latest_ns &&
                      placed.error_ns < (latest_ns - earliest_ns) / 2 + 100,
                  "%jd", (intmax_t)which);
        swl_join_close(join);
    }
}

/* They hardly measure a rate, so the drift that hosts are taken to keep bounds what follows. */
Test(clock_doubts, join_by_two_close_barriers_is_bounded_by_the_expected_drift)
{
    struct swl_meeting meetings[2];
    struct swl_join *join;
    struct swl_error error;
    for (int64_t i = 0; i < 2; i++) {
        struct swl_placement enter = { 1000000000 + i * 100000, 0 },
                             leave = { enter.ns + 10000, 0 };
        meetings[i].own.enter = meetings[i].axis.enter = enter;
        meetings[i].own.leave = meetings[i].axis.leave = leave;
    }
    cr_assert_eq(swl_join_open(meetings, 2, &join, &error), 0);
    struct swl_placement later = swl_join_place(join, &(struct swl_clock_cursor){ 0 },
                                                (struct swl_placement){ 2000000000, 0 });
    cr_assert(later.error_ns > 900 * SWL_JOIN_DRIFT_PPM &&
                  later.error_ns < 1200 * SWL_JOIN_DRIFT_PPM,
              "%jd ns", (intmax_t)later.error_ns);
    swl_join_close(join);
}
