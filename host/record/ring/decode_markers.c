/* Decodes markers and arguments in bulk. All else, and all that is corrupt, is left to decode.c. */
#include "record/ring/decode.h"

#include "swl_record.h"

#define TAG(kind, values) SWL_TAG(SWL_RECORD_##kind, values, 0)

struct run {
    struct swl_stream *stream;
    struct swl_stream_cursor cursor;
    uint64_t high; /* of the ticks */
};

SWL_HOT uint64_t value_at(const uint32_t *record, unsigned index)
{
    uint64_t value;
    memcpy(&value, record + 2 + 2 * index, sizeof value);
    return value;
}

SWL_HOT struct swl_entry entry_of(const struct run *run, const uint32_t *record,
                                  enum swl_entry_kind kind, bool has_task)
{
    return (struct swl_entry){ kind, (uint16_t)SWL_TAG_NAME(record[0]), has_task,
                               run->high | record[1], .task = has_task ? value_at(record, 0) : 0 };
}

SWL_HOT uint32_t end_tag_of(uint32_t tag)
{
    return (tag & 0xffff0000u) | SWL_RECORD_END;
}

/* The end, if it follows this begin at once, and the two make a short span. Else NULL. */
SWL_HOT const uint32_t *leaf_end(const uint32_t *at, const uint32_t *stop, bool has_task,
                                 uint64_t before)
{
    const uint32_t *end = at + 2 + 2 * has_task;
    return end < stop && end[0] == end_tag_of(at[0]) && end[1] >= at[1] && at[1] >= before ? end
                                                                                           : NULL;
}

/* Spans that differ from the last in their times alone pack to three bytes, in a loop of their own.
 */
SWL_HOT const uint32_t *take_repeats(struct run *run, const uint32_t *at, const uint32_t *stop)
{
    struct swl_packing *packing = &run->cursor.packing;
    uint32_t tag = SWL_TAG(SWL_RECORD_BEGIN, 1, packing->name), end_tag = end_tag_of(tag);
    uint64_t before = packing->ticks - run->high, task = packing->task, step = packing->task_step;
    uint8_t *out = run->cursor.at;
    for (stop -= 5; at < stop; at += 6) {
        uint64_t gap = at[1] - before, length = (uint64_t)at[5] - at[1];
        if (at[0] != tag || at[4] != end_tag || value_at(at, 0) != task + step ||
            (gap | length) > 0xff)
            break;
        out = swl_pack_brief_span(out, (uint32_t)gap, (uint32_t)length);
        task += step;
        before = at[5];
    }
    packing->ticks = run->high + before;
    packing->task = task;
    run->cursor.at = out;
    return at;
}

/* A begin that its end follows at once is one entry with it. Of a row of them, the last is
 * followed. */
SWL_HOT const uint32_t *take_begin(struct run *run, const uint32_t *at, const uint32_t *stop,
                                   bool has_task)
{
    struct swl_packing *packing = &run->cursor.packing;
    const uint32_t *first = at, *end = leaf_end(at, stop, has_task, packing->ticks - run->high);
    uint32_t words = has_task ? 6 : 4;
    if (!end) {
        struct swl_entry begin = entry_of(run, at, SWL_ENTRY_BEGIN, has_task);
        swl_stream_put(run->stream, &run->cursor, &begin);
        return at + words - 2;
    }
    do {
        run->cursor.at = swl_pack_short_span(packing, run->cursor.at, (uint16_t)SWL_TAG_NAME(at[0]),
                                             has_task, has_task ? value_at(at, 0) : 0,
                                             at[1] - (uint32_t)packing->ticks, end[1] - at[1]);
        at = has_task ? take_repeats(run, end + 2, stop) : end + 2;
    } while (at < stop && (uint16_t)at[0] == (uint16_t)first[0] &&
             (end = leaf_end(at, stop, has_task, packing->ticks - run->high)));
    struct swl_entry last = entry_of(run, at - words, SWL_ENTRY_SPAN, has_task);
    last.values[0] = packing->ticks;
    run->cursor.markers += 2 * ((uint32_t)(at - first) / words);
    swl_stream_follow(run->stream, &last);
    return at;
}

/* `kind` and `values` are constants at each call. */
SWL_HOT const uint32_t *take(struct run *run, const uint32_t *at, enum swl_entry_kind kind,
                             unsigned values)
{
    bool is_value = kind == SWL_ENTRY_COUNTER || kind == SWL_ENTRY_ARG;
    struct swl_entry entry = entry_of(run, at, kind, values && !is_value);
    if (is_value)
        entry.values[0] = value_at(at, 0);
    if (kind == SWL_ENTRY_ARG)
        entry.values[1] = at[1] & 0xffff;
    if (kind == SWL_ENTRY_LINK) {
        entry.values[0] = value_at(at, 1);
        entry.values[1] = at[6];
        entry.values[2] = at[7];
    }
    swl_stream_put(run->stream, &run->cursor, &entry);
    return at + 2 + 2 * values;
}

/* Whether a record with so many values is whole. */
#define FITS(values) \
    ((values) == 0 || !SWL_RARELY((uintptr_t)at + 8 + 8 * (values) > (uintptr_t)stop))
#define MARKER(kind, values, taken) \
    case TAG(kind, values):         \
        if (!FITS(values))          \
            return at;              \
        at = taken;                 \
        break
#define PLAIN(kind, values) MARKER(kind, values, take(run, at, SWL_ENTRY_##kind, values))

/* Returns `stop`, or the first record that is no whole marker or argument. */
SWL_HOT const uint32_t *take_block(struct run *run, const uint32_t *at, const uint32_t *stop)
{
    while (at < stop) {
        switch ((uint16_t)at[0]) {
            MARKER(BEGIN, 0, take_begin(run, at, stop, false));
            MARKER(BEGIN, 1, take_begin(run, at, stop, true));
            PLAIN(END, 0);
            PLAIN(KEYED_BEGIN, 1);
            PLAIN(KEYED_END, 1);
            PLAIN(INSTANT, 0);
            PLAIN(INSTANT, 1);
            PLAIN(COUNTER, 1);
            PLAIN(LINK, 3);
            PLAIN(ARG, 1);
        default:
            return at;
        }
    }
    return at;
}

const uint32_t *swl_decode_markers(struct swl_decoder *decoder, const uint32_t *at,
                                   const uint32_t *block_end, const uint32_t *end,
                                   uint32_t block_words)
{
    struct swl_stream *stream = &decoder->stream;
    struct run run = { stream, swl_stream_enter(stream), (uint64_t)decoder->ticks_high << 32 };
    uint64_t first_ticks = run.high | at[1];
    /* An argument has no stamp, so one that comes first goes alone. */
    if ((uint16_t)at[0] == TAG(ARG, 1))
        end = SWL_MIN(end, at + 4);
    for (;; block_end += block_words) {
        at = take_block(&run, at, SWL_MIN(block_end, end));
        if (end - block_end < 2 ||
            (at < block_end && (at[0] != TAG(PAD, 0) || block_end - at > 8)) ||
            block_end[0] !=
                (decoder->context | swl_stream_depth(stream) << SWL_CONTEXT_DEPTH_SHIFT) ||
            block_end[1] != decoder->ticks_high || swl_stream_depth(stream) > SWL_MAX_DEPTH)
            break;
        at = block_end + 2;
    }
    swl_stream_leave(stream, run.cursor, first_ticks);
    return at;
}
