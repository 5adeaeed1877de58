/* `swimlane diff`: what changed between two runs, or two sets of runs. */
#include "report/diff/diff.h"

#include "base/quantity.h"
#include "cli/report.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "report/place.h"

#include <math.h>
#include <stdlib.h>

#define MOST_ROWS 30
#define DEFAULT_THRESHOLD 0.05

static const char help[] =
    "Usage: swimlane diff [OPTION...] OLD NEW\n"
    "\n"
    "Compares each name's spans. A side is a capture, a saved `summary --json`, or a folder that\n"
    "holds repeated runs. A name is slower if it grew by more than the threshold, the floor and\n"
    "the noise. Exits 4 if one is, under --fail-above; 3 if the evidence cannot tell (loss, a "
    "span\n"
    "that vanished or stayed open, a job that failed); else 0.\n"
    "\n"
    "Options:\n"
    "  --fail-above PERCENT  The threshold, and exit 4 beyond it. Without this it is 5\n"
    "  --metric NAME         median (default), mean, p99, max, total or self\n"
    "  --floor TIME          Ignore a smaller difference; 500ns by default\n"
    "  --all                 List every name\n"
    "  --json                Print JSON, as schema/diff.json describes it\n"
    /* clang-format off */
    CLI_SELECTION_HELP CLI_BARRIER_HELP
    /* clang-format on */
    "\n"
    "Examples:\n"
    "  swimlane diff before.swl after.swl\n"
    "  swimlane diff baseline.json runs/ --fail-above 5 --name 'matmul*'\n";

struct request {
    struct swl_diff diff;
    bool json, all;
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

static void parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        { "fail-above", required_argument, NULL, 't' },
        { "metric", required_argument, NULL, 'm' },
        { "floor", required_argument, NULL, 'f' },
        { "json", no_argument, NULL, 'j' },
        { "all", no_argument, NULL, 'a' },
        CLI_SELECTION_OPTIONS,
        CLI_BARRIER_OPTION,
        { 0 },
    };
    struct swl_change_rules *rules = &request->diff.rules;
    for (int option; (option = cli_option(argc, argv, "", options)) != -1;) {
        request->json |= option == 'j';
        request->all |= option == 'a';
        request->diff.gated |= option == 't';
        if (option == 't')
            rules->threshold = parse_threshold(optarg);
        else if (option == 'm')
            rules->metric = parse_metric(optarg);
        else if (option == 'f' && (rules->floor_ns = cli_time_ns("--floor", optarg)) < 0)
            cli_usage_error("--floor cannot be negative");
        cli_selection_option(option, &request->diff.reading);
    }
    if (argc - optind != SWL_SIDES)
        cli_usage_error("diff takes two inputs, OLD and NEW; put repeated runs in a folder");
}

static struct swl_shown show(double ns)
{
    return fabs(ns) < 9e18 ? swl_show_ns(llround(ns)) : (struct swl_shown){ "-" };
}

static struct swl_phrase verdict_phrase(const struct swl_change *change)
{
    static const char *const phrases[SWL_CHANGE_VERDICTS] = {
        [SWL_CHANGE_SLOWER] = "slower",
        [SWL_CHANGE_VANISHED] = "vanished",
        [SWL_CHANGE_TOO_FEW] = "too few to tell; repeat the runs",
        [SWL_CHANGE_UNPROVEN] = "unproven",
        [SWL_CHANGE_NOISE] = "within the noise",
        [SWL_CHANGE_FASTER] = "faster",
        [SWL_CHANGE_NEW] = "new",
        [SWL_CHANGE_SAME] = "same",
    };
    return swl_phrase("%s%s%s", phrases[change->verdict],
                      swl_change_is_lossy(change) ? "; markers were lost" : "",
                      swl_change_unfinished(change) ? "; a span did not close" : "");
}

/* With its category, if another has the same name. */
static struct swl_phrase name_phrase(const struct swl_diff *diff, const struct swl_change *change)
{
    for (void *at = json_object_iter(diff->places); at;
         at = json_object_iter_next(diff->places, at))
        if (json_object_iter_key(at) != change->category &&
            json_object_get(json_object_iter_value(at), change->name))
            return swl_phrase("%s/%s", change->category, change->name);
    return swl_phrase("%s", change->name);
}

static void print_changes(const struct swl_diff *diff, size_t most_rows)
{
    struct cli_table table =
        CLI_TABLE("name", ">old", ">new", ">change", ">noise", ">spans", "~verdict");
    cli_paragraph(stdout, CLI_BOLD, "The %s of each name, over %zu old and %zu new run%s",
                  swl_metric_words[diff->rules.metric], diff->runs[SWL_OLD], diff->runs[SWL_NEW],
                  diff->runs[SWL_NEW] == 1 ? "" : "s");
    for (size_t i = 0; i < SWL_MIN(diff->changes.count, most_rows); i++) {
        const struct swl_change *change = &diff->changes.items[i];
        double fraction = swl_change_fraction(change);
        cli_text_cell(&table, name_phrase(diff, change).text);
        cli_text_cell(&table, show(change->sides[SWL_OLD].ns).text);
        cli_text_cell(&table, show(change->sides[SWL_NEW].ns).text);
        cli_cell(&table, isfinite(fraction) ? "%+.1f%%" : "-", 100 * fraction);
        cli_text_cell(&table, show(change->noise_ns).text);
        cli_cell(&table, "%s / %s", swl_show_count(change->sides[SWL_OLD].count).text,
                 swl_show_count(change->sides[SWL_NEW].count).text);
        cli_text_cell(&table, verdict_phrase(change).text);
        cli_style_cell(&table, change->verdict == SWL_CHANGE_SLOWER          ? CLI_RED
                               : swl_change_is_doubtful(change, diff->gated) ? CLI_YELLOW
                                                                             : CLI_PLAIN);
    }
    cli_table_print(&table, stdout);
    if (diff->changes.count > most_rows)
        printf("and %zu more, which --all lists\n", diff->changes.count - most_rows);
    putchar('\n');
}

static void print_outcome(const struct swl_diff *diff)
{
    const struct swl_change *worst = diff->changes.items;
    size_t slower = diff->verdicts[SWL_CHANGE_SLOWER];
    for (size_t i = 0; i < json_array_size(diff->doubts); i++)
        cli_paragraph(stdout, CLI_YELLOW, "Cannot tell: %s.",
                      json_string_value(json_array_get(diff->doubts, i)));
    if (slower)
        cli_paragraph(stdout, CLI_RED, "Slower: %s, by %.1f%% (%s to %s)%s.", worst->name,
                      100 * swl_change_fraction(worst), show(worst->sides[SWL_OLD].ns).text,
                      show(worst->sides[SWL_NEW].ns).text,
                      slower > 1 ? swl_phrase(", and %zu more", slower - 1).text : "");
    else if (diff->doubtful)
        cli_paragraph(stdout, CLI_YELLOW, "Cannot tell for %s (%s)%s.", worst->name,
                      verdict_phrase(worst).text,
                      diff->doubtful > 1 ? swl_phrase(", and %zu more", diff->doubtful - 1).text
                                         : "");
    else if (diff->outcome == SWL_DIFF_FINE)
        cli_paragraph(stdout, CLI_GREEN, "Nothing is proven more than %g%% and %s slower.",
                      100 * diff->rules.threshold, swl_show_ns(diff->rules.floor_ns).text);
}

static int report(const struct request *request)
{
    const struct swl_diff *diff = &request->diff;
    if (request->json) {
        struct swl_output *output = cli_report_open();
        swl_diff_write_json(diff, output);
        if (cli_report_close(output))
            return CLI_FAILED;
    } else {
        print_changes(diff, request->all ? SIZE_MAX : MOST_ROWS);
        print_outcome(diff);
    }
    return diff->outcome == SWL_DIFF_SLOWER        ? CLI_SLOWER
           : diff->outcome == SWL_DIFF_CANNOT_TELL ? CLI_CANNOT_TELL
                                                   : CLI_FINE;
}

static int run(int argc, char **argv)
{
    struct request request = {
        .diff = { .rules = { .threshold = DEFAULT_THRESHOLD, .floor_ns = SWL_DEFAULT_FLOOR_NS },
                  .reading = { .separate_hosts = true, .progress = cli_progress() },
                  .warner = cli_warner },
    };
    struct swl_diff *diff = &request.diff;
    struct swl_error error;
    parse_options(argc, argv, &request);
    int status = swl_diff_load(diff, SWL_OLD, argv[optind], &error) < 0 ||
                         swl_diff_load(diff, SWL_NEW, argv[optind + 1], &error) < 0 ||
                         swl_diff_judge(diff, &error) < 0
                     ? cli_fail(&error)
                     : report(&request);
    swl_diff_free(diff);
    return status;
}

CLI_COMMAND(7, "diff", "Say what got slower, fit to gate CI", help, run)
