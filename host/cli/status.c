/* `swimlane status`: what each lane is in the middle of. */
#include "cli/status.h"

#include "base/host_clock.h"
#include "cli/device_input.h"
#include "cli/report.h"
#include "cli/selection.h"
#include "cli/text/status.h"
#include "cli/text/watch.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

static const char help[] =
    "Usage: swimlane status [OPTION...] INPUT...\n"
    "       swimlane status [OPTION...] -d DEVICE\n"
    "\n"
    "Says whether the job is stuck, on whom, and who waits for it. Shows each lane's open spans\n"
    "and their age, its last finished span, and how long it has been silent. Ranks in the same\n"
    "state are grouped, and the odd one comes first. A capture may still be growing. A device is\n"
    "only read, also while a runner drains it.\n"
    "\n"
    "Options:\n"
    "  -d, --device DEVICE   Look at this device, and watch any open span for --stuck-after\n"
    "  --stuck-after TIME    Call a lane stuck after so long a silence in a span (default 1s)\n"
    "  --barrier NAME        This span is a wait, at which all ranks meet\n"
    "  --elf FILE            Name traced functions by this image's symbols\n"
    "  --unit cycles         Give the ages of a device's spans in its own ticks\n"
    "  --check               Exit 4 if the job is stuck, and 3 if that cannot be told\n"
    "  --watch TIME          Show a live table, anew so often. --check ends it once stuck or "
    "ended\n"
    "  --all                 List every rank, lane and span\n"
    "  --json                Print JSON, as schema/status.json describes it\n" CLI_STRICT_HELP "\n"
    "Examples:\n"
    "  swimlane status ranks/\n"
    "  swimlane status --check --stuck-after 5m ranks/\n"
    "  swimlane status --watch 1s ranks/\n"
    "  swimlane status -d shm:/dev/shm/npu0\n";

struct request {
    const char *device, *elf;
    struct swl_status_options options;
    char **inputs;
    int input_count;
    int64_t watch_ns; /* 0 = look once */
    bool all, json, check;
};

static int exit_status_of(enum swl_verdict_state state)
{
    return state == SWL_VERDICT_STUCK     ? CLI_SLOWER
           : state == SWL_VERDICT_UNKNOWN ? CLI_CANNOT_TELL
                                          : CLI_FINE;
}

static int report(struct swl_timeline *timeline, const struct request *request,
                  enum swl_verdict_state *state)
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
    } else if (request->watch_ns) {
        cli_print_status_frame(&judgement, request->all);
    } else {
        cli_print_status_text(&judgement, request->all, stdout);
    }
    *state = judgement.verdict.state;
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

/* `*fd` gets a device's temporary file. */
static int open_inputs(const struct request *request, struct swl_timeline **out, int *fd)
{
    struct cli_device_input input = {
        request->device,
        .look_only = true,
        .most_ns = SWL_MAX(request->options.stuck_after_ns + 10000000, request->watch_ns),
        .enough = none_is_silent,
        .least_ns = request->watch_ns,
        .reading = SWL_STATUS_READING,
        .fd = fd,
    };
    input.reading.elf = request->elf;
    return request->device
               ? cli_open_device(&input, out)
               : cli_open_timeline(request->inputs, request->input_count, &input.reading, out);
}

/* `*state` is set unless it fails. */
static int look(const struct request *request, bool warns, enum swl_verdict_state *state)
{
    struct swl_timeline *timeline = NULL;
    int fd = -1, result = open_inputs(request, &timeline, &fd);
    if (!result)
        result = report(timeline, request, state);
    if (timeline && warns && !request->device)
        cli_warn_findings(timeline);
    swl_timeline_close(timeline);
    if (fd >= 0)
        close(fd);
    return result;
}

static void rest_until(int64_t due_ns)
{
    int64_t ns = SWL_MAX(due_ns - swl_host_now().ns, 0);
    nanosleep(&(struct timespec){ ns / 1000000000, ns % 1000000000 }, NULL);
}

/* Files come and go as a job restarts, so only the first look must succeed. */
static int watch(const struct request *request)
{
    static char frame[1 << 16]; /* written at once, so that it does not flicker */
    setvbuf(stdout, frame, _IOFBF, sizeof frame);
    for (bool first = true;; first = false) {
        int64_t due_ns = swl_host_now().ns + request->watch_ns;
        enum swl_verdict_state state = SWL_VERDICT_UNKNOWN;
        int result = look(request, first && !isatty(STDOUT_FILENO), &state);
        if (fflush(stdout) || (result && first))
            return result;
        if (!result && request->check && (state == SWL_VERDICT_STUCK || state == SWL_VERDICT_ENDED))
            return exit_status_of(state);
        rest_until(due_ns);
        if (poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, 0) > 0) /* its reader has left */
            return CLI_FINE;
    }
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        { "device", required_argument, NULL, 'd' },
        { "stuck-after", required_argument, NULL, 's' },
        { "barrier", required_argument, NULL, 'b' },
        { "elf", required_argument, NULL, 'e' },
        { "unit", required_argument, NULL, 'u' },
        { "check", no_argument, NULL, 'c' },
        { "watch", required_argument, NULL, 'w' },
        { "all", no_argument, NULL, 'a' },
        { "json", no_argument, NULL, 'j' },
        CLI_STRICT_OPTION,
        { 0 },
    };
    struct request request = { .options = SWL_STATUS_DEFAULTS };
    enum swl_verdict_state state = SWL_VERDICT_UNKNOWN;
    for (int option; (option = cli_option(argc, argv, "d:", options)) != -1;) {
        if (option == 'd' && request.device)
            cli_usage_error("status looks at one device at a time; give -d once");
        if (option == 'd')
            request.device = optarg;
        if (option == 's' &&
            (request.options.stuck_after_ns = cli_time_ns("--stuck-after", optarg)) <= 0)
            cli_usage_error("--stuck-after must be above zero");
        if (option == 'w' && (request.watch_ns = cli_time_ns("--watch", optarg)) <= 0)
            cli_usage_error("--watch must be above zero");
        if (option == 'b')
            request.options.barrier = optarg;
        if (option == 'e')
            request.elf = optarg;
        if (option == 'u')
            request.options.in_cycles = cli_unit_is_cycles(optarg);
        request.check |= option == 'c';
        request.all |= option == 'a';
        request.json |= option == 'j';
    }
    request.options.of_device = request.device;
    request.inputs = argv + optind;
    request.input_count = argc - optind;
    if (request.device && request.input_count)
        cli_usage_error("give either captures or -d, not both");
    if (request.watch_ns)
        return watch(&request);
    int result = look(&request, true, &state);
    return !result && request.check ? exit_status_of(state) : result;
}

CLI_COMMAND(1, "status", "Show what each lane is in the middle of, and where a job hangs", help,
            run)
