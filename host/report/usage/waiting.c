#include "report/usage/waiting.h"

#include "report/place.h"
#include "swl_region.h"

#include <math.h>
#include <string.h>

#define MUCH 3.0
/* Shares of a visit's length. The blocks of one kernel also begin a little apart. */
#define APART 0.1
#define FAR_APART 0.5
#define MOST_DRIFT 100e-6 /* between the clocks of two hosts */

static bool has_flag(const struct swl_span *span, const char *name)
{
    for (size_t i = 0; i < span->argument_count; i++)
        if (!strcmp(span->arguments[i].label->text, name))
            return span->arguments[i].value != 0;
    return false;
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

/* How far apart two lanes are, in sums of squares but for the last two. */
struct distances {
    double lengths, later_lengths;     /* the second leaves out the first visit */
    double ends;                       /* on a common clock */
    double begin_periods, end_periods; /* since the visit before, which needs no such clock */
    double begin_offset, end_offset;   /* the largest, had the lanes started together */
    size_t entered_apart;              /* visits after the first */
    size_t apart, far_apart;           /* visits whose lengths differ by those shares */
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
        sum.apart += sqrt(length) > APART * longer;
        sum.far_apart += sqrt(length) > FAR_APART * longer;
        sum.lengths += length;
        sum.ends += end * end;
        sum.begin_offset = fmax(sum.begin_offset, fabs(begin - origin) - drift);
        sum.end_offset = fmax(sum.end_offset, fabs(end - origin) - drift);
        if (i) {
            drift = MOST_DRIFT * (double)(own[i].end_ns - own[i - 1].end_ns);
            sum.later_lengths += squared_beyond(end - begin, 2 * step + drift);
            sum.entered_apart += length > 0;
            sum.begin_periods += squared_beyond(begin - last_begin, drift);
            sum.end_periods += squared_beyond(end - last_end, drift);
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

void swl_weigh_meeting(struct swl_meeting_signs *meeting, const struct swl_visits *one,
                       const struct swl_visits *other)
{
    size_t count = SWL_MIN(one->chosen.count, other->chosen.count);
    if (count < SWL_LEAST_VISITS)
        return;
    struct distances apart = measure(one, other, count);
    bool one_clock = swl_comparable(one->track, other->track);
    double bound_ns =
        (double)swl_difference_bound_ns(one->track, one->error_ns, other->track, other->error_ns);
    bool clock_tells = one_clock && apart.lengths > (double)count * pow(2 * MUCH * bound_ns, 2);
    bool meets = (apart.far_apart || apart.apart >= SWL_LEAST_VISITS) &&
                 ((one_clock && apart.lengths > MUCH * MUCH * apart.ends) ||
                  (!clock_tells && meets_by_lengths(&apart)));
    *(meets ? &meeting->weight_for : &meeting->weight_against) +=
        one_clock ? apart.lengths : apart.later_lengths;
}
