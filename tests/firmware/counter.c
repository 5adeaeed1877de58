/* Tasks of growing lengths, on whichever counter the port is given. */
#include "board.h"
#include "swl_collector.h"

#define NAMES(CATEGORY, NAME) CATEGORY(WORK, "work") NAME(TASK, WORK, "task")
SWL_NAMES(names, NAMES);

int main(void)
{
    static const struct swl_layout layout = { .lanes = 1, .ring_bytes = 4096 };
    static struct swl_counter counter;
    static struct swl_lane lane;
    void *region = board_shared_memory();
    counter.hz = board_counter_hz();
    swl_region_format(region, BOARD_SHARED_BYTES, &layout);
    swl_device_start(region, &counter);
    swl_names_publish(region, 0, names);
    swl_lane_open(&lane, region, 0, 0, SWL_WORKER, NULL);
    for (uint32_t task = 0; task < 50; task++) {
        SWL_SCOPE_TASK(&lane, TASK, task);
        for (volatile uint32_t turn = 0; turn < 1000 * task; turn++)
            ;
    }
    swl_lane_close(&lane);
    swl_device_finish(region);
    return 0;
}
