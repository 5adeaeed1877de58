#include "cli/selection.h"

#include "base/array.h"
#include "base/quantity.h"
#include "timeline/selection/choices.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MOST_WARNINGS 20
#define QUIET_SECONDS 1.0

bool cli_unit_is_cycles(const char *word)
{
    bool cycles = !strcmp(word, "cycles") || !strcmp(word, "ticks");
    if (!cycles && strcmp(word, "ns") != 0)
        cli_usage_error("--unit takes one of cycles and ns, not '%s'", word);
    return cycles;
}

static bool choose_unit(const char *word, struct swl_selection *selection)
{
    if (cli_unit_is_cycles(word)) {
        selection->cycles = true;
        swl_show_as_cycles();
    } else if (selection->cycles) {
        cli_usage_error("--unit takes one of cycles and ns, not both");
    }
    return true;
}

bool cli_selection_option(int option, struct swl_timeline_options *options)
{
    static const struct option known[] = { CLI_SELECTION_OPTIONS, CLI_BARRIER_OPTION,
                                           CLI_BY_OPTION };
    static struct swl_choices choices;
    struct swl_error error;
    if (option == CLI_OPTION_UNIT)
        return choose_unit(optarg, &options->selection);
    for (size_t i = 0; i < SWL_COUNT(known); i++) {
        if (known[i].val != option)
            continue;
        if (swl_choose(&choices, options, known[i].name, optarg, &error) < 0)
            cli_usage_error("%s", error.message);
        return true;
    }
    return false;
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
