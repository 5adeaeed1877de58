/* The collector's port to the simulator. Include this in place of swl_collector.h. */
#ifndef SWL_SIM_PORT_H
#define SWL_SIM_PORT_H

#include "base/host_clock.h"
#include "sim/counter.h"

#include <setjmp.h>
#include <stdatomic.h>

/* The simulated core on which this thread runs a lane. */
struct swl_sim_core {
    const struct swl_sim_counter *counter;
    uint64_t ahead_ticks;       /* of the lane that runs */
    struct swl_host_time stamp; /* the reading that the marker's ticks come from */
    bool stamp_used;            /* if so, the collector is stamping again after a wait */
    const atomic_bool *stopping;
    jmp_buf stop;
};

extern __thread struct swl_sim_core swl_sim_core __attribute__((visibility("hidden")));

#define SWL_PORT "sim/port_functions.h"
#include "swl_collector.h"

#endif
