/* Finds the span at which some parties stand until others arrive, whatever it is named. */
#ifndef SWL_REPORT_STATUS_GATE_H
#define SWL_REPORT_STATUS_GATE_H

#include "report/status/status.h"

/* Where a party is, seen from those that stand at a span. */
enum swl_standing {
    SWL_APART, /* it takes no part, or nothing can be told */
    SWL_AT_GATE,
    SWL_BEHIND,     /* it has yet to arrive this once */
    SWL_FAR_BEHIND, /* and more than once */
    SWL_PAST,
};

struct swl_gate {
    const struct swl_open_span *span; /* of the party that is furthest on; NULL if there is none */
    enum swl_standing *parties;       /* the caller frees them */
};

/* Looks at the lanes that are still stuck. */
int swl_gate_find(struct swl_timeline *timeline, const struct swl_status *status,
                  struct swl_gate *gate, struct swl_error *error);

/* The lane's open span of that name, or NULL. */
const struct swl_open_span *swl_open_named(const struct swl_lane_status *lane, const char *name);

#endif
