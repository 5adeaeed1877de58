/*
 * Cortex-M: SysTick, left running with a reload value of 0xffffff. Where an RTOS owns that, define
 * SWL_PORT_DWT for the cycle counter, or SWL_PORT_TIMER as the address of a timer that counts up
 * through 32 bits. SWL_PORT_CACHED suits an M7.
 */
#ifndef SWL_PORT_CORTEX_M_H
#define SWL_PORT_CORTEX_M_H

#ifdef SWL_PORT_DWT
#if __ARM_ARCH_ISA_THUMB < 2
#error "This core's DWT has no cycle counter; name a timer's register with -DSWL_PORT_TIMER=ADDRESS"
#endif
#define SWL_PORT_TIMER 0xe0001004 /* DWT_CYCCNT */
#define SWL_PORT_COUNTER_NAME "_dwt"
#define SWL_PORT_STARTS

static inline SWL_UNTRACED void swl_port_start(void)
{
    *(volatile uint32_t *)0xe000edfc |= 1u << 24;  /* DEMCR.TRCENA */
    *(volatile uint32_t *)0xe0001fb0 = 0xc5acce55; /* DWT_LAR, which locks an M7's */
    *(volatile uint32_t *)0xe0001000 |= 1;         /* DWT_CTRL.CYCCNTENA */
}
#elif defined(SWL_PORT_TIMER)
#define SWL_PORT_COUNTER_NAME "_timer"
#endif

#ifdef SWL_PORT_TIMER
#define SWL_PORT_COUNTER_BITS 32

static inline SWL_UNTRACED struct swl_ticks swl_port_counter(void)
{
    struct swl_ticks ticks = { *(volatile uint32_t *)(SWL_PORT_TIMER), 0 };
    return ticks;
}
#else
#define SWL_PORT_COUNTER_NAME ""
#define SWL_PORT_COUNTER_BITS 24

/* SysTick counts down. The runner unwraps it, so nothing here needs an interrupt. */
static inline SWL_UNTRACED struct swl_ticks swl_port_counter(void)
{
    struct swl_ticks ticks = { 0xffffffu - *(volatile uint32_t *)0xe000e018, 0 }; /* SYST_CVR */
    return ticks;
}
#endif

static inline SWL_UNTRACED struct swl_ticks swl_port_counter_ordered(void)
{
    __asm__ volatile("dsb" ::: "memory");
    struct swl_ticks ticks = swl_port_counter();
    __asm__ volatile("dsb" ::: "memory");
    return ticks;
}

static inline SWL_UNTRACED void swl_port_acquire(void)
{
    __asm__ volatile("dmb" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_release(void)
{
    __asm__ volatile("dsb" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_relax(void)
{
    __asm__ volatile("yield");
}

#ifndef SWL_PORT_CACHED
#define SWL_PORT_NAME "cortex_m" SWL_PORT_COUNTER_NAME
#else
#include "swl_port_lines.h"
#define SWL_PORT_NAME "cortex_m_cached" SWL_PORT_COUNTER_NAME

static inline SWL_UNTRACED void swl_port_write_back(const volatile void *at, uint32_t bytes)
{
    __asm__ volatile("dsb" ::: "memory");
    SWL_FOR_EACH_LINE (line, at, bytes)
        *(volatile uint32_t *)0xe000ef68 = line; /* DCCMVAC */
}

static inline SWL_UNTRACED void swl_port_invalidate(const volatile void *at, uint32_t bytes)
{
    __asm__ volatile("dsb" ::: "memory");
    SWL_FOR_EACH_LINE (line, at, bytes)
        *(volatile uint32_t *)0xe000ef70 = line; /* DCCIMVAC */
    __asm__ volatile("dsb; isb" ::: "memory");
}
#endif

#endif
