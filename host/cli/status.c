/* `swimlane status`: what each lane is in the middle of. */
#include "cli/status.h"

#include "cli/device_input.h"
#include "cli/report.h"
#include "cli/selection.h"
#include "cli/status_text.h"

static const char help[] =
    "Usage: swimlane status [OPTION...] INPUT...\n"
    "       swimlane status [OPTION...] -d DEVICE\n"
    "\n"
    "Says whether the job is stuck, on whom, and who waits for it.\n"
    "Shows each lane's open spans and their age, its last finished span, and how long it has been\n"
    "silent. Ranks in the same state are grouped, and the odd one comes first. A capture may "
    "still\n"
    "be growing. A device is only read, also while a runner drains it.\n"
    "\n"
    "Options:\n"
    "  -d, --device DEVICE   Look at this device, and watch any open span for --stuck-after\n"
    "  --stuck-after TIME    Call a lane stuck after so long a silence in a span (default 1s)\n"
    "  --barrier NAME        This span is a wait, at which all ranks meet\n"
    "  --check               Exit 4 if the job is stuck, and 3 if that cannot be told\n"
    "  --all                 List every rank, lane and span\n"
    "  --json                Print JSON, as schema/status.json describes it\n" CLI_STRICT_HELP "\n"
    "Examples:\n"
    "  swimlane status ranks/\n"
    "  swimlane status --check --stuck-after 5m ranks/\n"
    "  swimlane status -d shm:/dev/shm/npu0\n";

struct request {
    const char *device;
    struct swl_status_options options;
    bool all, json, check;
};

static int exit_status_of(enum swl_verdict_state state)
{
    return state == SWL_VERDICT_STUCK     ? CLI_SLOWER
           : state == SWL_VERDICT_UNKNOWN ? CLI_CANNOT_TELL
                                          : CLI_FINE;
}

static int report(struct swl_timeline *timeline, const struct request *request)
{
    struct swl_judgement judgement;
    struct swl_error error;
    int result = CLI_FINE;
    if (swl_judge(timeline, &request->options, &judgement, &error) < 0) {
        result = cli_fail(&error);
    } else if (request->json) {
        struct swl_output *output = cli_report_open();
        swl_judgement_write_json(&judgement, output);
        result = cli_report_close(output);
    } else {
        cli_print_status_text(&judgement, request->all, stdout);
    }
    if (!result && request->check)
        result = exit_status_of(judgement.verdict.state);
    swl_judgement_free(&judgement);
    return result;
}

/* The rings go undrained meanwhile, so only the capture's end is read. */
bool cli_report_stall(const char *capture, int64_t stuck_after_ns, void (*announce)(void *context),
                      void *context)
{
    const struct swl_status_options options = { .stuck_after_ns = stuck_after_ns };
    struct swl_timeline_options reading = SWL_STATUS_READING;
    struct swl_timeline *timeline = NULL;
    struct swl_judgement judgement = { 0 };
    struct swl_error error;
    reading.all_ranks = false;
    bool failed = swl_timeline_open(&capture, 1, &reading, &timeline, &error) < 0 ||
                  swl_judge(timeline, &options, &judgement, &error) < 0;
    bool stalled = failed || judgement.verdict.state == SWL_VERDICT_STUCK ||
                   *swl_status_doubt(&judgement.status).text;
    if (stalled)
        announce(context);
    if (failed)
        cli_fail(&error);
    else if (stalled)
        cli_print_status_text(&judgement, false, stderr);
    swl_judgement_free(&judgement);
    swl_timeline_close(timeline);
    return stalled;
}

/* Only a lane that has been silent in a span all along can still turn out to be stuck. */
static bool none_is_silent(const struct swl_recording_progress *progress, int64_t elapsed_ns)
{
    return elapsed_ns >= 20000000 && progress->stalled_ns < elapsed_ns / 2;
}

static int open_inputs(const struct request *request, char **inputs, int input_count,
                       struct swl_timeline **out)
{
    struct cli_device_input input = { request->device, .look_only = true,
                                      request->options.stuck_after_ns + 10000000, none_is_silent,
                                      SWL_STATUS_READING };
    if (!request->device)
        return cli_open_timeline(inputs, input_count, &input.reading, out);
    if (input_count)
        cli_usage_error("give either captures or -d, not both");
    return cli_open_device(&input, out);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        { "device", required_argument, NULL, 'd' },
        { "stuck-after", required_argument, NULL, 's' },
        { "barrier", required_argument, NULL, 'b' },
        { "check", no_argument, NULL, 'c' },
        { "all", no_argument, NULL, 'a' },
        { "json", no_argument, NULL, 'j' },
        CLI_STRICT_OPTION,
        { 0 },
    };
    struct request request = { .options = SWL_STATUS_DEFAULTS };
    struct swl_timeline *timeline;
    for (int option; (option = cli_option(argc, argv, "d:", options)) != -1;) {
        if (option == 'd' && request.device)
            cli_usage_error("status looks at one device at a time; give -d once");
        if (option == 'd')
            request.device = optarg;
        if (option == 's' &&
            (request.options.stuck_after_ns = cli_time_ns("--stuck-after", optarg)) <= 0)
            cli_usage_error("--stuck-after must be above zero");
        if (option == 'b')
            request.options.barrier = optarg;
        request.check |= option == 'c';
        request.all |= option == 'a';
        request.json |= option == 'j';
    }
    request.options.of_device = request.device;
    int result = open_inputs(&request, argv + optind, argc - optind, &timeline);
    if (result)
        return result;
    result = report(timeline, &request);
    if (!request.device)
        cli_warn_findings(timeline);
    swl_timeline_close(timeline);
    return result;
}

CLI_COMMAND(1, "status", "Show what each lane is in the middle of, and where a job hangs", help,
            run)
