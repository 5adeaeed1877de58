/* What the user asks of the simulator. */
#ifndef SWL_SIM_KEYS_H
#define SWL_SIM_KEYS_H

#include "base/error.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define SWL_SIM_NONE UINT64_MAX /* no lane, or no task */
#define SWL_SIM_DEFAULT_HZ 50000000u

enum swl_sim_sync {
    SWL_SIM_DIRECT,
    SWL_SIM_POLL,
    SWL_SIM_PASSIVE,
};

/* Each field is the key of that name. */
struct swl_sim_keys {
    uint64_t lanes, tasks, task_ns, gap_ns;
    uint64_t ring, block;
    uint64_t hz, true_hz, bits, register_bits, start, lane_offset;
    int64_t ppm;
    uint64_t slow_lane, halve_at, reset_at, hang_at, barrier_ns;
    uint64_t sleep_ns, sleep_every, halt_at, halt_ns, stop_at;
    bool overwrite;
    bool batched, counts_down;
    enum swl_sim_sync sync;
    char truth[PATH_MAX];
};

/* `text` is "KEY=VALUE,...", or empty. */
int swl_sim_keys_parse(const char *text, struct swl_sim_keys *keys, struct swl_error *error);

#endif
