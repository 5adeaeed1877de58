/* Finds a region behind a GDB server, by its address or by the firmware's symbols. */
#ifndef SWL_RUNNER_GDB_REGION_H
#define SWL_RUNNER_GDB_REGION_H

#include "runner/keys.h"
#include "transport/transport.h"

/* `name` is for messages. `*out` is the caller's to close after a failure too. */
int runner_gdb_open_region(const char *name, const char *server, const struct runner_keys *keys,
                           struct swl_transport **out, struct swl_error *error);

#endif
