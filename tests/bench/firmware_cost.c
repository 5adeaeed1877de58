/*
 * Counts the instructions of a marker on a board, slow path included: under QEMU's `-icount 0`
 * every instruction takes one nanosecond. The results go to the shared memory's second half.
 */
#include "board.h"
#include "swl_collector.h"

#define NAMES(CATEGORY, NAME) CATEGORY(WORK, "work") NAME(TASK, WORK, "task")
SWL_NAMES(names, NAMES);

#define TASKS 40000
#define LANES 4 /* batched and eager, for ordinary spans and then for leaves */
#define RING_BYTES 0x100000

/* Stands for the work between two markers, after which all state must be loaded again. */
#define DO_WORK() __asm__ volatile("" ::: "memory")

__attribute__((noinline)) static void run_bare(struct swl_ticks *at)
{
    for (uint64_t task = 0; task < TASKS; task++) {
        *at++ = swl_port_counter();
        DO_WORK();
        *at++ = swl_port_counter();
        DO_WORK();
    }
}

__attribute__((noinline)) static void run_traced(struct swl_lane *lane)
{
    for (uint64_t task = 0; task < TASKS; task++) {
        swl_begin_task(lane, TASK, task);
        DO_WORK();
        swl_end(lane, TASK);
        DO_WORK();
    }
}

__attribute__((noinline)) static void run_leaves(struct swl_lane *lane)
{
    for (uint64_t task = 0; task < TASKS; task++) {
        struct swl_leaf leaf;
        swl_leaf_begin_task(&leaf, lane, TASK, task);
        DO_WORK();
        swl_leaf_end(&leaf);
        DO_WORK();
    }
}

int main(void)
{
    static const struct swl_layout layout = { .lanes = LANES, .ring_bytes = RING_BYTES };
    struct swl_counter counter = { .hz = board_counter_hz() };
    char *region = board_shared_memory();
    uint32_t *results = (uint32_t *)(region + BOARD_SHARED_BYTES / 2);
    if (swl_region_format(region, BOARD_SHARED_BYTES / 2, &layout) != SWL_OK ||
        swl_device_start(region, &counter) != SWL_OK ||
        swl_names_publish(region, 0, names) != SWL_OK)
        return 1;

    *results++ = board_counter_hz();
    *results++ = 2 * TASKS;
    uint32_t start = swl_port_counter().low;
    run_bare((struct swl_ticks *)(results + 14));
    *results++ = swl_port_counter().low - start;
    for (uint32_t i = 0; i < LANES; i++) {
        struct swl_lane lane;
        if (swl_lane_open(&lane, region, i, 0, i % 2 ? 0 : SWL_BATCHED, NULL) != SWL_OK)
            return 1;
        start = swl_port_counter().low;
        (i < 2 ? run_traced : run_leaves)(&lane);
        *results++ = swl_port_counter().low - start;
        if (lane.status->lost[0])
            return 1;
    }
    return 0;
}
