/* What a capture holds and what is wrong with it, as schema/info.json and check.json have it. */
#ifndef SWL_REPORT_INFO_INVENTORY_H
#define SWL_REPORT_INFO_INVENTORY_H

#include "timeline/timeline.h"

/* Each returns a new value, or NULL when memory is out. Walk the timeline first. */
json_t *swl_info_json(const struct swl_timeline *timeline);
json_t *swl_check_json(const struct swl_timeline *timeline);
json_t *swl_findings_json(const struct swl_timeline *timeline);
json_t *swl_missing_ranks_json(const struct swl_timeline *timeline);

/* Reads every marker, since damage and ambiguity show only then. */
int swl_read_through(struct swl_timeline *timeline, struct swl_error *error);

/* How many findings are more than a note. */
size_t swl_doubt_count(const struct swl_timeline *timeline);

const char *swl_role_word(uint32_t role);
const char *swl_cause_word(enum swl_epoch_cause cause);

#endif
