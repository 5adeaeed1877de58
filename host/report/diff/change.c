#include "report/diff/change.h"

#include "base/order.h"

#include <math.h>

#define FALSE_ALARMS 0.01 /* the chance, at most, that normal noise makes any name seem slower */
#define FEWEST_SPANS 5    /* beyond a quantile's, or in all, to tell the noise of one run by */
#define FEWEST_REPEATS 3  /* runs beyond each side's first, to tell the noise between runs by */

const char *const swl_metric_words[] = { "median", "mean", "p99", "max", "total", "self", NULL };
const char *const swl_change_words[] = { "slower", "vanished", "too_few", "unproven", "noise",
                                         "faster", "new",      "same",    NULL };

static struct swl_reading quantile_reading(const struct swl_quantile *quantile)
{
    double ns = (double)quantile->ns;
    double high_ns = quantile->high_ns == SWL_UNBOUNDED ? INFINITY : (double)quantile->high_ns;
    return (struct swl_reading){ ns, ns - (double)quantile->low_ns, high_ns - ns };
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
        return quantile_reading(&figures->median);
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
    struct swl_reading *reading = swl_array_push(&side->readings);
    if (reading)
        *reading = reading_of(metric, figures);
    return reading;
}

static int least_first(const void *a, const void *b)
{
    return SWL_ORDER(*(const double *)a, *(const double *)b);
}

static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, least_first);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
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
        qsort(own, runs, sizeof *own, least_first);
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

static enum swl_change_verdict test(struct swl_change *change, const struct swl_change_rules *rules,
                                    size_t name_count, double *scratch)
{
    const struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    bool slower = new->ns > old->ns;
    double spread_ns = spread_between_runs(change, scratch), variance = 0, doubt_ns = 0;
    for (const struct swl_change_side *side = old; side <= new; side++) {
        double own_ns = doubt_of(side, (side == old) == slower, scratch);
        variance += pow(fmax(own_ns / 2, spread_ns), 2) / (double)side->readings.count;
        doubt_ns += own_ns;
    }
    /* The more names, the further the luckiest of them strays. */
    double deviations = sqrt(2 * log((double)name_count / FALSE_ALARMS));
    double rounding_ns = (double)rules->step_ns + SWL_QUANTILE_ERROR * (old->ns + new->ns);
    change->noise_ns = can_tell_noise(change, rules->metric)
                           ? fmax(deviations * sqrt(variance), rounding_ns)
                           : NAN;

    double difference_ns = fabs(new->ns - old->ns);
    double allowed_ns = fmax(rules->threshold * old->ns, (double)rules->floor_ns);
    if (difference_ns <= allowed_ns)
        return SWL_CHANGE_SAME;
    if (isinf(doubt_ns) || (swl_change_is_lossy(change) && difference_ns - doubt_ns <= allowed_ns))
        return SWL_CHANGE_UNPROVEN;
    if (isnan(change->noise_ns))
        return slower ? SWL_CHANGE_TOO_FEW : SWL_CHANGE_NOISE;
    if (difference_ns <= change->noise_ns)
        return SWL_CHANGE_NOISE;
    return slower ? SWL_CHANGE_SLOWER : SWL_CHANGE_FASTER;
}

bool swl_change_judge(struct swl_change *change, const struct swl_change_rules *rules,
                      const size_t runs[SWL_SIDES], size_t name_count)
{
    struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    double *scratch = calloc(old->readings.count + new->readings.count + 1, sizeof *scratch);
    if (!scratch)
        return false;
    for (struct swl_change_side *side = old; side <= new; side++) {
        for (size_t run = 0; run < side->readings.count; run++)
            scratch[run] = side->readings.items[run].ns;
        side->ns = median_of(scratch, side->readings.count);
    }
    change->noise_ns = NAN;
    if (old->count && new->count)
        change->verdict = test(change, rules, name_count, scratch);
    else if (!old->count && !old->unfinished)
        change->verdict = SWL_CHANGE_NEW;
    else
        change->verdict = new->count || new->unfinished ? SWL_CHANGE_UNPROVEN : SWL_CHANGE_VANISHED;
    bool left_a_run = old->readings.count == runs[SWL_OLD] && new->readings.count < runs[SWL_NEW];
    if (left_a_run && !new->unfinished && change->verdict != SWL_CHANGE_SLOWER)
        change->verdict = SWL_CHANGE_VANISHED;
    free(scratch);
    return true;
}

double swl_change_fraction(const struct swl_change *change)
{
    double old_ns = change->sides[SWL_OLD].ns, new_ns = change->sides[SWL_NEW].ns;
    return old_ns == new_ns ? 0 : new_ns / old_ns - 1;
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
           (gated && change->verdict == SWL_CHANGE_TOO_FEW);
}
