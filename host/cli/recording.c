#include "cli/recording.h"

#include "base/host_clock.h"
#include "base/quantity.h"
#include "cli/cli.h"
#include "cli/live.h"
#include "cli/status.h"
#include "runner/job.h"

#define RECORDING_FAILED 125

static void warn(void *live, const char *message)
{
    cli_live_erase(live);
    cli_warn("%s", message);
}

static int report_stall(const struct cli_recording *request, struct runner *runner,
                        struct swl_error *error)
{
    const struct swl_recording_options *options = &request->plan.recording;
    int rc = swl_recording_flush(runner->recording, error);
    if (rc < 0)
        return rc;
    swl_warn(&options->warner,
             "stall: a lane with an open span has been silent for %s; recording goes on",
             swl_show_ns(runner->progress.stalled_ns).text);
    if (options->path)
        cli_print_status(options->path, request->stall_ns, stderr);
    return 0;
}

/* A stall is reported once, however long it lasts. */
static int drain(const struct cli_recording *request, struct runner *runner, struct cli_live *live,
                 struct swl_error *error)
{
    int rc;
    for (bool stalled = false; !(rc = runner_poll(runner, error)) && !runner->reason;) {
        bool was_stalled = stalled;
        stalled = request->stall_ns && runner->progress.stalled_ns >= request->stall_ns;
        if (stalled && !was_stalled && (rc = report_stall(request, runner, error)) < 0)
            break;
        cli_live_update(live, &runner->progress, swl_host_now());
    }
    cli_live_erase(live);
    return rc;
}

static void print_totals(const struct runner *runner)
{
    const struct swl_recording_progress *progress = &runner->progress;
    const char *path = runner->plan->recording.path;
    cli_note("recorded %s markers in %s, lost %s; %s holds %s", swl_show_count(progress->kept).text,
             swl_show_ns(swl_host_now().ns - runner->started.ns).text,
             swl_show_count(progress->lost).text, path ? path : "the output",
             swl_show_bytes(progress->file_bytes).text);
}

/* Returns whether the recording is all that was asked for. */
static bool record(const struct cli_recording *request, struct runner *runner,
                   struct cli_live *live)
{
    struct swl_error error;
    char **job = request->plan.job;
    if (job &&
        (runner->job_status = runner_job_start(job, !request->plan.recording.path, &error)) >= 0)
        cli_fail(&error);
    if (!request->quiet)
        cli_live_start(live, job, runner->started);
    if (drain(request, runner, live, &error) < 0 || runner_finish(runner, &error) < 0) {
        cli_fail(&error);
        cli_warn("recording has stopped, and what was written can be read%s",
                 job && runner->job_status < 0 ? "; the job goes on" : "");
        return false;
    }
    if (!request->quiet)
        print_totals(runner);
    return !runner->progress.vanished;
}

int cli_record(struct cli_recording *request)
{
    struct runner runner;
    struct cli_live live = { 0 };
    struct swl_error error;
    request->plan.recording.warner = (struct swl_warner){ warn, &live };
    runner_job_catch_signals(request->plan.job);
    int rc = runner_open(&runner, &request->plan, &error);
    bool recorded = !rc && record(request, &runner, &live);
    runner_close(&runner);
    if (rc < 0)
        return cli_fail(&error);
    if (!request->plan.job)
        return recorded ? CLI_FINE : CLI_FAILED;
    int status = runner.job_status < 0 ? runner_job_status(true) : runner.job_status;
    return status || recorded ? status : RECORDING_FAILED;
}
