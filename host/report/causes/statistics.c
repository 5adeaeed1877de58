#include "report/causes/statistics.h"

#include "base/array.h"
#include "base/order.h"

#include <math.h>
#include <string.h>

#define LEAST_BEFORE 3
#define LEAST_AFTER 4
#define MEDIAN_ERROR 1.2533    /* of a median, over that of a mean */
#define MEDIAN_DISTANCE 0.9539 /* between two normal values, in deviations */

static int lowest_first(const void *a, const void *b)
{
    return SWL_ORDER(*(const double *)a, *(const double *)b);
}

void swl_sort_doubles(double *values, size_t count)
{
    qsort(values, count, sizeof *values, lowest_first);
}

double swl_median(const double *values, size_t count, double *room)
{
    memmove(room, values, count * sizeof *room);
    swl_sort_doubles(room, count);
    return (room[(count - 1) / 2] + room[count / 2]) / 2;
}

static double other_at(const double *sorted, size_t place, double own)
{
    return sorted[place + (own <= sorted[place])];
}

double swl_median_of_others(const double *sorted, size_t count, double own)
{
    return (other_at(sorted, (count - 2) / 2, own) + other_at(sorted, (count - 1) / 2, own)) / 2;
}

/* Student's quantile from the normal one, by Peizer and Pratt's approximation. */
double swl_deviations_needed(size_t candidates, double freedom)
{
    if (freedom < 2)
        return INFINITY;
    double normal_squared = 2 * log(120.0 * (double)candidates);
    return sqrt(freedom * expm1(normal_squared * (freedom - 5.0 / 6) /
                                pow(freedom - 2.0 / 3 + 0.1 / freedom, 2)));
}

/* The deviation of a series' noise, which neither outliers nor a change of level inflate. */
static double series_noise(const double *values, size_t count, double *room)
{
    for (size_t i = 1; i < count; i++)
        room[i - 1] = fabs(values[i] - values[i - 1]);
    return swl_median(room, count - 1, room) / MEDIAN_DISTANCE;
}

/* The median of three, so that a lone outlier has no weight. */
static double smoothed(const double *values, size_t count, size_t at)
{
    const double *three = values + SWL_MIN(SWL_MAX(at, 1), count - 2) - 1;
    return fmax(fmin(three[0], three[1]), fmin(fmax(three[0], three[1]), three[2]));
}

/* Where two levels, the second one higher, fit best. */
static size_t likeliest_split(const double *values, size_t count)
{
    double total = 0, before = 0, best = 0;
    size_t split = 0;
    for (size_t i = 0; i < count; i++)
        total += smoothed(values, count, i);
    for (size_t at = 1; at < count; at++) {
        double early = (double)at, late = (double)(count - at);
        before += smoothed(values, count, at - 1);
        double score = ((total - before) / late - before / early) * sqrt(early * late);
        if (score > best)
            best = score, split = at;
    }
    return split;
}

static double share_above(const double *values, size_t count, double level)
{
    size_t above = 0;
    for (size_t i = 0; i < count; i++)
        above += values[i] > level;
    return (double)above / (double)count;
}

struct swl_rise swl_find_rise(const double *values, size_t count, double *room)
{
    size_t at = count >= LEAST_BEFORE + LEAST_AFTER ? likeliest_split(values, count) : 0;
    size_t after = count - at, last = SWL_MAX(after / 4, LEAST_AFTER - 1);
    if (at < LEAST_BEFORE || after < LEAST_AFTER)
        return (struct swl_rise){ 0 };
    struct swl_rise rise = { at, swl_median(values, at, room),
                             swl_median(values + at, after, room) };
    double middle = (rise.before + rise.after) / 2;
    double error =
        MEDIAN_ERROR * series_noise(values, count, room) * sqrt(1 / (double)at + 1 / (double)after);
    bool clear = rise.after - rise.before > error * swl_deviations_needed(1, (double)count / 2);
    bool lasts = share_above(values + at, after, middle) >= 0.75 &&
                 share_above(values + count - last, last, middle) > 0.5;
    return clear && lasts ? rise : (struct swl_rise){ 0 };
}
