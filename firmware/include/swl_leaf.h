/* A leaf span's state and its fast path. Not for direct use: include swl_collector.h. */
#ifndef SWL_LEAF_H
#define SWL_LEAF_H

#include "swl_lane.h"

SWL_C_BEGIN

/* A leaf that has begun. It is all that there is of the span until it ends. */
struct swl_leaf {
    swl_ring_value task;
    struct swl_ticks began;
    struct swl_ticks ended; /* for the slow path */
    struct swl_lane *lane;
    uint32_t *cursor; /* the lane's, as the leaf began. Once that has moved, it was no leaf */
    uint32_t tag;     /* its begin's */
};

/* No lane's cursor, so that the test for a marker inside a leaf also finds one that is off. */
#define SWL_LEAF_OFF(lane) ((uint32_t *)(void *)(lane))

/* To compare memory with zero there, gcc takes an instruction more than for any other number. */
#ifdef __x86_64__
#define SWL_LEAF_IS_EAGER(lane) ((int32_t)(lane)->nesting < -1)
#else
#define SWL_LEAF_IS_EAGER swl_lane_is_eager
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* If the lane lacks only a new block, starts one and returns where records go in it; else NULL. */
SWL_PUBLIC uint32_t *swl_lane_turn(struct swl_lane *lane) SWL_SYMBOL(swl_lane_turn);

/* Ends a leaf in any case that the fast path leaves. */
SWL_PUBLIC void swl_leaf_slow(struct swl_leaf *leaf) SWL_SYMBOL(swl_leaf_slow);

#ifdef __cplusplus
}
#endif

SWL_INLINE void swl_leaf_start(struct swl_leaf *leaf, struct swl_lane *lane, uint32_t count,
                               uint32_t name, uint64_t task)
{
    leaf->task = task;
    leaf->lane = lane;
    leaf->tag = SWL_TAG(SWL_RECORD_BEGIN, count, name);
    if (swl_lane_wants(lane, name)) {
        leaf->cursor = lane->cursor;
        leaf->began = swl_port_counter();
    } else {
        leaf->cursor = SWL_LEAF_OFF(lane);
        leaf->began.low = leaf->began.high = 0;
    }
}

#if !defined(__OPTIMIZE_SIZE__) || defined(SWL_DISABLE)

#define SWL_LEAF_PATH SWL_INLINE

/* The stamp waits in memory, or the common case would move it to a register that a call keeps. */
SWL_INLINE uint32_t *swl_leaf_turn(struct swl_lane *lane, struct swl_ticks *ended)
{
    volatile uint32_t low = ended->low;
    uint32_t *at = swl_lane_turn(lane);
    ended->low = low;
    if (SWL_UNLIKELY(!at))
        ended->high = lane->ticks_high;
    return at;
}

/* The slow path gets a copy, so that the leaf itself can live in registers. */
SWL_INLINE void swl_leaf_write_slowly(const struct swl_leaf *leaf, struct swl_ticks ended)
{
    struct swl_leaf copy;
    copy.task = leaf->task;
    copy.began = leaf->began;
    copy.lane = leaf->lane;
    copy.cursor = leaf->cursor;
    copy.tag = leaf->tag;
    copy.ended = ended;
    swl_leaf_slow(&copy);
}

#else

/* Where size counts for more, a file's leaves share one fast path, and it turns no block. */
#define SWL_LEAF_PATH SWL_PRIVATE __attribute__((noinline, unused))
#define swl_leaf_turn(lane, ended) NULL
#define swl_leaf_write_slowly(leaf, ticks) ((leaf)->ended = (ticks), swl_leaf_slow(leaf))

#endif

/*
 * Writes an ordinary begin and an ordinary end, and returns whether it could. The lane's high half
 * is older than the begin, so if the end has it, the begin has it too.
 */
SWL_INLINE bool swl_leaf_write(const struct swl_leaf *leaf, struct swl_ticks *ended)
{
    struct swl_lane *lane = leaf->lane;
    uint32_t tag = leaf->tag, count = SWL_TAG_VALUES(tag) & 1, words = 4 + 2 * count;
    if (SWL_UNLIKELY(ended->high != lane->ticks_high))
        return false;
    uint32_t *next = leaf->cursor + words;
    if (SWL_UNLIKELY((uintptr_t)next > (uintptr_t)lane->limit)) {
        uint32_t *at = swl_leaf_turn(lane, ended);
        if (!at)
            return false;
        next = at + words;
    }
    swl_lane_store(next - words, tag, leaf->began.low, count, leaf->task);
    swl_lane_store(next - 2, SWL_TAG(SWL_RECORD_END, 0, SWL_TAG_NAME(tag)), ended->low, 0, 0);
    lane->cursor = next;
    if (SWL_LEAF_IS_EAGER(lane))
        swl_lane_publish(lane, leaf->cursor, next, swl_lane_position(lane, next));
    return true;
}

SWL_LEAF_PATH void swl_leaf_finish(struct swl_leaf *leaf)
{
#ifdef SWL_DISABLE
    (void)leaf;
#else
    struct swl_ticks ended;
    __asm__ volatile("" ::: "memory"); /* an interrupt's markers must be seen too */
    if (!SWL_UNLIKELY(leaf->lane->cursor != leaf->cursor)) {
        ended = swl_port_counter_hasty();
        if (swl_leaf_write(leaf, &ended))
            return;
    } else if (leaf->cursor == SWL_LEAF_OFF(leaf->lane)) {
        return;
    } else {
        ended = swl_port_counter();
    }
    swl_leaf_write_slowly(leaf, ended);
#endif
}

SWL_C_END

#endif
