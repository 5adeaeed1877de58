/* What `swimlane record` shows while it runs, and how it ends. */
#ifndef SWL_CLI_RECORDING_H
#define SWL_CLI_RECORDING_H

#include "runner/runner.h"

struct cli_recording {
    struct runner_plan plan;
    int64_t stall_ns; /* 0 = none */
    bool quiet, nvtx;
};

/* Returns the command's exit status. */
int cli_record(struct cli_recording *request);

#endif
