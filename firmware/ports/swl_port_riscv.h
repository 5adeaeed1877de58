/*
 * RISC-V, 32 and 64 bits: `time`. Where reading that traps, define SWL_PORT_MTIME as the address of
 * `mtime`, or SWL_PORT_MCYCLE. SWL_PORT_CACHED uses Zicbom, by number for older assemblers.
 */
#ifndef SWL_PORT_RISCV_H
#define SWL_PORT_RISCV_H

#define SWL_PORT_COUNTER_BITS 64

#if defined(SWL_PORT_MTIME)
#define SWL_PORT_COUNTER_NAME "_mtime"
#define SWL_PORT_READ_LOW(to) ((to) = *(volatile uintptr_t *)(SWL_PORT_MTIME))
#define SWL_PORT_READ_HIGH(to) ((to) = ((volatile uintptr_t *)(SWL_PORT_MTIME))[1])
#elif defined(SWL_PORT_MCYCLE) /* by number: a compiler may not have been told of Zicsr */
#define SWL_PORT_COUNTER_NAME "_mcycle"
#define SWL_PORT_READ_LOW(to) __asm__ volatile(".insn i 0x73, 2, %0, x0, -0x500" : "=r"(to))
#define SWL_PORT_READ_HIGH(to) __asm__ volatile(".insn i 0x73, 2, %0, x0, -0x480" : "=r"(to))
#else
#define SWL_PORT_COUNTER_NAME ""
#define SWL_PORT_READ_LOW(to) __asm__ volatile("rdtime %0" : "=r"(to))
#define SWL_PORT_READ_HIGH(to) __asm__ volatile("rdtimeh %0" : "=r"(to))
#endif

static inline SWL_UNTRACED struct swl_ticks swl_port_counter(void)
{
    uintptr_t low, high;
#if __riscv_xlen == 64
    SWL_PORT_READ_LOW(low);
    high = low >> 32;
#else
    uintptr_t again; /* differs if the low half carried in between */
    do {
        SWL_PORT_READ_HIGH(high);
        SWL_PORT_READ_LOW(low);
        SWL_PORT_READ_HIGH(again);
    } while (__builtin_expect(high != again, 0));
#endif
    struct swl_ticks ticks = { (uint32_t)low, (uint32_t)high };
    return ticks;
}

#if __riscv_xlen == 32
#define SWL_PORT_HALVES

static inline SWL_UNTRACED struct swl_ticks swl_port_counter_hasty(void)
{
    struct swl_ticks ticks;
    SWL_PORT_READ_LOW(ticks.low);
    SWL_PORT_READ_HIGH(ticks.high);
    return ticks;
}
#endif

/* To a fence, reading `time` is device input; so may the region be. */
static inline SWL_UNTRACED struct swl_ticks swl_port_counter_ordered(void)
{
    __asm__ volatile("fence ir, i" ::: "memory");
    struct swl_ticks ticks = swl_port_counter();
    __asm__ volatile("fence i, iorw" ::: "memory");
    return ticks;
}

static inline SWL_UNTRACED void swl_port_release(void)
{
    __asm__ volatile("fence ow, ow" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_acquire(void)
{
    __asm__ volatile("fence ir, iorw" ::: "memory");
}

static inline SWL_UNTRACED void swl_port_relax(void)
{
    __asm__ volatile(".insn i 0x0f, 0, x0, x0, 0x010"); /* pause; elsewhere a fence of nothing */
}

#ifndef SWL_PORT_CACHED
#define SWL_PORT_NAME "riscv" SWL_PORT_COUNTER_NAME
#else
#include "swl_port_lines.h"
#define SWL_PORT_NAME "riscv_cached" SWL_PORT_COUNTER_NAME

static inline SWL_UNTRACED void swl_port_write_back(const volatile void *at, uint32_t bytes)
{
    SWL_FOR_EACH_LINE (line, at, bytes)
        __asm__ volatile(".insn i 0x0f, 2, x0, %0, 1" ::"r"(line) : "memory"); /* cbo.clean */
}

static inline SWL_UNTRACED void swl_port_invalidate(const volatile void *at, uint32_t bytes)
{
    SWL_FOR_EACH_LINE (line, at, bytes)
        __asm__ volatile(".insn i 0x0f, 2, x0, %0, 2" ::"r"(line) : "memory"); /* cbo.flush */
    __asm__ volatile("fence ow, ir" ::: "memory");
}
#endif

#endif
