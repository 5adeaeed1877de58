/* Wakes the device's thread when the runner writes, so that it can sleep and still answer. */
#ifndef SWL_SIM_BELL_H
#define SWL_SIM_BELL_H

#include "base/array.h"

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A futex, since glibc 2.28 has no semaphore that waits on the monotonic clock. Zeroed, it works.
 */
struct swl_sim_bell {
    atomic_uint rung; /* while nobody sleeps, only the first ring costs anything */
};

static inline void swl_sim_bell_ring(struct swl_sim_bell *bell)
{
    if (!atomic_exchange(&bell->rung, 1))
        syscall(SYS_futex, &bell->rung, FUTEX_WAKE_PRIVATE, 1);
}

/* Returns at the latest after `ns`, and at once if the bell has rung since the last time. */
static inline void swl_sim_bell_sleep(struct swl_sim_bell *bell, int64_t ns)
{
    /* That clock is slewed against the raw one, by up to 0.05%, so each sleep is short. */
    struct timespec most = { .tv_nsec = SWL_MIN(ns, 100000000) };
    syscall(SYS_futex, &bell->rung, FUTEX_WAIT_PRIVATE, 0, &most);
    atomic_exchange(&bell->rung, 0);
}

#endif
