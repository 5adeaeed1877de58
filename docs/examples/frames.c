/* Bare-metal firmware for a board of firmware/boards. It handles frames, in three stages. */
#include "board.h"
#include "swl_collector.h"

#define NAMES(CATEGORY, NAME)      \
    CATEGORY(SIGNAL, "signal")     \
    NAME(SAMPLE, SIGNAL, "sample") \
    NAME(FILTER, SIGNAL, "filter") \
    NAME(SEND, SIGNAL, "send")
SWL_NAMES(names, NAMES);

static struct swl_lane lane;

static void work(uint32_t rounds)
{
    static volatile uint32_t level;
    for (uint32_t round = 0; round < rounds; round++)
        level = level / 2 + round;
}

static void sample(uint32_t frame)
{
    SWL_SCOPE_TASK(&lane, SAMPLE, frame);
    work(10000);
}

/* Every twentieth frame is the slow one that the reader is to find. */
static void filter(uint32_t frame)
{
    SWL_SCOPE_TASK(&lane, FILTER, frame);
    work(frame % 20 == 19 ? 1000000 : 20000);
}

static void send(uint32_t frame)
{
    SWL_SCOPE_TASK(&lane, SEND, frame);
    work(5000);
}

int main(void)
{
    static const struct swl_layout layout = { .lanes = 1, .ring_bytes = 65536 };
    struct swl_counter counter = { .hz = board_counter_hz() };
    void *region = board_shared_memory();
    if (swl_region_format(region, BOARD_SHARED_BYTES, &layout) != SWL_OK ||
        swl_device_start(region, &counter) != SWL_OK ||
        swl_names_publish(region, 0, names) != SWL_OK ||
        swl_lane_open(&lane, region, 0, 0, SWL_WORKER, "core 0") != SWL_OK)
        return 1;
    for (uint32_t frame = 0; frame < 200; frame++) {
        sample(frame);
        filter(frame);
        send(frame);
        swl_lane_poll(&lane);
    }
    swl_lane_close(&lane);
    swl_device_finish(region);
    return 0;
}
