/* Reads this host's clocks, and says which they are. */
#ifndef SWL_BASE_HOST_CLOCK_H
#define SWL_BASE_HOST_CLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SWL_BOOT_ID_PREFIX "linux-boot-id:"

/* CLOCK_MONOTONIC_RAW, less the time namespace's offset. */
struct swl_host_time {
    int64_t ns;
};

/* The host's clocks, read together. Only `raw` has the time namespace's offset removed. */
struct swl_clocks_meta {
    struct swl_host_time raw;
    int64_t monotonic_ns, boot_ns, wall_ns;
};

struct swl_host_time swl_host_now(void);

/* What swl_host_now() takes off this process's CLOCK_MONOTONIC_RAW. */
int64_t swl_host_namespace_offset_ns(void);

/* Looks again, in a child that has one thread as yet: it may be in another namespace. */
int64_t swl_host_namespace_offset_after_fork_ns(void);

void swl_host_read_clocks(struct swl_clocks_meta *clocks);

/* Writes the clock's instance. False if the boot ID cannot be read: none is invented. */
bool swl_host_instance(char *text, size_t size);

#endif
