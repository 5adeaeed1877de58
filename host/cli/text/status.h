/* The status report, for people. */
#ifndef SWL_CLI_TEXT_STATUS_H
#define SWL_CLI_TEXT_STATUS_H

#include "cli/text/table.h"
#include "report/status/judge.h"

#include <stdio.h>

/* `all` lists every rank and every lane. */
void cli_print_status_text(const struct swl_judgement *judgement, bool all, FILE *to);

size_t cli_print_verdict(const struct swl_verdict *verdict, FILE *to);

enum cli_style cli_lane_style(const struct swl_lane_status *lane);

struct swl_phrase cli_age_phrase(const struct swl_open_span *open, bool in_cycles);

#endif
