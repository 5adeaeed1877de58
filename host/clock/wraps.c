/*
 * Counts how often a narrow counter wrapped between its facts, without trusting its declared rate.
 *
 * Facts form chains. Within a chain a range of rates predicts each next fact closely enough that
 * one number of wraps fits. A chain starts by trying every number of wraps between two facts
 * against those that follow. Rates here only choose between whole wraps, and no bound rests on
 * their rounding, so they are doubles.
 */
#include "clock/solver.h"

#include <math.h>
#include <stdlib.h>

#define UNKNOWN INT64_MIN
#define RATE_SLACK (2.5e-6 * SWL_CLOCK_WANDER_PPM)
#define TRIAL_FACTS 48
#define MOST_TRIALS 16384
#define MOST_LOOSE_FACTS 8
#define MOST_SKIPPED_FACTS 256
/* Of a wrong rate fitting as well as it did: for a part of the facts, and for all that were tried.
 */
#define PROOF_ODDS 1e-9
#define SURVIVAL_ODDS 1e-4
/* A sighting's age is unknown, so it is of use only if a wrap takes far longer than a drain. */
#define SIGHTING_PERIOD_NS 1e8

struct rates {
    double least, most; /* ticks per nanosecond */
};

struct counted {
    const struct swl_fact *fact;
    int64_t ticks;
};

struct chain {
    struct counted base;   /* its first fact */
    struct counted anchor; /* the one that predicts best */
    struct counted last;
    struct rates rates;
    double odds; /* that all of its facts would have fitted by chance */
};

struct unwrapping {
    struct swl_clock *clock;
    const struct swl_fact *facts; /* in the order of `by` */
    int64_t *counts;
    size_t count;
    double period_ticks;
};

/* The advances from one fact to another that the counter's width and a range of rates allow. */
struct advances {
    int64_t first_ticks;
    double count, room_ticks;
};

enum verdict {
    FITS,
    TOO_LOOSE,
    MISFITS,
};

static bool is_two_sided(const struct swl_fact *fact)
{
    return fact->after.ns != SWL_HOST_NEVER;
}

static double width_ns(const struct swl_fact *fact)
{
    return (double)(fact->by.ns - fact->after.ns + 1);
}

static struct advances advances_within(const struct unwrapping *work, const struct swl_fact *from,
                                       const struct swl_fact *to, double least, double most)
{
    double limit = (double)SWL_CLOCK_MAX / 4, step = (double)work->clock->step_ticks;
    least = fmax(-limit, fmin(floor(least - step), limit));
    most += step;
    uint64_t offset =
        (to->at.ticks - from->at.ticks - (uint64_t)(int64_t)least) & work->clock->mask;
    int64_t first = (int64_t)least + (int64_t)offset;
    return (struct advances){ first, floor((most - (double)first) / work->period_ticks) + 1,
                              most - least };
}

static struct advances advances_at(const struct unwrapping *work, const struct swl_fact *from,
                                   const struct swl_fact *to, struct rates rates)
{
    double least_ns = (double)(to->after.ns - from->by.ns - 1);
    double most_ns = (double)(to->by.ns + 1 - from->after.ns);
    return advances_within(work, from, to, least_ns * (least_ns < 0 ? rates.most : rates.least),
                           most_ns * (most_ns < 0 ? rates.least : rates.most));
}

static void narrow_rates(const struct unwrapping *work, struct rates *rates, struct counted a,
                         struct counted b)
{
    struct counted from = a.fact < b.fact ? a : b, to = a.fact < b.fact ? b : a;
    double ticks = (double)(to.ticks - from.ticks), step = (double)work->clock->step_ticks;
    double least_ns = (double)(to.fact->after.ns - from.fact->by.ns - 1);
    double most_ns = (double)(to.fact->by.ns + 1 - from.fact->after.ns);
    rates->least = fmax(rates->least, (ticks - step) / most_ns * (1 - RATE_SLACK));
    if (least_ns > 0)
        rates->most = fmin(rates->most, (ticks + step) / least_ns * (1 + RATE_SLACK));
}

static enum verdict extend(const struct unwrapping *work, struct chain *chain, struct counted next)
{
    struct rates rates = chain->rates;
    narrow_rates(work, &rates, chain->base, next);
    narrow_rates(work, &rates, chain->anchor, next);
    if (rates.least > rates.most || llabs(next.ticks) >= SWL_FACT_REACH)
        return MISFITS;
    double apart_ns = fabs((double)(next.fact->by.ns - chain->anchor.fact->by.ns));
    if ((width_ns(next.fact) - width_ns(chain->anchor.fact)) * rates.most <=
        apart_ns * (rates.most - rates.least))
        chain->anchor = next;
    chain->last = next;
    chain->rates = rates;
    return FITS;
}

/*
 * Over how many readings an advance could have fallen, had the rate been a wrong one. One that
 * claims wraps has to beat a counter that made none and slept, whose readings lie close together.
 */
static double chance_spread_ticks(const struct unwrapping *work, int64_t advance_ticks)
{
    if ((uint64_t)advance_ticks <= work->clock->mask)
        return work->period_ticks;
    return (double)((uint64_t)advance_ticks & work->clock->mask) + 1;
}

static enum verdict follow(const struct unwrapping *work, struct chain *chain,
                           const struct swl_fact *fact)
{
    struct advances advances = advances_at(work, chain->anchor.fact, fact, chain->rates);
    if (advances.count != 1)
        return advances.count > 1 ? TOO_LOOSE : MISFITS;
    struct counted next = { fact, chain->anchor.ticks + advances.first_ticks };
    double spread_ticks = chance_spread_ticks(work, llabs(next.ticks - chain->last.ticks));
    enum verdict verdict = extend(work, chain, next);
    if (verdict == FITS)
        chain->odds *= fmin(advances.room_ticks / spread_ticks, 1);
    return verdict;
}

static struct chain new_chain(const struct swl_fact *fact, struct rates rates)
{
    struct counted first = { fact, 0 };
    return (struct chain){ first, first, first, rates, 1 };
}

static size_t next_two_sided(const struct unwrapping *work, size_t from)
{
    while (from < work->count && !is_two_sided(&work->facts[from]))
        from++;
    return from;
}

/* How many facts from `from` on leave the chain standing; TRIAL_FACTS if none refutes it. */
static int try_chain(const struct unwrapping *work, struct chain *chain, size_t from)
{
    int loose = 0;
    for (int n = 0; n < TRIAL_FACTS && loose < MOST_LOOSE_FACTS; n++, from++) {
        if ((from = next_two_sided(work, from)) == work->count)
            break;
        enum verdict verdict = follow(work, chain, &work->facts[from]);
        if (verdict == MISFITS)
            return n;
        loose = verdict == TOO_LOOSE ? loose + 1 : 0;
    }
    return TRIAL_FACTS;
}

/* The trials of one kind that stood longest. */
struct leaders {
    struct rates rates;
    int stood, count;
};

static void enter(struct leaders *leaders, struct rates rates, int stood)
{
    if (stood > leaders->stood)
        *leaders = (struct leaders){ rates, stood, 0 };
    leaders->count += stood == leaders->stood;
}

/* Facts that touch or overlap set no upper limit to the rate, so a trial skips to one that does. */
static size_t next_apart(const struct unwrapping *work, size_t first)
{
    const struct swl_fact *from = &work->facts[first];
    size_t at = next_two_sided(work, first + 1);
    for (size_t n = 0, next; at < work->count && n < TRIAL_FACTS; n++, at = next) {
        double apart_ns = (double)(work->facts[at].after.ns - from->by.ns);
        if (apart_ns >= fmin(width_ns(from), width_ns(&work->facts[at])) ||
            (next = next_two_sided(work, at + 1)) == work->count)
            break;
    }
    return at;
}

/* Odds alone do not rule the declared rate out: a runner that looks in a rhythm sees others too. */
static bool is_declared_a_rival(const struct unwrapping *work, size_t first, struct rates found)
{
    double declared = (double)work->clock->declared_hz / 1e9, far = SWL_CLOCK_FAR_PPM / 1e6;
    struct rates near = { declared * (1 - far), declared * (1 + far) };
    struct chain chain = new_chain(&work->facts[first], near);
    return declared > 0 && (found.most < near.least || found.least > near.most) &&
           try_chain(work, &chain, first + 1) == TRIAL_FACTS;
}

/* True if the facts leave one number of wraps. The declared rate picks none. */
static bool find_rates(const struct unwrapping *work, size_t first, size_t done,
                       struct rates *rates)
{
    const struct swl_fact *from = &work->facts[first];
    size_t second = next_apart(work, first);
    if (second == work->count) /* a lone fact is a chain only if it is the first or follows one */
        return first == done;
    struct advances advances = advances_at(work, from, &work->facts[second], *rates);
    struct leaders proven = { .stood = -1 }, surviving = { .stood = -1 };
    double survivor_odds = 1;
    for (int wraps = 0; wraps < advances.count && wraps < MOST_TRIALS; wraps++) {
        struct chain chain = new_chain(from, *rates);
        int64_t ticks = advances.first_ticks + wraps * (int64_t)(work->clock->mask + 1);
        if (extend(work, &chain, (struct counted){ &work->facts[second], ticks }) != FITS)
            continue;
        int stood = try_chain(work, &chain, second + 1);
        if (advances.count == 1 || chain.odds < PROOF_ODDS)
            enter(&proven, chain.rates, stood);
        if (stood == TRIAL_FACTS) {
            enter(&surviving, chain.rates, stood);
            survivor_odds = chain.odds * advances.count;
        }
    }
    if (survivor_odds >= SURVIVAL_ODDS || advances.count > MOST_TRIALS)
        surviving.count = 0;
    const struct leaders *winner = proven.count == 1 ? &proven : &surviving;
    if (winner->count != 1 || is_declared_a_rival(work, first, winner->rates))
        return false;
    *rates = winner->rates;
    return true;
}

/* The latest count that it can have: too low a one would only make it looser. */
static int64_t count_sighting(const struct unwrapping *work, const struct chain *chain,
                              const struct swl_fact *fact)
{
    double ns = (double)(fact->by.ns + 1 - chain->last.fact->after.ns);
    /* Where it can, the chain's rate is left out: a sighting may be all that contradicts it. */
    double rate = fmax(chain->rates.most, fmin(swl_clock_fastest_ticks_per_ns(work->clock),
                                               work->period_ticks / 2 / ns));
    double most = rate * ns;
    if (chain->rates.most * ns > work->period_ticks / 2 ||
        chain->rates.most * SIGHTING_PERIOD_NS > work->period_ticks)
        return UNKNOWN;
    struct advances advances =
        advances_within(work, chain->last.fact, fact, -work->period_ticks / 4, most);
    return advances.count == 1 ? chain->last.ticks + advances.first_ticks : UNKNOWN;
}

/* Counts the facts after `first`. Returns the one that breaks the chain, or the end. */
static size_t follow_forward(struct unwrapping *work, struct chain *chain, size_t first)
{
    work->counts[first] = 0;
    for (size_t i = first + 1; i < work->count; i++) {
        const struct swl_fact *fact = &work->facts[i];
        enum verdict verdict = is_two_sided(fact) ? follow(work, chain, fact) : TOO_LOOSE;
        if (verdict == MISFITS)
            return i;
        if (verdict == FITS)
            work->counts[i] = chain->last.ticks;
        else if (!is_two_sided(fact))
            work->counts[i] = count_sighting(work, chain, fact);
    }
    return work->count;
}

/* Counts those before `first` that no chain has, down to `floor`. False if it does not get there.
 */
static bool follow_backward(struct unwrapping *work, struct chain *chain, size_t first,
                            size_t floor)
{
    int loose = 0;
    for (size_t i = first; i-- > floor;) {
        if (!is_two_sided(&work->facts[i]))
            continue;
        enum verdict verdict = follow(work, chain, &work->facts[i]);
        if (verdict == MISFITS)
            return false;
        if (verdict == FITS)
            work->counts[i] = chain->last.ticks;
        loose = verdict == FITS ? 0 : loose + 1;
    }
    return loose < MOST_LOOSE_FACTS;
}

static bool add_blind(struct swl_clock *clock, int64_t first_ns, int64_t last_ns,
                      int64_t resumed_ticks)
{
    struct swl_blind_gap *gap = swl_array_push(&clock->blind);
    if (gap)
        *gap = (struct swl_blind_gap){ first_ns, last_ns, resumed_ticks };
    return gap;
}

/*
 * Finds what to add to the counts of a chain so that they go on from the one before, with the
 * fewest wraps: the counter may have stood still. If it may also have made more, the gap is blind.
 */
static bool link_chains(struct unwrapping *work, const struct chain *before,
                        const struct chain *after, int64_t *offset_ticks)
{
    const struct swl_fact *from = before->last.fact, *to = after->last.fact;
    struct rates rates = { 0, swl_clock_fastest_ticks_per_ns(work->clock) };
    struct advances advances = advances_at(work, from, to, rates);
    /* Between two well-tried rates, the counter is taken to have been no faster than either. */
    if (advances.count > 1 && before->odds < SURVIVAL_ODDS && after->odds < SURVIVAL_ODDS) {
        rates.most = fmax(before->rates.most, after->rates.most);
        advances = advances_at(work, from, to, rates);
    }
    int64_t resumed_ticks = before->last.ticks + advances.first_ticks;
    *offset_ticks = resumed_ticks - after->last.ticks;
    return advances.count == 1 || add_blind(work->clock, from->after.ns, to->by.ns, resumed_ticks);
}

/* The first fact from `from` on at which a chain can start, or the end. */
static size_t start_chain(const struct unwrapping *work, size_t from, struct rates *rates)
{
    size_t done = next_two_sided(work, from);
    for (size_t misses = 0; (from = next_two_sided(work, from)) < work->count; misses++) {
        if (find_rates(work, from, done, rates))
            return from;
        from = SWL_MIN(from + 1 + SWL_MIN(misses / 4, MOST_SKIPPED_FACTS), work->count);
    }
    return from;
}

/*
 * No chain starts anywhere, so every stamp is ambiguous. The outermost facts are set apart at a
 * nominal rate, which leaves a scale on which to put each stamp at its drain.
 */
static bool give_up_counting(struct unwrapping *work)
{
    size_t first = next_two_sided(work, 0), last = work->count - 1;
    if (first == work->count)
        return true;
    while (!is_two_sided(&work->facts[last]))
        last--;
    double hz = work->clock->declared_hz ? (double)work->clock->declared_hz : 1e9;
    double ns = (double)(work->facts[last].by.ns - work->facts[first].by.ns);
    work->counts[first] = 0;
    work->counts[last] = (int64_t)fmin(ns * hz / 1e9, (double)SWL_CLOCK_MAX);
    work->clock->uncounted = true;
    return add_blind(work->clock, 0, SWL_HOST_FOREVER, SWL_CLOCK_MAX);
}

static bool count_facts(struct unwrapping *work)
{
    struct swl_clock *clock = work->clock;
    struct chain before = { 0 };
    for (size_t done = 0, end; done < work->count; done = end) {
        struct rates rates = { 0, swl_clock_fastest_ticks_per_ns(clock) };
        size_t first = start_chain(work, done, &rates);
        if (first == work->count)
            return done ? add_blind(clock, before.last.fact->after.ns, SWL_HOST_FOREVER,
                                    SWL_CLOCK_MAX)
                        : give_up_counting(work);
        struct chain backward = new_chain(&work->facts[first], rates), forward = backward;
        bool whole = follow_backward(work, &backward, first, done);
        end = follow_forward(work, &forward, first);

        backward.odds *= forward.odds;
        forward.odds = backward.odds;

        int64_t offset_ticks = 0;
        if (!done)
            clock->origin = work->facts[first].at.ticks;
        if (done ? !link_chains(work, &before, &backward, &offset_ticks)
                 : !whole && !add_blind(clock, 0, backward.last.fact->by.ns, backward.last.ticks))
            return false;
        for (size_t i = done; i < end; i++)
            if (work->counts[i] != UNKNOWN)
                work->counts[i] += offset_ticks;
        before = forward;
        before.last.ticks = swl_saturate((__int128)before.last.ticks + offset_ticks);
    }
    return true;
}

static int compare_facts(const void *left, const void *right)
{
    const struct swl_fact *a = left, *b = right;
    return (a->by.ns > b->by.ns) - (a->by.ns < b->by.ns);
}

bool swl_clock_unwrap_facts(struct swl_clock *clock)
{
    struct unwrapping work = { clock, clock->wrapped.items, NULL, clock->wrapped.count,
                               (double)clock->mask + 1 };
    if (!work.count)
        return true;
    qsort(clock->wrapped.items, work.count, sizeof *work.facts, compare_facts);
    if (!(work.counts = calloc(work.count, sizeof *work.counts)))
        return false;
    for (size_t i = 0; i < work.count; i++)
        work.counts[i] = UNKNOWN;
    bool ok = count_facts(&work);
    for (size_t i = 0; ok && i < work.count; i++)
        if (work.counts[i] > -SWL_FACT_REACH && work.counts[i] < SWL_FACT_REACH)
            ok = swl_clock_add_points(clock, &work.facts[i], work.counts[i]);
    free(work.counts);
    return ok;
}
