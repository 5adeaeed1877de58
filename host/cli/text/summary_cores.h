/* What the summary prints of preemption. */
#ifndef SWL_CLI_TEXT_SUMMARY_CORES_H
#define SWL_CLI_TEXT_SUMMARY_CORES_H

#include "report/preemption/preemption.h"

/* Nothing, without a core. Unless `all`, a few lines. Returns how many. */
size_t cli_print_preemption(const struct swl_preemption *preemption, bool all);

#endif
