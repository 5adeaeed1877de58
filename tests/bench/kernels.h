/* Both workloads through Swimlane's collector. */
#ifndef SWL_BENCH_KERNELS_H
#define SWL_BENCH_KERNELS_H

#include "swl_collector.h"
#include "workload.h"

#define NAMES(CATEGORY, NAME) \
    CATEGORY(WORK, "work")    \
    CATEGORY(COPY, "copy")    \
    NAME(TASK, WORK, "task")  \
    NAME(TILE, WORK, "tile")  \
    NAME(LOAD, WORK, "load")  \
    NAME(MMA, WORK, "mma")    \
    NAME(DMA, COPY, "dma")    \
    NAME(BYTES, COPY, "bytes")
SWL_NAMES(names, NAMES);

SWL_INLINE void begin_transfer(struct swl_lane *lane, swl_name name, uint64_t key, int64_t bytes)
{
    swl_begin_keyed(lane, name, key);
    swl_arg(lane, name, BYTES, bytes);
}

SWL_INLINE void run_flat(struct swl_lane *lane, uint64_t first, uint64_t tasks){
    WORKLOAD(first, tasks, swl_begin_task(lane, TASK, task), swl_end(lane, TASK))
}

SWL_INLINE void run_mixed(struct swl_lane *lanes, uint64_t first, uint64_t tiles)
{
    MIXED_WORKLOAD(first, tiles, lanes, swl_begin_task, swl_begin, swl_end, begin_transfer,
                   swl_end_keyed)
}

#ifdef MIXED
#define run_workload run_mixed
#else
#define run_workload run_flat
#endif

#endif
