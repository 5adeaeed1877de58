#include "report/summary/tally.h"

#include <math.h>

void swl_sums_merge(struct swl_sums *into, const struct swl_sums *from)
{
    swl_add(&into->total_ns, from->total_ns);
    swl_add(&into->category_ns, from->category_ns);
    swl_add(&into->self_ns, from->self_ns);
    swl_add(&into->lost_at_most, from->lost_at_most);
    into->overlapping += from->overlapping;
    into->unfinished += from->unfinished;
    swl_work_add(&into->flops, from->flops);
    swl_work_add(&into->bytes, from->bytes);
}

bool swl_tally_merge(struct swl_tally *into, const struct swl_tally *from)
{
    swl_sums_merge(&into->sums, &from->sums);
    return swl_distribution_merge(&into->lengths, &from->lengths);
}

/*
 * How many spans fall below the true quantile is binomial, so two standard deviations of that
 * count bound it, whatever the distribution. Missing spans are put wherever they hurt most.
 */
static struct swl_quantile quantile(struct swl_tally *tally, unsigned percent)
{
    struct swl_distribution *lengths = &tally->lengths;
    double share = percent / 100.0, kept = (double)lengths->count;
    double missing = (double)tally->sums.lost_at_most + (double)tally->sums.unfinished;
    double below = share * (kept + missing), doubt = 2 * sqrt(below * (1 - share));
    double low = floor(below - doubt) - missing, high = ceil(below + doubt) + 1;
    return (struct swl_quantile){
        .ns = swl_distribution_percentile(lengths, percent),
        .low_ns = missing > 0 && low < 1 ? 0 : swl_distribution_at(lengths, (int64_t)low),
        .high_ns = missing > 0 && high > kept ? SWL_UNBOUNDED
                                              : swl_distribution_at(lengths, (int64_t)high),
    };
}

struct swl_figures swl_tally_figures(struct swl_tally *tally)
{
    return (struct swl_figures){
        .count = tally->lengths.count,
        .sums = tally->sums,
        .median = quantile(tally, 50),
        .p99 = quantile(tally, 99),
        .max_ns = tally->lengths.most_ns,
        .deviation_ns = llround(swl_distribution_deviation(&tally->lengths)),
        .joint_flops_per_s = NAN,
        .joint_bytes_per_s = NAN,
    };
}

double swl_work_rate(struct swl_work work)
{
    return work.ns ? work.amount * 1e9 / (double)work.ns : NAN;
}
