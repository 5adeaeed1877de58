/* x86-64: the time-stamp counter. Caches are coherent and stores stay in order. */
#ifndef SWL_PORT_X86_64_H
#define SWL_PORT_X86_64_H

#define SWL_PORT_NAME "x86_64"
#define SWL_PORT_COUNTER_BITS 64

static inline SWL_UNTRACED struct swl_ticks swl_port_counter(void)
{
    struct swl_ticks ticks;
    __asm__ volatile("rdtsc" : "=a"(ticks.low), "=d"(ticks.high));
    return ticks;
}

static inline SWL_UNTRACED struct swl_ticks swl_port_counter_ordered(void)
{
    struct swl_ticks ticks;
    __asm__ volatile("lfence; rdtsc; lfence" : "=a"(ticks.low), "=d"(ticks.high)::"memory");
    return ticks;
}

static inline SWL_UNTRACED void swl_port_release(void)
{
    __asm__ volatile("" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_acquire(void)
{
    __asm__ volatile("" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_relax(void)
{
    __asm__ volatile("pause");
}

#endif
