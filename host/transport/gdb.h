/* A region behind a GDB server: a debug probe's, or an emulator's. */
#ifndef SWL_TRANSPORT_GDB_H
#define SWL_TRANSPORT_GDB_H

#include "transport/transport.h"

/*
 * Takes over the connected socket `fd`, also on failure. The transport reaches the target's memory
 * from address 0 until swl_gdb_aim() narrows it. Closing it leaves the target running.
 */
int swl_transport_gdb(const char *name, int fd, struct swl_transport **out,
                      struct swl_error *error);

void swl_gdb_aim(struct swl_transport *transport, uint64_t address, uint64_t bytes);

#endif
