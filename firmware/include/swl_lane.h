/* A lane's state and the fast path. Not for direct use: include swl_collector.h. */
#ifndef SWL_LANE_H
#define SWL_LANE_H

#include "swl_port.h"
#include "swl_record.h"
#include "swl_region.h"

#include <stdbool.h>

SWL_C_BEGIN

/* Owned by the one context that writes the lane. Zeroed, it is a lane whose markers do nothing. */
struct swl_lane {
    uint32_t *cursor;
    uint32_t *limit; /* of the fast path. Below the cursor: shut. NULL: a context must come first */
    struct swl_status_slot *status;
    struct swl_region_header *region;
    uint32_t categories; /* a bit for each category that is on */
    uint32_t ticks_high;
    uint32_t head_bias;      /* the cursor's address plus this is the position in the stream */
    uint32_t room_end;       /* the position up to which the ring is known to be free */
    uint32_t nesting;        /* open kept spans, plus one of SWL_NESTING_* */
    uint32_t dropped;        /* a stack of bits, from the outermost dropped span in: 1 = dropped */
    uint32_t patience_ticks; /* what is left of the runner's, since its last ping */
    uint16_t deep;           /* spans dropped because the stack of bits was full */
    bool must_review;        /* the runner's choice of categories may be new */
};
/* Programs hold lanes and inline the fast path, so libswimlane's ABI includes this layout. */
SWL_STATIC_ASSERT(sizeof(struct swl_lane) == 4 * sizeof(void *) + 32);
SWL_STATIC_ASSERT(offsetof(struct swl_lane, categories) == 4 * sizeof(void *));
SWL_STATIC_ASSERT(offsetof(struct swl_lane, nesting) == 4 * sizeof(void *) + 16);

/* The mode is the count's sign, so that counting a span also tests it. */
#define SWL_NESTING_BATCHED 0x40000000u
#define SWL_NESTING_EAGER 0xc0000000u

typedef uint64_t __attribute__((may_alias)) swl_ring_value;

#define SWL_UNLIKELY(test) __builtin_expect(!!(test), 0)

/*
 * A marker's gate is the categories, and where one load can bring it too, the counter's high half.
 * Elsewhere ring words are volatile, or the compiler spends three instructions to join two stores.
 */
#ifdef SWL_PORT_PAIRS
typedef uint32_t swl_ring_word;
#define SWL_GATE(lane) (*(const swl_ring_value *)(const void *)&(lane)->categories)
#define SWL_GATE_HIGH(lane, gate) ((gate) >> 32)
#else
typedef volatile uint32_t swl_ring_word;
#define SWL_GATE(lane) ((lane)->categories)
#define SWL_GATE_HIGH(lane, gate) ((void)(gate), (lane)->ticks_high)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Everything but the common case: a new block, new high bits, a full ring, the runner's wishes. */
SWL_PUBLIC void swl_lane_slow(struct swl_lane *lane, uint32_t tag, uint32_t ticks_high,
                              uint32_t word, const swl_ring_value *values)
    SWL_SYMBOL(swl_lane_slow);

#ifdef __cplusplus
}
#endif

SWL_INLINE bool swl_lane_is_eager(const struct swl_lane *lane)
{
    return (int32_t)lane->nesting < 0;
}

SWL_INLINE uint32_t swl_lane_position(const struct swl_lane *lane, const uint32_t *at)
{
    return (uint32_t)(uintptr_t)at + lane->head_bias;
}

SWL_INLINE void swl_lane_publish(struct swl_lane *lane, const uint32_t *from, const uint32_t *to,
                                 uint32_t head)
{
    uint32_t *word = &lane->status->head;
    swl_port_write_back(from, (uint32_t)(to - from) * 4);
    /* Records land before the head that covers them. Pairs with read_slots() in the runner. */
    swl_port_release();
    swl_port_store(word, head);
    swl_port_write_back(word, 4);
}

SWL_INLINE void swl_lane_write_slowly(struct swl_lane *lane, uint32_t tag, struct swl_ticks ticks,
                                      uint64_t first, uint64_t second, uint64_t third)
{
    swl_ring_value values[3];
    values[0] = first;
    if (SWL_TAG_VALUES(tag) > 1)
        values[1] = second, values[2] = third;
    swl_lane_slow(lane, tag, ticks.high, ticks.low, values);
}

/* Stores a record's tag, its word and, unless `count` is 0, its first value. */
SWL_INLINE void swl_lane_store(uint32_t *at, uint32_t tag, uint32_t word, uint32_t count,
                               uint64_t first)
{
    ((swl_ring_word *)at)[0] = tag;
    ((swl_ring_word *)at)[1] = word;
    if (count > 0)
        ((swl_ring_value *)(void *)at)[1] = first;
}

/* `tag` is a constant at every call, so all that depends on its kind folds away. */
SWL_INLINE void swl_lane_write(struct swl_lane *lane, uint64_t gate, uint32_t tag,
                               struct swl_ticks ticks, uint64_t first, uint64_t second,
                               uint64_t third)
{
    uint32_t kind = SWL_TAG_KIND(tag), count = SWL_TAG_VALUES(tag);
    uint32_t *at = lane->cursor, *next = at + 2 + 2 * count;
    if (SWL_UNLIKELY((uintptr_t)next > (uintptr_t)lane->limit) ||
        SWL_UNLIKELY(ticks.high != SWL_GATE_HIGH(lane, gate))) {
        swl_lane_write_slowly(lane, tag, ticks, first, second, third);
        return;
    }
    swl_lane_store(at, tag, ticks.low, count, first);
    if (count > 1)
        ((swl_ring_value *)(void *)at)[2] = second, ((swl_ring_value *)(void *)at)[3] = third;
    lane->cursor = next;
    lane->nesting += (uint32_t)((kind == SWL_RECORD_BEGIN) - (kind == SWL_RECORD_END));
    if (swl_lane_is_eager(lane))
        swl_lane_publish(lane, at, next, swl_lane_position(lane, next));
}

SWL_INLINE bool swl_gate_admits(uint64_t gate, uint32_t name)
{
#ifdef SWL_DISABLE
    (void)gate, (void)name;
    return false;
#else
    return __builtin_expect(((uint32_t)gate & 1u << (name >> 16 & 31)) != 0, 1);
#endif
}

SWL_INLINE bool swl_lane_wants(const struct swl_lane *lane, uint32_t name)
{
    return swl_gate_admits(SWL_GATE(lane), name);
}

SWL_INLINE void swl_lane_stamp(struct swl_lane *lane, uint32_t name, uint32_t tag, uint64_t value)
{
    uint64_t gate = SWL_GATE(lane);
    if (swl_gate_admits(gate, name))
        swl_lane_write(lane, gate, tag, swl_port_counter_hasty(), value, 0, 0);
}

#if !defined(__OPTIMIZE_SIZE__) || defined(SWL_DISABLE)

SWL_INLINE void swl_lane_mark(struct swl_lane *lane, uint32_t kind, uint32_t count, uint32_t name,
                              uint64_t value)
{
    swl_lane_stamp(lane, name, SWL_TAG(kind, count, name), value);
}

#define swl_lane_write_rare(lane, ...) swl_lane_write(lane, SWL_GATE(lane), __VA_ARGS__)

#else

/* Where size counts for more, a file's markers share one fast path. Bits 6 to 10: the category. */
SWL_PRIVATE __attribute__((noinline, unused)) void swl_lane_stamp_any(struct swl_lane *lane,
                                                                      uint32_t tag, uint64_t value)
{
    swl_lane_stamp(lane, tag << 10, tag & ~0x7e0u, value);
}

SWL_INLINE void swl_lane_mark(struct swl_lane *lane, uint32_t kind, uint32_t count, uint32_t name,
                              uint64_t value)
{
    swl_lane_stamp_any(lane, SWL_TAG(kind, count, name) | (name >> 16 & 31) << 6, value);
}

/* And links and arguments do without one. */
#define swl_lane_write_rare swl_lane_write_slowly

#endif

SWL_C_END

#endif
