/* The packets of GDB's remote serial protocol, over a socket. It distrusts all that arrives. */
#ifndef SWL_TRANSPORT_GDB_LINK_H
#define SWL_TRANSPORT_GDB_LINK_H

#include "base/error.h"
#include "clock/time.h"

#include <stddef.h>

#define SWL_GDB_MAX_PACKET_BYTES 65536

struct swl_gdb_link {
    int fd;
    const char *failure; /* what the server did; from then on every call fails */
    char packet[SWL_GDB_MAX_PACKET_BYTES + 1]; /* the latest that came, expanded, as a string */
    size_t packet_bytes;
    char frame[SWL_GDB_MAX_PACKET_BYTES + 8]; /* the latest that went, in case it is asked for */
    size_t frame_bytes;
    char input[16384];
    size_t input_at, input_end;
};

/* `server` is HOST:PORT, or the path of a Unix socket. Returns a descriptor. */
int swl_gdb_connect(const char *server, struct swl_error *error);

/* These return false once the link has failed. */
bool swl_gdb_send(struct swl_gdb_link *link, const char *text);
bool swl_gdb_interrupt(struct swl_gdb_link *link);

/* Also false, with the link intact, if no packet has come by the deadline. */
bool swl_gdb_receive(struct swl_gdb_link *link, struct swl_host_time deadline);

/* Turns 2 * `bytes` hexadecimal digits into bytes. False if they are none. */
bool swl_gdb_from_hex(const char *digits, void *to, size_t bytes);

#endif
