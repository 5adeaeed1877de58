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
    "Shows each lane's open spans and their age, its last finished span, and how long it has been\n"
    "silent. Ranks in the same state are grouped, and the odd one comes first. A capture may "
    "still\n"
    "be growing; only its end is read. A device is only read, also while a runner drains it.\n"
    "\n"
    "Options:\n"
    "  -d, --device DEVICE   Look at this device, and watch any open span for --stuck-after\n"
    "  --stuck-after TIME    Call a lane stuck after so long a silence in a span (default 1s)\n"
    "  --all                 List every rank, lane and span\n"
    "  --json                Print JSON, as schema/status.json describes it\n" CLI_STRICT_HELP "\n"
    "Examples:\n"
    "  swimlane status ranks/\n"
    "  swimlane status -d shm:/dev/shm/npu0\n";

struct request {
    const char *device;
    int64_t stuck_after_ns;
    struct cli_status_view view;
    bool json;
};

static int report(struct swl_timeline *timeline, const struct request *request, FILE *to)
{
    struct swl_status status;
    struct swl_error error;
    int result = CLI_FINE;
    if (swl_status_find(timeline, request->stuck_after_ns, &status, &error) < 0) {
        result = cli_fail(&error);
    } else if (request->json) {
        struct swl_output *output = cli_report_open();
        swl_status_write_json(&status, output);
        result = cli_report_close(output);
    } else {
        cli_print_status_text(&status, request->view, to);
    }
    swl_status_free(&status);
    return result;
}

int cli_print_status(const char *capture, int64_t stuck_after_ns, FILE *to)
{
    const struct swl_timeline_options reading = SWL_STATUS_READING;
    struct swl_timeline *timeline;
    struct swl_error error;
    if (swl_timeline_open(&capture, 1, &reading, &timeline, &error) < 0)
        return cli_fail(&error);
    int result = report(timeline, &(struct request){ .stuck_after_ns = stuck_after_ns }, to);
    swl_timeline_close(timeline);
    return result;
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
                                      request->stuck_after_ns + 10000000, none_is_silent,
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
        { "all", no_argument, NULL, 'a' },
        { "json", no_argument, NULL, 'j' },
        CLI_STRICT_OPTION,
        { 0 },
    };
    struct request request = { .stuck_after_ns = 1000000000 };
    struct swl_timeline *timeline;
    for (int option; (option = cli_option(argc, argv, "d:", options)) != -1;) {
        if (option == 'd' && request.device)
            cli_usage_error("status looks at one device at a time; give -d once");
        if (option == 'd')
            request.device = optarg;
        if (option == 's' && (request.stuck_after_ns = cli_time_ns("--stuck-after", optarg)) <= 0)
            cli_usage_error("--stuck-after must be above zero");
        request.view.all |= option == 'a';
        request.json |= option == 'j';
    }
    request.view.of_device = request.device;
    int result = open_inputs(&request, argv + optind, argc - optind, &timeline);
    if (result)
        return result;
    result = report(timeline, &request, stdout);
    if (!request.device)
        cli_warn_findings(timeline);
    swl_timeline_close(timeline);
    return result;
}

CLI_COMMAND(1, "status", "Show what each lane is in the middle of, and where a job hangs", help,
            run)
