/* The options of `record` that set triggers. Each exits on wrong usage. */
#ifndef SWL_CLI_TRIGGER_OPTIONS_H
#define SWL_CLI_TRIGGER_OPTIONS_H

#include "cli/recording.h"

void cli_trigger_add(struct runner_trigger_plan *plan, const char *text);
void cli_trigger_window(struct runner_trigger_plan *plan, const char *text);
void cli_trigger_limit(struct runner_trigger_plan *plan, const char *text);

/* Once all options are read: checks them together, and fills in the defaults. */
void cli_triggers_complete(struct cli_recording *request);

void cli_triggers_free(struct runner_trigger_plan *plan);

#endif
