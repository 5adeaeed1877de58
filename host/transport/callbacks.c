#include "transport/callbacks.h"

#include <stdlib.h>
#include <string.h>

struct callbacks {
    struct swl_transport transport;
    struct swl_source source;
    struct swl_transport *memory;
};

static int read_words(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    const struct callbacks *self = (const struct callbacks *)transport;
    if (self->memory)
        return self->memory->read(self->memory, offset, to, bytes);
    return self->source.read(self->source.context, offset, to, bytes) ? -1 : 0;
}

static int read_still(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    struct swl_transport *memory = ((struct callbacks *)transport)->memory;
    return memory->read_still(memory, offset, to, bytes);
}

static int write_words(struct swl_transport *transport, uint64_t offset, const void *from,
                       size_t bytes)
{
    const struct callbacks *self = (const struct callbacks *)transport;
    if (self->memory)
        return self->memory->write(self->memory, offset, from, bytes);
    return self->source.write(self->source.context, offset, from, bytes) ? -1 : 0;
}

static int read_counter(struct swl_transport *transport, struct swl_device_time *at)
{
    const struct callbacks *self = (const struct callbacks *)transport;
    return self->source.read_counter(self->source.context, &at->ticks) ? -1 : 0;
}

static void release(struct swl_transport *transport)
{
    swl_transport_close(((struct callbacks *)transport)->memory);
}

int swl_transport_callbacks(const struct swl_source *source, struct swl_transport **out,
                            struct swl_error *error)
{
    struct callbacks *self = calloc(1, sizeof *self);
    if (!self)
        return swl_fail_memory(error);
    self->source = *source;
    self->transport = (struct swl_transport){
        .name = strdup(source->name),
        .bytes = source->bytes,
        .slow = !source->memory,
        .read = read_words,
        .write = write_words,
        .read_counter = source->read_counter ? read_counter : NULL,
        .release = release,
    };
    int rc = self->transport.name ? 0 : swl_fail_memory(error);
    if (!rc && source->memory)
        rc = swl_transport_memory(source->name, source->memory, source->bytes,
                                  source->flags & SWL_SOURCE_DEVICE_MEMORY, &self->memory, error);
    if (rc < 0) {
        swl_transport_close(&self->transport);
        return rc;
    }
    if (self->memory) {
        self->transport.concurrent = true;
        self->transport.cached = self->memory->cached;
        self->transport.read_still = self->memory->read_still ? read_still : NULL;
    }
    *out = &self->transport;
    return 0;
}
