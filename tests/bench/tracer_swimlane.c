/* Swimlane for marker.c. MODE is batched or eager. With -DLEAVES the innermost spans are leaves. A
 * dropped marker fails the run. */
#include "device.h"
#include "tracer.h"

static struct device device;

#if defined(LEAVES) && defined(MIXED)
/* The transfer begins in `load` and ends in `mma`. For those to be leaves, it must enclose them. */
SWL_INLINE void run_leaves(struct swl_lane *lanes, uint64_t first, uint64_t tiles)
{
    for (uint64_t tile = first, stop = tile + tiles; tile != stop; tile++) {
        struct swl_lane *on = &lanes[tile % MIXED_LANES];
        struct swl_leaf leaf;
        THEN(swl_begin_task(on, TILE, tile))
        THEN(begin_transfer(on, DMA, tile, TILE_BYTES))
        THEN(swl_leaf_begin(&leaf, on, LOAD))
        THEN(swl_leaf_end(&leaf))
        THEN(swl_leaf_begin(&leaf, on, MMA))
        THEN(swl_leaf_end(&leaf))
        THEN(swl_end_keyed(on, DMA, tile))
        THEN(swl_end(on, TILE))
    }
}
#elif defined(LEAVES)
SWL_INLINE void run_leaves(struct swl_lane *lane, uint64_t first, uint64_t tasks)
{
    struct swl_leaf leaf;
    WORKLOAD(first, tasks, swl_leaf_begin_task(&leaf, lane, TASK, task), swl_leaf_end(&leaf))
}
#endif

void tracer_start(const char *mode, const char *path)
{
    device_start(&device, 1 << 20, strcmp(mode, "eager") != 0 ? SWL_BATCHED : 0, path);
}

void tracer_round(uint64_t first, uint64_t tasks)
{
    struct swl_lane *lanes = device.lanes;
    __asm__("" : "+r"(lanes)); /* a kernel gets its lane as an argument */
#ifdef LEAVES
    run_leaves(lanes, first, tasks);
#else
    run_workload(lanes, first, tasks);
#endif
}

void tracer_consume(void)
{
    device_drain(&device);
}

uint64_t tracer_stop(void)
{
    uint64_t ring_bytes = 0;
    for (const struct swl_lane *lane = device.lanes; lane < device.lanes + LANES; lane++)
        ring_bytes += swl_lane_position(lane, lane->cursor);
    if (device_stop(&device).lost)
        abort();
    return ring_bytes;
}
