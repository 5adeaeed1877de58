#include "transport/gdb.h"

#include "base/array.h"
#include "base/host_clock.h"
#include "swl_region.h"
#include "transport/gdb_link.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ANSWER_NS 3000000000
#define TRIAL_NS 250000000
#define UNSTATED_PACKET_BYTES 256
#define LEAST_PACKET_BYTES 40
#define FRAMING_BYTES 4
#define WRITE_HEAD_BYTES 24 /* "M", an address, a length and their punctuation */

struct gdb {
    struct swl_transport transport;
    struct swl_gdb_link link;
    uint64_t address;
    size_t packet_bytes;
    bool running, non_stop;
    bool tried;     /* whether the server reads a running target */
    bool has_magic; /* so a server that answers a failed read with zeros cannot pass that trial */
    char request[SWL_GDB_MAX_PACKET_BYTES + 1];
};

enum arrival {
    NOTHING,
    ANSWER,
    STOP,
};

static struct swl_host_time in(int64_t ns)
{
    return (struct swl_host_time){ swl_host_now().ns + ns };
}

/* Deals with what a server says unasked: console output, system calls, the target's end. */
static enum arrival await(struct gdb *self, struct swl_host_time deadline)
{
    const char *packet = self->link.packet;
    while (swl_gdb_receive(&self->link, deadline)) {
        if (*packet == 'S' || *packet == 'T') {
            self->running = false;
            return STOP;
        }
        if (*packet == 'W' || *packet == 'X')
            self->link.failure = "says that the target has exited";
        else if (*packet == 'F' && strchr(packet, ','))
            swl_gdb_send(&self->link, "F-1,1"); /* refused, with EPERM */
        else if (*packet != 'O' || packet[1] == 'K')
            return ANSWER;
        if (swl_host_now().ns > deadline.ns)
            break;
    }
    return NOTHING;
}

static bool expect(struct gdb *self, enum arrival wanted)
{
    struct swl_host_time deadline = in(ANSWER_NS);
    for (enum arrival came;
         (came = await(self, deadline)) && swl_host_now().ns - deadline.ns < ANSWER_NS;)
        if (came == wanted)
            return true;
    self->link.failure = self->link.failure ?: "has stopped answering";
    return false;
}

static bool ask(struct gdb *self, const char *request)
{
    return swl_gdb_send(&self->link, request) && expect(self, ANSWER);
}

static bool is_granted(struct gdb *self, const char *request)
{
    return ask(self, request) && !strcmp(self->link.packet, "OK");
}

static bool halt(struct gdb *self)
{
    return !self->running || (swl_gdb_interrupt(&self->link) && expect(self, STOP));
}

static void resume(struct gdb *self)
{
    if (!self->running)
        self->running = self->non_stop ? ask(self, "vCont;c") : swl_gdb_send(&self->link, "c");
}

static int fail_copy(struct gdb *self, const char *refusal)
{
    snprintf(self->transport.failure, sizeof self->transport.failure, "the GDB server %s",
             self->link.failure ?: refusal);
    return -1;
}

static bool reach(struct gdb *self)
{
    self->transport.failure[0] = 0;
    return !self->transport.halts || halt(self);
}

static const char *read_request(struct gdb *self, uint64_t offset, size_t bytes)
{
    snprintf(self->request, sizeof self->request, "m%" PRIx64 ",%zx", self->address + offset,
             bytes);
    return self->request;
}

/* An answer may be short. Of that only whole words count, and an error has an odd length. */
static size_t take_words(const struct swl_gdb_link *link, void *to, size_t most)
{
    size_t bytes = link->packet_bytes / 8 * 4;
    return link->packet_bytes % 2 == 0 && bytes <= most && swl_gdb_from_hex(link->packet, to, bytes)
               ? bytes
               : 0;
}

static int read_words(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    struct gdb *self = (struct gdb *)transport;
    size_t most = (self->packet_bytes - FRAMING_BYTES) / 8 * 4;
    for (size_t done = 0, got; done < bytes; done += got) {
        size_t wanted = SWL_MIN(bytes - done, most);
        if (!reach(self) || !ask(self, read_request(self, offset + done, wanted)) ||
            !(got = take_words(&self->link, (char *)to + done, wanted)))
            return fail_copy(self, "cannot read that memory; check address=");
    }
    if (!offset && bytes)
        self->has_magic = !memcmp(to, &(uint32_t){ SWL_REGION_MAGIC }, 4);
    return 0;
}

static int write_words(struct swl_transport *transport, uint64_t offset, const void *from,
                       size_t bytes)
{
    struct gdb *self = (struct gdb *)transport;
    size_t most = (self->packet_bytes - FRAMING_BYTES - WRITE_HEAD_BYTES) / 8 * 4;
    for (size_t done = 0; done < bytes;) {
        size_t count = SWL_MIN(bytes - done, most);
        char *at = self->request;
        at += snprintf(at, WRITE_HEAD_BYTES + 1, "M%" PRIx64 ",%zx:", self->address + offset + done,
                       count);
        for (; count; count--, done++)
            at += snprintf(at, 3, "%02x", ((const uint8_t *)from)[done]);
        if (!reach(self) || !is_granted(self, self->request))
            return fail_copy(self, "cannot write that memory; check address=");
    }
    return 0;
}

/* Passes over an answer that may still be on its way, by asking what has an unmistakable one. */
static void regain_step(struct gdb *self)
{
    uint32_t words[2];
    bool answered = ask(self, read_request(self, 0, sizeof words));
    if (answered && take_words(&self->link, words, sizeof words) != sizeof words)
        expect(self, ANSWER);
}

/*
 * The protocol allows only an interrupt while the target runs. OpenOCD answers a read all the same,
 * QEMU takes it for an interrupt, and others keep it for later.
 */
static void try_reading_live(struct gdb *self)
{
    uint32_t magic = 0;
    self->tried = true;
    swl_gdb_send(&self->link, read_request(self, 0, sizeof magic));
    if (await(self, in(TRIAL_NS)) == ANSWER) {
        take_words(&self->link, &magic, sizeof magic);
        self->transport.halts = magic != SWL_REGION_MAGIC;
    } else if (halt(self)) {
        regain_step(self);
    }
}

static void rest(struct swl_transport *transport)
{
    struct gdb *self = (struct gdb *)transport;
    resume(self);
    if (transport->halts && self->has_magic && !self->tried) {
        try_reading_live(self);
        resume(self);
    }
}

/* Not every server resumes at a detach, and one that must halt for a packet always does. */
static void release(struct swl_transport *transport)
{
    struct gdb *self = (struct gdb *)transport;
    if (!transport->halts)
        resume(self);
    if (!reach(self) || !is_granted(self, "D")) {
        /* A server that only paused will yet see our interrupt, and then this. */
        self->link.failure = NULL;
        swl_gdb_send(&self->link, "c");
    }
    close(self->link.fd);
}

static int greet(struct gdb *self, struct swl_error *error)
{
    if (!ask(self, "qSupported"))
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "the server %s; check that it speaks GDB's protocol on this port, and that "
                        "no debugger is attached to it",
                        self->link.failure);
    const char *size = strstr(self->link.packet, "PacketSize=");
    uint64_t bytes =
        size ? strtoull(size + strlen("PacketSize="), NULL, 16) : UNSTATED_PACKET_BYTES;
    self->packet_bytes = SWL_MIN(bytes, SWL_GDB_MAX_PACKET_BYTES);
    if (bytes < LEAST_PACKET_BYTES)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "the server's packets hold %" PRIu64 " bytes; configure it for at least %d",
                        bytes, LEAST_PACKET_BYTES);
    self->non_stop = strstr(self->link.packet, "QNonStop+") && is_granted(self, "QNonStop:1");
    self->transport.halts = !self->non_stop;
    return 0;
}

int swl_transport_gdb(const char *name, int fd, struct swl_transport **out, struct swl_error *error)
{
    struct gdb *self = calloc(1, sizeof *self);
    if (!self) {
        close(fd);
        return swl_fail_memory(error);
    }
    self->link.fd = fd;
    self->transport = (struct swl_transport){ .name = strdup(name),
                                              .bytes = UINT64_MAX,
                                              .slow = true,
                                              .halts = true,
                                              .read = read_words,
                                              .write = write_words,
                                              .rest = rest,
                                              .release = release };
    int rc = self->transport.name ? greet(self, error) : swl_fail_memory(error);
    if (rc < 0)
        swl_transport_close(&self->transport);
    else
        *out = &self->transport;
    return rc;
}

void swl_gdb_aim(struct swl_transport *transport, uint64_t address, uint64_t bytes)
{
    ((struct gdb *)transport)->address = address;
    transport->bytes = bytes;
}
