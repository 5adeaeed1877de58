/* Swimlane for marker.c. MODE is batched or eager. A dropped marker fails the run. */
#include "device.h"
#include "tracer.h"

static struct device device;

void tracer_start(const char *mode, const char *path)
{
    device_start(&device, 1 << 20, strcmp(mode, "eager") != 0 ? SWL_BATCHED : 0, path);
}

void tracer_round(uint64_t first, uint64_t tasks)
{
    struct swl_lane *lanes = device.lanes;
    __asm__("" : "+r"(lanes)); /* a kernel gets its lane as an argument */
    run_workload(lanes, first, tasks);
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
