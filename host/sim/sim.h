/*
 * A simulated device: one thread runs the real collector on every lane, against a counter computed
 * from the host clock. docs/recording.md lists its keys.
 */
#ifndef SWL_SIM_SIM_H
#define SWL_SIM_SIM_H

#include "transport/transport.h"

struct swl_sim;

/*
 * Powers a device on: its region is formatted and no file is touched. `name` is the device as the
 * user gave it, "sim" or "sim:KEY=VALUE,...". A bad key is SWL_ERROR_ARGUMENT. The caller closes
 * `transport`, and does not use it after swl_sim_close().
 */
int swl_sim_open(const char *name, struct swl_sim **out, struct swl_transport **transport,
                 struct swl_error *error);

/* Before swl_sim_start(): the lanes will run the self-test for `probe`, in place of tasks. */
void swl_sim_run_selftest(struct swl_sim *sim);

/* Creates the `truth` file and starts the thread, which begins work once a runner is attached. */
int swl_sim_start(struct swl_sim *sim, struct swl_error *error);

/*
 * Stops the device at once, even while it waits for room: it flushes, leaves running spans open
 * and completes `truth`. Call it before the last drain, also if the device has finished.
 */
int swl_sim_stop(struct swl_sim *sim, struct swl_error *error);

/* Stops it if need be. */
void swl_sim_close(struct swl_sim *sim);

#endif
