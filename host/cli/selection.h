/* What the commands that read captures share: their options, and opening and closing a timeline. */
#ifndef SWL_CLI_SELECTION_H
#define SWL_CLI_SELECTION_H

#include "cli/cli.h"
#include "timeline/timeline.h"

/* Above any value that a command gives to an option of its own. */
enum {
    CLI_OPTION_FROM = 0x1000,
    CLI_OPTION_TO,
    CLI_OPTION_LANE,
    CLI_OPTION_NAME,
    CLI_OPTION_BARRIER,
    CLI_OPTION_ELF,
    CLI_OPTION_RANK,
    CLI_OPTION_DEVICE,
    CLI_OPTION_CATEGORY,
    CLI_OPTION_STEP,
    CLI_OPTION_STEPS,
    CLI_OPTION_BY,
    CLI_OPTION_UNIT,
};

/* Entries for a command's table of options, and the lines for its help. */
/* clang-format off */
#define CLI_SELECTION_OPTIONS                               \
    CLI_STRICT_OPTION,                                      \
    { "elf", required_argument, NULL, CLI_OPTION_ELF },     \
    { "unit", required_argument, NULL, CLI_OPTION_UNIT },   \
    { "from", required_argument, NULL, CLI_OPTION_FROM },   \
    { "to", required_argument, NULL, CLI_OPTION_TO },       \
    { "lane", required_argument, NULL, CLI_OPTION_LANE },   \
    { "rank", required_argument, NULL, CLI_OPTION_RANK },   \
    { "device", required_argument, NULL, CLI_OPTION_DEVICE }, \
    { "category", required_argument, NULL, CLI_OPTION_CATEGORY }, \
    { "step", required_argument, NULL, CLI_OPTION_STEP },   \
    { "steps", required_argument, NULL, CLI_OPTION_STEPS }, \
    { "name", required_argument, NULL, CLI_OPTION_NAME }
#define CLI_BY_OPTION { "by", required_argument, NULL, CLI_OPTION_BY }
#define CLI_BARRIER_OPTION { "barrier", required_argument, NULL, CLI_OPTION_BARRIER }
/* clang-format on */

#define CLI_SELECTION_HELP                                                                     \
    "  --elf FILE            Name traced functions by this image's symbols\n"                  \
    "  --unit cycles         Give lengths in the device's own ticks, and leave the host out\n" \
    "  --from TIME           Start so long after the start; if negative, before the end\n"     \
    "  --to TIME             Stop there, likewise. TIME is like 1.5s, 20ms, 3us or 40ns\n"     \
    "  --steps A:B           From step A up to, and without, step B; either may be left out\n" \
    "  --step NAME           The span of one iteration, if not `step` or `ProfilerStep#N`\n"   \
    "  --rank LIST           Only these ranks, as in 0,2-5\n"                                  \
    "  --device LIST         Only these devices of every rank\n"                               \
    "  --lane LIST           Only these lanes of every device and rank, as in 0-2,5\n"         \
    "  --category GLOB       Only the categories that match\n"                                 \
    "  --name GLOB           Only the names that match, such as 'matmul*'\n" CLI_STRICT_HELP
#define CLI_BY_HELP "  --by ARG              Treat each value of that argument apart\n"
#define CLI_BARRIER_HELP \
    "  --barrier NAME        Join different hosts by this span, which all ranks share\n"

/* Takes cli_option()'s result, with optarg, if it is one of the above. Exits on a bad value. */
bool cli_selection_option(int option, struct swl_timeline_options *options);

/* Of the value of --unit. Exits on a bad one. */
bool cli_unit_is_cycles(const char *word);

/* What shows the progress of long work, or NULL if standard error is no terminal. */
swl_progress_fn *cli_progress(void);

/*
 * Opens the operands, of which there must be some, as one timeline. Long work on it shows its
 * progress if standard error is a terminal. Returns an exit status, having said what failed.
 */
int cli_open_timeline(char *const *inputs, int input_count,
                      const struct swl_timeline_options *options, struct swl_timeline **out);

/* Prints the findings as warnings. Call it once, after the last walk, which may add to them. */
void cli_warn_findings(const struct swl_timeline *timeline);

#endif
