#include "report/diff/change.h"

#include "base/order.h"
#include "report/causes/statistics.h"

#include <math.h>

#define FALSE_ALARMS 0.01   /* the chance, at most, that normal noise makes any name seem slower */
#define FEWEST_SPANS 5      /* beyond a quantile's, or in all, to tell the noise of one run by */
#define FEWEST_REPEATS 3    /* runs beyond each side's first, to tell the noise between runs by */
#define OTHER_SIZE 1.5      /* times the median */
#define MISLEADING_MEDIAN 3 /* a mean so many times as long is the time of a few long spans */

const char *const swl_metric_words[] = { "median", "mean", "p99", "max", "total", "self", NULL };
const char *const swl_change_words[] = { "slower", "vanished", "too_few", "unproven", "noise",
                                         "faster", "new",      "same",    NULL };

static struct swl_reading quantile_reading(const struct swl_quantile *quantile)
{
    double ns = (double)quantile->ns;
    double high_ns = quantile->high_ns == SWL_UNBOUNDED ? INFINITY : (double)quantile->high_ns;
    return (struct swl_reading){ ns, ns - (double)quantile->low_ns, high_ns - ns };
}

/* The mean of all but the longest, which is often a warm-up. The sums may give it no range. */
static struct swl_reading rest_reading(const struct swl_figures *figures)
{
    double count = (double)figures->count, total = (double)figures->sums.total_ns;
    if (count < FEWEST_SPANS)
        return (struct swl_reading){ total / count, INFINITY, INFINITY };
    double most = (double)figures->max_ns, rest = count - 1, mean = (total - most) / rest;
    /* The deviation was rounded, so the largest that it may have been is taken. */
    double squares =
        pow((double)figures->deviation_ns + 0.5, 2) * rest - pow(most - mean, 2) * rest / count;
    double range_ns = squares < 0 ? INFINITY : 2 * sqrt(squares / (rest - 1) / rest);
    return (struct swl_reading){ mean, range_ns, range_ns };
}

/* Among a few spans the median's range reaches up to the longest. The others then say more. */
static struct swl_reading median_reading(const struct swl_figures *figures)
{
    struct swl_reading reading = quantile_reading(&figures->median), rest = rest_reading(figures);
    if (figures->median.high_ns != figures->max_ns || isinf(rest.above_ns) ||
        rest.ns < (double)figures->median.low_ns)
        return reading;
    double range_ns = 1.2533 * rest.above_ns; /* a median's, as if normal */
    reading.above_ns =
        fmin(reading.above_ns,
             fmax((1 + 4 / (double)(figures->count - 2)) * range_ns, reading.below_ns));
    return reading;
}

/* One missing span of any length can move these by any amount. */
static struct swl_reading sum_reading(double ns, double error_ns, const struct swl_sums *sums)
{
    return (struct swl_reading){ ns, sums->lost_at_most ? ns : 2 * error_ns,
                                 sums->lost_at_most || sums->unfinished ? INFINITY : 2 * error_ns };
}

static struct swl_reading reading_of(enum swl_metric metric, const struct swl_figures *figures)
{
    const struct swl_sums *sums = &figures->sums;
    double count = (double)figures->count, error_ns = (double)figures->deviation_ns * sqrt(count);
    switch (metric) {
    case SWL_METRIC_MEDIAN:
        return median_reading(figures);
    case SWL_METRIC_P99:
        return quantile_reading(&figures->p99);
    case SWL_METRIC_MEAN:
        return sum_reading((double)sums->total_ns / count, error_ns / count, sums);
    case SWL_METRIC_TOTAL:
        return sum_reading((double)sums->total_ns, error_ns, sums);
    case SWL_METRIC_SELF:
        return sum_reading((double)sums->self_ns, error_ns, sums);
    default:
        return sum_reading((double)figures->max_ns, 0, sums);
    }
}

bool swl_change_add(struct swl_change_side *side, enum swl_metric metric,
                    const struct swl_figures *figures)
{
    side->count += figures->count;
    side->unfinished += figures->sums.unfinished;
    side->lossy |= figures->sums.lost_at_most > 0;
    if (!figures->count)
        return true;
    return swl_array_append(&side->readings, reading_of(metric, figures)) &&
           swl_array_append(&side->means, rest_reading(figures)) &&
           swl_array_append(&side->tails,
                            (struct swl_reading){ .ns = (double)figures->p99.low_ns });
}

static double median_of(double *values, size_t count)
{
    return count ? swl_median(values, count, values) : NAN;
}

static double typical_ns(const struct swl_readings *readings, double *scratch)
{
    for (size_t run = 0; run < readings->count; run++)
        scratch[run] = readings->items[run].ns;
    return median_of(scratch, readings->count);
}

/*
 * The standard deviation of one run's value, from the runs' distances to their own side's median.
 * Taking the median of those leaves a disturbed run or two without effect. A quiet side must not
 * vouch for a noisy one, so each side's own median is the least that counts.
 */
static double spread_between_runs(const struct swl_change *change, double *scratch)
{
    size_t count = 0;
    double least_ns = 0;
    for (int i = 0; i < SWL_SIDES; i++) {
        const struct swl_change_side *side = &change->sides[i];
        size_t runs = side->readings.count;
        double *own = scratch + count;
        for (size_t run = 0; run < runs; run++)
            own[run] = fabs(side->readings.items[run].ns - side->ns);
        /* The least distance tells nothing: it is zero, or the same as the next. */
        swl_sort_doubles(own, runs);
        least_ns = fmax(least_ns, own[runs / 2]);
        own[0] = own[runs - 1];
        count += runs - 1;
    }
    return count ? 1.4826 * fmax(median_of(scratch, count), least_ns) : 0; /* as if normal */
}

/* How far a side's value may be off towards the other's, by a typical run's own account. */
static double doubt_of(const struct swl_change_side *side, bool upward, double *scratch)
{
    for (size_t run = 0; run < side->readings.count; run++) {
        const struct swl_reading *reading = &side->readings.items[run];
        scratch[run] = upward ? reading->above_ns : reading->below_ns;
    }
    return median_of(scratch, side->readings.count);
}

static bool can_tell_noise(const struct swl_change *change, enum swl_metric metric)
{
    const struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    uint64_t spans = SWL_MIN(old->count, new->count) / (metric == SWL_METRIC_P99 ? 100 : 1);
    return old->readings.count + new->readings.count >= SWL_SIDES + FEWEST_REPEATS ||
           (metric != SWL_METRIC_MAX && spans >= FEWEST_SPANS);
}

static double allowed_ns(const struct swl_change *change, const struct swl_change_rules *rules)
{
    return fmax(rules->threshold * change->sides[SWL_OLD].ns, (double)rules->floor_ns);
}

static enum swl_change_verdict weigh(const struct swl_change *change,
                                     const struct swl_change_rules *rules, double difference_ns)
{
    if (fabs(difference_ns) <= allowed_ns(change, rules))
        return SWL_CHANGE_SAME;
    if (isnan(change->noise_ns))
        return difference_ns > 0 ? SWL_CHANGE_TOO_FEW : SWL_CHANGE_NOISE;
    if (fabs(difference_ns) <= change->noise_ns)
        return SWL_CHANGE_NOISE;
    return difference_ns > 0 ? SWL_CHANGE_SLOWER : SWL_CHANGE_FASTER;
}

/* The more comparisons, the further the luckiest of them strays. */
static double deviations_among(size_t count)
{
    return sqrt(2 * log((double)count / FALSE_ALARMS));
}

static void test_values(struct swl_change *change, const struct swl_change_rules *rules,
                        size_t comparisons, double *scratch)
{
    const struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    bool slower = new->ns > old->ns;
    double spread_ns = spread_between_runs(change, scratch), variance = 0, doubt_ns = 0;
    for (const struct swl_change_side *side = old; side <= new; side++) {
        double own_ns = doubt_of(side, (side == old) == slower, scratch);
        variance += pow(fmax(own_ns / 2, spread_ns), 2) / (double)side->readings.count;
        doubt_ns += own_ns;
    }
    double rounding_ns = (double)rules->step_ns + SWL_QUANTILE_ERROR * (old->ns + new->ns);
    change->noise_ns = can_tell_noise(change, rules->metric)
                           ? fmax(deviations_among(comparisons) * sqrt(variance), rounding_ns)
                           : NAN;
    change->verdict = weigh(change, rules, new->ns - old->ns);
    bool lost_enough = swl_change_is_lossy(change) &&
                       fabs(new->ns - old->ns) - doubt_ns <= allowed_ns(change, rules);
    if (change->verdict != SWL_CHANGE_SAME && (isinf(doubt_ns) || lost_enough))
        change->verdict = SWL_CHANGE_UNPROVEN;
}

/* The change as some of its pairs tell it. It has no `pairs` if they cannot. */
static struct swl_change by_pairs(const struct swl_change *change,
                                  const struct swl_change_rules *rules, size_t comparisons,
                                  struct swl_paired_change paired, double *scratch)
{
    struct swl_change trial = *change;
    struct swl_change_side *old = &trial.sides[SWL_OLD], *new = &trial.sides[SWL_NEW];
    double runs = sqrt(1 / (double)old->readings.count + 1 / (double)new->readings.count);
    double within =
        expm1(swl_deviations_needed(comparisons, paired.freedom) * paired.standard_error);
    double between = deviations_among(comparisons) * spread_between_runs(change, scratch) * runs /
                     fmax(old->ns, 1);
    trial.pairs = paired.pairs;
    trial.fraction = expm1(paired.log_ratio);
    if (change->basis == SWL_BASIS_LONGEST) {
        old->ns = paired.old_ns;
        new->ns = paired.old_ns *(1 + trial.fraction);
    }
    trial.noise_ns = fmax(old->ns * fmax(within, between), (double)rules->step_ns);
    trial.verdict = weigh(&trial, rules, old->ns * trial.fraction);
    return trial;
}

/* Pairs replace the values where they halve the noise, or lessen it for a doubt; they undo no
 * proof. */
static void test_pairs(struct swl_change *change, const struct swl_change_rules *rules,
                       size_t comparisons, struct swl_ratios *ratios, double *scratch)
{
    struct swl_change trial =
        by_pairs(change, rules, comparisons, swl_ratios_weigh(ratios, SWL_ALL_PAIRS), scratch);
    double least_noise_ns =
        (double)rules->step_ns +
        SWL_QUANTILE_ERROR * (change->sides[SWL_OLD].ns + change->sides[SWL_NEW].ns);
    double gain = swl_change_is_unproven_rise(change) ? 1 : 2;
    if (trial.pairs && gain * fmax(trial.noise_ns, least_noise_ns) < change->noise_ns &&
        (change->verdict != SWL_CHANGE_SLOWER || trial.verdict == SWL_CHANGE_SLOWER))
        *change = trial;
}

/* Many short spans that stay as they were must not hide the long ones that did not. */
static void test_longest(struct swl_change *change, const struct swl_change_rules *rules,
                         size_t comparisons, struct swl_ratios *ratios, double *scratch)
{
    struct swl_change longest = *change;
    longest.basis = SWL_BASIS_LONGEST;
    for (enum swl_pair_choice choice = SWL_HEAVY_PAIRS;
         choice <= SWL_LONG_PAIRS && change->verdict != SWL_CHANGE_SLOWER; choice++) {
        struct swl_change trial =
            by_pairs(&longest, rules, 3 * comparisons, swl_ratios_weigh(ratios, choice), scratch);
        /* Among spans of one size, noise chooses the longest, so their rise must be larger. */
        bool of_own_size = trial.sides[SWL_OLD].ns > OTHER_SIZE * longest.sides[SWL_OLD].ns;
        if (trial.pairs && trial.verdict == SWL_CHANGE_SLOWER &&
            (of_own_size || trial.fraction > 2 * rules->threshold))
            *change = trial;
    }
}

/*
 * Without pairs, the long spans show in the mean. A few outliers move
 * that too, so the least that the p99 may be must rise with it.
 */
static void test_means(struct swl_change *change, const struct swl_change_rules *rules,
                       size_t comparisons, double *scratch)
{
    struct swl_change trial = *change;
    struct swl_change_side *old = &trial.sides[SWL_OLD], *new = &trial.sides[SWL_NEW];
    double median_ns = old->ns;
    for (struct swl_change_side *side = old; side <= new; side++) {
        side->readings = side->means;
        side->ns = typical_ns(&side->means, scratch);
    }
    trial.basis = SWL_BASIS_MEAN;
    trial.fraction = new->ns / old->ns - 1;
    test_values(&trial, rules, comparisons, scratch);
    double old_tail_ns = typical_ns(&old->tails, scratch);
    if (typical_ns(&new->tails, scratch) <= (1 + rules->threshold) * old_tail_ns)
        return;
    old->readings = change->sides[SWL_OLD].readings;
    new->readings = change->sides[SWL_NEW].readings;
    bool median_misleads = old->ns > MISLEADING_MEDIAN * median_ns;
    if (trial.verdict == SWL_CHANGE_SLOWER ||
        (median_misleads && swl_change_is_unproven_rise(&trial) &&
         !swl_change_is_unproven_rise(change)))
        *change = trial;
}

static bool judge_alone(struct swl_change *change, const struct swl_change_rules *rules,
                        size_t comparisons, struct swl_ratios *ratios)
{
    struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    double *scratch = calloc(old->readings.count + new->readings.count + 1, sizeof *scratch);
    if (!scratch)
        return false;
    for (struct swl_change_side *side = old; side <= new; side++)
        side->ns = typical_ns(&side->readings, scratch);
    change->noise_ns = NAN;
    change->fraction = old->ns == new->ns ? 0 : new->ns / old->ns - 1;
    if (old->count && new->count) {
        test_values(change, rules, comparisons, scratch);
        if (rules->metric == SWL_METRIC_MEDIAN && !swl_change_is_lossy(change)) {
            test_pairs(change, rules, comparisons, ratios, scratch);
            if (!change->waits && swl_ratios_suffice(ratios))
                test_longest(change, rules, comparisons, ratios, scratch);
            else if (!change->waits && change->verdict != SWL_CHANGE_SLOWER)
                test_means(change, rules, comparisons, scratch);
        }
    } else if (!old->count && !old->unfinished) {
        change->verdict = SWL_CHANGE_NEW;
    } else {
        change->verdict = new->count || new->unfinished ? SWL_CHANGE_UNPROVEN : SWL_CHANGE_VANISHED;
    }
    free(scratch);
    return true;
}

/* Judges each part, and gathers the pairs of them all. */
static bool judge_parts(struct swl_change *change, const struct swl_change_rules *rules,
                        size_t comparisons, struct swl_ratios *all)
{
    struct swl_ratios own = { 0 };
    bool done = true;
    for (size_t i = 0; done && i < change->parts.count; i++) {
        struct swl_change *part = &change->parts.items[i];
        own.pairs.count = own.unpaired = 0;
        done = swl_ratios_add(&own, &part->sides[SWL_OLD].sample, &part->sides[SWL_NEW].sample) &&
               judge_alone(part, rules, comparisons, &own);
        all->unpaired += own.unpaired;
        for (size_t j = 0; done && j < own.pairs.count; j++)
            done = swl_array_append(&all->pairs, own.pairs.items[j]);
    }
    free(own.pairs.items);
    return done;
}

static int gravity_of(const struct swl_change *part)
{
    return part->verdict == SWL_CHANGE_SLOWER ? 2 : swl_change_is_unproven_rise(part);
}

/* A rank decides if it is worse off than the whole, or if it is among a few that slowed that. */
static void hear_parts(struct swl_change *change)
{
    const struct swl_change *worst = change->parts.items;
    size_t alike = 0;
    if (change->parts.count < 2 || change->waits)
        return;
    for (const struct swl_change *part = worst; part < swl_array_end(&change->parts); part++) {
        int order = SWL_ORDER(gravity_of(part), gravity_of(worst));
        alike = order > 0 ? 1 : alike + !order;
        if (order > 0 || (!order && part->fraction > worst->fraction))
            worst = part;
    }
    int gravity = gravity_of(worst);
    bool stands_out = 2 * alike <= change->parts.count && worst->fraction > 1.5 * change->fraction;
    int own = change->verdict == SWL_CHANGE_SLOWER
                  ? 2
                  : change->verdict <= SWL_CHANGE_UNPROVEN || swl_change_is_unproven_rise(change);
    if (!gravity || gravity < own || (gravity == own && !stands_out) ||
        (gravity == 1 && change->verdict == SWL_CHANGE_VANISHED))
        return;
    change->decisive = worst;
    change->alike = alike;
    change->verdict = worst->verdict;
}

bool swl_change_judge(struct swl_change *change, const struct swl_change_rules *rules,
                      const struct swl_change_company *company)
{
    const struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    struct swl_ratios ratios = { 0 };
    bool done = judge_parts(change, rules, company->parts, &ratios) &&
                judge_alone(change, rules, company->names, &ratios);
    free(ratios.pairs.items);
    bool left_a_run = old->readings.count == company->runs[SWL_OLD] &&
                      new->readings.count < company->runs[SWL_NEW];
    if (left_a_run && !new->unfinished && change->verdict != SWL_CHANGE_SLOWER)
        change->verdict = SWL_CHANGE_VANISHED;
    hear_parts(change);
    return done;
}

bool swl_change_is_unproven_rise(const struct swl_change *change)
{
    return change->verdict == SWL_CHANGE_TOO_FEW ||
           (change->verdict == SWL_CHANGE_NOISE && change->fraction > 0);
}

bool swl_change_is_lossy(const struct swl_change *change)
{
    return change->sides[SWL_OLD].lossy || change->sides[SWL_NEW].lossy;
}

uint64_t swl_change_unfinished(const struct swl_change *change)
{
    return change->sides[SWL_OLD].unfinished + change->sides[SWL_NEW].unfinished;
}

bool swl_change_is_doubtful(const struct swl_change *change, bool gated)
{
    return swl_change_is_lossy(change) || swl_change_unfinished(change) ||
           change->verdict == SWL_CHANGE_VANISHED ||
           (gated && swl_change_is_unproven_rise(swl_change_shown(change)));
}

static void free_sides(struct swl_change *change)
{
    for (int side = 0; side < SWL_SIDES; side++) {
        free(change->sides[side].readings.items);
        free(change->sides[side].means.items);
        free(change->sides[side].tails.items);
        free(change->sides[side].sample.all.items);
        swl_distribution_free(&change->sides[side].lengths);
    }
}

void swl_change_free(struct swl_change *change)
{
    for (size_t i = 0; i < change->parts.count; i++)
        free_sides(&change->parts.items[i]);
    free(change->parts.items);
    free_sides(change);
}
