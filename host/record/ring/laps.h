/* What the runner keeps of a lane whose past it reads: one that overwrites, or one in a dump. */
#ifndef SWL_RECORD_RING_LAPS_H
#define SWL_RECORD_RING_LAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy of part of a ring. */
struct swl_piece {
    uint32_t *words;
    uint32_t bytes;
};

struct swl_laps {
    uint64_t evicted; /* at least: overwritten before this runner first looked */
    bool lapped;      /* markers were overwritten since */
    bool loss_unplaced, has_copied;
    bool outrun; /* the latest copy was spoilt whole */
    uint32_t latest_head;
    uint32_t seam_position, seam[4]; /* how the block that was copied last starts */
};

/* A lane's stamps of one epoch. */
struct swl_stamp_range {
    uint32_t epoch;
    bool stamped, headless; /* headless: its beginning is overwritten */
    uint64_t first, last;   /* widened */
    uint64_t shift;         /* whole periods */
};

struct swl_widening {
    struct swl_stamp_range *stretches; /* NULL where the counter is wide, or this is no dump */
    size_t count, entered;
    uint32_t high;
    bool stamped; /* in the stretch that was entered last */
};

#endif
