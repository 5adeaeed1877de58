/* Firmware for any board whose cores do as tests/system/boards.py tells them. */
#include "board.h"
#include "swl_collector.h"

#include <stdatomic.h>

#define NAMES(CATEGORY, NAME) \
    CATEGORY(RIG, "rig")      \
    NAME(ROUND, RIG, "round") \
    NAME(TASK, RIG, "task")   \
    NAME(HOLD, RIG, "hold")
SWL_NAMES(names, NAMES);

enum action {
    RUN_ROUND = 1,
    BEGIN_HOLD,
    END_HOLD,
    FINISH,
};

/* In the second half of the shared memory. */
struct control {
    _Atomic uint32_t order; /* its number, written after the next two */
    uint32_t action, tasks;
    _Atomic uint32_t obeyed[BOARD_MAX_CORES];
    _Atomic uint32_t boots[BOARD_MAX_CORES];
    uint32_t first_ticks; /* on RISC-V, where the counter is to start */
};

static void *region;
static struct control *control;

static void run_round(struct swl_lane *lane, uint32_t order, uint32_t *next_task)
{
    SWL_SCOPE_TASK(lane, ROUND, order);
    for (uint32_t left = control->tasks; left; left--, ++*next_task) {
        uint64_t task = *next_task | (uint64_t)*next_task << 32;
        if (*next_task % 3) {
            SWL_LEAF_TASK(lane, TASK, task);
        } else {
            SWL_SCOPE_TASK(lane, TASK, task);
        }
    }
}

static void obey(unsigned core)
{
    struct swl_lane lane;
    uint32_t next_task = 0, order = control->order;
    swl_lane_open(&lane, region, core, 0, SWL_WORKER | (core % 2 ? SWL_BATCHED : 0), NULL);
    control->boots[core]++;
    for (enum action action = 0; action != FINISH; control->obeyed[core] = order) {
        while (control->order == order) {
            board_sleep_us(core ? 2000 : 300);
            swl_lane_poll(&lane);
        }
        order = control->order;
        action = control->action;
        if (action == RUN_ROUND)
            run_round(&lane, order, &next_task);
        else if (action == BEGIN_HOLD)
            swl_begin(&lane, HOLD);
        else if (action == END_HOLD)
            swl_end(&lane, HOLD);
        else
            swl_lane_close(&lane);
        swl_lane_flush(&lane);
    }
}

int main(void)
{
    struct swl_layout layout = { .lanes = board_cores(), .ring_bytes = 4096 };
    struct swl_counter counter = { .hz = board_counter_hz() };
    region = board_shared_memory();
    control = (struct control *)((char *)region + BOARD_SHARED_BYTES / 2);
#ifdef __riscv
    if (control->first_ticks)
        *(volatile uint32_t *)0x200bff8 = control->first_ticks; /* mtime */
#endif
    if (swl_region_format(region, BOARD_SHARED_BYTES / 2, &layout) != SWL_OK ||
        swl_device_start(region, &counter) != SWL_OK ||
        swl_names_publish(region, 0, names) != SWL_OK)
        return 1;
    for (unsigned core = 1; core < board_cores(); core++)
        board_start_core(core, obey);
    obey(0);
    for (unsigned core = 1; core < board_cores(); core++)
        while (control->obeyed[core] != control->order)
            board_sleep_us(300);
    swl_device_finish(region);
    return 0;
}
