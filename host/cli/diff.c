/* `swimlane diff`: what changed between two runs, or two sets of runs. */
#include "report/diff/diff.h"

#include "cli/report.h"
#include "cli/selection.h"
#include "cli/text/diff.h"
#include "export/page/diff_page.h"
#include "report/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_THRESHOLD 0.05

static const char help[] =
    "Usage: swimlane diff [OPTION...] OLD NEW\n"
    "\n"
    "Compares each name's spans, over all ranks and on each. A side is a capture, a saved\n"
    "`summary --json`, or a folder that holds repeated runs. A name is slower if it grew by more\n"
    "than the threshold, the floor and the noise. Exits 4 if one is, under --fail-above; 3 if the\n"
    "evidence cannot tell (a rise within the noise, loss, a span that vanished or stayed open, a\n"
    "job that failed); else 0.\n"
    "\n"
    "Options:\n"
    "  --fail-above PERCENT  The threshold, and exit 4 beyond it. Without this it is 5\n"
    "  --metric NAME         median (default), mean, p99, max, total or self\n"
    "  --floor TIME          Ignore a smaller difference; 500ns by default. In cycles, a count\n"
    "  --all                 List every name\n"
    "  --markdown            Print a table for a pull request\n"
    "  --html FILE           Also write a page, with old and new lengths side by side\n"
    "  --force               Replace that FILE if it exists\n"
    "  --json                Print JSON, as schema/diff.json describes it\n"
    /* clang-format off */
    CLI_BY_HELP CLI_SELECTION_HELP CLI_BARRIER_HELP
    /* clang-format on */
    "\n"
    "Examples:\n"
    "  swimlane diff before.swl after.swl\n"
    "  swimlane diff baseline.json runs/ --fail-above 5 --name 'matmul*'\n";

struct request {
    struct swl_diff diff;
    bool json, markdown, all;
    const char *page;
    struct swl_output_options page_options;
};

static double parse_threshold(const char *text)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end[*end == '%'] || !(percent >= 0) || isinf(percent))
        cli_usage_error("--fail-above: '%s' is no percentage; write it like 5 or 2.5", text);
    return percent / 100;
}

static enum swl_metric parse_metric(const char *text)
{
    for (int i = 0; swl_metric_words[i]; i++)
        if (!strcmp(text, swl_metric_words[i]))
            return (enum swl_metric)i;
    cli_usage_error("--metric: there is no '%s'; use median, mean, p99, max, total or self", text);
}

/* The default is for a host's noise, which a count of cycles does not have. */
static int64_t parse_floor(const char *text, bool cycles)
{
    if (!text)
        return cycles ? 0 : SWL_DEFAULT_FLOOR_NS;
    if (cycles)
        return (int64_t)cli_count("--floor, in cycles", text, INT64_MAX);
    int64_t floor_ns = cli_time_ns("--floor", text);
    if (floor_ns < 0)
        cli_usage_error("--floor cannot be negative");
    return floor_ns;
}

static void parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        { "fail-above", required_argument, NULL, 't' },
        { "metric", required_argument, NULL, 'm' },
        { "floor", required_argument, NULL, 'f' },
        { "json", no_argument, NULL, 'j' },
        { "markdown", no_argument, NULL, 'k' },
        { "html", required_argument, NULL, 'p' },
        { "force", no_argument, NULL, 'F' },
        { "all", no_argument, NULL, 'a' },
        CLI_SELECTION_OPTIONS,
        CLI_BY_OPTION,
        CLI_BARRIER_OPTION,
        { 0 },
    };
    struct swl_change_rules *rules = &request->diff.rules;
    const char *floor_text = NULL;
    for (int option; (option = cli_option(argc, argv, "", options)) != -1;) {
        request->json |= option == 'j';
        request->markdown |= option == 'k';
        request->all |= option == 'a';
        request->diff.gated |= option == 't';
        request->page_options.force |= option == 'F';
        if (option == 'p')
            request->page = optarg;
        else if (option == 't')
            rules->threshold = parse_threshold(optarg);
        else if (option == 'm')
            rules->metric = parse_metric(optarg);
        else if (option == 'f')
            floor_text = optarg;
        cli_selection_option(option, &request->diff.reading);
    }
    if (request->json && request->markdown)
        cli_usage_error("give either --json or --markdown");
    rules->floor_ns = parse_floor(floor_text, request->diff.reading.selection.cycles);
    if (request->page && (!*request->page || !strcmp(request->page, "-")))
        cli_usage_error("--html needs a file's name, since the diff itself is printed");
    if (argc - optind != SWL_SIDES)
        cli_usage_error("diff takes two inputs, OLD and NEW; put repeated runs in a folder");
}

static int write_page(const struct request *request, struct swl_error *error)
{
    const char *const *inputs = request->page_options.inputs;
    struct swl_phrase title = swl_phrase("%s → %s", inputs[SWL_OLD], inputs[SWL_NEW]);
    struct swl_output *output;
    int rc = swl_output_open(request->page, &request->page_options, &output, error);
    if (rc < 0)
        return rc;
    if ((rc = swl_print_diff_page(&request->diff, title.text, output, error)) >= 0)
        rc = swl_output_commit(output);
    swl_output_close(output);
    return rc;
}

static int report(const struct request *request)
{
    const struct swl_diff *diff = &request->diff;
    if (request->json) {
        struct swl_output *output = cli_report_open();
        swl_diff_write_json(diff, output);
        if (cli_report_close(output))
            return CLI_FAILED;
    } else if (request->markdown) {
        cli_print_diff_markdown(diff, request->all);
    } else {
        cli_print_diff_text(diff, request->all);
    }
    return diff->outcome == SWL_DIFF_SLOWER        ? CLI_SLOWER
           : diff->outcome == SWL_DIFF_CANNOT_TELL ? CLI_CANNOT_TELL
                                                   : CLI_FINE;
}

static int run(int argc, char **argv)
{
    struct request request = {
        .diff = { .rules = { .threshold = DEFAULT_THRESHOLD },
                  .reading = { .separate_hosts = true, .progress = cli_progress() },
                  .warner = cli_warner },
    };
    struct swl_diff *diff = &request.diff;
    struct swl_error error;
    parse_options(argc, argv, &request);
    request.page_options.inputs = (const char *const *)argv + optind;
    request.page_options.input_count = SWL_SIDES;
    if (request.page && swl_output_check(request.page, &request.page_options, &error) < 0)
        return cli_fail(&error);
    int status = swl_diff_load(diff, SWL_OLD, argv[optind], &error) < 0 ||
                         swl_diff_load(diff, SWL_NEW, argv[optind + 1], &error) < 0 ||
                         swl_diff_judge(diff, &error) < 0 ||
                         (request.page && write_page(&request, &error) < 0)
                     ? cli_fail(&error)
                     : report(&request);
    swl_diff_free(diff);
    return status;
}

CLI_COMMAND(7, "diff", "Say what got slower, fit to gate CI", help, run)
