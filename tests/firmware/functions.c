/* Firmware that is compiled whole with -finstrument-functions, the collector too. */
#include "board.h"
#include "swl_functions.h"

static const struct swl_name_entry no_names[1];
static struct swl_lane lane;
static struct swl_functions functions;
SWL_TRACE_FUNCTIONS(&functions)

/* NOLINTNEXTLINE(misc-no-recursion): nesting is what is tested */
static unsigned fibonacci(unsigned n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static unsigned compute(void)
{
    return fibonacci(10);
}

static void start(void *region)
{
    static const struct swl_layout layout = { .lanes = 1, .ring_bytes = 65536, .tables = 2 };
    static struct swl_counter counter;
    counter.hz = board_counter_hz();
    swl_region_format(region, BOARD_SHARED_BYTES, &layout);
    swl_device_start(region, &counter);
    swl_names_publish(region, 1, no_names);
    swl_lane_open(&lane, region, 0, 1, SWL_WORKER, NULL);
    swl_functions_start(&functions, &lane);
}

int main(void)
{
    start(board_shared_memory());
    unsigned result = compute();
    swl_lane_close(&lane);
    return result != 55;
}
