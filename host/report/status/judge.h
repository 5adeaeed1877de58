/* Weighs the lanes' states against each other. What "stuck" means is decided here. */
#ifndef SWL_REPORT_STATUS_JUDGE_H
#define SWL_REPORT_STATUS_JUDGE_H

#include "base/output.h"
#include "report/status/verdict.h"

struct swl_judgement {
    struct swl_status status;
    struct swl_verdict verdict;
};

/* Open the timeline with SWL_STATUS_READING. Free `judgement` after a failure too. */
int swl_judge(struct swl_timeline *timeline, const struct swl_status_options *options,
              struct swl_judgement *judgement, struct swl_error *error);

json_t *swl_verdict_json(const struct swl_verdict *verdict);

void swl_judgement_write_json(const struct swl_judgement *judgement, struct swl_output *output);

void swl_judgement_free(struct swl_judgement *judgement);

#endif
