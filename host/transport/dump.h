/* Memory as a file has kept it. */
#ifndef SWL_TRANSPORT_DUMP_H
#define SWL_TRANSPORT_DUMP_H

#include "base/elf.h"
#include "transport/transport.h"

/* Consecutive addresses, in one extent of the file or several. None is empty. */
struct swl_dump_memory {
    int fd;
    const struct swl_file_extent *extents;
    size_t count;
    uint64_t bytes;
};

/* `at` counts from the memory's start. What lies beyond its end reads as zeros. */
bool swl_dump_read(const struct swl_dump_memory *memory, uint64_t at, void *to, size_t bytes);

/* For the region at `start`. It has no `write`, and borrows the descriptor and the extents. */
int swl_transport_dump(const char *name, const struct swl_dump_memory *memory, uint64_t start,
                       struct swl_transport **out, struct swl_error *error);

#endif
