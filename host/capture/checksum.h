/* Which bytes each of a capture's checksums covers. */
#ifndef SWL_CAPTURE_CHECKSUM_H
#define SWL_CAPTURE_CHECKSUM_H

#include "capture/format.h"

#include <stddef.h>
#include <string.h>
#include <xxhash.h>

/* Some builds of xxHash have this one, which chooses vector instructions at run time. */
__attribute__((weak)) XXH64_hash_t XXH3_64bits_dispatch(const void *bytes, size_t count);

static inline uint32_t swl_checksum(const void *bytes, size_t count)
{
    return (uint32_t)(XXH3_64bits_dispatch ?: XXH3_64bits)(bytes, count);
}

static inline uint32_t swl_file_header_checksum(const struct swl_file_header *header)
{
    return swl_checksum(header, offsetof(struct swl_file_header, check));
}

/* How much of the payload is checked with the header, and not with the rest. */
static inline size_t swl_chunk_prefix_bytes(const struct swl_chunk_header *header)
{
    return header->type == SWL_CHUNK_MARKERS ? sizeof(struct swl_markers_header) : 0;
}

static inline uint32_t swl_chunk_header_checksum(const struct swl_chunk_header *header,
                                                 const void *prefix)
{
    enum {
        OWN = offsetof(struct swl_chunk_header, header_check)
    };
    uint8_t covered[OWN + sizeof(struct swl_markers_header)];
    memcpy(covered, header, OWN);
    memcpy(covered + OWN, prefix, swl_chunk_prefix_bytes(header));
    return swl_checksum(covered, OWN + swl_chunk_prefix_bytes(header));
}

#endif
