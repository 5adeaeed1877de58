/* `swimlane summary`: where the time went. */
#include "cli/text/summary.h"
#include "cli/report.h"
#include "cli/selection.h"
#include "cli/text/words.h"
#include "report/diff/baseline.h"
#include "report/summary/json.h"

static const char help[] =
    "Usage: swimlane summary [OPTION...] INPUT...\n"
    "\n"
    "Says on one screen what held the run back and what that cost, then where the time went: by\n"
    "step, kind of lane and name. Statistics count closed spans, clipped to the window. A median "
    "or\n"
    "p99 is within 0.4% of the exact one.\n"
    "\n"
    "Options:\n"
    "  --critical-path       Also give the chain of linked tasks that ended last\n"
    "  --all                 Also give each device and lane, and cut no table or name short\n"
    "  --json                Print JSON (schema/summary.json), which diff takes as a baseline\n"
    /* clang-format off */
    CLI_BY_HELP CLI_SELECTION_HELP
    "  --barrier NAME        That span is a wait of all ranks; it also joins different hosts\n"
    /* clang-format on */
    "\n"
    "Examples:\n"
    "  swimlane summary run.swl\n"
    "  swimlane summary ranks/ --name 'matmul*' --from 1s\n"
    "  swimlane summary --json run.swl > baseline.json\n";

struct request {
    struct swl_timeline_options reading;
    struct cli_words inputs; /* for the commands that show the evidence */
    bool json, all, critical_path;
};

static void parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        { "json", no_argument, NULL, 'j' },
        { "all", no_argument, NULL, 'a' },
        { "critical-path", no_argument, NULL, 'c' },
        CLI_SELECTION_OPTIONS,
        CLI_BARRIER_OPTION,
        CLI_BY_OPTION,
        { 0 },
    };
    for (int option; (option = cli_option(argc, argv, "", options)) != -1;) {
        request->json |= option == 'j';
        request->all |= option == 'a';
        request->critical_path |= option == 'c';
        cli_selection_option(option, &request->reading);
    }
}

static int report(struct swl_timeline *timeline, const struct request *request)
{
    struct swl_summary summary = { 0 };
    struct swl_waits waits = { 0 };
    struct swl_diagnosis diagnosis = { .options = { request->reading.barrier,
                                                    cli_words_text(&request->inputs) } };
    struct swl_error error;
    bool shows_waits = request->json || request->all || request->critical_path;
    json_t *for_diff = NULL;
    int status = CLI_FINE;
    if (swl_diagnose(timeline, &summary, &diagnosis, &error) < 0 ||
        (shows_waits &&
         swl_find_waits(timeline, &summary, request->critical_path, &waits, &error) < 0) ||
        (request->json &&
         swl_baseline_make(timeline, &summary, &diagnosis.usage, &for_diff, &error) < 0)) {
        status = cli_fail(&error);
    } else if (request->json) {
        struct swl_output *output = cli_report_open();
        cli_warn_findings(timeline);
        swl_summary_write_json(&diagnosis, &waits, for_diff, output);
        status = cli_report_close(output);
    } else {
        cli_warn_findings(timeline);
        cli_print_summary(&diagnosis, &waits, request->all);
    }
    json_decref(for_diff);
    swl_diagnosis_free(&diagnosis);
    swl_waits_free(&waits);
    swl_summary_free(&summary);
    return status;
}

static int run(int argc, char **argv)
{
    struct request request = { .reading.separate_hosts = true };
    struct swl_timeline *timeline;
    parse_options(argc, argv, &request);
    int status = cli_open_timeline(argv + optind, argc - optind, &request.reading, &timeline);
    if (status)
        return status;
    cli_add_inputs(&request.inputs, argv + optind, argc - optind, &request.reading);
    status = report(timeline, &request);
    swl_timeline_close(timeline);
    return status;
}

CLI_COMMAND(6, "summary", "Say what held the run back, and where the time went", help, run)
