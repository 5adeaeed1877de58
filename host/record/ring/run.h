/*
 * A run of markers and arguments that is being decoded.
 *
 * Every record is packed, but a nested span that begins and ends within the run leaves nothing
 * open, so the stream need not follow it. A begin therefore waits, and is handed over only if an
 * argument, an unusual record or the run's end comes before the end with its very name.
 */
#ifndef SWL_RECORD_RING_RUN_H
#define SWL_RECORD_RING_RUN_H

#include "record/ring/decode.h"

#define SWL_MOST_WAITING 32

struct swl_waiting {
    const uint32_t *begin;
    uint32_t end_tag;
};

/* What every record changes. It goes from step to step in registers. */
struct swl_run_place {
    const uint32_t *at;
    uint8_t *out;
    uint64_t ticks, name; /* of the packing; the ticks are less the run's `high` */
    struct swl_waiting *top;
};

struct swl_marker_run {
    struct swl_stream *stream;
    const struct swl_decoder *decoder;
    struct swl_blocks blocks;
    const uint32_t *stop; /* no record of this chain of steps goes beyond it */
    uint64_t high;        /* of the ticks */
    uint32_t markers;
    bool passed;                /* a marker has come since the last that the stream followed */
    const uint32_t *last_begin; /* with `last_end`, a last span that the stream has not followed */
    const struct swl_waiting *ceiling; /* the last place to wait in */
    const uint32_t *last_end;
    struct swl_packing packing;  /* but for what the place has */
    struct swl_run_place place;  /* between chains */
    struct swl_waiting *waiting; /* the first is none, and matches no end */
};

enum swl_step {
    SWL_STEP_TAKEN,
    SWL_STEP_REFUSED,  /* the record is no marker or argument, or not whole before `stop` */
    SWL_STEP_UNUSUAL,  /* it takes more than a plain step */
    SWL_STEP_REPEATED, /* the span that was just taken may start a row */
};

/* Takes records up to `stop`, or until a step has more to say. The word at `stop` must be writable.
 */
enum swl_step swl_run_take_steps(struct swl_marker_run *run, const uint32_t *stop);

/* Takes the record that a step has called unusual. */
void swl_run_take_unusual(struct swl_marker_run *run);

/* Leaves the stream as if it had followed every record. */
void swl_run_hand_over(struct swl_marker_run *run);

/* For a span that the stream does not follow. */
SWL_HOT void swl_run_pass_span(struct swl_marker_run *run, const uint32_t *begin,
                               const uint32_t *end)
{
    run->last_begin = begin;
    run->last_end = end;
    run->passed = true;
}

#endif
