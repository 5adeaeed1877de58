/* A Linux process: the counter is CLOCK_MONOTONIC_RAW, at 1,000,000,000 Hz. */
#ifndef SWL_PORT_HOST_H
#define SWL_PORT_HOST_H

#include "swl_port_threads.h"

#include <time.h>

#ifndef CLOCK_MONOTONIC_RAW
#error "Swimlane's host port needs clock_gettime; compile with -D_DEFAULT_SOURCE or -std=gnu11"
#endif

#define SWL_PORT_NAME "host"
#define SWL_PORT_COUNTER_BITS 64

/* The time namespace's offset. libswimlane defines it in a program that has host spans. */
#ifdef __cplusplus
extern "C" {
#endif
extern int64_t swl_port_host_offset_ns __attribute__((weak, visibility("default")));
/* Also libswimlane's. Takes the first marker on a host lane that fork() has left without a ring. */
void swl_port_host_adopt(const void *lane, uint32_t tag, uint32_t word, const void *values)
    __attribute__((weak, visibility("default")));
#ifdef __cplusplus
}
#endif

static inline SWL_UNTRACED struct swl_ticks swl_port_counter(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    uint64_t ns = (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
    if (&swl_port_host_offset_ns)
        ns -= (uint64_t)swl_port_host_offset_ns;
    struct swl_ticks ticks = { (uint32_t)ns, (uint32_t)(ns >> 32) };
    return ticks;
}

/* The kernel's read already waits for earlier loads, and a store cannot pass its result. */
static inline SWL_UNTRACED struct swl_ticks swl_port_counter_ordered(void)
{
    return swl_port_counter();
}

#endif
