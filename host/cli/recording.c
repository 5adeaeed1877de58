#include "cli/recording.h"

#include "base/host_clock.h"
#include "base/quantity.h"
#include "cli/cli.h"
#include "cli/selection.h"
#include "cli/status.h"
#include "cli/text/live.h"
#include "report/info/inventory.h"
#include "runner/job.h"

#include <sys/stat.h>

#define RECORDING_FAILED 125
#define LEAST_LOOK_AGAIN_NS 100000000
#define READ_THROUGH_BYTES \
    (16u << 20) /* some tenths of a second, for which the job's caller waits */

static void warn(void *live, const char *message)
{
    cli_live_erase(live);
    cli_warn("%s", message);
}

static void announce_stall(void *context)
{
    const struct runner *runner = context;
    swl_warn(&runner->plan->recording.warner,
             "stall: a lane with an open span has been silent for %s; recording goes on",
             swl_show_ns(runner->progress.stalled_ns).text);
}

/* A stall is reported once, however long it lasts. A mere wait is looked at again later. */
static int watch_for_stall(const struct cli_recording *request, struct runner *runner,
                           int64_t *due_ns, struct swl_error *error)
{
    int64_t stalled_ns = runner->progress.stalled_ns;
    if (stalled_ns < request->stall_ns)
        *due_ns = 0;
    if (stalled_ns < request->stall_ns || runner->elapsed_ns < *due_ns)
        return 0;
    int rc = swl_recording_flush(runner->recording, error);
    if (rc < 0)
        return rc;
    *due_ns = INT64_MAX;
    if (!request->plan.recording.read_back)
        announce_stall(runner);
    else if (!cli_report_stall(swl_recording_path(runner->recording), request->stall_ns,
                               announce_stall, runner))
        *due_ns = runner->elapsed_ns + SWL_MAX(request->stall_ns, LEAST_LOOK_AGAIN_NS);
    return 0;
}

static int drain(const struct cli_recording *request, struct runner *runner, struct cli_live *live,
                 struct swl_error *error)
{
    int rc;
    for (int64_t due_ns = 0; !(rc = runner_poll(runner, error)) && !runner->reason;) {
        if (request->stall_ns && (rc = watch_for_stall(request, runner, &due_ns, error)) < 0)
            break;
        cli_live_update(live, &runner->progress, swl_host_now());
    }
    cli_live_erase(live);
    return rc;
}

/* A pipe or a device cannot be. */
static bool can_be_read_back(const char *path)
{
    struct stat file;
    return path && (stat(path, &file) || S_ISREG(file.st_mode));
}

/* Only its stamps show whether a narrow counter's wraps can be told. */
static bool has_narrow_counter(const struct swl_timeline *timeline)
{
    const struct swl_timeline_rank *rank = timeline->ranks;
    for (size_t i = 0; i < rank->device_count; i++)
        for (size_t j = 0; j < rank->devices[i].epoch_count; j++)
            if (rank->devices[i].epochs[j].meta.counter.bits % 64)
                return true;
    return false;
}

/* Says what `check` would. The markers are read again only where that can find something. */
static int read_back(const char *path, struct swl_recording_progress *progress,
                     struct swl_error *error)
{
    struct swl_timeline_options reading = { .separate_hosts = true,
                                            .keep_strangers = true,
                                            .tail_only =
                                                progress->file_bytes > READ_THROUGH_BYTES };
    struct swl_timeline *timeline;
    int rc = swl_timeline_open(&path, 1, &reading, &timeline, error);
    if (rc < 0)
        return rc;
    if (!(progress->odd || has_narrow_counter(timeline)) ||
        (rc = swl_read_through(timeline, error)) == 0)
        cli_warn_findings(timeline);
    progress->exact &= timeline->markers.exact;
    swl_timeline_close(timeline);
    return rc;
}

static void print_totals(const struct runner *runner)
{
    const struct swl_recording_progress *progress = &runner->progress;
    const char *path = swl_recording_path(runner->recording);
    cli_note("recorded %s markers in %s, lost %s%s; %s holds %s%s",
             swl_show_count(progress->kept).text, swl_show_ns(runner->elapsed_ns).text,
             progress->exact ? "" : "at least ", swl_show_count(progress->lost).text,
             path ? path : "the output", swl_show_bytes(progress->file_bytes).text,
             progress->file_bytes > READ_THROUGH_BYTES ? "; `swimlane check` verifies all of it"
                                                       : "");
}

static void tell_failure(struct runner *runner, const struct swl_error *error)
{
    swl_recording_progress(runner->recording, &runner->progress);
    cli_fail(error);
    cli_warn("recording has stopped%s%s",
             runner->progress.file_lost ? "" : ", and what was written can be read",
             runner->plan->job && runner->job_status < 0 ? "; the job goes on" : "");
}

/* Returns whether the capture is complete. */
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
        tell_failure(runner, &error);
        return false;
    }
    return true;
}

/* Returns whether the recording is all that was asked for. */
static bool conclude(const struct cli_recording *request, struct runner *runner)
{
    const struct swl_recording_options *options = &request->plan.recording;
    struct swl_error error;
    if (options->read_back &&
        read_back(swl_recording_path(runner->recording), &runner->progress, &error) < 0) {
        cli_fail(&error);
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
    request->plan.recording.read_back = can_be_read_back(request->plan.recording.path);
    runner_job_catch_signals(request->plan.job);
    int rc = runner_open(&runner, &request->plan, &error);
    bool recorded = !rc && record(request, &runner, &live) && conclude(request, &runner);
    runner_close(&runner);
    if (rc < 0)
        return cli_fail(&error);
    if (!request->plan.job)
        return recorded ? CLI_FINE : CLI_FAILED;
    int status = runner.job_status < 0 ? runner_job_status(true) : runner.job_status;
    return status || recorded ? status : RECORDING_FAILED;
}
