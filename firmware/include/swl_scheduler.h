/*
 * Preemption: two hooks for any scheduler. Each thread and each interrupt has a lane of its own,
 * and each core has one more, which only these hooks write:
 *
 *   swl_lane_open(&core, region, 0, 0, SWL_SCHEDULER | SWL_ON_CORE(0), "core 0");
 *   swl_lane_open(&timer, region, 1, 0, SWL_INTERRUPT | SWL_ON_CORE(0), "timer");
 *   swl_lane_open(&logger, region, 2, 0, SWL_WORKER, "logger");
 *   ...
 *   swl_switch_in(&core, LOGGER, 2);
 */
#ifndef SWL_SCHEDULER_H
#define SWL_SCHEDULER_H

#include "swl_collector.h"

SWL_C_BEGIN

/* For swl_switch_in(): the thread marks nothing, as an idle thread need not. */
#define SWL_NO_LANE 0xffffffffu

/* The thread of that name gets the core. `lane` is the index of the lane that it marks on. */
SWL_INLINE void swl_switch_in(struct swl_lane *core, swl_name thread, uint32_t lane)
{
    if (lane == SWL_NO_LANE)
        swl_begin(core, thread);
    else
        swl_begin_task(core, thread, lane);
}

/* It loses the core. Each call follows one of swl_switch_in(), with the same name. */
SWL_INLINE void swl_switch_out(struct swl_lane *core, swl_name thread)
{
    swl_end(core, thread);
}

SWL_C_END

#endif
