/* A recording from opening its devices to letting them go, beside a job or alone. */
#ifndef SWL_RUNNER_RUNNER_H
#define SWL_RUNNER_RUNNER_H

#include "base/array.h"
#include "record/recorder.h"
#include "runner/triggers.h"

/* What the user asked for, checked and with its % forms expanded. */
struct runner_plan {
    struct swl_recording_options recording;
    struct runner_trigger_plan triggers;
    SWL_ARRAY(char *) devices;
    char **job; /* NULL = none */
    const char *user;
    int64_t duration_ns; /* 0 = none */
    bool selftest;       /* a simulator runs that, and not its workload */
};

struct runner {
    const struct runner_plan *plan;
    struct swl_recording_options options; /* the plan's, with the triggers' tap */
    struct swl_recording *recording;
    struct runner_triggers triggers;
    struct runner_device *devices; /* the plan's, and a place for the host's */
    size_t device_count;
    struct swl_host_time started;
    int job_status; /* -1 until the job has ended */
    bool told_to_stop;

    /* As of the latest poll. */
    struct swl_recording_progress progress;
    int64_t elapsed_ns, rest_ns;
    const char *reason; /* to end, as the capture's final chunk gives it; NULL to go on */
};

/* Does all that can be refused, so that it is before the job starts. Close it after a failure too.
 */
int runner_open(struct runner *self, const struct runner_plan *plan, struct swl_error *error);

/* Rests as long as the rings allow, and drains. */
int runner_poll(struct runner *self, struct swl_error *error);

/* Halts the simulators, and completes the capture. */
int runner_finish(struct runner *self, struct swl_error *error);

/* The regions are free for another runner from here on, even if the job runs on. */
void runner_close(struct runner *self);

#endif
