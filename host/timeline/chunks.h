/* Reaches the marker chunks of one rank, over all its parts, with one descriptor. */
#ifndef SWL_TIMELINE_CHUNKS_H
#define SWL_TIMELINE_CHUNKS_H

#include "capture/pack.h"
#include "timeline/model.h"

/* Start it zeroed but for `input`. Use one either to hop or to fetch. */
struct swl_chunks {
    const struct swl_input *input;
    struct swl_reader *reader;
    size_t part;
    uint64_t earlier_bytes;        /* of the parts that have been hopped */
    struct swl_chunk_place damage; /* the latest that was hopped over, if `damaged` */
    bool damaged;
};

/* To the next marker chunk. Returns 1, or 0 at the end. */
int swl_chunks_hop(struct swl_chunks *chunks, struct swl_chunk *chunk, struct swl_error *error);

/* To the marker chunk at that place. Returns 1, or 0 if it is no longer there. */
int swl_chunks_fetch(struct swl_chunks *chunks, struct swl_chunk_place place,
                     struct swl_chunk *chunk, struct swl_error *error);

/* Of the chunk that was just reached. Returns 1, or 0 if they are damaged. */
int swl_chunks_load(struct swl_chunks *chunks, const struct swl_chunk *chunk,
                    struct swl_entries *entries, struct swl_error *error);

void swl_chunks_close(struct swl_chunks *chunks);

static inline bool swl_place_precedes(struct swl_chunk_place a, struct swl_chunk_place b)
{
    return a.part != b.part ? a.part < b.part : a.offset < b.offset;
}

#endif
