/* A port whose counter is a variable. */
#include "swl_port_threads.h"

#define SWL_PORT_NAME "black_box"
#define SWL_PORT_COUNTER_BITS 64

extern uint64_t black_box_ticks;

static inline struct swl_ticks swl_port_counter(void)
{
    struct swl_ticks ticks = { (uint32_t)black_box_ticks, (uint32_t)(black_box_ticks >> 32) };
    return ticks;
}

static inline struct swl_ticks swl_port_counter_ordered(void)
{
    return swl_port_counter();
}
