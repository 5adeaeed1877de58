/* What `export` and `merge` share: all but their help and how many inputs they take. */
#ifndef SWL_CLI_EXPORTING_H
#define SWL_CLI_EXPORTING_H

#include "cli/selection.h"

#define CLI_FORMATS_HELP                                                                     \
    "Formats:\n"                                                                             \
    "  html       .html      One page with the causes and a timeline; it needs no network\n" \
    "  perfetto   .pftrace   For ui.perfetto.dev; the smallest and the quickest\n"           \
    "  chrome     .json      Chrome's trace events, with times in microseconds\n"            \
    "  csv        .csv       One row a span, with its ticks, times and error bound\n"        \
    "  svg        .svg       A picture to paste into a bug report\n"                         \
    "  folded     .folded    Stacks with their self time in ns, for flame graphs\n"          \
    "  json                  All of the capture, losslessly; every command can read it\n"    \
    "  simpler               The files that simpler's swimlane_converter reads\n"

#define CLI_EXPORT_HELP                                                                       \
    "  -o, --output OUT      Where to write; - is standard output\n"                          \
    "  -f, --format FORMAT   One of the formats above. Default: the one of OUT's extension\n" \
    "  --force               Replace OUT if it exists\n"                                      \
    "  --compress            Compress with gzip, which Perfetto reads. Implied by "           \
    "OUT.gz\n" CLI_SELECTION_HELP

/* Parses the command line, exports, and returns the exit status. */
int cli_export(int argc, char **argv, bool merging);

#endif
