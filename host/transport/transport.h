/* How the runner reaches a region. Offsets and lengths are multiples of 4. */
#ifndef SWL_TRANSPORT_TRANSPORT_H
#define SWL_TRANSPORT_TRANSPORT_H

#include "base/error.h"
#include "clock/time.h"

#include <stddef.h>

/* Each kind of transport starts its own struct with this one. */
struct swl_transport {
    char *name;     /* as the user gave it */
    uint64_t bytes; /* how much can be reached; 0 while a file is yet to appear */
    bool slow;    /* each copy costs a driver call, so spinning on a word is out of the question */
    bool is_file; /* what it holds is somebody's data, never the noise of a power-on */
    bool halts; /* the device stands still from a copy until `rest`, and perhaps its counter too */
    bool concurrent; /* several threads may copy at once, up to the furthest byte copied before */
    const char
        *cached; /* the region, if it is ordinary memory. For prefetching, never for reading */
    uint64_t dumped_bytes; /* how many of the region's a dump has; 0 if this is none */
    char failure[96];      /* why the latest copy failed, if the transport knows */

    /* Copies whole words, in no particular order. Successive calls are ordered. 0, or -1. */
    int (*read)(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes);
    int (*write)(struct swl_transport *transport, uint64_t offset, const void *from, size_t bytes);
    /* Optional: a faster read for bytes that nobody is changing, which need not come as words. */
    int (*read_still)(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes);
    /* Optional: reads the device's counter, for `direct` facts. 0, or -1. */
    int (*read_counter)(struct swl_transport *transport, struct swl_device_time *at);
    /* Optional: looks again for memory that may have appeared or grown, and updates `bytes`. */
    int (*refresh)(struct swl_transport *transport, struct swl_error *error);
    /* Optional: no copy will come for a while. */
    void (*rest)(struct swl_transport *transport);
    /* Frees what is its own, but neither `name` nor the struct. */
    void (*release)(struct swl_transport *transport);
};

struct swl_mapping_options {
    const char *name;
    const char *path;
    uint64_t offset;       /* of the region within the file; a multiple of 8 */
    uint64_t create_bytes; /* create the file, or grow it, to hold so many from `offset` */
    bool may_appear;       /* a missing or empty file is waited for */
    bool look_only;        /* map it read-only and take no lock */
    bool device_memory;    /* a BAR: aligned 32-bit accesses only */
    uint64_t window_bytes; /* the size of a character device; 0 for a regular file */
    bool is_uio;
    uint32_t uio_map;
};

/* Maps a file and locks it against a second runner. A SIGBUS on it becomes a failed copy. */
int swl_transport_map(const struct swl_mapping_options *options, struct swl_transport **out,
                      struct swl_error *error);

/* The caller's memory, which must outlive the transport. */
int swl_transport_memory(const char *name, void *memory, uint64_t bytes, bool device_memory,
                         struct swl_transport **out, struct swl_error *error);

void swl_transport_close(struct swl_transport *transport);

#endif
