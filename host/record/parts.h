/* The capture on disk: one file, or under --keep the newest few parts. */
#ifndef SWL_RECORD_PARTS_H
#define SWL_RECORD_PARTS_H

#include "base/array.h"
#include "capture/writer.h"

#define SWL_MIN_KEEP_BYTES 65536u

struct swl_parts {
    /* The owner sets these. */
    const char *path; /* NULL: write to `fd`, which is the owner's */
    int fd;
    uint64_t keep_bytes;
    const struct swl_warner *warner;
    /* Writes all that a part needs to be read alone. */
    int (*introduce)(void *context, struct swl_error *error);
    void *context;
    struct swl_tap *tap; /* may be NULL */

    struct swl_writer *writer; /* changes at swl_parts_tend() */
    uint32_t part;
    uint64_t introduction_bytes;
    SWL_ARRAY(uint64_t) older_bytes; /* of the parts on disk before this one, oldest first */
    bool warned;
    bool lost; /* somebody deleted or cut the file */
};

int swl_parts_create(struct swl_parts *parts, bool force, struct swl_error *error);

/* Call it between chunks: starts a new part if this one is full, and deletes what must go. */
int swl_parts_tend(struct swl_parts *parts, struct swl_error *error);

/* The present part's size at which that call is due at the latest, or 0 if it never is. */
uint64_t swl_parts_due_bytes(const struct swl_parts *parts);

/* Also sees that the file still holds all that was written. */
int swl_parts_flush(struct swl_parts *parts, struct swl_error *error);

/* A size, in round figures, that parts with such an introduction keep within. */
uint64_t swl_parts_least_keep(uint64_t introduction_bytes);

uint64_t swl_parts_bytes(const struct swl_parts *parts);

void swl_parts_close(struct swl_parts *parts);

#endif
