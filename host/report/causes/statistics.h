/* Telling a difference from noise. */
#ifndef SWL_REPORT_CAUSES_STATISTICS_H
#define SWL_REPORT_CAUSES_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

void swl_sort_doubles(double *values, size_t count);

/* `room` has space for `count` values, of which there is at least one. */
double swl_median(const double *values, size_t count, double *room);

/* Of sorted values, leaving out one that equals `own`. There are at least two. */
double swl_median_of_others(const double *sorted, size_t count, double own);

/*
 * How many estimated deviations the largest of so many candidates must stand out by, for noise to
 * do so about once in a thousand runs. INFINITY with fewer than two degrees of freedom.
 */
double swl_deviations_needed(size_t candidates, double freedom);

/* From `at` on, a series stays higher. The levels are medians. */
struct swl_rise {
    size_t at; /* 0: there is none */
    double before, after;
};

struct swl_rise swl_find_rise(const double *values, size_t count, double *room);

#endif
