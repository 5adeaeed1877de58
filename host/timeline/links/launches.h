/* Joins each host span that has the argument `launch` to the device task that it launches. */
#ifndef SWL_TIMELINE_LINKS_LAUNCHES_H
#define SWL_TIMELINE_LINKS_LAUNCHES_H

#include "timeline/links/tasks.h"
#include "timeline/pass.h"

#define SWL_MOST_LAUNCHES 262144u /* of one rank */

struct swl_task_launch {
    uint64_t task;
    int64_t device, task_begin_ns;
    int64_t begin_ns, drawn_ns; /* the earliest that it may have begun, and the estimate */
    const struct swl_label *label;
    struct swl_span_key source, target; /* the second is the task's first span */
    bool joined;
};

struct swl_launches {
    SWL_ARRAY(struct swl_task_launch) all;
};

/* Runs passes of its own if the rank has a host's lanes. Free `launches->all.items` in any case. */
int swl_launches_join(struct swl_launches *launches, const struct swl_pass *pass);

#endif
