/* What the bindings need of the public recorder, beyond swimlane.h. */
#ifndef SWL_RECORD_EMBEDDED_H
#define SWL_RECORD_EMBEDDED_H

#include "record/recorder.h"
#include "swimlane.h"

/* The region of the process's own spans. */
struct swl_host_source {
    void *memory;
    uint64_t bytes;
    struct swl_layout layout;
    void (*tend)(void *context); /* called before each drain, by whichever thread drains */
    void *context;
};

/* Adds it as the next device, before the start. Once for each recorder. */
int swl_recorder_add_host(struct swl_recorder *recorder, const struct swl_host_source *source,
                          struct swl_error *error);

/* Where the capture is, which after a launcher's restart is not where it was asked for. */
const char *swl_recorder_path(const struct swl_recorder *recorder);

#endif
