/* A diff in words, for the terminal, Markdown and the page. */
#ifndef SWL_REPORT_DIFF_WORDING_H
#define SWL_REPORT_DIFF_WORDING_H

#include "base/quantity.h"
#include "report/diff/diff.h"
#include "report/place.h"

/* "1.50 ms", or "-" for a value that is unknown. */
struct swl_shown swl_change_show_ns(double ns);
struct swl_shown swl_change_show_percent(const struct swl_change *change); /* "+12.5%" */

/* "The median of each name, over 1 old and 1 new run" */
struct swl_phrase swl_diff_heading(const struct swl_diff *diff);

/* "slower on rank 3; markers were lost" */
struct swl_phrase swl_change_phrase(const struct swl_diff *diff, const struct swl_change *change);

/* The caller frees these two. NULL when memory is out. The title is the whole name, with its value
 * under --by, and with its category if another has the same name. */
char *swl_change_title(const struct swl_diff *diff, const struct swl_change *change);

/* The outcome, or "" where the doubts say it all. `worst` is what to call the first change. */
char *swl_diff_sentence(const struct swl_diff *diff, const char *worst);

#endif
