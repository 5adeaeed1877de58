/* What is added up for one name or category, and the figures that come of it. */
#ifndef SWL_REPORT_SUMMARY_TALLY_H
#define SWL_REPORT_SUMMARY_TALLY_H

#include "report/summary/distribution.h"
#include "timeline/event.h"

#define SWL_UNBOUNDED INT64_MAX

/* Of the spans that have one kind of argument: its sum, and their whole lengths. */
struct swl_work {
    double amount;
    int64_t ns;
};

/* Spans that are not closed add to `unfinished` and to nothing else. */
struct swl_sums {
    int64_t total_ns;     /* a span inside another of its name adds nothing */
    int64_t category_ns;  /* likewise of its category */
    int64_t keyed_ns;     /* those two take it in once a lane is read */
    int64_t self_ns;      /* keyed spans have none: they take no time from their lane */
    uint64_t overlapping; /* how many are keyed */
    uint64_t unfinished;
    int64_t lost_at_most; /* how many more there may have been, or SWL_UNBOUNDED */
    struct swl_work flops, bytes;
};

/* Of a counter's samples, or an argument's values. */
struct swl_value_sums {
    uint64_t count;
    int64_t least, most;
    double sum;
};

#define SWL_NO_VALUES ((struct swl_value_sums){ 0, INT64_MAX, INT64_MIN, 0 })

static inline void swl_value_add(struct swl_value_sums *sums, int64_t value)
{
    sums->count++;
    sums->sum += (double)value;
    if (SWL_RARELY(value < sums->least))
        sums->least = value;
    if (SWL_RARELY(value > sums->most))
        sums->most = value;
}

/* Zeroed, it is empty. */
struct swl_tally {
    struct swl_sums sums;
    struct swl_distribution lengths;
};

/*
 * With 95% confidence the quantile of whatever made the spans lies from `low_ns` to `high_ns`,
 * however long the lost and the unfinished ones were. `high_ns` may be SWL_UNBOUNDED.
 */
struct swl_quantile {
    int64_t ns, low_ns, high_ns;
};

struct swl_figures {
    uint64_t count;
    struct swl_sums sums;
    struct swl_quantile median, p99;
    int64_t max_ns, deviation_ns;
    /* Of a name over all devices: its work over the time in which any ran. Else NAN. */
    double joint_flops_per_s, joint_bytes_per_s;
};

/* Sums stop at SWL_UNBOUNDED, whatever a capture claims. Neither term is negative. */
static inline void swl_add(int64_t *sum, int64_t more)
{
    if (SWL_RARELY(__builtin_add_overflow(*sum, more, sum)))
        *sum = SWL_UNBOUNDED;
}

static inline void swl_work_add(struct swl_work *work, struct swl_work more)
{
    work->amount += more.amount;
    swl_add(&work->ns, more.ns);
}

void swl_sums_merge(struct swl_sums *into, const struct swl_sums *from);

/* False when memory is out. */
bool swl_tally_merge(struct swl_tally *into, const struct swl_tally *from);

struct swl_figures swl_tally_figures(struct swl_tally *tally);

/* Per second, or NAN if no span had that argument and a length. */
double swl_work_rate(struct swl_work work);

#endif
