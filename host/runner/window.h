/* Character devices that `shm:` can map: /dev/mem, and UIO's. */
#ifndef SWL_RUNNER_WINDOW_H
#define SWL_RUNNER_WINDOW_H

#include "runner/keys.h"
#include "transport/transport.h"

bool runner_is_window(const char *path);

/* Completes the options, whose name, path and offset are set. */
int runner_window_describe(const struct runner_keys *keys, struct swl_mapping_options *options,
                           struct swl_error *error);

#endif
