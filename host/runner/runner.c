#include "runner/runner.h"

#include "base/crew.h"
#include "base/host_clock.h"
#include "job/environment.h"
#include "job/host_region.h"
#include "runner/device.h"
#include "runner/job.h"
#include "runner/user.h"
#include "transport/mapping.h"

#include <inttypes.h>
#include <stdlib.h>

static int open_some_devices(struct runner *self, bool hardware, struct swl_error *error)
{
    int rc = 0;
    for (size_t i = 0; !rc && i < self->plan->devices.count; i++) {
        const char *text = self->plan->devices.items[i];
        if (runner_device_is_hardware(text) == hardware)
            rc =
                runner_device_open(text, self->plan->recording.look_only, &self->devices[i], error);
    }
    return rc;
}

/* Unless the user gave one it comes last, so it shifts no device's number. A job can do without. */
static void offer_host_region(struct runner *self)
{
    struct swl_error error;
    for (size_t i = 0; i < self->device_count; i++)
        if (self->devices[i].host)
            return;
    struct runner_device *host = &self->devices[self->device_count];
    if (runner_device_open("host", false, host, &error) < 0) {
        swl_warn(&self->plan->recording.warner, "%s", error.message);
        runner_device_close(host);
    } else {
        self->device_count++;
    }
}

/* Mapping a BAR or a window is all that is done with privileges. */
static int open_devices(struct runner *self, struct swl_error *error)
{
    const struct runner_plan *plan = self->plan;
    int rc;
    if (!(self->devices = calloc(plan->devices.count + 1, sizeof *self->devices)))
        return swl_fail_memory(error);
    self->device_count = plan->devices.count;
    if ((rc = open_some_devices(self, true, error)) < 0 ||
        (plan->user && (rc = runner_become_user(plan->user, error)) < 0) ||
        (rc = open_some_devices(self, false, error)) < 0)
        return rc;
    for (size_t i = 0; !rc && plan->job && i < self->device_count; i++)
        if (self->devices[i].kind == RUNNER_DEVICE_SHM)
            rc = swl_transport_reserve(self->devices[i].transport, error);
    if (!rc && plan->job)
        offer_host_region(self);
    return rc;
}

static int announce_regions(struct runner *self, struct swl_error *error)
{
    int rc = 0;
    swl_environment_clear();
    for (unsigned i = 0; !rc && i < self->device_count; i++) {
        const struct runner_device *device = &self->devices[i];
        if (device->path)
            rc = swl_environment_set_region(i, device->path, device->offset, error);
        else if (device->host)
            rc = swl_host_region_announce(device->host, self->plan->recording.meta.categories,
                                          error);
    }
    return rc;
}

static int open_recording(struct runner *self, struct swl_error *error)
{
    struct swl_host_region *host = NULL;
    for (size_t i = 0; !host && i < self->device_count; i++)
        host = self->devices[i].host;
    self->options = self->plan->recording;
    self->options.cores = self->options.look_only ? 1 : swl_core_count();
    int rc =
        runner_triggers_open(&self->triggers, &self->plan->triggers, host, &self->options, error);
    if (!rc)
        rc = swl_recording_open(&self->options, &self->recording, error);
    if (!rc && self->triggers.triggers)
        rc = swl_triggers_attach(self->triggers.triggers, self->recording, error);
    return rc;
}

int runner_open(struct runner *self, const struct runner_plan *plan, struct swl_error *error)
{
    *self = (struct runner){ .plan = plan, .job_status = -1 };
    int rc = open_devices(self, error);
    if (!rc)
        rc = open_recording(self, error);
    for (size_t i = 0; !rc && i < self->device_count; i++)
        rc = runner_device_add(&self->devices[i], self->recording, error);
    if (!rc && plan->job)
        rc = announce_regions(self, error);
    if (!rc)
        rc = swl_recording_start(self->recording, error);
    if (!rc && self->triggers.triggers)
        swl_triggers_clear(self->triggers.triggers);
    for (size_t i = 0; !rc && i < self->device_count; i++)
        rc = runner_device_start(&self->devices[i], plan->selftest, error);
    self->started = swl_host_now();
    return rc;
}

static const char *reason_to_end(struct runner *self, bool signalled)
{
    const struct runner_plan *plan = self->plan;
    if (plan->job && self->job_status < 0)
        self->job_status = runner_job_status(false);
    if (self->job_status >= 0)
        return "job";
    if (!plan->job && self->progress.finished)
        return self->progress.vanished ? "vanished" : "finished";
    if (!plan->job && signalled)
        return "signal";
    return plan->duration_ns && self->elapsed_ns >= plan->duration_ns ? "duration" : NULL;
}

/* After a signal the lanes stay as they stood, so that `status` shows where the job hung. */
static void close_dead_lanes(struct runner *self)
{
    for (size_t i = 0; !self->told_to_stop && i < self->device_count; i++)
        swl_host_region_reap(self->devices[i].host, self->job_status >= 0);
}

int runner_poll(struct runner *self, struct swl_error *error)
{
    runner_job_rest(self->rest_ns);
    bool signalled = runner_job_signalled();
    self->told_to_stop |= signalled;
    close_dead_lanes(self);
    self->elapsed_ns = swl_host_now().ns - self->started.ns;
    runner_triggers_listen(&self->triggers);
    int rc = swl_recording_poll(self->recording, &self->rest_ns, error);
    /* A launcher's SIGKILL often follows its SIGTERM. */
    if (!rc && signalled)
        rc = swl_recording_flush(self->recording, error);
    if (rc < 0)
        return rc;
    swl_recording_progress(self->recording, &self->progress);
    self->reason = reason_to_end(self, signalled);
    return runner_triggers_tend(&self->triggers, self->progress.stalled_ns, error);
}

/* A script that starts its workers in the background ends before they do. */
static void warn_of_survivors(const struct runner *self)
{
    for (size_t i = 0; self->job_status >= 0 && !self->told_to_stop && i < self->device_count;
         i++) {
        int64_t users = swl_host_region_users(self->devices[i].host);
        if (users > 0)
            swl_warn(&self->plan->recording.warner,
                     "the job has left %" PRId64 " process%s running, whose later spans are not "
                     "recorded; have the job wait for its children",
                     users, users == 1 ? "" : "es");
    }
}

static int finish_recording(struct runner *self, struct swl_error *error)
{
    struct swl_triggers *triggers = self->triggers.triggers;
    const char *reason = self->reason ? self->reason : "duration";
    runner_triggers_listen(&self->triggers);
    int rc = triggers ? swl_triggers_wind_up(triggers, error) : 0;
    if (!rc)
        rc = swl_recording_finish(self->recording, reason, self->job_status, error);
    return rc < 0 || !triggers ? rc : swl_triggers_finish(triggers, error);
}

/* A simulator that cannot write its truth fails the recording, and costs the capture nothing. */
int runner_finish(struct runner *self, struct swl_error *error)
{
    int stopped = 0;
    for (size_t i = 0; i < self->device_count; i++)
        if (runner_device_stop(&self->devices[i], error) < 0)
            stopped = error->code;
    close_dead_lanes(self);
    warn_of_survivors(self);
    struct swl_error failure;
    int rc = finish_recording(self, &failure);
    swl_recording_progress(self->recording, &self->progress);
    if (rc < 0)
        *error = failure;
    return rc < 0 ? rc : stopped;
}

void runner_close(struct runner *self)
{
    swl_recording_close(self->recording);
    runner_triggers_close(&self->triggers);
    for (size_t i = 0; i < self->device_count; i++)
        runner_device_close(&self->devices[i]);
    free(self->devices);
}
