/* Each clock's readings have a type of their own, so that mixing two fails to compile. */
#ifndef SWL_CLOCK_TIME_H
#define SWL_CLOCK_TIME_H

#include "base/host_clock.h"

#include <stdbool.h>
#include <stdint.h>

/* A reading of one instance of a device's counter. */
struct swl_device_time {
    uint64_t ticks;
};

struct swl_host_range {
    int64_t first_ns, last_ns;
};

#define SWL_HOST_NEVER INT64_MIN   /* as a lower limit: none known */
#define SWL_HOST_FOREVER INT64_MAX /* as an upper limit: none known */

enum swl_fact_source {
    SWL_FACT_DIRECT,  /* the host read the counter itself */
    SWL_FACT_POLL,    /* a lane answered a ping while the host waited */
    SWL_FACT_PASSIVE, /* a marker, or an answer, was found at a later drain */
    SWL_FACT_IMPORTED,
};

/* Up to two causal facts: the counter showed `at` no earlier than `after`, no later than `by`. */
struct swl_fact {
    struct swl_device_time at; /* raw: a narrow counter's is not unwrapped */
    struct swl_host_time after, by;
    enum swl_fact_source source;
};

/* What a device says of its counter. */
struct swl_counter_info {
    uint64_t declared_hz; /* 0 = unknown */
    uint32_t bits;        /* 0 = nothing is known of this epoch's counter; read it as 64 */
    uint32_t step_ticks;
    bool per_lane;
    bool eager; /* a reader has found that its lanes publish each marker at once */
};

#endif
