/* The diff, for people. */
#ifndef SWL_CLI_TEXT_DIFF_H
#define SWL_CLI_TEXT_DIFF_H

#include "report/diff/diff.h"

void cli_print_diff_text(const struct swl_diff *diff, bool all);

/* As GitHub and GitLab show it in a pull request. */
void cli_print_diff_markdown(const struct swl_diff *diff, bool all);

#endif
