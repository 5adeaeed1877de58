/* One verdict over all ranks: whether the job is stuck, on whom, and who waits. */
#ifndef SWL_REPORT_STATUS_VERDICT_H
#define SWL_REPORT_STATUS_VERDICT_H

#include "report/status/status.h"

enum swl_verdict_state {
    SWL_VERDICT_STUCK,
    SWL_VERDICT_WORKING,
    SWL_VERDICT_ENDED,
    SWL_VERDICT_UNKNOWN,
};

struct swl_verdict_place {
    const struct swl_timeline_rank *rank;
    const struct swl_timeline_lane *lane; /* NULL if the rank has none */
    const struct swl_open_span *span;     /* NULL if it is in none that is known */
};

struct swl_verdict {
    enum swl_verdict_state state;
    /* Both are empty unless it is stuck. There is no culprit if all of them wait. */
    SWL_ARRAY(struct swl_verdict_place) culprits, waiting;
    size_t further_on; /* stuck lanes that are neither */
    char sentence[2048];
};

/* What hides the state of a part of the job; empty if nothing does. */
struct swl_phrase swl_status_doubt(const struct swl_status *status);

/* Writes the sentence, once all else is filled in. */
void swl_verdict_put_in_words(const struct swl_status *status, struct swl_verdict *verdict);

const char *swl_verdict_word(enum swl_verdict_state state);

#endif
