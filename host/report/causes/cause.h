/* A cause is a claim with a price: the run would be so much shorter without it. */
#ifndef SWL_REPORT_CAUSES_CAUSE_H
#define SWL_REPORT_CAUSES_CAUSE_H

#include "report/causes/peers.h"
#include "report/usage/idle.h"

#define SWL_LEAST_PRICE 0.05 /* of the run */
#define SWL_SENTENCE_BYTES 1536

enum swl_cause_code {
    SWL_CAUSE_SLOW_RANK,
    SWL_CAUSE_SLOW_LANE,
    SWL_CAUSE_UNEVEN_WORK,
    SWL_CAUSE_LATE_START,
    SWL_CAUSE_HOST_BOUND,
    SWL_CAUSE_SCHEDULER_BOUND,
    SWL_CAUSE_TRANSFER_BOUND,
    SWL_CAUSE_SERIAL_CHAIN,
    SWL_CAUSE_SLOW_STEPS,
    SWL_CAUSE_SLOWDOWN,
};

/* Each is NULL where it does not apply. A lane comes with its device, and that with its rank. */
struct swl_where {
    const struct swl_timeline_rank *rank;
    const struct swl_timeline_device *device;
    const struct swl_timeline_lane *lane;
};

static inline bool swl_lies_in(const struct swl_timeline_lane *lane, const struct swl_where *where)
{
    return where->lane     ? lane == where->lane
           : where->device ? lane->device == where->device
                           : lane->device->rank == where->rank;
}

struct swl_cause {
    enum swl_cause_code code;
    struct swl_where where;
    const struct swl_label *label; /* the span at fault, or NULL */
    int64_t cost_ns;
    const struct swl_run_step *since; /* NULL: from the start */

    /* The evidence. */
    struct swl_gap window;           /* a stretch that shows it; it may have no track */
    const struct swl_peer *peer;     /* the culprit, if a comparison found it */
    double own, usual;               /* lengths of the span or of a step, or counts of spans */
    uint64_t count;                  /* of slow steps, or of tasks in a chain */
    const struct swl_run_step *step; /* the slowest, or the first of a slowdown */

    char sentence[SWL_SENTENCE_BYTES];
};

/* What is said of a claim that was dear enough, and was not made. */
enum swl_hindrance {
    SWL_HINDRANCE_NONE,
    SWL_HINDRANCE_NOISE,
    SWL_HINDRANCE_LOSS,
};

struct swl_causes {
    SWL_ARRAY(struct swl_cause) all; /* the dearest first */
    int64_t run_ns;
    enum swl_hindrance hindrance; /* the gravest */
};

/*
 * The one rule. A claim is made if its price is at least 5% of the run even had loss made all of it
 * that loss could, and if what was measured is above its noise. False when memory is out.
 */
struct swl_price {
    double measured_ns, noise_ns, loss_ns;
    double room_ns; /* the most that the run could gain there */
};

bool swl_claim(struct swl_causes *causes, const struct swl_cause *cause, struct swl_price price);

const char *swl_cause_code_word(enum swl_cause_code code);

#endif
