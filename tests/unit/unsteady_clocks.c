/*
 * Counters that sleep, halt, stop, vary or are declared wrongly, each followed by a made-up runner
 * through the real sampler, solver and unwrapper. No stamp may lie outside its bound.
 */
#include "record/facts/sampler.h"
#include "synthetic.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#define CLOCKS 10500
#define MOST_STAMPS 512
/* A stop much shorter than the facts are wide contradicts none: docs/clocks.md says so. */
#define LEAST_STOP_NS (4 * MS)

enum habit {
    STEADY,
    SLEEPS_IN_RHYTHM,
    SLEEPS_AT_RANDOM,
    IS_HALTED,
    STOPS_FOR_GOOD,
    COUNTS_INSTRUCTIONS,
    SCALES,
    HABITS
};

enum evidence {
    DIRECT,
    POLL,
    PASSIVE,
    PASSIVE_BATCHED,
    EVIDENCES
};

struct stamp {
    double ns, after_ns, by_ns;
};

struct run {
    struct world world;
    enum habit habit;
    enum evidence evidence;
    double end_ns, marker_gap_ns;
    struct swl_sampler *samplers[2]; /* of the lane's facts, and of the register's */
    struct stamp stamps[MOST_STAMPS];
    size_t stamped, published, drained;
    size_t leg;
    double next_marker_ns, answer_ns, answered_ping_ns;
};

static void script_sleep(struct run *run)
{
    struct world *world = &run->world;
    double awake_ns = world_scale(world, 500 * US, 8 * MS);
    double asleep_ns = world_scale(world, LEAST_STOP_NS, 15 * MS);
    for (double ns = awake_ns; ns < run->end_ns;) {
        bool varies = run->habit == SLEEPS_AT_RANDOM;
        world_set_rate(world, ns, 0);
        world_set_rate(world, ns += asleep_ns * (varies ? world_between(world, 1, 2) : 1), 1);
        ns += awake_ns * (varies ? world_between(world, 0.2, 3) : 1);
    }
}

static void script(struct run *run)
{
    struct world *world = &run->world;
    double ns = world_between(world, 0.2, 0.5) * run->end_ns;
    switch (run->habit) {
    case STEADY:
        world_wander(world, 0, run->end_ns, 1);
        break;
    case IS_HALTED:
        for (unsigned halts = 1 + world->seed % 3; halts--; ns += world_scale(world, MS, 30 * MS)) {
            double halt_ns = world_scale(world, LEAST_STOP_NS, 150 * MS);
            world_set_rate(world, ns, 0);
            world_set_rate(world, ns += halt_ns, 1);
            run->end_ns += halt_ns;
        }
        break;
    case STOPS_FOR_GOOD:
        world_set_rate(world, ns, 0);
        break;
    case COUNTS_INSTRUCTIONS:
        for (ns = 0; ns < run->end_ns;) {
            world_set_rate(world, ns, world_scale(world, 0.02, 3));
            ns += world_scale(world, MS, 10 * MS);
        }
        break;
    case SCALES:
        world_set_rate(world, ns, world->seed % 2 ? 0.5 : 2);
        break;
    default:
        script_sleep(run);
    }
}

static void offer(struct run *run, double ns, double after_ns, double by_ns,
                  enum swl_fact_source source)
{
    struct swl_fact fact = {
        world_stamp(&run->world, ns), { SWL_HOST_NEVER }, world_host(&run->world, by_ns), source
    };
    if (isfinite(after_ns))
        fact.after = world_host(&run->world, after_ns);
    else
        swl_sampler_note_markers(run->samplers[run->evidence == DIRECT], fact.by);
    if (!swl_sampler_offer(run->samplers[source == SWL_FACT_DIRECT], &fact))
        abort();
}

static bool is_running(const struct run *run)
{
    return run->habit == STOPS_FOR_GOOD || !run->leg ||
           run->world.legs.items[run->leg - 1].ticks_per_ns > 0;
}

static void answer(struct run *run, double ns, double ping_ns)
{
    if (run->answered_ping_ns != ping_ns)
        run->answer_ns = ns;
    run->answered_ping_ns = ping_ns;
}

/* The device's life from one ping to the next. It answers on waking, and at each block's end. */
static void live(struct run *run, double ping_ns, double until_ns)
{
    for (;;) {
        bool has_leg = run->leg < run->world.legs.count;
        double leg_ns = has_leg ? run->world.legs.items[run->leg].from_ns : INFINITY;
        double ns = fmin(leg_ns, run->next_marker_ns);
        if (ns >= until_ns)
            return;
        if (ns == leg_ns) {
            bool slept = !is_running(run);
            run->leg++;
            if (slept)
                answer(run, ns, ping_ns);
            continue;
        }
        run->next_marker_ns += run->marker_gap_ns * world_between(&run->world, 0.5, 1.5);
        if (!is_running(run) || run->stamped == MOST_STAMPS)
            continue;
        run->stamps[run->stamped++].ns = ns;
        bool turns = run->stamped % 4 == 0;
        if (turns || run->evidence != PASSIVE_BATCHED)
            run->published = run->stamped;
        if (turns)
            answer(run, ns, ping_ns);
    }
}

static void drain(struct run *run, double ping_ns, double now_ns)
{
    if (run->drained < run->published)
        offer(run, run->stamps[run->published - 1].ns, INFINITY, now_ns, SWL_FACT_PASSIVE);
    for (; run->drained < run->published; run->drained++) {
        run->stamps[run->drained].after_ns = ping_ns;
        run->stamps[run->drained].by_ns = now_ns;
    }
    if (run->answered_ping_ns == ping_ns)
        offer(run, run->answer_ns, ping_ns, now_ns, SWL_FACT_PASSIVE);
    double width_ns = world_scale(&run->world, 100, 1500);
    if (run->evidence == DIRECT || (run->evidence == POLL && is_running(run)))
        offer(run, now_ns, now_ns - width_ns / 3, now_ns + width_ns * 2 / 3,
              run->evidence == DIRECT ? SWL_FACT_DIRECT : SWL_FACT_POLL);
}

static void record(struct run *run)
{
    struct world *world = &run->world;
    struct swl_facts_header header = { 0 };
    for (int i = 0; i < 2; i++)
        if (!(run->samplers[i] = swl_sampler_open(&header, &world->counter)))
            abort();
    double ping_ns = -200 * US;
    answer(run, 0, ping_ns); /* the lane opens */
    for (bool closed = false; !closed;) {
        double now_ns = ping_ns + world_between(world, 1, 1.2) * MS;
        live(run, ping_ns, now_ns - 2 * US);
        if ((closed = now_ns > run->end_ns && is_running(run))) {
            run->published = run->stamped;
            answer(run, now_ns - 2 * US, ping_ns);
        }
        live(run, ping_ns, closed ? 0 : now_ns);
        drain(run, ping_ns, now_ns);
        ping_ns = now_ns;
    }
    for (int i = 0; i < 2; i++) {
        const struct swl_fact *facts;
        size_t count;
        if (!swl_sampler_take(run->samplers[i], &facts, &count) ||
            !swl_array_reserve(&world->facts, world->facts.count + count + 1))
            abort();
        while (count--)
            world->facts.items[world->facts.count++] = *facts++;
        swl_sampler_close(run->samplers[i]);
    }
}

struct tally {
    size_t stamps, sure, tight, wrong_clocks;
};

static void check(struct run *run, struct tally *tally)
{
    struct world *world = &run->world;
    const struct swl_clock_report *report = world_solve(world);
    struct swl_unwrapper unwrapper;
    struct swl_clock_cursor cursor = { 0 };
    swl_unwrapper_start(&unwrapper, world->clock);
    for (const struct stamp *stamp = run->stamps; stamp < run->stamps + run->drained; stamp++) {
        struct swl_count count;
        swl_unwrapper_window(&unwrapper, world->clock, world_host(world, stamp->after_ns),
                             world_host(world, stamp->by_ns));
        bool sure = swl_unwrap(&unwrapper, world->clock, world_stamp(world, stamp->ns), &count);
        struct swl_placement placed = swl_clock_place(world->clock, &cursor, count);
        int64_t off_ns = placed.ns - world_host(world, stamp->ns).ns;
        tally->stamps++;
        tally->sure += sure;
        tally->tight += sure && (double)placed.error_ns < 2 * MS;
        if (sure && (!report->placed || llabs(off_ns) > placed.error_ns)) {
            cr_log_error("seed %u, habit %d, evidence %d, %u bits, declared %.2f: at %.1f of %.1f "
                         "ms, off by %jd ns with a bound of %jd; %ju contradictions",
                         world->seed, run->habit, run->evidence, world->counter.bits,
                         (double)world->counter.declared_hz / world->hz, stamp->ns / MS,
                         run->end_ns / MS, (intmax_t)off_ns, (intmax_t)placed.error_ns,
                         (uintmax_t)report->contradictions);
            tally->wrong_clocks++;
            return;
        }
    }
}

static void follow(unsigned seed, struct tally *tallies)
{
    struct run run = { .world = world_open(seed),
                       .habit = seed % HABITS,
                       .evidence = seed / HABITS % EVIDENCES,
                       .answered_ping_ns = -INFINITY };
    struct world *world = &run.world;
    run.end_ns = world_between(world, 80 * MS, 160 * MS);
    run.marker_gap_ns = world_scale(world, 400 * US, 2 * MS);
    run.next_marker_ns = 5 * US;
    if (world_between(world, 0, 3) < 1) /* a wrap takes 40 ms or more, at its fastest */
        world->counter.bits = (uint32_t)ceil(log2(world->hz * world_scale(world, 0.12, 20)));
    if (run.habit == STEADY || world_between(world, 0, 4) < 1)
        world->counter.declared_hz = (uint64_t)(world->hz * world_scale(world, 0.05, 20));
    world->counter.eager = run.evidence != PASSIVE_BATCHED;
    script(&run);
    record(&run);
    check(&run, &tallies[run.habit]);
    world_close(world);
}

Test(unsteady_clocks, no_time_is_outside_its_bound, .timeout = 300)
{
    struct tally tallies[HABITS] = { 0 };
    for (unsigned seed = 0; seed < CLOCKS; seed++)
        follow(seed, tallies);
    for (const struct tally *tally = tallies; tally < tallies + HABITS; tally++) {
        cr_expect_eq(tally->wrong_clocks, 0, "habit %td: %zu", tally - tallies,
                     tally->wrong_clocks);
        /* Calling all ambiguous, or bounding all by the run's length, would be no answer. */
        cr_expect(tally->sure > tally->stamps / 4 * 3 && tally->tight > tally->stamps / 5,
                  "habit %td: of %zu stamps, %zu are sure and %zu tight", tally - tallies,
                  tally->stamps, tally->sure, tally->tight);
    }
}
