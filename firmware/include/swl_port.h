/*
 * Picks the port. Define SWL_PORT as a header's name, in quotes, to use one of your own.
 *
 * A port defines (docs/porting.md has the full contract):
 *   SWL_PORT_NAME                a string; part of the collector's symbols, so that objects built
 *                                for two ports cannot be mixed by accident
 *   SWL_PORT_COUNTER_BITS        the counter's width
 *   swl_port_counter()           the counter, as cheaply as possible
 *   swl_port_counter_ordered()   the counter, after earlier loads and before later stores
 *   swl_port_release()           earlier stores and write-backs land before later stores
 *   swl_port_acquire()           earlier loads complete before later loads and stores
 *   swl_port_relax()             one turn of a wait loop
 * with SWL_PORT_STARTS, where the counter has to be switched on:
 *   swl_port_start()             called by swl_device_start()
 * with SWL_PORT_HALVES, where the counter takes two reads:
 *   swl_port_counter_hasty()     the low half and then the high one, which may have carried since
 * and, with SWL_PORT_CACHED, where the runner does not see this core's cache:
 *   swl_port_write_back(at, n)   starts to write those bytes' lines to memory
 *   swl_port_invalidate(at, n)   later loads of those bytes come from memory
 * SWL_PORT_PAIRS says that a 64-bit core loads or stores two words as cheaply as one.
 */
#ifndef SWL_PORT_H
#define SWL_PORT_H

#include "swl_compiler.h"

#include <stdint.h>

SWL_C_BEGIN

/* A reading of the counter. Two halves are cheaper than one 64-bit value on most targets. */
struct SWL_PAIR swl_ticks {
    uint32_t low;
    uint32_t high;
};

#if defined(SWL_PORT)
#include SWL_PORT
#elif defined(__CUDACC__)
#include "swl_port_cuda.h"
#elif __STDC_HOSTED__ && defined(__linux__)
#include "swl_port_host.h"
#elif defined(__aarch64__)
#include "swl_port_aarch64.h"
#elif defined(__x86_64__)
#include "swl_port_x86_64.h"
#elif defined(__riscv)
#include "swl_port_riscv.h"
#elif defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#include "swl_port_cortex_m.h"
#else
#error "Swimlane has no port for this target; write one and name it with -DSWL_PORT='\"my_port.h\"'"
#endif

/* How the collector's functions are declared, unless the port's compiler needs otherwise. */
#ifndef SWL_INLINE
#define SWL_INLINE static inline __attribute__((always_inline)) SWL_UNTRACED
#define SWL_PRIVATE static SWL_UNTRACED
#define SWL_PUBLIC __attribute__((visibility("default"))) SWL_UNTRACED
#define SWL_SYMBOL(function) __asm__(#function "_" SWL_PORT_NAME)
#endif

/* A hasty reading is right if its high half is that of an earlier one. */
#ifdef SWL_PORT_HALVES
#define SWL_PORT_MAY_TEAR 1
#else
#define SWL_PORT_MAY_TEAR 0
#define swl_port_counter_hasty swl_port_counter
#endif

#ifndef SWL_PORT_CACHED
SWL_INLINE void swl_port_write_back(const volatile void *at, uint32_t bytes)
{
    (void)at, (void)bytes;
}

SWL_INLINE void swl_port_invalidate(const volatile void *at, uint32_t bytes)
{
    (void)at, (void)bytes;
}
#endif

/* Control words go through these two. A port defines SWL_PORT_WORDS to supply its own. */
#ifndef SWL_PORT_WORDS
SWL_INLINE uint32_t swl_port_load(const uint32_t *word)
{
    return *(const volatile uint32_t *)word;
}

SWL_INLINE void swl_port_store(uint32_t *word, uint32_t value)
{
    *(volatile uint32_t *)word = value;
}
#endif

SWL_C_END

#endif
