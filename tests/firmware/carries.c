/*
 * For rv32 under QEMU's `-icount 0`: lets the counter's low half carry at each instruction of a
 * span and of a leaf in turn. The task is the high half from before that carry.
 */
#include "board.h"
#include "swl_collector.h"

#define NAMES(CATEGORY, NAME) \
    CATEGORY(WORK, "work")    \
    NAME(SPAN, WORK, "span")  \
    NAME(LEAF, WORK, "leaf")  \
    NAME(BEFORE, WORK, "before")
SWL_NAMES(names, NAMES);

#define ROUNDS 1500
#define LEAD_TICKS 8 /* each of 100 instructions */

static volatile uint32_t *const mtime = (volatile uint32_t *)0x200bff8;

/* Takes `count` instructions more than it does for 0. */
static void delay(uint32_t count)
{
#ifdef __riscv
    __asm__ volatile("andi t0, %0, 1; beqz t0, 1f; nop; 1: addi %0, %0, -2; bgez %0, 1b"
                     : "+r"(count)::"t0");
#endif
    (void)count;
}

static void approach_carry(struct swl_lane *lane, uint32_t high)
{
    mtime[0] = 0;
    mtime[1] = high;
    mtime[0] = ~0u - LEAD_TICKS - 10;
    swl_instant(lane, BEFORE);
    while (swl_port_counter().low < ~0u - LEAD_TICKS)
        ;
    delay(high / 2);
}

int main(void)
{
    static const struct swl_layout layout = { .lanes = 1, .ring_bytes = 1 << 20 };
    struct swl_counter counter = { .hz = board_counter_hz() };
    struct swl_lane lane;
    void *region = board_shared_memory();
    if (swl_region_format(region, BOARD_SHARED_BYTES, &layout) != SWL_OK ||
        swl_device_start(region, &counter) != SWL_OK ||
        swl_names_publish(region, 0, names) != SWL_OK ||
        swl_lane_open(&lane, region, 0, 0, SWL_WORKER, NULL) != SWL_OK)
        return 1;
    for (uint32_t high = 0; high < 2 * ROUNDS; high += 2) {
        approach_carry(&lane, high);
        swl_begin_task(&lane, SPAN, high);
        swl_end(&lane, SPAN);
        SWL_LEAF_TASK(&lane, LEAF, high);
    }
    swl_lane_close(&lane);
    swl_device_finish(region);
    return 0;
}
