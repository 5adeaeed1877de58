/*
 * Runs rounds of the bare loop and of one tracer in turn, and prints the median times.
 * Usage: PROGRAM MODE ROUNDS [TRACE]. Under callgrind, collect stamp_bare or tracer_round.
 */
#include "tracer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_ROUNDS 4096

static __attribute__((noinline)) void stamp_bare(uint64_t *stamps, uint64_t tasks)
{
#ifdef MIXED
#define STAMP(lane, ...) (void)(lane), *stamps++ = __rdtsc()
    static const char lanes[LANES];
    MIXED_WORKLOAD(0, tasks, lanes, STAMP, STAMP, STAMP, STAMP, STAMP)
#else
    WORKLOAD(0, tasks, *stamps++ = __rdtsc(), *stamps++ = __rdtsc())
#endif
}

int main(int argc, char **argv)
{
    static uint64_t stamps[ROUND_MARKERS];
    static double traced[MAX_ROUNDS], consumed[MAX_ROUNDS], ratios[MAX_ROUNDS];
    volatile uint64_t tasks = ROUND_TASKS; /* no constant for the compiler to unroll by */
    size_t rounds = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    if (rounds < 1 || rounds > MAX_ROUNDS)
        return 2;
    tracer_start(argv[1], argc > 3 ? argv[3] : NULL);
    for (size_t i = 0; i < rounds; i++) {
        double start = seconds_on(CLOCK_MONOTONIC);
        stamp_bare(stamps, tasks);
        __asm__ volatile("" ::"r"(stamps) : "memory");
        double middle = seconds_on(CLOCK_MONOTONIC);
        tracer_round(i * tasks, tasks);
        double end = seconds_on(CLOCK_MONOTONIC);
        tracer_consume();
        consumed[i] = seconds_on(CLOCK_MONOTONIC) - end;
        traced[i] = end - middle;
        ratios[i] = traced[i] / (middle - start);
    }
    printf("{\"markers\": %zu, \"ring_bytes\": %" PRIu64 ", \"marker_ns\": %f, \"consume_ns\": %f, "
           "\"ratio\": %f}\n",
           rounds * ROUND_MARKERS, tracer_stop(), median(traced, rounds) * 1e9 / ROUND_MARKERS,
           median(consumed, rounds) * 1e9 / ROUND_MARKERS, median(ratios, rounds));
    return 0;
}
