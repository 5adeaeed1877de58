/* One run of `record`, from opening the devices to the exit status. */
#ifndef SWL_RUNNER_SESSION_H
#define SWL_RUNNER_SESSION_H

#include "base/array.h"
#include "record/recorder.h"

/* What the user asked for, checked and with its % forms expanded. */
struct cli_plan {
    struct swl_recording_options recording;
    SWL_ARRAY(char *) devices;
    char **job; /* NULL = none */
    const char *user;
    int64_t duration_ns, stall_ns; /* 0 = none */
    bool quiet;
};

/* Returns the command's exit status. */
int cli_run_session(const struct cli_plan *plan);

#endif
