#include "generate.h"

#include "swl_collector.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 40
#define MOST_KEYED 6
#define MS 1000000

/* Steps are known by their place in the script. */
struct actor {
    uint32_t lane, depth, keyed_count;
    size_t nested[DEEPEST], keyed[MOST_KEYED];
    bool open, batched, hung;
    uint64_t next_task;
};

/* Each program leans its own way, so that rare things meet. Odds are one in so many; 0 = never. */
static struct author {
    struct script *script;
    struct actor actors[PROGRAM_LANES];
    uint64_t appetite, keyed_share, ids, keys, task_stride;
    uint64_t drain_odds, launch_odds, reset_odds, slip_odds, link_odds, burst_odds, pause_odds;
    int64_t pace_ns, undrained_ns, patience_ns;
} author;

static unsigned short chance[3];

uint64_t below(uint64_t limit)
{
    return ((uint64_t)nrand48(chance) << 31 | (uint64_t)nrand48(chance)) % limit;
}

static bool one_in(uint64_t odds)
{
    return odds && !below(odds);
}

#define ANY(...) \
    ((const uint64_t[]){ __VA_ARGS__ })[below(sizeof(uint64_t[]){ __VA_ARGS__ } / sizeof(uint64_t))]

static size_t add(const struct actor *actor, struct step step)
{
    step.lane = actor ? actor->lane : 0;
    script_add(author.script, step);
    return author.script->count - 1;
}

static void tell_open_lanes(enum verb verb)
{
    for (struct actor *actor = author.actors; actor < author.actors + PROGRAM_LANES; actor++)
        if (actor->open)
            add(actor, (struct step){ .verb = verb });
}

/* A narrow counter's markers must be published within half a period. */
static void drain(void)
{
    if (author.script->bits < 64)
        tell_open_lanes(FLUSH);
    add(NULL, (struct step){ .verb = DRAIN });
    if (!author.script->direct)
        tell_open_lanes(POLL);
    author.undrained_ns = 0;
}

static void pass_time(int64_t ns)
{
    while (ns) {
        int64_t part_ns = ns < author.patience_ns ? ns : author.patience_ns;
        if (author.script->bits < 64 && part_ns > MS)
            tell_open_lanes(FLUSH);
        add(NULL, (struct step){ WAIT, .value = part_ns });
        ns -= part_ns;
        if ((author.undrained_ns += part_ns) >= author.patience_ns)
            drain();
    }
}

static uint32_t any_name(void)
{
    return (uint32_t)below(PROGRAM_NAMES);
}

static int64_t any_value(void)
{
    return (int64_t)ANY(0, 1, below(1000), -below(1000), below(1ull << 40), 1ull << 63, ~0ull >> 1);
}

static uint64_t next_task(struct actor *actor)
{
    return actor->next_task++ % author.ids * author.task_stride;
}

static void argue(struct actor *actor, uint32_t owner)
{
    while (one_in(3))
        add(actor, (struct step){ ARG, .name = any_name(), .owner = owner, .value = any_value() });
}

static void begin_nested(struct actor *actor, uint32_t name, bool has_task)
{
    actor->nested[actor->depth++] =
        add(actor, (struct step){ BEGIN, .name = name, .has_task = has_task,
                                  .task = has_task ? next_task(actor) : 0 });
}

static void end_nested(struct actor *actor)
{
    size_t begin = actor->nested[--actor->depth];
    assert(author.script->steps);
    uint32_t name = one_in(author.slip_odds) ? any_name() : author.script->steps[begin].name;
    add(actor, (struct step){ END, .name = name, .partner = begin });
}

static void forget_keyed(struct actor *actor, uint64_t which)
{
    actor->keyed[which] = actor->keyed[--actor->keyed_count];
}

static void end_keyed(struct actor *actor, uint64_t which)
{
    struct step end = author.script->steps[actor->keyed[which]];
    end.verb = END_KEYED;
    end.partner = actor->keyed[which];
    add(actor, end);
    forget_keyed(actor, which);
}

/* A key that is in use is first ended, unless the author slips and forgets to. */
static void begin_keyed(struct actor *actor)
{
    struct step begin = { BEGIN_KEYED, .name = (uint32_t)below(2), .has_task = true };
    begin.task = below(author.keys) * author.task_stride;
    for (uint32_t i = 0; i < actor->keyed_count; i++) {
        const struct step *older = &author.script->steps[actor->keyed[i]];
        if (older->name == begin.name && older->task == begin.task)
            (one_in(author.slip_odds / 4) ? forget_keyed : end_keyed)(actor, i);
    }
    actor->keyed[actor->keyed_count++] = add(actor, begin);
    argue(actor, begin.name);
}

/* Between tasks that have just run, or are about to. */
static void add_link(struct actor *actor)
{
    const struct actor *from = &author.actors[below(author.script->lanes)];
    const struct actor *to = &author.actors[below(author.script->lanes)];
    struct step link = { LINK, .name = any_name(), .has_task = true };
    link.source_lane = from->lane;
    link.target_lane = to->lane;
    link.task = (from->next_task + below(5) - 3) % author.ids * author.task_stride;
    link.target_task = (to->next_task + below(5) - 2) % author.ids * author.task_stride;
    add(actor, link);
}

static void run_brief_tasks(struct actor *actor)
{
    uint32_t name = any_name();
    for (uint64_t left = below(45); left-- && actor->depth < DEEPEST;) {
        begin_nested(actor, name, true);
        pass_time((int64_t)below(300));
        end_nested(actor);
        pass_time((int64_t)below(300));
    }
}

/* Something that stands alone: an instant, a sample, or by a slip an end without a begin. */
static void mark_alone(struct actor *actor)
{
    uint32_t name = any_name();
    if (!actor->depth && author.slip_odds && name % 2) /* on a lane of either mode */
        add(actor, (struct step){ END, .name = name });
    if (one_in(author.slip_odds / 4)) {
        add(actor, (struct step){ END_KEYED, .name = 2, .has_task = true, .task = below(3) });
    } else if (!actor->depth && actor->batched && one_in(author.slip_odds / 4)) {
        add(actor, (struct step){ END, .name = name });
    } else if (one_in(2)) {
        add(actor, (struct step){ COUNT, .name = name, .value = any_value() });
    } else {
        add(actor, (struct step){ INSTANT, .name = name });
        argue(actor, name);
    }
}

static void act_keyed(struct actor *actor)
{
    if (actor->keyed_count < MOST_KEYED && (!actor->keyed_count || one_in(2)))
        begin_keyed(actor);
    else
        end_keyed(actor, below(actor->keyed_count));
}

static void act(struct actor *actor)
{
    if (one_in(author.link_odds)) {
        add_link(actor);
    } else if (one_in(author.burst_odds)) {
        run_brief_tasks(actor);
    } else if (below(100) < author.keyed_share) {
        act_keyed(actor);
    } else if (one_in(12)) {
        mark_alone(actor);
    } else if (!actor->depth || (below(100) < author.appetite && actor->depth < DEEPEST)) {
        begin_nested(actor, any_name(), !one_in(3));
    } else if (one_in(4)) {
        argue(actor, author.script->steps[actor->nested[below(actor->depth)]].name);
    } else {
        end_nested(actor);
    }
}

static void launch(struct actor *actor)
{
    *actor = (struct actor){ actor->lane, .open = true, .next_task = one_in(2) * actor->next_task };
    actor->batched = one_in(2);
    add(actor, (struct step){ OPEN, .task = one_in(4), .value = actor->batched ? SWL_BATCHED : 0 });
}

/* Half of all launches end in good order. The others leave spans open, or do not even close. */
static void end_launch(struct actor *actor)
{
    bool tidy = one_in(2);
    while (tidy && actor->keyed_count)
        end_keyed(actor, 0);
    while (tidy && actor->depth)
        end_nested(actor);
    if (tidy || !one_in(3))
        add(actor, (struct step){ .verb = CLOSE });
    actor->open = false;
}

static void reset(void)
{
    if (!one_in(4) || author.script->bits < 64)
        drain();
    for (uint32_t i = 0; i < PROGRAM_LANES; i++)
        author.actors[i] = (struct actor){ .lane = i };
    add(NULL, (struct step){ RESET, .task = below(1000) });
    pass_time(MS);
    if (!one_in(4) || author.script->bits < 64)
        drain();
}

static void take_turn(void)
{
    struct actor *actor = &author.actors[below(author.script->lanes)];
    if (!actor->open)
        launch(actor);
    if (!actor->hung)
        act(actor);
    if (!one_in(8))
        pass_time((int64_t)below((uint64_t)author.pace_ns >> below(8)));
    if (one_in(author.pause_odds))
        pass_time((int64_t)below(9) * 500 * MS);
    if (one_in(60))
        add(actor, (struct step){ .verb = FLUSH });
    actor->hung |= one_in(1500);
    if (one_in(author.launch_odds))
        end_launch(actor);
    if (one_in(author.drain_odds))
        drain();
    if (one_in(author.reset_odds))
        reset();
}

static void choose_counter(struct program *program)
{
    struct script *script = &program->script;
    script->bits = (uint32_t)ANY(64, 64, 64, 64, 64, 32, 24, 16);
    script->hz = script->bits == 64 ? ANY(1000000000, 50000000, 2400000000, 1000000)
                                    : (1ull << script->bits) / ANY(1, 2, 4);
    script->first_ticks = ANY(1000, (1ull << 32) - below(script->hz), 1ull << 52);
    script->direct = !one_in(4);
    program->sleepy = script->bits < 64 && (script->direct ? one_in(4) : program->seed % 4 == 3);
    author.patience_ns = script->bits == 64 ? 2000 * MS : program->sleepy ? 5000l * MS : 100 * MS;
}

static void choose_habits(void)
{
    author.appetite = 25 + below(35);
    author.keyed_share = ANY(0, 10, 25, 60);
    author.ids = ANY(2, 7, 1000000, 1000000);
    author.keys = ANY(1, 3, 1000000);
    author.task_stride = ANY(1, 1, 1000, 0x9e3779b97f4a7c15);
    author.drain_odds = ANY(4, 20, 100);
    author.launch_odds = ANY(0, 20, 200);
    author.reset_odds = ANY(0, 0, 200);
    author.slip_odds = ANY(0, 12, 100);
    author.link_odds = ANY(0, 10, 60);
    author.burst_odds = ANY(0, 80);
    author.pause_odds = ANY(0, 25, 200);
    author.pace_ns = (int64_t)ANY(2000, MS, 100 * MS);
}

static void start(struct program *program, unsigned seed)
{
    uint64_t mixed = (seed + 1ull) * 0x9e3779b97f4a7c15 >> 16;
    memcpy(chance, &mixed, sizeof chance);
    *program =
        (struct program){ .script.names = { "work/a", "copy/b", "work/c", "copy/d", "work/e" },
                          .seed = seed };
    author =
        (struct author){ &program->script,
                         .actors = { { .lane = 0 }, { .lane = 1 }, { .lane = 2 }, { .lane = 3 } } };
}

struct program program_generate(unsigned seed)
{
    struct program program;
    struct script *script = &program.script;
    start(&program, seed);
    script->lanes = 1 + (uint32_t)below(PROGRAM_LANES);
    script->ring_bytes = (uint32_t)ANY(512, 1024, 2048, 16384, 16384);
    script->block_bytes = (uint32_t)ANY(0, 128);
    script->block = one_in(8);
    choose_counter(&program);
    choose_habits();
    uint64_t turns = 20 + below(ANY(50, 400, 800));
    if (one_in(12)) { /* long and slow enough to fill what is kept */
        script->keep_bytes = 64 << 10;
        author.pause_odds = 8;
        turns = 1500;
    }
    while (turns--)
        take_turn();
    if (one_in(3)) {
        tell_open_lanes(CLOSE);
        add(NULL, (struct step){ .verb = FINISH });
    } else if (one_in(2)) {
        pass_time(2000 * MS);
    }
    return program;
}

struct program program_generate_plain(void)
{
    struct program program;
    start(&program, 0);
    program.script.lanes = 3;
    program.script.ring_bytes = 16384;
    program.script.hz = 1000000000;
    program.script.bits = 64;
    author.appetite = 35;
    author.keyed_share = 20;
    author.ids = author.keys = 3;
    author.task_stride = 1;
    author.pace_ns = 1000;
    author.patience_ns = 500 * MS;
    for (int turn = 1; turn <= 320; turn++) {
        take_turn();
        if (turn % 80 == 0) {
            tell_open_lanes(FLUSH);
            pass_time(author.patience_ns);
        }
    }
    return program;
}
