/* The summary's first part: causes, steps, and how each kind of lane spent its time. */
#ifndef SWL_CLI_TEXT_SUMMARY_LEAD_H
#define SWL_CLI_TEXT_SUMMARY_LEAD_H

#include "report/causes/diagnosis.h"

/* Returns how many lines it printed. */
size_t cli_print_lead(const struct swl_diagnosis *diagnosis, bool all);

#endif
