/* A region in a dump, which is never written. */
#include "transport/dump.h"

#include "base/order.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct dump {
    struct swl_transport transport;
    struct swl_dump_memory memory;
    uint64_t start;
};

/* The extent that holds the byte `at` bytes into the memory. */
static const struct swl_file_extent *extent_at(const struct swl_dump_memory *memory, uint64_t at)
{
    const struct swl_file_extent *all = memory->extents;
    return &all[SWL_COUNT_WHILE(i, memory->count - 1, all[i + 1].address - all->address <= at)];
}

bool swl_dump_read(const struct swl_dump_memory *memory, uint64_t at, void *to, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        if (at + done >= memory->bytes) {
            memset((char *)to + done, 0, bytes - done);
            break;
        }
        const struct swl_file_extent *extent = extent_at(memory, at + done);
        uint64_t inside = at + done - (extent->address - memory->extents->address);
        ssize_t count =
            pread(memory->fd, (char *)to + done, SWL_MIN(bytes - done, extent->bytes - inside),
                  (off_t)(extent->offset + inside));
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

static int read_words(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    const struct dump *self = (const struct dump *)transport;
    return swl_dump_read(&self->memory, self->start + offset, to, bytes) ? 0 : -1;
}

int swl_transport_dump(const char *name, const struct swl_dump_memory *memory, uint64_t start,
                       struct swl_transport **out, struct swl_error *error)
{
    struct dump *self = calloc(1, sizeof *self);
    if (!self || !(self->transport.name = strdup(name))) {
        free(self);
        return swl_fail_memory(error);
    }
    self->memory = *memory;
    self->start = start;
    self->transport.bytes = UINT64_MAX;
    self->transport.dumped_bytes = memory->bytes - start;
    self->transport.read = read_words;
    *out = &self->transport;
    return 0;
}
