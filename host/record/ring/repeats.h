/*
 * Packs what an innermost loop writes: a row of spans with nothing inside, one name, and task ids
 * that go in equal steps. Their records lie at a fixed stride, so vector instructions can take
 * them.
 */
#ifndef SWL_RECORD_RING_REPEATS_H
#define SWL_RECORD_RING_REPEATS_H

#include "capture/pack.h"
#include "record/ring/records.h"

#define SWL_REPEAT_TICKS 0xffffffu /* the longest gap or span in a row */

/* The words of a begin and its end. */
#define SWL_LEAF_WORDS(has_task) ((has_task) ? 6 : 4)

struct swl_repeats {
    const uint32_t *at; /* right after the end of a span that has been packed */
    struct swl_blocks blocks;
    uint64_t context; /* the record with which a block starts between two of the spans */
    uint8_t *out;     /* with SWL_ENTRY_BYTES of slack, as for any entry */
    uint64_t task_step;
    bool has_task;
};

/* Packs the spans that repeat the one before `at`, and moves the row past them. */
void swl_repeats_pack(struct swl_repeats *row);

/* The same, with no vector instruction. */
void swl_repeats_pack_scalar(struct swl_repeats *row);

/* The begin of the span before `at`. A context may stand between it and its end. */
SWL_HOT const uint32_t *swl_repeats_last(const struct swl_repeats *row)
{
    bool parted = row->blocks.block_end - row->at == row->blocks.block_words - 4;
    return row->at - SWL_LEAF_WORDS(row->has_task) - (parted ? 2 : 0);
}

#endif
