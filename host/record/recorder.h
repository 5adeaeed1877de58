/* Drains devices into one capture. One thread at a time may use a recorder. */
#ifndef SWL_RECORD_RECORDER_H
#define SWL_RECORD_RECORDER_H

#include "capture/meta.h"
#include "record/feed.h"
#include "swl_layout.h"
#include "transport/transport.h"

struct swl_recording;

struct swl_recording_options {
    const char *path; /* NULL: write to `fd`, which stays the caller's */
    int fd;
    bool force;          /* replace an existing capture */
    uint64_t keep_bytes; /* 0 = all */
    bool block;
    size_t cores;   /* that it may use, while one thread cannot keep up with a device */
    bool look_only; /* write nothing to any region; the capture tells each lane's present state */
    bool read_back; /* the caller will tell what the capture says of loss, so no warning does */
    /* The recorder fills in id, part, host name and clock. It copies what it keeps. */
    struct swl_capture_meta meta;
    struct swl_warner warner;
    struct swl_tap *tap; /* borrowed; may be NULL */
};

struct swl_source_options {
    struct swl_layout layout; /* with lanes: the runner formats, unless it is laid out so already */
    bool overwrite;           /* and then its lanes keep the newest markers */
    bool host_clock;          /* host spans: no facts, and nobody waits for it to finish */
};

struct swl_recording_progress {
    uint64_t kept, lost, file_bytes;
    bool file_lost;           /* it was deleted or cut */
    bool exact;               /* if not, kept and lost are lower bounds on what was emitted */
    bool odd;                 /* a reader would have something to say of the markers */
    unsigned fullest_percent; /* of any ring, at the last poll */
    bool attached;            /* to every device */
    bool finished;            /* every device has finished or vanished */
    bool vanished;            /* some device has */
    bool busy;                /* the last poll found markers */
    int64_t stalled_ns;       /* the longest that a lane with an open span has been silent */
};

/* Touches no file: a refusal of a later step leaves everything as it was. */
int swl_recording_open(const struct swl_recording_options *options, struct swl_recording **out,
                       struct swl_error *error);

/* Takes over `transport`, also on failure. Refuses a foreign region; waits for a blank one. */
int swl_recording_add(struct swl_recording *recording, struct swl_transport *transport,
                      const struct swl_source_options *options, struct swl_error *error);

/* On success it takes over `feed`. */
int swl_recording_add_feed(struct swl_recording *recording, struct swl_feed *feed,
                           struct swl_error *error);

/* Creates the capture, formats the regions that are the runner's, and attaches. */
int swl_recording_start(struct swl_recording *recording, struct swl_error *error);

/*
 * Drains once, and says how long the caller may rest before the next time. After a failure the
 * devices are let go, so none waits for room, and only swl_recording_close() is of use.
 */
int swl_recording_poll(struct swl_recording *recording, int64_t *rest_ns, struct swl_error *error);

void swl_recording_progress(struct swl_recording *recording,
                            struct swl_recording_progress *progress);

/* Puts all that was drained in the file now. */
int swl_recording_flush(struct swl_recording *recording, struct swl_error *error);

/* Says again all that a part starts with: devices, names, facts, and each lane's state. */
int swl_recording_restate(struct swl_recording *recording, struct swl_error *error);

/* Drains a last time and completes the capture. See struct swl_end_meta for the arguments. */
int swl_recording_finish(struct swl_recording *recording, const char *reason, int job_status,
                         struct swl_error *error);

/* Where the capture is, which need not be where the options said. NULL if it has no name. */
const char *swl_recording_path(const struct swl_recording *recording);

void swl_recording_close(struct swl_recording *recording);

#endif
