/* A short recording of one device into a temporary file, read back as a timeline. */
#ifndef SWL_RUNNER_SNAPSHOT_H
#define SWL_RUNNER_SNAPSHOT_H

#include "record/recorder.h"
#include "timeline/timeline.h"

struct cli_snapshot {
    const char *device; /* as -d gave it */
    bool look_only;
    int64_t most_ns;
    /* May end it sooner. */
    bool (*enough)(const struct swl_recording_progress *progress, int64_t elapsed_ns);
    struct swl_timeline_options reading;
};

/* Returns an exit status, having said what failed. The file lasts as long as the process. */
int cli_snapshot(const struct cli_snapshot *snapshot, struct swl_timeline **out);

#endif
