#include "record/facts/sampler.h"

#include "base/array.h"

#include <math.h>
#include <stdlib.h>

#define PERIOD_NS 10000000
/*
 * Between facts the bound grows by the wander: by 0.5 us at most in a period. So narrow facts are
 * kept more often while markers flow, and so are those of a counter that may be stopping.
 */
#define DENSE_PERIOD_NS 1500000
#define NARROW_NS 2000
#define SLOW_SHARE 0.99
#define SURPRISES_A_PERIOD 4
/* Facts beyond those of each PERIOD_NS. It limits what reading a long capture needs. */
#define SPARE_FACTS 2000000
#define RATE_BASELINE_NS 250000000
#define RESTATED_FACTS 16
/* A counter that can wrap within a period needs a run of close facts to reveal its rate. */
#define QUICK_WRAP_BITS 32
#define OPENING_FACTS 16

/* A fact that may come to be stored. */
struct candidate {
    struct swl_fact fact;
    uint64_t serial; /* of its offer, from 1; 0 = there is none */
    bool stored;
};

/* A fact is an upper limit on its tick's time through `by`, and a lower one through `after`. */
enum role {
    BEST_UPPER,
    BEST_LOWER,
    LAST_UPPER,
    LAST_LOWER,
    ROLES
};

struct recent_facts {
    struct swl_fact facts[RESTATED_FACTS];
    size_t total;
};

struct swl_sampler {
    struct swl_facts_header header;
    double modulus_ticks, step_ticks;
    uint64_t mask;
    double ticks_per_ns; /* rough; 0 = unknown */
    struct candidate rate_base, next_rate_base;
    struct candidate roles[ROLES];
    double declared_ticks_per_ns;
    int64_t period_began_ns, marker_seen_ns;
    int64_t spare_facts;
    unsigned surprises; /* in this period */
    uint64_t offers;
    unsigned opening_facts; /* so many more with a lower limit are kept whatever their worth */
    SWL_ARRAY(struct swl_fact) kept;
    struct recent_facts recent_lowers, recent_others; /* apart, since lower limits can be rare */
};

struct swl_sampler *swl_sampler_open(const struct swl_facts_header *header,
                                     const struct swl_counter_info *counter)
{
    struct swl_sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler)
        return NULL;
    unsigned bits = counter->bits && counter->bits < 64 ? counter->bits : 64;
    sampler->header = *header;
    sampler->mask = UINT64_MAX >> (64 - bits);
    sampler->step_ticks = counter->step_ticks;
    sampler->modulus_ticks = (double)sampler->mask + 1;
    sampler->ticks_per_ns = sampler->declared_ticks_per_ns = (double)counter->declared_hz / 1e9;
    sampler->spare_facts = SPARE_FACTS;
    sampler->opening_facts = bits < QUICK_WRAP_BITS ? OPENING_FACTS : 1;
    return sampler;
}

static bool has_lower(const struct swl_fact *fact)
{
    return fact->after.ns != SWL_HOST_NEVER;
}

static bool has_upper(const struct swl_fact *fact)
{
    return fact->by.ns != SWL_HOST_FOREVER;
}

static double width_ns(const struct swl_fact *fact)
{
    return has_lower(fact) && has_upper(fact) ? (double)(fact->by.ns - fact->after.ns) : INFINITY;
}

/* Of the differences that the counter's width allows, the one nearest to what the rate expects. */
static double ticks_between(const struct swl_sampler *sampler, const struct swl_fact *from,
                            const struct swl_fact *to, int64_t elapsed_ns)
{
    double ticks = (double)((to->at.ticks - from->at.ticks) & sampler->mask);
    double expected = (double)elapsed_ns * sampler->ticks_per_ns;
    return ticks + round((expected - ticks) / sampler->modulus_ticks) * sampler->modulus_ticks;
}

/* How much tighter `fact` is than `best` in that role, were the rate as it has been. */
static double gain_ns(const struct swl_sampler *sampler, const struct swl_fact *fact,
                      const struct swl_fact *best, enum role role)
{
    if (sampler->ticks_per_ns <= 0)
        return width_ns(fact) < width_ns(best) ? 1 : -1;
    int64_t elapsed_ns =
        role == BEST_UPPER ? fact->by.ns - best->by.ns : fact->after.ns - best->after.ns;
    double early_ns =
        ticks_between(sampler, best, fact, elapsed_ns) / sampler->ticks_per_ns - (double)elapsed_ns;
    return role == BEST_UPPER ? early_ns : -early_ns;
}

/* No fact can be looser than it is wide, but for the counter's step and the rate's roughness. */
static bool is_surprise(const struct swl_sampler *sampler, double gain, const struct swl_fact *fact,
                        const struct swl_fact *best)
{
    double slack_ns = NARROW_NS + sampler->step_ticks / sampler->ticks_per_ns;
    return gain > width_ns(best) + slack_ns || -gain > width_ns(fact) + slack_ns;
}

static void update_rate(struct swl_sampler *sampler, const struct candidate *latest)
{
    if (!sampler->rate_base.serial)
        sampler->rate_base = sampler->next_rate_base = *latest;
    int64_t elapsed_ns = latest->fact.by.ns - sampler->rate_base.fact.by.ns;
    if (elapsed_ns >= PERIOD_NS) {
        double ticks = ticks_between(sampler, &sampler->rate_base.fact, &latest->fact, elapsed_ns);
        sampler->ticks_per_ns = fmax(ticks / (double)elapsed_ns, 0);
    }
    if (latest->fact.by.ns - sampler->next_rate_base.fact.by.ns >= RATE_BASELINE_NS) {
        sampler->rate_base = sampler->next_rate_base;
        sampler->next_rate_base = *latest;
    }
}

/* Stores it once, however many roles it has. */
static bool store(struct swl_sampler *sampler, struct candidate *candidate)
{
    if (!candidate->serial || candidate->stored)
        return true;
    struct swl_fact *kept = swl_array_push(&sampler->kept);
    if (!kept)
        return false;
    *kept = candidate->fact;
    struct recent_facts *recent =
        has_lower(kept) ? &sampler->recent_lowers : &sampler->recent_others;
    recent->facts[recent->total++ % RESTATED_FACTS] = *kept;
    candidate->stored = true;
    for (int role = 0; role < ROLES; role++)
        sampler->roles[role].stored |= sampler->roles[role].serial == candidate->serial;
    return true;
}

/* In the order of their offers, in which they pack best. */
static bool store_pair(struct swl_sampler *sampler, enum role upper, enum role lower)
{
    struct candidate *a = &sampler->roles[upper], *b = &sampler->roles[lower];
    return store(sampler, a->serial < b->serial ? a : b) &&
           store(sampler, a->serial < b->serial ? b : a);
}

static bool end_period(struct swl_sampler *sampler)
{
    if (!store_pair(sampler, BEST_UPPER, BEST_LOWER))
        return false;
    if (sampler->roles[BEST_UPPER].serial)
        update_rate(sampler, &sampler->roles[BEST_UPPER]);
    sampler->surprises = 0;
    sampler->roles[BEST_UPPER] = sampler->roles[BEST_LOWER] = (struct candidate){ 0 };
    return true;
}

/* Facts that contradict each other are both stored: they are all that shows a counter's stops. */
static bool compete(struct swl_sampler *sampler, struct candidate *offer, enum role best,
                    enum role last)
{
    struct candidate *holder = &sampler->roles[best];
    double gain = holder->serial ? gain_ns(sampler, &offer->fact, &holder->fact, best) : 1;
    if (holder->serial && sampler->surprises < SURPRISES_A_PERIOD && sampler->spare_facts > 0 &&
        is_surprise(sampler, gain, &offer->fact, &holder->fact)) {
        sampler->surprises++;
        sampler->spare_facts -= 2;
        if (!store(sampler, holder) || !store(sampler, offer))
            return false;
        gain = 1;
    }
    if (gain > 0)
        *holder = *offer;
    /* An answer that was watched is offered after markers that were seen later. */
    if (!sampler->roles[last].serial || offer->fact.by.ns >= sampler->roles[last].fact.by.ns)
        sampler->roles[last] = *offer;
    return true;
}

static bool is_period_over(struct swl_sampler *sampler, int64_t now_ns)
{
    const struct candidate *best = &sampler->roles[BEST_LOWER];
    int64_t age_ns = now_ns - sampler->period_began_ns;
    if (age_ns >= PERIOD_NS || age_ns < DENSE_PERIOD_NS)
        return age_ns >= PERIOD_NS;
    bool dense = sampler->spare_facts > 0 && now_ns - sampler->marker_seen_ns < PERIOD_NS &&
                 best->serial &&
                 (width_ns(&best->fact) < NARROW_NS ||
                  sampler->ticks_per_ns < SLOW_SHARE * sampler->declared_ticks_per_ns);
    sampler->spare_facts -= dense ? 2 : 0;
    return dense;
}

void swl_sampler_note_markers(struct swl_sampler *sampler, struct swl_host_time seen)
{
    sampler->marker_seen_ns = seen.ns;
}

bool swl_sampler_offer(struct swl_sampler *sampler, const struct swl_fact *fact)
{
    int64_t now_ns = has_upper(fact) ? fact->by.ns : fact->after.ns;
    if (now_ns == SWL_HOST_NEVER)
        return true;
    struct candidate offer = { *fact, ++sampler->offers, false };
    if (offer.serial == 1 || is_period_over(sampler, now_ns)) {
        if (!end_period(sampler))
            return false;
        sampler->period_began_ns = now_ns;
    }
    if ((has_upper(fact) && !compete(sampler, &offer, BEST_UPPER, LAST_UPPER)) ||
        (has_lower(fact) && !compete(sampler, &offer, BEST_LOWER, LAST_LOWER)))
        return false;
    bool opening = has_lower(fact) && sampler->opening_facts;
    sampler->opening_facts -= opening;
    return opening || offer.serial == 1 ? store(sampler, &offer) : true;
}

static int write_facts(const struct swl_sampler *sampler, const struct swl_fact *facts,
                       size_t count, struct swl_writer *writer, struct swl_error *error)
{
    struct swl_facts_header header = sampler->header;
    header.count = (uint32_t)count;
    return count ? swl_writer_facts(writer, &header, facts, error) : 0;
}

bool swl_sampler_take(struct swl_sampler *sampler, const struct swl_fact **facts, size_t *count)
{
    if (!store_pair(sampler, BEST_UPPER, BEST_LOWER) ||
        !store_pair(sampler, LAST_UPPER, LAST_LOWER))
        return false;
    *facts = sampler->kept.items;
    *count = sampler->kept.count;
    sampler->kept.count = 0;
    return true;
}

int swl_sampler_write(struct swl_sampler *sampler, struct swl_writer *writer,
                      struct swl_error *error)
{
    const struct swl_fact *facts;
    size_t count;
    if (!swl_sampler_take(sampler, &facts, &count))
        return swl_fail_memory(error);
    return write_facts(sampler, facts, count, writer, error);
}

static size_t copy_recent(const struct recent_facts *recent, struct swl_fact *to)
{
    size_t count = SWL_MIN(recent->total, RESTATED_FACTS);
    for (size_t i = 0; i < count; i++)
        to[i] = recent->facts[(recent->total - count + i) % RESTATED_FACTS];
    return count;
}

int swl_sampler_restate(struct swl_sampler *sampler, struct swl_writer *writer,
                        struct swl_error *error)
{
    struct swl_fact facts[2 * RESTATED_FACTS];
    size_t count = copy_recent(&sampler->recent_lowers, facts);
    count += copy_recent(&sampler->recent_others, facts + count);
    return write_facts(sampler, facts, count, writer, error);
}

void swl_sampler_close(struct swl_sampler *sampler)
{
    if (sampler)
        free(sampler->kept.items);
    free(sampler);
}
