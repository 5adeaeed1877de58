/* Armv8-A: the virtual count. Define SWL_PORT_CACHED if the runner does not see the caches. */
#ifndef SWL_PORT_AARCH64_H
#define SWL_PORT_AARCH64_H

#define SWL_PORT_COUNTER_BITS 64
#define SWL_PORT_PAIRS

static inline SWL_UNTRACED struct swl_ticks swl_port_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    struct swl_ticks ticks = { (uint32_t)count, (uint32_t)(count >> 32) };
    return ticks;
}

/* No memory barrier orders the read of a register; it takes an instruction barrier on each side. */
static inline SWL_UNTRACED struct swl_ticks swl_port_counter_ordered(void)
{
    __asm__ volatile("dsb ld; isb" ::: "memory");
    struct swl_ticks ticks = swl_port_counter();
    __asm__ volatile("isb" ::: "memory");
    return ticks;
}

/* Outer shareable, since the runner is not one of these cores. */
static inline SWL_UNTRACED void swl_port_acquire(void)
{
    __asm__ volatile("dmb oshld" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_relax(void)
{
    __asm__ volatile("yield");
}

#ifndef SWL_PORT_CACHED
#define SWL_PORT_NAME "aarch64"

static inline SWL_UNTRACED void swl_port_release(void)
{
    __asm__ volatile("dmb oshst" ::: "memory");
}
#else
#include "swl_port_lines.h"
#define SWL_PORT_NAME "aarch64_cached"

static inline SWL_UNTRACED void swl_port_release(void)
{
    __asm__ volatile("dsb sy" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_write_back(const volatile void *at, uint32_t bytes)
{
    SWL_FOR_EACH_LINE (line, at, bytes)
        __asm__ volatile("dc cvac, %0" ::"r"(line) : "memory");
}

static inline SWL_UNTRACED void swl_port_invalidate(const volatile void *at, uint32_t bytes)
{
    SWL_FOR_EACH_LINE (line, at, bytes)
        __asm__ volatile("dc civac, %0" ::"r"(line) : "memory");
    __asm__ volatile("dsb sy" ::: "memory");
}
#endif

#endif
