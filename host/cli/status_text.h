/* The status report, for people. */
#ifndef SWL_CLI_STATUS_TEXT_H
#define SWL_CLI_STATUS_TEXT_H

#include "report/status/status.h"

#include <stdio.h>

struct cli_status_view {
    bool all;       /* every rank and every lane */
    bool of_device; /* it was looked at directly, so there is no runner to speak of */
};

void cli_print_status_text(const struct swl_status *status, struct cli_status_view view, FILE *to);

#endif
