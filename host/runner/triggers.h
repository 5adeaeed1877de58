/* Brings stalls, signals and the job's calls to the triggers of a recording. */
#ifndef SWL_RUNNER_TRIGGERS_H
#define SWL_RUNNER_TRIGGERS_H

#include "job/host_region.h"
#include "trigger/triggers.h"

struct runner_trigger_plan {
    struct swl_trigger_options options;
    int64_t stall_ns; /* 0 = a stall is no trigger */
    bool on_signal;
};

/* Zeroed, it does nothing. */
struct runner_triggers {
    const struct runner_trigger_plan *plan;
    struct swl_triggers *triggers;
    struct swl_host_requests *requests; /* NULL without a job */
    bool stalled, resuming;
};

/* Does nothing if the plan has no trigger and no pause. `host` may be NULL. */
int runner_triggers_open(struct runner_triggers *self, const struct runner_trigger_plan *plan,
                         struct swl_host_region *host, struct swl_recording_options *recording,
                         struct swl_error *error);

/* Before a poll, which then drains all that came before the requests. */
void runner_triggers_listen(struct runner_triggers *self);

/* After that poll. */
int runner_triggers_tend(struct runner_triggers *self, int64_t stalled_ns, struct swl_error *error);

void runner_triggers_close(struct runner_triggers *self);

#endif
