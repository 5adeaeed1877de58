/* One core that marks flat out, and one runner. Usage: drain turns|live CAPTURE. */
#include "device.h"

#include <inttypes.h>
#include <pthread.h>

#define RING_BYTES ((16u << 20) / LANES)
#define TURN_TASKS (600000u / TASK_MARKERS)
#define TURNS 100
#define LIVE_SECONDS 5

static struct device device;
static uint64_t emitted;
static bool done;

static __attribute__((noinline)) void emit(struct swl_lane *lanes, uint64_t tasks)
{
    run_workload(lanes, emitted / TASK_MARKERS, tasks);
    emitted += TASK_MARKERS * tasks;
}

static void *emit_for_a_while(void *unused)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    while (seconds_on(CLOCK_MONOTONIC) - start < LIVE_SECONDS)
        emit(device.lanes, ROUND_TASKS);
    __atomic_store_n(&done, true, __ATOMIC_RELEASE);
    return unused;
}

/* Both at once, the runner resting as `record` does. */
static void run_live(double *emit_seconds, double *drain_seconds)
{
    pthread_t thread;
    must(&device, -pthread_create(&thread, NULL, emit_for_a_while, NULL));
    while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE))
        nanosleep(&(struct timespec){ .tv_nsec = device_drain(&device) }, NULL);
    pthread_join(thread, NULL);
    *drain_seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    *emit_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - *drain_seconds;
}

/* One after the other on one core, so that neither waits for the other or for a neighbour. */
static void run_turns(double *emit_seconds, double *drain_seconds)
{
    for (int i = 0; i < TURNS; i++) {
        double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        emit(device.lanes, TURN_TASKS);
        double middle = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        device_drain(&device);
        *emit_seconds += middle - start;
        *drain_seconds += seconds_on(CLOCK_THREAD_CPUTIME_ID) - middle;
    }
}

int main(int argc, char **argv)
{
    double emit_seconds = 0, drain_seconds = 0;
    if (argc != 3)
        return 2;
    device_start(&device, RING_BYTES, SWL_BATCHED, argv[2]);
    (strcmp(argv[1], "live") != 0 ? run_turns : run_live)(&emit_seconds, &drain_seconds);
    uint64_t kept = device_stop(&device).kept;
    printf("{\"markers\": %" PRIu64 ", \"dropped\": %" PRIu64
           ", \"emit_seconds\": %f, \"drain_seconds\": %f}\n",
           emitted, emitted - kept, emit_seconds, drain_seconds);
    return 0;
}
