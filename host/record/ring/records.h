/* Reading records in a copy of part of a ring. */
#ifndef SWL_RECORD_RING_RECORDS_H
#define SWL_RECORD_RING_RECORDS_H

#include "base/array.h"
#include "base/hot.h"
#include "swl_record.h"

#include <stdint.h>
#include <string.h>

/* The part of a ring that is to be copied next. It is prefetched while this one is decoded. */
struct swl_ahead {
    const char *at, *end;
};

/* What is still to be read of the copy. */
struct swl_blocks {
    const uint32_t *block_end; /* of the present one; it may lie beyond `end` */
    const uint32_t *end;
    uint32_t block_words;
    struct swl_ahead ahead;
};

/* So much that the smallest block is a whole number of them. */
#define SWL_PREFETCH_BYTES 128

SWL_HOT void swl_blocks_advance(struct swl_blocks *blocks)
{
    struct swl_ahead *ahead = &blocks->ahead;
    blocks->block_end += blocks->block_words;
    if (ahead->at == ahead->end)
        return;
    const char *stop = ahead->at + SWL_MIN(ahead->end - ahead->at, 4 * blocks->block_words);
    for (const char *line = ahead->at; line < stop; line += SWL_PREFETCH_BYTES) {
        __builtin_prefetch(line, 0, 2);
        __builtin_prefetch(line + SWL_PREFETCH_BYTES / 2, 0, 2);
    }
    ahead->at = stop;
}

SWL_HOT uint32_t swl_end_tag_of(uint32_t begin_tag)
{
    return (begin_tag & 0xffff0000u) | SWL_RECORD_END;
}

SWL_HOT uint64_t swl_record_value(const uint32_t *record, unsigned index)
{
    uint64_t value;
    memcpy(&value, record + 2 + 2 * index, sizeof value);
    return value;
}

#endif
