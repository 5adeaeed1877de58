/*
 * The flat workload: a begin with a 64-bit task id, and an end. The
 * barriers stand for the kernel's own code, so a tracer's state is reloaded for each marker.
 */
#ifndef SWL_BENCH_WORKLOAD_H
#define SWL_BENCH_WORKLOAD_H

#include "mixed.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

#define WORKLOAD(first, tasks, begin, end)                                       \
    for (uint64_t task = (first), stop = task + (tasks); task != stop; task++) { \
        begin;                                                                   \
        __asm__ volatile("" ::: "memory");                                       \
        end;                                                                     \
        __asm__ volatile("" ::: "memory");                                       \
    }

/* A program is built for that workload, or with -DMIXED for the other, whose tasks are tiles. */
#ifdef MIXED
#define LANES MIXED_LANES
#define TASK_MARKERS TILE_MARKERS
#else
#define LANES 1
#define TASK_MARKERS 2
#endif

#define ROUND_MARKERS 40000u
#define ROUND_TASKS (ROUND_MARKERS / TASK_MARKERS)

static inline int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return values[count / 2];
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
