/* A short recording of one device into a temporary file, read back as a timeline. */
#ifndef SWL_CLI_DEVICE_INPUT_H
#define SWL_CLI_DEVICE_INPUT_H

#include "record/recorder.h"
#include "timeline/timeline.h"

struct cli_device_input {
    const char *device; /* as -d gave it */
    bool look_only;
    int64_t most_ns;
    /* May end it sooner. */
    bool (*enough)(const struct swl_recording_progress *progress, int64_t elapsed_ns);
    int64_t least_ns; /* but not before this */
    struct swl_timeline_options reading;
    int *fd; /* if not NULL, gets the file or -1, to be closed after the timeline */
};

/* Returns an exit status, having said what failed. */
int cli_open_device(const struct cli_device_input *input, struct swl_timeline **out);

#endif
