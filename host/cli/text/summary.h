/* The summary as people read it. */
#ifndef SWL_CLI_TEXT_SUMMARY_H
#define SWL_CLI_TEXT_SUMMARY_H

#include "report/causes/diagnosis.h"
#include "report/summary/waits.h"

/* No table gets more than `most_rows` rows. */
void cli_print_summary(const struct swl_diagnosis *diagnosis, const struct swl_waits *waits,
                       bool all);

#endif
