/*
 * A job of `swimlane record` that runs one workload flat out.
 * Usage: job flat|mixed MARKERS, or job keyed MARKERS OPEN_AT_ONCE.
 */
#include "kernels.h"
#include "swimlane.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

static void run_keyed(struct swl_lane *lane, uint64_t spans, uint64_t at_once)
{
    for (uint64_t key = 0; key < spans + at_once; key++) {
        if (key >= at_once)
            swl_end_keyed(lane, DMA, key - at_once);
        if (key < spans)
            swl_begin_keyed(lane, DMA, key);
    }
}

int main(int argc, char **argv)
{
    static struct swl_lane lanes[MIXED_LANES];
    struct swl_error error;
    void *region;
    if (argc < 3)
        return 2;
    bool mixed = !strcmp(argv[1], "mixed");
    uint32_t count = mixed ? MIXED_LANES : 1;
    uint64_t markers = strtoull(argv[2], NULL, 10);
    if (swl_job_region(0, &region, NULL, &error) < 0)
        errx(1, "%s", error.message);
    swl_device_start(region, &(struct swl_counter){ 0 });
    swl_names_publish(region, 0, names);
    swl_job_await_runner(region, 0, 100000000000);
    for (uint32_t i = 0; i < count; i++)
        swl_lane_open(&lanes[i], region, i, 0, SWL_BATCHED, "lane");
    if (argc > 3)
        run_keyed(lanes, markers / 2, strtoull(argv[3], NULL, 10));
    else if (mixed)
        run_mixed(lanes, 0, markers / TILE_MARKERS);
    else
        run_flat(lanes, 0, markers / 2);
    for (uint32_t i = 0; i < count; i++)
        swl_lane_close(&lanes[i]);
    swl_device_finish(region);
    return 0;
}
