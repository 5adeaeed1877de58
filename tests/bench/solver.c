/* solver SECONDS: solves the facts of so long a run, of a counter that wanders, and prints the
 * time. */
#include "clock/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define PERIOD_NS 5000000 /* the runner keeps two facts in 10 ms */

int main(int argc, char **argv)
{
    struct swl_clock *clock;
    struct swl_error error;
    struct timespec used;
    int64_t end_ns = argc == 2 ? strtoll(argv[1], NULL, 10) * 1000000000 : 0;
    int rc = swl_clock_open(
        &(struct swl_counter_info){ .declared_hz = 50000000, .bits = 64, .step_ticks = 1 }, &clock,
        &error);
    for (int64_t ns = PERIOD_NS; !rc && ns < end_ns; ns += PERIOD_NS) {
        double wander_ns = 1e6 * sin((double)ns / 1e11); /* 10 ppm */
        struct swl_fact fact = { { (uint64_t)((double)ns + wander_ns) / 20 },
                                 { ns - random() % 300 - 1 },
                                 { ns + random() % 300 + 1 },
                                 SWL_FACT_POLL };
        rc = swl_clock_add(clock, &fact, 1, &error);
    }
    if (rc || swl_clock_solve(clock, (struct swl_device_time){ 0 }, &error) ||
        swl_clock_report(clock)->segment_count != 1)
        return 1;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    printf("%f\n", (double)used.tv_sec + (double)used.tv_nsec / 1e9);
    swl_clock_close(clock);
    return 0;
}
