/* `swimlane check`: whether captures are whole and trustworthy. */
#include "base/quantity.h"
#include "cli/inventory.h"
#include "cli/selection.h"
#include "cli/text/table.h"
#include "report/info/inventory.h"

static const char help[] =
    "Usage: swimlane check [--json] INPUT...\n"
    "\n"
    "Reads every marker of each capture, or folder of captures. Exits 0 if all are whole and\n"
    "trustworthy; 3 for loss, damage, no final chunk, a missing rank, or clocks that contradict\n"
    "themselves or are ambiguous; and 1 if nothing can be read.\n"
    "\n"
    "Options:\n"
    "  --json                Print JSON, as schema/check.json describes it\n" CLI_STRICT_HELP "\n"
    "Examples:\n"
    "  swimlane check run.swl\n"
    "  swimlane check ranks/ && swimlane merge ranks/ -o all.pftrace\n";

static void print_text(const struct swl_timeline *timeline)
{
    const struct swl_marker_totals *markers = &timeline->markers;
    size_t doubts = swl_doubt_count(timeline);
    for (size_t i = 0; i < timeline->finding_count; i++)
        cli_warn("%s", timeline->findings[i].text);
    cli_paragraph(stdout, doubts ? CLI_RED : CLI_GREEN,
                  "%s: %zu capture%s, %s markers kept, %s%s lost, %s%s evicted",
                  doubts ? "cannot be fully trusted" : "ok", timeline->rank_count,
                  swl_plural(timeline->rank_count), swl_show_count(markers->kept).text,
                  markers->exact ? "" : "at least ", swl_show_count(markers->lost).text,
                  markers->exact || !markers->evicted ? "" : "at least ",
                  swl_show_count(markers->evicted).text);
}

static int report(struct swl_timeline *timeline, bool json)
{
    struct swl_error error;
    if (swl_read_through(timeline, &error) < 0)
        return cli_fail(&error);
    if (json)
        cli_print_json(swl_check_json(timeline));
    else
        print_text(timeline);
    return swl_doubt_count(timeline) ? CLI_CANNOT_TELL : CLI_FINE;
}

static int run(int argc, char **argv)
{
    return cli_inventory(argc, argv, report);
}

CLI_COMMAND(3, "check", "Say whether captures are whole and trustworthy", help, run)
