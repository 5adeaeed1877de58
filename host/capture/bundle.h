/*
 * Many small chunks in one. With thousands of quiet lanes the headers would outweigh the markers,
 * and they differ little from one lane to the next.
 *
 * The Nth chunk of a bundle goes by the bundle's offset plus N, which lies within the bundle. So
 * offsets keep their order, and whoever reads chunks need not know of bundles.
 */
#ifndef SWL_CAPTURE_BUNDLE_H
#define SWL_CAPTURE_BUNDLE_H

#include "capture/format.h"

#include <stdbool.h>
#include <stddef.h>

#define SWL_CHUNK_BUNDLE 16u
#define SWL_CHUNK_DEFLATED 2u /* a flag, for a checkpoint */

#define SWL_BUNDLE_CHUNKS 256u
#define SWL_BUNDLE_BYTES 16384u       /* before compression */
#define SWL_BUNDLED_PAYLOAD_BYTES 512 /* a larger one bears its own headers well enough */

/* What is kept of a chunk's headers. Other types than markers repeat the `markers` before them. */
struct swl_bundled {
    uint32_t type, bytes; /* of the payload, less any swl_markers_header */
    int64_t written_ns;
    struct swl_markers_header markers;
};

/* One that is being written. Zeroed, it is empty. */
struct swl_bundler {
    uint32_t count, bytes;
    struct swl_bundled last;
    uint8_t raw[SWL_BUNDLE_BYTES];
};

/* One that was read. */
struct swl_bundle {
    uint32_t count;
    struct swl_bundled chunks[SWL_BUNDLE_CHUNKS];
    const uint8_t *payloads[SWL_BUNDLE_CHUNKS];
    uint8_t raw[SWL_BUNDLE_BYTES + 4 * sizeof(struct swl_bundled)]; /* slack for a cut header */
};

/* Whether there is room for any small chunk. */
bool swl_bundler_has_room(const struct swl_bundler *bundler);
void swl_bundler_add(struct swl_bundler *bundler, const struct swl_bundled *chunk,
                     const void *payload);

/* These return a payload for the caller to free, or NULL when memory is out. They spoil the input.
 */
uint8_t *swl_bundler_close(struct swl_bundler *bundler, size_t *bytes);
uint8_t *swl_checkpoint_deflate(struct swl_checkpoint_item *items, size_t count, size_t *bytes);

/* Returns 1, or 0 if the payload is malformed, or -1 when memory is out. */
int swl_bundle_open(struct swl_bundle *bundle, const uint8_t *payload, size_t bytes);

/* For the caller to free. NULL if the payload is malformed or memory is out. */
struct swl_checkpoint_item *swl_checkpoint_inflate(const uint8_t *payload, size_t bytes,
                                                   size_t *count);

#endif
