#include "report/usage/waiting.h"

#include "report/place.h"
#include "swl_region.h"

#include <math.h>
#include <string.h>

#define MUCH 3.0
/* Shares of a visit's length. The blocks of one kernel also begin a little apart. */
#define APART 0.1
#define FAR_APART 0.5
/* Shares of a name's time, that waiting which recurs, or which does not, must take. */
#define OFTEN_WAITED 0.01
#define ONCE_WAITED 0.25
#define MOST_DRIFT 100e-6 /* between the clocks of two hosts */

static bool has_flag(const struct swl_span *span, const char *name)
{
    const struct swl_argument *flag = swl_argument_named(span, name);
    return flag && flag->value;
}

enum swl_activity swl_declared_activity(const struct swl_span *span, const char *barrier)
{
    if (has_flag(span, "collective") || (barrier && !strcmp(span->label->text, barrier)))
        return SWL_ACTIVITY_COLLECTIVE;
    if (has_flag(span, "wait") || !strcmp(span->label->category, "wait"))
        return SWL_ACTIVITY_WAIT;
    return has_flag(span, "transfer") || span->track->lane->meta.role == SWL_TRANSFER
               ? SWL_ACTIVITY_TRANSFER
               : SWL_ACTIVITY_WORK;
}

/* A length of time, summed over the visits and the spans between them. */
struct estimate {
    double ns, latest_ns;
    size_t visits; /* that had any */
};

/* Those between two visits get the lesser of the two, so one mishap stands for itself alone. */
static void estimate(struct estimate *sum, double ns, uint64_t spans_between)
{
    ns = fmax(ns, 0);
    sum->ns += ns + fmin(ns, sum->latest_ns) * (double)spans_between;
    sum->latest_ns = ns;
    sum->visits += ns > 0;
}

/* How far apart two lanes are, first in sums of squares. */
struct distances {
    double lengths, later_lengths;     /* the second leaves out the first visit */
    double ends;                       /* on a common clock */
    double begin_periods, end_periods; /* since the visit before, which needs no such clock */
    double begin_offset, end_offset;   /* the largest, had the lanes started together */
    size_t entered_apart;              /* visits after the first */
    size_t apart, far_apart;           /* visits whose lengths differ by those shares */
    struct estimate
        shared; /* the shorter visit's length, but for the first, when both may await a third */
    /* Differences in length that those of the ends do not rival, on a common clock and on none. */
    struct estimate waited_by_clock, waited_by_periods;
    double last_lead_ns;  /* how much longer the first lane's last visit was */
    uint64_t last_number; /* that visit's place among the spans */
};

static double squared_beyond(double ns, double slack_ns)
{
    return pow(fmax(fabs(ns) - slack_ns, 0), 2);
}

static struct distances measure(const struct swl_visits *one, const struct swl_visits *other,
                                size_t count)
{
    const struct swl_visit *own = one->chosen.items, *peer = other->chosen.items;
    double origin = (double)one->origin_ns - (double)other->origin_ns, last_begin = 0, last_end = 0;
    double step = (double)SWL_MAX(swl_step_ns(one->track), swl_step_ns(other->track));
    struct distances sum = { 0 };
    for (size_t i = 0; i < count; i++) {
        double begin = (double)own[i].begin_ns - (double)peer[i].begin_ns;
        double end = (double)own[i].end_ns - (double)peer[i].end_ns;
        double length = squared_beyond(end - begin, 2 * step);
        double drift = MOST_DRIFT * (double)(own[i].end_ns - one->origin_ns);
        double longer = fmax((double)(own[i].end_ns - own[i].begin_ns),
                             (double)(peer[i].end_ns - peer[i].begin_ns));
        uint64_t number = swl_next_visit(sum.last_number), between = number - sum.last_number - 1;
        sum.last_number = number;
        sum.last_lead_ns = end - begin;
        estimate(&sum.waited_by_clock, sqrt(length) - MUCH * fabs(end), between);
        sum.apart += sqrt(length) > APART * longer;
        sum.far_apart += sqrt(length) > FAR_APART * longer;
        sum.lengths += length;
        sum.ends += end * end;
        sum.begin_offset = fmax(sum.begin_offset, fabs(begin - origin) - drift);
        sum.end_offset = fmax(sum.end_offset, fabs(end - origin) - drift);
        if (i) {
            drift = MOST_DRIFT * (double)(own[i].end_ns - own[i - 1].end_ns);
            sum.later_lengths += squared_beyond(end - begin, 2 * step + drift);
            estimate(&sum.shared, longer - fabs(end - begin), between);
            sum.entered_apart += length > 0;
            sum.begin_periods += squared_beyond(begin - last_begin, drift);
            double end_period = squared_beyond(end - last_end, drift);
            sum.end_periods += end_period;
            estimate(&sum.waited_by_periods, sqrt(length) - MUCH * sqrt(end_period), between);
        }
        last_begin = begin;
        last_end = end;
    }
    return sum;
}

/*
 * In lock step every span keeps the same period on all lanes, whatever its length. What marks the
 * wait is that its ends agree better than its begins do.
 */
static bool meets_by_lengths(const struct distances *apart)
{
    bool in_step = apart->entered_apart >= SWL_LEAST_VISITS - 1 &&
                   apart->later_lengths > MUCH * MUCH * apart->end_periods;
    return in_step && (apart->begin_periods > MUCH * MUCH * apart->end_periods ||
                       apart->begin_offset > MUCH * apart->end_offset);
}

/* Waiting that the last visit alone shows went on, if the lanes' totals differ as it predicts. */
static double waited_since(const struct distances *apart, const struct swl_visits *one,
                           const struct swl_visits *other)
{
    double later = (double)SWL_MIN(one->span_count, other->span_count) - (double)apart->last_number;
    double lead_ns = (double)one->total_ns - (double)other->total_ns;
    return lead_ns / apart->last_lead_ns >= fmax(later / 2, SWL_LEAST_VISITS) ? fabs(lead_ns) : 0;
}

/* Lanes that one page fault or interrupt held up also leave together, and that makes no wait. */
static bool is_weighty(const struct estimate *waited, const struct distances *apart,
                       const struct swl_visits *one, const struct swl_visits *other)
{
    double waited_ns = waited->ns + (waited->latest_ns > 0 ? waited_since(apart, one, other) : 0);
    double share = waited->visits >= SWL_LEAST_VISITS ? OFTEN_WAITED : ONCE_WAITED;
    return waited_ns > share * (waited_ns + apart->shared.ns);
}

/* The last to come stays least. The first visit is left out, since lanes also start apart. */
static double pool_visits(struct swl_visits *one, const struct swl_visits *other)
{
    double shares = 0, count = 0;
    for (size_t i = 0; i < one->chosen.count; i++) {
        struct swl_visit *own = &one->chosen.items[i];
        own->least_ns = own->sum_ns = (double)(own->end_ns - own->begin_ns);
        own->lanes = 1;
        if (!i || i >= other->chosen.count)
            continue;
        const struct swl_visit *earlier = &other->chosen.items[i];
        own->least_ns = fmin(own->least_ns, earlier->least_ns);
        own->sum_ns += earlier->sum_ns;
        own->lanes += earlier->lanes;
        shares += own->sum_ns > 0 ? 1 - own->least_ns * own->lanes / own->sum_ns : 0;
        count++;
    }
    return count > 0 ? shares / count : 0;
}

void swl_weigh_meeting(struct swl_meeting_signs *meeting, struct swl_visits *one,
                       const struct swl_visits *other)
{
    meeting->early_share = pool_visits(one, other);
    size_t count = SWL_MIN(one->chosen.count, other->chosen.count);
    if (count < SWL_LEAST_VISITS)
        return;
    struct distances apart = measure(one, other, count);
    bool one_clock = swl_comparable(one->track, other->track);
    double bound_ns =
        (double)swl_difference_bound_ns(one->track, one->error_ns, other->track, other->error_ns);
    bool clock_tells = one_clock && apart.lengths > (double)count * pow(2 * MUCH * bound_ns, 2);
    bool by_clock = one_clock && apart.lengths > MUCH * MUCH * apart.ends;
    bool by_lengths = !clock_tells && meets_by_lengths(&apart);
    bool weighty = (by_clock && is_weighty(&apart.waited_by_clock, &apart, one, other)) ||
                   (by_lengths && is_weighty(&apart.waited_by_periods, &apart, one, other));
    bool meets = (apart.far_apart || apart.apart >= SWL_LEAST_VISITS) && weighty;
    double weight = one_clock ? apart.lengths : apart.later_lengths;
    *(meets ? &meeting->weight_for : &meeting->weight_against) += weight;
    meeting->weight_rare += !meets && apart.apart && (by_clock || by_lengths) ? weight : 0;
}

bool swl_may_be_meeting(const struct swl_meeting_signs *meeting)
{
    return swl_is_meeting(meeting) ||
           (meeting->early_share > ONCE_WAITED &&
            meeting->weight_for + 2 * meeting->weight_rare > meeting->weight_against);
}
