/* The ordering half of a port whose lanes are threads of a Linux process. */
#ifndef SWL_PORT_THREADS_H
#define SWL_PORT_THREADS_H

#include <sched.h>

/* The words carry the ordering themselves, which ThreadSanitizer understands and fences not. */
#define SWL_PORT_WORDS

static inline SWL_UNTRACED uint32_t swl_port_load(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline SWL_UNTRACED void swl_port_store(uint32_t *word, uint32_t value)
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static inline SWL_UNTRACED void swl_port_release(void)
{
}

static inline SWL_UNTRACED void swl_port_acquire(void)
{
}

static inline SWL_UNTRACED void swl_port_relax(void)
{
    sched_yield();
}

#endif
