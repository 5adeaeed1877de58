#include "runner/snapshot.h"

#include "base/host_clock.h"
#include "base/temporary.h"
#include "cli/cli.h"
#include "record/launcher.h"
#include "runner/device.h"
#include "runner/expand.h"
#include "sim/sim.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static int watch(const struct cli_snapshot *snapshot, struct swl_recording *recording,
                 struct swl_error *error)
{
    struct swl_host_time started = swl_host_now();
    for (;;) {
        struct swl_recording_progress progress;
        int64_t rest_ns, elapsed_ns = swl_host_now().ns - started.ns;
        int rc = swl_recording_poll(recording, &rest_ns, error);
        if (rc < 0)
            return rc;
        swl_recording_progress(recording, &progress);
        if (progress.finished || elapsed_ns >= snapshot->most_ns ||
            (snapshot->enough && snapshot->enough(&progress, elapsed_ns)))
            return 0;
        nanosleep(&(struct timespec){ .tv_nsec = rest_ns }, NULL);
    }
}

static int start_device(struct cli_device *device, struct swl_error *error)
{
    if (device->sim)
        swl_sim_run_selftest(device->sim);
    return cli_device_start(device, error);
}

static int record(const struct cli_snapshot *snapshot, const char *text, int fd,
                  struct swl_error *error)
{
    struct swl_recording_options options = { .fd = fd,
                                             .look_only = snapshot->look_only,
                                             .meta = { .rank = -1, .world_size = -1 } };
    struct swl_recording *recording = NULL;
    struct cli_device device;
    int rc;
    if ((rc = cli_device_open(text, snapshot->look_only, &device, error)) == 0 &&
        (rc = swl_recording_open(&options, &recording, error)) == 0 &&
        (rc = cli_device_add(&device, recording, error)) == 0 &&
        (rc = swl_recording_start(recording, error)) == 0 &&
        (rc = start_device(&device, error)) == 0 && (rc = watch(snapshot, recording, error)) == 0 &&
        (rc = cli_device_stop(&device, error)) == 0)
        rc = swl_recording_finish(recording, "duration", -1, error);
    swl_recording_close(recording);
    cli_device_close(&device);
    return rc;
}

int cli_snapshot(const struct cli_snapshot *snapshot, struct swl_timeline **out)
{
    struct swl_launch launch;
    struct swl_error error;
    char path[32];
    swl_launch_read(&launch, &cli_warner);
    char *text = cli_expand("-d", snapshot->device, launch.rank, launch.local_rank);
    int fd = swl_temporary_open(&error), rc = fd < 0 ? fd : record(snapshot, text, fd, &error);
    struct swl_timeline_options reading = snapshot->reading;
    reading.title = text;
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (rc == 0)
        rc = swl_timeline_open(&(const char *){ path }, 1, &reading, out, &error);
    free(text);
    return rc < 0 ? cli_fail(&error) : CLI_FINE;
}
