/* The causes that lie in time: a few slow steps, or a slowdown. And since when a peer is slow. */
#ifndef SWL_REPORT_CAUSES_CHANGES_H
#define SWL_REPORT_CAUSES_CHANGES_H

#include "report/causes/cause.h"

/*
 * Adds to the causes that lie in a place, and says what differed in the slowest steps. Walks again
 * if there is anything to explain.
 */
int swl_claim_changes(struct swl_timeline *timeline, struct swl_usage *usage, const char *barrier,
                      struct swl_causes *causes, struct swl_error *error);

#endif
