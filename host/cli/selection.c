#include "cli/selection.h"

#include "base/array.h"
#include "base/quantity.h"
#include "swl_region.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define MOST_WARNINGS 20
#define QUIET_SECONDS 1.0

static void add_lanes(struct swl_selection *selection, const char *list)
{
    static uint32_t lanes[SWL_MAX_LANES];
    static bool listed[SWL_MAX_LANES];
    const char *rest = list;
    selection->lanes = lanes;
    do {
        uint64_t first, last;
        if (!(rest = swl_parse_range(rest, &first, &last)) || last >= SWL_MAX_LANES)
            cli_usage_error("--lane: '%s' is no list of whole numbers from 0 to %u; write it like "
                            "3 or 0-2,5",
                            list, SWL_MAX_LANES - 1);
        for (uint32_t lane = (uint32_t)first; lane <= last; listed[lane++] = true)
            if (!listed[lane])
                lanes[selection->lane_count++] = lane;
    } while (*rest);
}

bool cli_selection_option(int option, struct swl_timeline_options *options)
{
    struct swl_selection *selection = &options->selection;
    if (option == CLI_OPTION_FROM) {
        selection->from_ns = cli_time_ns("--from", optarg);
        selection->has_from = true;
    } else if (option == CLI_OPTION_TO) {
        selection->to_ns = cli_time_ns("--to", optarg);
        selection->has_to = true;
    } else if (option == CLI_OPTION_LANE) {
        add_lanes(selection, optarg);
    } else if (option == CLI_OPTION_NAME) {
        if (selection->name_glob)
            cli_usage_error("--name takes one pattern, and was given twice");
        selection->name_glob = optarg;
    } else if (option == CLI_OPTION_BARRIER) {
        options->barrier = optarg;
    } else {
        return false;
    }
    if (selection->has_from && selection->has_to && selection->from_ns > selection->to_ns &&
        (selection->from_ns < 0) == (selection->to_ns < 0))
        cli_usage_error("--from lies after --to; swap them");
    return true;
}

/* Work that is over within a second shows nothing. */
static void show_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    static double next_seconds;
    static bool shown;
    struct timespec now;
    (void)context;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    double seconds = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    if (next_seconds == 0)
        next_seconds = seconds + QUIET_SECONDS;
    if (done_bytes >= total_bytes && shown) {
        fputs("\r\033[K", stderr);
        shown = false;
    } else if (done_bytes < total_bytes && seconds >= next_seconds) {
        fprintf(stderr, "\rswimlane: reading, %3.0f%%",
                100.0 * (double)done_bytes / (double)total_bytes);
        next_seconds = seconds + 0.2;
        shown = true;
    }
}

swl_progress_fn *cli_progress(void)
{
    return isatty(STDERR_FILENO) ? show_progress : NULL;
}

int cli_open_timeline(char *const *inputs, int input_count,
                      const struct swl_timeline_options *options, struct swl_timeline **out)
{
    struct swl_timeline_options all = *options;
    struct swl_error error;
    if (input_count < 1)
        cli_usage_error("name a capture, or a folder of them");
    all.progress = cli_progress();
    int rc = swl_timeline_open((const char *const *)inputs, (size_t)input_count, &all, out, &error);
    return rc < 0 ? cli_fail(&error) : CLI_FINE;
}

static bool is_about_an_input(enum swl_finding_kind kind)
{
    return kind == SWL_FINDING_UNREADABLE || kind == SWL_FINDING_MISSING_RANK ||
           kind == SWL_FINDING_FOREIGN || kind == SWL_FINDING_DAMAGE;
}

void cli_warn_findings(const struct swl_timeline *timeline)
{
    for (size_t i = 0; i < timeline->finding_count; i++)
        if (is_about_an_input(timeline->findings[i].kind))
            cli_lack_input();
    fflush(stdout);
    for (size_t i = 0; i < SWL_MIN(timeline->finding_count, MOST_WARNINGS); i++)
        cli_warn("%s", timeline->findings[i].text);
    if (timeline->finding_count > MOST_WARNINGS)
        cli_warn("there are %zu more warnings; `swimlane check` lists them all",
                 timeline->finding_count - MOST_WARNINGS);
}
