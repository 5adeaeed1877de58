/* The bytes of a capture file. Little-endian; docs/capture-format.md is the specification. */
#ifndef SWL_CAPTURE_FORMAT_H
#define SWL_CAPTURE_FORMAT_H

#include <stdint.h>

#define SWL_CAPTURE_MAGIC "\x89SWL\r\n\x1a\n"
#define SWL_CAPTURE_VERSION 1u
#define SWL_CHUNK_SYNC 0x6b6e43f7u
#define SWL_MAX_CHUNK_BYTES (16u << 20)
#define SWL_MAX_META_BYTES (1u << 20)
#define SWL_MAX_CHUNK_FACTS 4096u
#define SWL_MAX_DEVICES 256u
#define SWL_MAX_EPOCHS 65536u /* of one device */
#define SWL_MAX_RANKS 1048576

struct swl_file_header {
    char magic[8];
    uint32_t version;
    uint32_t check; /* the low half of XXH3-64 of the 12 bytes before it */
};

enum swl_chunk_type {
    SWL_CHUNK_META = 1, /* one JSON object; its "kind" says which: see meta.h */
    SWL_CHUNK_MARKERS,
    SWL_CHUNK_FACTS,
    SWL_CHUNK_CHECKPOINT, /* an index; the writer derives it from the other chunks */
    SWL_CHUNK_PULSE,      /* empty: the runner was alive, and had drained all, at written_ns */
    SWL_CHUNK_END,        /* one JSON object; the capture is complete */
};

static inline uint32_t swl_chunk_most_bytes(unsigned type)
{
    return type == SWL_CHUNK_META || type == SWL_CHUNK_END ? SWL_MAX_META_BYTES
                                                           : SWL_MAX_CHUNK_BYTES;
}

#define SWL_CHUNK_MUST_UNDERSTAND 1u

struct swl_chunk_header {
    uint32_t sync;
    uint16_t type;
    uint16_t flags;
    uint32_t payload_bytes;
    uint32_t sequence;  /* from 0 in each file */
    int64_t written_ns; /* host clock */
    uint32_t
        payload_check;     /* the low half of XXH3-64 of the payload, less any swl_markers_header */
    uint32_t header_check; /* likewise of the 28 bytes before it and any swl_markers_header */
};

/* How the lane stood when the chunk was written. */
#define SWL_LANE_OPEN 0x01u
#define SWL_LANE_BATCHED 0x02u
#define SWL_LANE_UNPUBLISHED 0x04u /* it may hold markers that the runner cannot see */
#define SWL_LANE_DROPPING 0x08u    /* it has lost markers since its last kept one */
#define SWL_LANE_UNCOUNTED 0x10u   /* corrupt or wiped memory hid an unknown number of markers */
#define SWL_LANE_SHARES 0x20u      /* it has written a half of a shared span in this epoch */
#define SWL_LANE_FLAGS 0xffu
/* What the chunk holds. */
#define SWL_MARKERS_KEYED_ENDS 0x100u
#define SWL_MARKERS_LINKS 0x200u
#define SWL_MARKERS_CARRY_PARTIAL 0x400u /* more keyed spans were open than were carried */
#define SWL_MARKERS_AFTER_KEYED 0x800u   /* the marker before it was the last carried keyed begin */
#define SWL_MARKERS_LOST_END 0x1000u     /* only earlier chunks show that a loss may hold an end */

#define SWL_NO_NAME UINT32_MAX

/*
 * Starts a marker chunk; packed entries follow (entry.h). The first `carried` of them restate what
 * earlier chunks left open, so each chunk reads alone, and a lane's last chunk tells its state.
 */
struct swl_markers_header {
    uint32_t device, epoch, lane;
    uint32_t index; /* among this lane's chunks, over all epochs and parts */
    uint32_t carried;
    uint32_t markers;
    uint64_t first_ticks, last_ticks; /* raw; with no new entry, both are the lane's last stamp */
    uint64_t kept;                    /* the lane's markers up to and with this chunk */
    uint64_t lost;                    /* likewise, also those that no loss entry places yet */
    int64_t drained_ns;               /* host clock, when the lane's latest entry was found */
    uint32_t lost_args;
    uint32_t launch;
    uint16_t flags;
    uint16_t least_depth;  /* no nested span at a depth below this ends in the chunk */
    uint32_t dropped_open; /* dropped begins that have not ended */
    uint32_t dropped_name; /* the latest of them if it is known, else SWL_NO_NAME */
    uint16_t dropped_table;
    uint16_t dropped_has_task;
    uint64_t dropped_ticks, dropped_task;
};

/* Starts a fact chunk; packed facts follow. */
struct swl_facts_header {
    uint32_t device, epoch;
    uint32_t counter; /* the lane, where each has a counter of its own; else 0 */
    uint32_t count;
};

/* Starts a checkpoint. Its items follow, and locate chunks written since the previous one. */
struct swl_checkpoint_header {
    uint64_t offset;   /* its own chunk's */
    uint64_t previous; /* 0 = none */
};

#define SWL_NO_DEVICE UINT32_MAX

/* A lane's first or latest marker chunk or, with SWL_NO_DEVICE, a metadata or fact chunk. */
struct swl_checkpoint_item {
    uint64_t offset;
    uint32_t device, lane;
};

#define SWL_CHECKPOINT_EVERY_BYTES (2u << 20)

_Static_assert(sizeof(struct swl_file_header) == 16, "frozen layout");
_Static_assert(sizeof(struct swl_chunk_header) == 32, "frozen layout");
_Static_assert(sizeof(struct swl_markers_header) == 104, "frozen layout");
_Static_assert(sizeof(struct swl_facts_header) == 16, "frozen layout");

#endif
