/* One frame of `swimlane status --watch`: the verdict, then a row for each lane, the odd first. */
#ifndef SWL_CLI_TEXT_WATCH_H
#define SWL_CLI_TEXT_WATCH_H

#include "report/status/judge.h"

/* On a terminal it replaces the frame before, and unless `all` is set, fits the window. */
void cli_print_status_frame(const struct swl_judgement *judgement, bool all);

#endif
