/* Runs a million tasks with no runner attached, and takes a hard fault in the next. */
#include "cortex_m.h"
#include "swl_collector.h"

#define TASKS 1000000
#define TASKS_PER_BATCH 8
#define RING_BYTES 16384

#define NAMES(CATEGORY, NAME)    \
    CATEGORY(WORK, "work")       \
    NAME(BATCH, WORK, "batch")   \
    NAME(FILTER, WORK, "filter") \
    NAME(REPLY, WORK, "reply")
SWL_NAMES(names, NAMES);

/* Start-up code leaves this section alone, so a warm reset keeps the history. */
__attribute__((section(".noinit"), aligned(64))) char swl_region[SWL_REGION_BYTES(1, RING_BYTES)];

static struct swl_lane lane;
static volatile uint32_t level;

static void run_task(uint32_t task)
{
    SWL_SCOPE_TASK(&lane, FILTER, task);
    for (uint32_t tap = 0; tap < 8 + task % 32; tap++)
        level = level / 2 + tap;
    if (task == TASKS)
        __asm__ volatile("udf #0");
}

static _Noreturn void park(const char *why)
{
    board_print(why);
    for (;;)
        __asm__ volatile("wfi");
}

static void on_fault(void)
{
    swl_lane_freeze(&lane);
    park("hard fault\n");
}

int main(void)
{
    static const struct swl_layout layout = { .lanes = 1, .ring_bytes = RING_BYTES };
    static const struct swl_region_options options = { sizeof options, SWL_FULL_OVERWRITE };
    swl_region_format_with(swl_region, sizeof swl_region, &layout, &options);
    if (swl_device_start(swl_region, &(struct swl_counter){ .hz = board_counter_hz() }) ==
        SWL_FROZEN)
        park("the last run's history is kept\n");
    swl_names_publish(swl_region, 0, names);
    swl_lane_open(&lane, swl_region, 0, 0, SWL_WORKER | SWL_BATCHED, "main");
    board_on_fault(on_fault);
    for (uint32_t batch = 0;; batch++) {
        SWL_SCOPE_TASK(&lane, BATCH, batch);
        for (uint32_t i = 0; i < TASKS_PER_BATCH; i++)
            run_task(batch * TASKS_PER_BATCH + i);
        SWL_SCOPE(&lane, REPLY);
        level = 0;
    }
}
