#include "record/ring/repeats.h"

#include "base/vector.h"

#include <pthread.h>

#define STEP_SPANS 4 /* with vectors */
#define SPARE_WORDS (2 + 2 * STEP_SPANS * SWL_LEAF_WORDS(true))

/*
 * The records of the next few spans, which follow an end's, or NULL. If a block ends among them
 * they are joined in `spare`, less the context.
 */
SWL_HOT const uint32_t *peek(const struct swl_repeats *row, bool has_task, size_t spans,
                             uint32_t spare[SPARE_WORDS])
{
    const size_t words = spans * SWL_LEAF_WORDS(has_task);
    const uint32_t *next = row->blocks.block_end;
    if (!SWL_RARELY(SWL_MIN(next, row->blocks.end) - row->at < (ptrdiff_t)words))
        return row->at;
    if (row->blocks.end - next < (ptrdiff_t)words + 2)
        return NULL;
    size_t left = (size_t)(next - row->at), into_span = left % SWL_LEAF_WORDS(has_task);
    uint64_t context;
    memcpy(&context, next, sizeof context);
    if (context != row->context + (into_span ? 1u << SWL_CONTEXT_DEPTH_SHIFT : 0) ||
        (has_task && into_span == 2))
        return NULL;
    memcpy(spare, row->at - 2, 4 * words);
    memcpy(spare + 2 + left, next + 2, 4 * words);
    return spare + 2;
}

/* Moves past what peek() gave. */
SWL_HOT void pass(struct swl_repeats *row, bool has_task, size_t spans)
{
    row->at += spans * SWL_LEAF_WORDS(has_task);
    if (SWL_RARELY(row->at > row->blocks.block_end)) {
        row->at += 2;
        swl_blocks_advance(&row->blocks);
    }
}

SWL_HOT void pack_singly(struct swl_repeats *shared, bool has_task)
{
    struct swl_repeats row = *shared;
    const uint32_t *begin = swl_repeats_last(&row);
    uint32_t tag = *begin, end_tag = swl_end_tag_of(tag), spare[SPARE_WORDS];
    struct swl_packing packing = { row.at[-1], has_task ? swl_record_value(begin, 0) : 0,
                                   .task_step = row.task_step };
    while ((begin = peek(&row, has_task, 1, spare))) {
        const uint32_t *end = begin + SWL_LEAF_WORDS(has_task) - 2;
        uint64_t gap = begin[1] - packing.ticks, length = (uint64_t)end[1] - begin[1];
        uint64_t task = packing.task + packing.task_step;
        if (*begin != tag || *end != end_tag || (gap | length) > SWL_REPEAT_TICKS ||
            (has_task && swl_record_value(begin, 0) != task))
            break;
        row.out = swl_pack_short_span(&packing, row.out, 0, has_task, task, (uint32_t)gap,
                                      (uint32_t)length);
        pass(&row, has_task, 1);
    }
    *shared = row;
}

void swl_repeats_pack_scalar(struct swl_repeats *row)
{
    if (row->has_task)
        pack_singly(row, true);
    else
        pack_singly(row, false);
}

#ifdef SWL_VECTOR
/* How two spans pack, given their times: a gap, a length, a gap and a length. */
struct layout {
    swl_u32x4 places, ops; /* each byte comes from a place in the times, or is an op */
    /* The times have the widths that this is for, if with the bias none is above its limit. */
    swl_u32x4 bias;
    swl_i32x4 limits;
    size_t bytes;
};

#define LAYOUTS 81                        /* three widths for each time */
static struct layout layouts[2][LAYOUTS]; /* without and with tasks */

/* Packing times in which each byte is its own place shows where the bytes go. */
static struct layout make_layout(unsigned index, bool has_task)
{
    static const uint32_t least[] = { 0, 1u << 8, 1u << 16, 1u << 24 };
    struct layout layout = { 0 };
    struct swl_packing packing = { 0 };
    uint32_t times[4];
    uint8_t packed[SWL_ENTRY_BYTES] = { 0 }, ops[sizeof layout.ops];
    for (unsigned i = 0; i < 4; i++, index /= 3) {
        uint32_t from = least[index % 3], most = least[index % 3 + 1] - 1;
        times[i] = (0x020100 + 0x040404 * i) & most;
        layout.bias[i] = (uint32_t)INT32_MIN - from;
        layout.limits[i] = (int32_t)(most + layout.bias[i]);
    }
    uint8_t *end = swl_pack_short_span(&packing, packed, 0, has_task, 0, times[0], times[1]);
    end = swl_pack_short_span(&packing, end, 0, has_task, 0, times[2], times[3]);
    for (size_t i = 0; i < sizeof ops; i++)
        ops[i] = packed[i] & SWL_OP_SHORT_SPAN ? packed[i] : 0;
    memcpy(&layout.places, packed, sizeof layout.places);
    memcpy(&layout.ops, ops, sizeof ops);
    layout.bytes = (size_t)(end - packed);
    return layout;
}

static void make_layouts(void)
{
    for (unsigned i = 0; i < LAYOUTS; i++) {
        layouts[false][i] = make_layout(i, false);
        layouts[true][i] = make_layout(i, true);
    }
}

SWL_VECTOR SWL_HOT const struct layout *layout_for(swl_u32x4 times, bool has_task)
{
    swl_i32x4 index = ((swl_i32x4)times > 0xff) + ((swl_i32x4)times > 0xffff);
    index *= (swl_i32x4){ -1, -3, -9, -27 };
    index += SWL_PICK_WORDS(index, index, 2, 3, 0, 1);
    return &layouts[has_task][index[0] + index[1]];
}

SWL_VECTOR SWL_HOT swl_u32x4 misfits(const struct layout *layout, swl_u32x4 times)
{
    return (swl_u32x4)((swl_i32x4)(times + layout->bias) > layout->limits);
}

SWL_VECTOR SWL_HOT swl_u32x4 load(const uint32_t *at)
{
    swl_u32x4 words;
    memcpy(&words, at, sizeof words);
    return words;
}

/* Of two spans: the end before them, the first, and the begin of the second. */
struct heads {
    swl_u32x4 tags, stamps;
};

SWL_VECTOR SWL_HOT struct heads read_two(const uint32_t *at, bool has_task)
{
    swl_u32x4 first = load(at - 2), second = load(at + SWL_LEAF_WORDS(has_task) - 2);
    return (struct heads){ SWL_PICK_WORDS(first, second, 0, 2, 4, 6),
                           SWL_PICK_WORDS(first, second, 1, 3, 5, 7) };
}

SWL_VECTOR SWL_HOT swl_u32x4 times_of(swl_u32x4 stamps, swl_u32x4 next_stamps)
{
    return SWL_PICK_WORDS(stamps, next_stamps, 1, 2, 3, 4) - stamps;
}

/* Left to the scalar units, which have little else to do. */
SWL_HOT bool tasks_go_on(const uint32_t *at, uint64_t *task, uint64_t step)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < STEP_SPANS; i++)
        if (swl_record_value(at + i * SWL_LEAF_WORDS(true), 0) != (*task += step))
            return false;
    return true;
}

SWL_VECTOR SWL_HOT uint8_t *put_two(uint8_t *out, const struct layout *layout, swl_u32x4 times)
{
    swl_u32x4 packed = swl_pick_bytes(times, layout->places) | layout->ops;
    size_t bytes = layout->bytes;
    memcpy(out, &packed, sizeof packed);
    return out + bytes;
}

/* Widths seldom change, so the last layouts are tried first. It may leave the row's last spans. */
SWL_VECTOR SWL_HOT void pack_by_fours(struct swl_repeats *shared, bool has_task)
{
    struct swl_repeats row = *shared;
    const uint32_t *at = swl_repeats_last(&row), end_tag = swl_end_tag_of(*at);
    const swl_u32x4 tags = { end_tag, *at, end_tag, *at };
    const struct layout *first = layouts[has_task], *second = first;
    uint64_t task = has_task ? swl_record_value(at, 0) : 0;
    uint32_t spare[SPARE_WORDS];
    while ((at = peek(&row, has_task, STEP_SPANS, spare))) {
        const uint32_t *end = at + STEP_SPANS * SWL_LEAF_WORDS(has_task) - 2;
        /* Eight short times add up to a step back only if the stamps wrap. */
        if (end[0] != end_tag || end[1] < at[-1] ||
            (has_task && !tasks_go_on(at, &task, row.task_step)))
            break;
        struct heads one = read_two(at, has_task);
        struct heads other = read_two(at + 2 * SWL_LEAF_WORDS(has_task), has_task);
        swl_u32x4 wrong = (one.tags ^ tags) | (other.tags ^ tags);
        swl_u32x4 early = times_of(one.stamps, other.stamps);
        swl_u32x4 late = times_of(other.stamps, (swl_u32x4){ end[1] });
        if (SWL_RARELY(swl_any_bit(wrong | misfits(first, early) | misfits(second, late)))) {
            if (swl_any_bit(wrong | ((early | late) & ~SWL_REPEAT_TICKS)))
                break;
            first = layout_for(early, has_task);
            second = layout_for(late, has_task);
        }
        row.out = put_two(put_two(row.out, first, early), second, late);
        pass(&row, has_task, STEP_SPANS);
    }
    *shared = row;
}

SWL_VECTOR static void pack_with_vectors(struct swl_repeats *row)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_layouts);
    if (row->has_task)
        pack_by_fours(row, true);
    else
        pack_by_fours(row, false);
}
#endif

void swl_repeats_pack(struct swl_repeats *row)
{
#ifdef SWL_VECTOR
    if (swl_has_vectors())
        pack_with_vectors(row);
#endif
    swl_repeats_pack_scalar(row);
}
