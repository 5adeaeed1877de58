/* The simulated counter: a piecewise linear function of the host clock. */
#ifndef SWL_SIM_COUNTER_H
#define SWL_SIM_COUNTER_H

#include "clock/time.h"
#include "sim/keys.h"

#include <pthread.h>

#define SWL_SIM_FRACTION_BITS 48

/* The device's thread alone changes it, under `lock`, and so reads it without. */
struct swl_sim_counter {
    pthread_mutex_t lock;
    struct swl_host_time since;
    unsigned __int128 ticks_then; /* these two have SWL_SIM_FRACTION_BITS */
    uint64_t ticks_per_ns;
    uint64_t mask, register_mask;
    uint64_t flip; /* all ones, if it counts down */
};

void swl_sim_counter_power_on(struct swl_sim_counter *counter, const struct swl_sim_keys *keys);

/* From now on. A rate of 0 stops it. */
void swl_sim_counter_set_rate(struct swl_sim_counter *counter, uint64_t ticks_per_ns);

/* The caller holds the lock. */
void swl_sim_counter_restart(struct swl_sim_counter *counter);

/* The register, for any thread. */
struct swl_device_time swl_sim_counter_read(struct swl_sim_counter *counter);

static inline unsigned __int128 swl_sim_counter_exact(const struct swl_sim_counter *counter,
                                                      struct swl_host_time at)
{
    uint64_t ns = (uint64_t)(at.ns - counter->since.ns);
    return counter->ticks_then + (unsigned __int128)ns * counter->ticks_per_ns;
}

static inline uint64_t swl_sim_counter_at(const struct swl_sim_counter *counter,
                                          struct swl_host_time at, uint64_t ahead_ticks)
{
    uint64_t ticks = (uint64_t)(swl_sim_counter_exact(counter, at) >> SWL_SIM_FRACTION_BITS);
    return ((ticks + ahead_ticks) ^ counter->flip) & counter->mask;
}

#endif
