/* A diff as a page, with each name's old and new lengths side by side. */
#ifndef SWL_EXPORT_PAGE_DIFF_PAGE_H
#define SWL_EXPORT_PAGE_DIFF_PAGE_H

#include "report/diff/diff.h"

/* `diff` is judged. `title` may be any bytes. */
int swl_print_diff_page(const struct swl_diff *diff, const char *title, struct swl_output *output,
                        struct swl_error *error);

#endif
