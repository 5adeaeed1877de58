/* The line that shows on a terminal how a recording goes. */
#ifndef SWL_CLI_TEXT_LIVE_H
#define SWL_CLI_TEXT_LIVE_H

#include "record/recorder.h"

struct cli_live {
    bool wanted;
    bool shared;      /* a job may be writing to the same terminal */
    int shown_length; /* 0 = nothing is on show */
    struct swl_host_time started, drawn;
    uint64_t drawn_markers;
    unsigned fullest_percent; /* since it was drawn */
};

/* It stays off unless standard error is a terminal. */
void cli_live_start(struct cli_live *live, bool shared, struct swl_host_time now);

/* Call it after every poll; it redraws a few times a second. */
void cli_live_update(struct cli_live *live, const struct swl_recording_progress *progress,
                     struct swl_host_time now);

/* Call it before printing anything else. */
void cli_live_erase(struct cli_live *live);

#endif
