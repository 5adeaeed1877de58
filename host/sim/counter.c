#include "sim/counter.h"

#include "base/host_clock.h"

void swl_sim_counter_power_on(struct swl_sim_counter *counter, const struct swl_sim_keys *keys)
{
    unsigned __int128 hz = keys->true_hz ? keys->true_hz : keys->hz ? keys->hz : SWL_SIM_DEFAULT_HZ;
    unsigned __int128 microhertz = hz * (uint64_t)(1000000 + keys->ppm);
    *counter = (struct swl_sim_counter){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .since = swl_host_now(),
        .ticks_then = (unsigned __int128)keys->start << SWL_SIM_FRACTION_BITS,
        .ticks_per_ns = (uint64_t)((microhertz << SWL_SIM_FRACTION_BITS) / 1000000000000000u),
        .mask = UINT64_MAX >> (64 - keys->bits),
        .register_mask = UINT64_MAX >> (64 - keys->register_bits),
        .flip = keys->counts_down ? UINT64_MAX : 0,
    };
    if (keys->stop_at == 0)
        counter->ticks_per_ns = 0;
}

void swl_sim_counter_set_rate(struct swl_sim_counter *counter, uint64_t ticks_per_ns)
{
    pthread_mutex_lock(&counter->lock);
    struct swl_host_time now = swl_host_now();
    counter->ticks_then = swl_sim_counter_exact(counter, now);
    counter->since = now;
    counter->ticks_per_ns = ticks_per_ns;
    pthread_mutex_unlock(&counter->lock);
}

void swl_sim_counter_restart(struct swl_sim_counter *counter)
{
    counter->ticks_then = 0;
    counter->since = swl_host_now();
}

struct swl_device_time swl_sim_counter_read(struct swl_sim_counter *counter)
{
    pthread_mutex_lock(&counter->lock);
    struct swl_device_time at = { swl_sim_counter_at(counter, swl_host_now(), 0) };
    pthread_mutex_unlock(&counter->lock);
    at.ticks &= counter->register_mask;
    return at;
}
