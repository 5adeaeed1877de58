/* What a saved summary keeps beside its figures, so that a diff can treat it like its captures. */
#ifndef SWL_REPORT_DIFF_BASELINE_H
#define SWL_REPORT_DIFF_BASELINE_H

#include "report/diff/diff.h"
#include "report/usage/usage.h"

/* The summary's member `for_diff`. It may walk the timeline again. */
int swl_baseline_make(struct swl_timeline *timeline, const struct swl_summary *summary,
                      const struct swl_usage *usage, json_t **out, struct swl_error *error);

/* After the saved summary's rows were added. `saved` is NULL if it has no such member. */
int swl_baseline_load(struct swl_diff *diff, enum swl_side side, const char *path,
                      const json_t *saved, struct swl_error *error);

#endif
