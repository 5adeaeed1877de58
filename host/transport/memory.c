/* A region in memory that the caller has mapped. */
#include "transport/transport.h"
#include "transport/words.h"

#include <stdlib.h>

struct memory {
    struct swl_transport transport;
    char *base;
};

static int read_words(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    swl_words_load(to, ((struct memory *)transport)->base + offset, bytes);
    return 0;
}

static int read_still(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    swl_lines_load(to, ((struct memory *)transport)->base + offset, bytes);
    return 0;
}

static int write_words(struct swl_transport *transport, uint64_t offset, const void *from,
                       size_t bytes)
{
    swl_words_store(((struct memory *)transport)->base + offset, from, bytes);
    return 0;
}

int swl_transport_memory(const char *name, void *memory, uint64_t bytes, bool device_memory,
                         struct swl_transport **out, struct swl_error *error)
{
    if (!memory || (uintptr_t)memory % 8)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: the memory is at %p; give an address aligned to a cache line", name,
                        memory);
    struct memory *self = calloc(1, sizeof *self);
    if (!self || !(self->transport.name = strdup(name))) {
        free(self);
        return swl_fail_memory(error);
    }
    self->base = memory;
    self->transport.bytes = bytes;
    self->transport.concurrent = true;
    self->transport.cached = device_memory ? NULL : memory;
    self->transport.read = read_words;
    self->transport.read_still = device_memory ? NULL : read_still;
    self->transport.write = write_words;
    *out = &self->transport;
    return 0;
}
