#include "runner/session.h"

#include "base/host_clock.h"
#include "base/quantity.h"
#include "cli/cli.h"
#include "cli/live.h"
#include "cli/status.h"
#include "job/environment.h"
#include "job/host_region.h"
#include "runner/device.h"
#include "runner/job.h"
#include "runner/user.h"

#include <stdlib.h>

#define RECORDING_FAILED 125

struct session {
    const struct cli_plan *plan;
    struct swl_recording *recording;
    struct swl_recording_progress progress;
    struct cli_device *devices; /* the plan's, and a place for the host's */
    size_t device_count;
    struct cli_live live;
    struct swl_host_time started;
    int job_status; /* -1 until the job has ended */
    bool stalled;
    struct swl_error error;
};

static void warn(void *context, const char *message)
{
    cli_live_erase(&((struct session *)context)->live);
    cli_warn("%s", message);
}

static int open_some_devices(struct session *self, bool pci)
{
    int rc = 0;
    for (size_t i = 0; !rc && i < self->plan->devices.count; i++) {
        const char *text = self->plan->devices.items[i];
        if (cli_device_is(text, CLI_DEVICE_PCI) == pci)
            rc = cli_device_open(text, false, &self->devices[i], &self->error);
    }
    return rc;
}

/* Unless the user gave one it comes last, so it shifts no device's number. A job can do without. */
static void offer_host_region(struct session *self)
{
    for (size_t i = 0; i < self->device_count; i++)
        if (self->devices[i].host)
            return;
    struct cli_device *host = &self->devices[self->device_count];
    if (cli_device_open("host", false, host, &self->error) < 0) {
        cli_warn("%s", self->error.message);
        cli_device_close(host);
    } else {
        self->device_count++;
    }
}

/* Mapping a BAR is all that is done with privileges. */
static int open_devices(struct session *self)
{
    const struct cli_plan *plan = self->plan;
    int rc;
    if (!(self->devices = calloc(plan->devices.count + 1, sizeof *self->devices)))
        return swl_fail_memory(&self->error);
    self->device_count = plan->devices.count;
    if ((rc = open_some_devices(self, true)) < 0 ||
        (plan->user && (rc = cli_become_user(plan->user, &self->error)) < 0) ||
        (rc = open_some_devices(self, false)) < 0)
        return rc;
    if (plan->job)
        offer_host_region(self);
    return 0;
}

static int announce_regions(struct session *self)
{
    int rc = 0;
    swl_environment_clear();
    for (unsigned i = 0; !rc && i < self->device_count; i++) {
        const struct cli_device *device = &self->devices[i];
        if (device->path)
            rc = swl_environment_set_region(i, device->path, device->offset, &self->error);
        else if (device->host)
            rc = swl_host_region_announce(device->host, self->plan->recording.meta.categories,
                                          &self->error);
    }
    return rc;
}

/* Everything that can be refused, so that it is before the job starts. */
static int prepare(struct session *self)
{
    struct swl_recording_options options = self->plan->recording;
    options.warner = (struct swl_warner){ warn, self };
    int rc = open_devices(self);
    if (!rc)
        rc = swl_recording_open(&options, &self->recording, &self->error);
    for (size_t i = 0; !rc && i < self->device_count; i++)
        rc = cli_device_add(&self->devices[i], self->recording, &self->error);
    if (!rc)
        rc = announce_regions(self);
    if (!rc)
        rc = swl_recording_start(self->recording, &self->error);
    for (size_t i = 0; !rc && i < self->device_count; i++)
        rc = cli_device_start(&self->devices[i], &self->error);
    return rc;
}

/* Reports once for each stall, however long it lasts. */
static int watch_for_stall(struct session *self)
{
    const struct cli_plan *plan = self->plan;
    bool was_stalled = self->stalled;
    self->stalled = plan->stall_ns && self->progress.stalled_ns >= plan->stall_ns;
    if (!self->stalled || was_stalled)
        return 0;
    int rc = swl_recording_flush(self->recording, &self->error);
    if (rc < 0)
        return rc;
    cli_live_erase(&self->live);
    cli_warn("stall: a lane with an open span has been silent for %s; recording goes on",
             swl_show_ns(self->progress.stalled_ns).text);
    if (plan->recording.path)
        cli_print_status(plan->recording.path, plan->stall_ns, stderr);
    return 0;
}

/* As the capture's final chunk gives it, or NULL to go on. */
static const char *reason_to_end(struct session *self, bool signalled, int64_t elapsed_ns)
{
    const struct cli_plan *plan = self->plan;
    if (plan->job && self->job_status < 0)
        self->job_status = cli_job_status(false);
    if (self->job_status >= 0)
        return "job";
    if (!plan->job && self->progress.finished)
        return self->progress.vanished ? "vanished" : "finished";
    if (!plan->job && signalled)
        return "signal";
    return plan->duration_ns && elapsed_ns >= plan->duration_ns ? "duration" : NULL;
}

static int drain(struct session *self, const char **reason)
{
    for (;;) {
        int64_t rest_ns;
        bool signalled = cli_job_signalled();
        int rc = swl_recording_poll(self->recording, &rest_ns, &self->error);
        /* A launcher's SIGKILL often follows its SIGTERM. */
        if (!rc && signalled)
            rc = swl_recording_flush(self->recording, &self->error);
        if (rc < 0)
            return rc;
        struct swl_host_time now = swl_host_now();
        swl_recording_progress(self->recording, &self->progress);
        if ((*reason = reason_to_end(self, signalled, now.ns - self->started.ns)))
            return 0;
        if ((rc = watch_for_stall(self)) < 0)
            return rc;
        cli_live_update(&self->live, &self->progress, now);
        cli_job_rest(rest_ns);
    }
}

static bool stop_devices(struct session *self)
{
    struct swl_error error;
    bool stopped = true;
    for (size_t i = 0; i < self->device_count; i++) {
        if (cli_device_stop(&self->devices[i], &error) < 0) {
            cli_fail(&error);
            stopped = false;
        }
    }
    return stopped;
}

static void print_totals(const struct session *self)
{
    const struct swl_recording_progress *progress = &self->progress;
    const char *path = self->plan->recording.path;
    cli_note("recorded %s markers in %s, lost %s; %s holds %s", swl_show_count(progress->kept).text,
             swl_show_ns(swl_host_now().ns - self->started.ns).text,
             swl_show_count(progress->lost).text, path ? path : "the output",
             swl_show_bytes(progress->file_bytes).text);
}

/* Returns whether the recording is all that was asked for. */
static bool record(struct session *self)
{
    const char *reason = NULL;
    self->started = swl_host_now();
    if (!self->plan->quiet)
        cli_live_start(&self->live, self->plan->job, self->started);
    int rc = drain(self, &reason);
    cli_live_erase(&self->live);
    bool stopped = stop_devices(self);
    if (!rc)
        rc = swl_recording_finish(self->recording, reason, self->job_status, &self->error);
    if (rc < 0) {
        cli_fail(&self->error);
        cli_warn("recording has stopped, and what was written can be read%s",
                 self->plan->job && self->job_status < 0 ? "; the job goes on" : "");
        return false;
    }
    swl_recording_progress(self->recording, &self->progress);
    if (!self->plan->quiet)
        print_totals(self);
    return stopped && !self->progress.vanished;
}

/* The regions are free for another runner from here on, even if the job runs on. */
static void let_go(struct session *self)
{
    swl_recording_close(self->recording);
    for (size_t i = 0; i < self->device_count; i++)
        cli_device_close(&self->devices[i]);
    free(self->devices);
}

int cli_run_session(const struct cli_plan *plan)
{
    struct session self = { .plan = plan, .job_status = -1 };
    cli_job_catch_signals(plan->job);
    if (prepare(&self) < 0) {
        let_go(&self);
        return cli_fail(&self.error);
    }
    if (plan->job)
        self.job_status = cli_job_start(plan->job, !plan->recording.path);
    bool recorded = record(&self);
    let_go(&self);
    if (!plan->job)
        return recorded ? CLI_FINE : CLI_FAILED;
    if (self.job_status < 0)
        self.job_status = cli_job_status(true);
    return self.job_status || recorded ? self.job_status : RECORDING_FAILED;
}
