/*
 * What a diff must know of a run besides its figures. It is JSON from the start, so that a saved
 * summary and a capture are judged by the same code; schema/summary.json describes it.
 */
#ifndef SWL_REPORT_DIFF_CONDITIONS_H
#define SWL_REPORT_DIFF_CONDITIONS_H

#include "report/summary/summary.h"

/* Each returns a new object, or NULL when memory is out. */
json_t *swl_conditions_json(const struct swl_summary *summary);
json_t *swl_selection_json(const struct swl_selection *selection);

#endif
