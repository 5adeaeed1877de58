/* Who had how much of each core, and who took it from whom. It borrows from its timeline. */
#ifndef SWL_REPORT_PREEMPTION_PREEMPTION_H
#define SWL_REPORT_PREEMPTION_PREEMPTION_H

#include "base/map.h"
#include "timeline/cores/cores.h"
#include "json/value.h"

struct swl_holder {
    enum swl_holder_kind kind;
    const char *name;                     /* NULL unless it is a thread or an interrupt */
    const struct swl_timeline_lane *lane; /* may be NULL */
};

struct swl_share {
    const struct swl_timeline_device *device;
    uint32_t core;
    struct swl_holder holder;
    uint64_t turns;              /* times it was switched in, or came */
    int64_t on_core_ns, core_ns; /* its own, and that of all the core's holders */
};

/* While the victim was inside a span. */
struct swl_taking {
    const struct swl_timeline_lane *victim;
    struct swl_holder by;
    uint64_t count; /* times that it took the core directly from the victim */
    int64_t ns;     /* for which it had the core meanwhile, directly or not */
};

/* The closed spans of one name whose time on the core is known. */
struct swl_name_on_core {
    const struct swl_label *label;
    uint64_t count, preempted;
    int64_t length_ns, on_core_ns, most_off_core_ns;
};

/* Each list has the largest first; shares, within their core. All are empty without a core. */
struct swl_preemption {
    const struct swl_timeline *timeline;
    SWL_ARRAY(struct swl_share) shares;
    SWL_ARRAY(struct swl_taking) takings;
    SWL_ARRAY(struct swl_name_on_core) names;
};

/* `preemption` starts zeroed. Free it after a failure too. */
int swl_preemption_measure(struct swl_timeline *timeline, struct swl_preemption *preemption,
                           struct swl_error *error);

/* Null without a core. */
json_t *swl_preemption_json(const struct swl_preemption *preemption);

void swl_preemption_free(struct swl_preemption *preemption);

#endif
