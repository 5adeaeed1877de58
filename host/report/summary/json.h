/* The summary as schema/summary.json describes it, and the way back for a saved one. */
#ifndef SWL_REPORT_SUMMARY_JSON_H
#define SWL_REPORT_SUMMARY_JSON_H

#include "base/output.h"
#include "report/causes/diagnosis.h"
#include "report/summary/waits.h"

#define SWL_SUMMARY_FORMAT "swimlane-summary"
#define SWL_SUMMARY_VERSION 1

/* `for_diff` is what swl_baseline_make() gave. */
void swl_summary_write_json(const struct swl_diagnosis *diagnosis, const struct swl_waits *waits,
                            json_t *for_diff, struct swl_output *output);

/* Reads from a row of `names` the figures that a diff needs. Returns NULL, or the key at fault. */
const char *swl_figures_read(const json_t *row, struct swl_figures *figures);

/* A row of `names`, but for the name. `elapsed_ns` is that of all lanes. */
json_t *swl_figures_json(const struct swl_figures *figures, int64_t elapsed_ns);

#endif
