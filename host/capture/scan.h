/* Goes through the chunks of all of a capture's parts, and puts what is missing into words. */
#ifndef SWL_CAPTURE_SCAN_H
#define SWL_CAPTURE_SCAN_H

#include "capture/reader.h"

#include <jansson.h>

/* From a callback: the chunk's payload is not what its type calls for. */
#define SWL_SCAN_MALFORMED 1

/* A negative result of a callback ends the scan, and is returned from it. */
struct swl_scan {
    void *context;
    bool quick;         /* only what the checkpoints locate, and all after the last */
    bool loads_markers; /* otherwise a marker chunk's payload is NULL */
    /* `record` is the payload of a metadata or final chunk, parsed, and otherwise NULL. */
    int (*chunk)(void *context, size_t part, const struct swl_chunk *chunk,
                 const struct swl_payload *payload, json_t *record);
    int (*damage)(void *context, const char *sentence);
};

int swl_scan(const struct swl_part *parts, size_t part_count, const struct swl_scan *scan,
             struct swl_error *error);

#endif
