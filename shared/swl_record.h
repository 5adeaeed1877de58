/*
 * The records in a ring. Each is a 32-bit tag, a 32-bit word (the low half of the counter, unless
 * its kind says otherwise), and up to three 64-bit values. None straddles a block.
 *
 *   tag:      31..16 name   15..6 zero                  5..4 values   3..0 kind
 *   context:  31..21 epoch  20..15 table  14..6 depth   5..4 zero     3..0 kind
 */
#ifndef SWL_RECORD_H
#define SWL_RECORD_H

/* 0 and 15 are no kind, so wiped memory and a dead bus never read as records. */
enum swl_record_kind {
    SWL_RECORD_BEGIN = 1,   /* [task] */
    SWL_RECORD_END,         /* closes the innermost begin */
    SWL_RECORD_KEYED_BEGIN, /* key */
    SWL_RECORD_KEYED_END,   /* key */
    SWL_RECORD_INSTANT,     /* [task] */
    SWL_RECORD_COUNTER,     /* signed value */
    SWL_RECORD_LINK,        /* source task, target task, source lane | target lane << 32 */
    SWL_RECORD_ARG,         /* signed value; the word is the name of the span that it belongs to */
    SWL_RECORD_CONTEXT,     /* the word is the counter's high half; starts every block */
    SWL_RECORD_LOSS,        /* the lane's lost count, as dropping ended */
    SWL_RECORD_WAIT,        /* the ticks at which a wait for room ended */
    SWL_RECORD_PAD,         /* the rest of the block is unused */
};

#define SWL_TAG(kind, values, name) \
    ((uint32_t)(kind) | (uint32_t)(values) << 4 | (uint32_t)(name) << 16)
#define SWL_TAG_KIND(tag) ((tag)&15u)
#define SWL_TAG_VALUES(tag) ((tag) >> 4 & 3u)
#define SWL_TAG_NAME(tag) ((tag) >> 16)
#define SWL_TAG_BYTES(tag) (8u + 8u * SWL_TAG_VALUES(tag))

/* A launch starts with a loss record of this name, which no other loss record has. */
#define SWL_LAUNCH_NAME(launch) (((launch) | 0x8000u) & 0xffffu)

/* A link from this lane is a half of a shared span, and its target lane says which. */
#define SWL_SHARED_LANE 0xffffffffu
#define SWL_SHARED_BEGIN 0u
#define SWL_SHARED_END 1u

#define SWL_CONTEXT_EPOCHS 2048u /* a context holds the epoch modulo this */
#define SWL_CONTEXT_DEPTH_SHIFT 6
#define SWL_CONTEXT(epoch, table) \
    ((uint32_t)SWL_RECORD_CONTEXT | (uint32_t)(table) << 15 | (uint32_t)(epoch) << 21)
#define SWL_CONTEXT_DEPTH(tag) ((tag) >> SWL_CONTEXT_DEPTH_SHIFT & 511u)
#define SWL_CONTEXT_TABLE(tag) ((tag) >> 15 & 63u)
#define SWL_CONTEXT_EPOCH(tag) ((tag) >> 21)

#endif
