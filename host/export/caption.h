/* The words that stand in a drawing. Each is a new UTF-8 string, or NULL when memory is out. */
#ifndef SWL_EXPORT_CAPTION_H
#define SWL_EXPORT_CAPTION_H

#include "base/quantity.h"
#include "export/chart.h"

/* The category of what the exports add to the user's spans. */
#define SWL_OWN_CATEGORY "swimlane"

char *swl_caption_axis(const struct swl_chart *chart);
char *swl_caption_assumptions(const struct swl_chart *chart);
char *swl_caption_rank(const struct swl_chart *chart, const struct swl_timeline_rank *rank);
char *swl_caption_group(const struct swl_group *group); /* with the bound of its spans so far */
char *swl_caption_lane(const struct swl_timeline_lane *lane);
char *swl_caption_hole(const struct swl_hole *hole);

/* An argument's name, kept apart from the keys that a span has of itself. */
char *swl_caption_argument(const struct swl_label *label);

/* Two significant digits, rounded up: a bound may be shown wider, and never narrower. */
int64_t swl_round_bound(int64_t error_ns);
struct swl_shown swl_show_bound(int64_t error_ns);

#endif
