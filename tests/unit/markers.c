/* What decoding in bulk leaves in the stream, although the stream is spared most spans. */
#include "record/ring/decode.h"

#include <criterion/criterion.h>

#define HIGH 3
#define BEGIN(name, ticks, task) SWL_TAG(SWL_RECORD_BEGIN, 1, name), ticks, task, 0
#define END(name, ticks) SWL_TAG(SWL_RECORD_END, 0, name), ticks
#define KEYED(kind, name, ticks, key) SWL_TAG(SWL_RECORD_KEYED_##kind, 1, name), ticks, key, 0
#define TASK(number) BEGIN(1, 10 * (number), number), END(1, 10 * (number) + 4)

/* Returns how many words it took. The records are followed by a word to spare. */
static ptrdiff_t decode(struct swl_decoder *decoder, const uint32_t *words, size_t count)
{
    const uint32_t *end = words + count - 1;
    *decoder = (struct swl_decoder){ .context = SWL_CONTEXT(1, 0), .ticks_high = HIGH };
    cr_assert(swl_stream_reserve(&decoder->stream, 8 * count));
    return swl_decode_markers(decoder, words, (struct swl_blocks){ end, end, .block_words = 128 }) -
           words;
}

static void expect_last(uint32_t *words, size_t count, uint32_t name, uint64_t task, uint32_t begin,
                        uint32_t end)
{
    struct swl_decoder decoder;
    const struct swl_finished *last = &decoder.stream.last;
    cr_assert_eq(decode(&decoder, words, count), (ptrdiff_t)count - 1);
    cr_expect_eq(last->name, name);
    cr_expect_eq(last->task, task);
    cr_expect_eq(last->begin.ticks, (uint64_t)HIGH << 32 | begin);
    cr_expect_eq(last->end_ticks, (uint64_t)HIGH << 32 | end);
    swl_stream_free(&decoder.stream);
}

Test(markers, last_span_is_the_last_of_a_row)
{
    uint32_t words[] = { TASK(1), TASK(2), TASK(3),  TASK(4),  TASK(5),  TASK(6),          TASK(7),
                         TASK(8), TASK(9), TASK(10), TASK(11), TASK(12), BEGIN(2, 130, 0), 0 };
    expect_last(words, SWL_COUNT(words), 1, 12, 120, 124);
}

Test(markers, last_span_is_the_outer_one_that_ends_later)
{
    uint32_t words[] = { TASK(1), BEGIN(2, 15, 7), TASK(2), END(2, 30), BEGIN(2, 31, 8), 0 };
    expect_last(words, SWL_COUNT(words), 2, 7, 15, 30);
}

Test(markers, last_span_is_a_keyed_one_that_ends_after_a_nested_one)
{
    uint32_t words[] = { KEYED(BEGIN, 2, 5, 7), TASK(1), TASK(2), KEYED(END, 2, 30, 7), 0 };
    expect_last(words, SWL_COUNT(words), 2, 7, 5, 30);
}

Test(markers, record_with_a_stray_bit_in_its_tag_is_refused)
{
    static const uint32_t tags[] = {
        SWL_TAG(SWL_RECORD_BEGIN, 0, 1),     SWL_TAG(SWL_RECORD_BEGIN, 1, 1),
        SWL_TAG(SWL_RECORD_END, 0, 1),       SWL_TAG(SWL_RECORD_KEYED_BEGIN, 1, 1),
        SWL_TAG(SWL_RECORD_KEYED_END, 1, 1), SWL_TAG(SWL_RECORD_INSTANT, 0, 1),
        SWL_TAG(SWL_RECORD_INSTANT, 1, 1),   SWL_TAG(SWL_RECORD_COUNTER, 1, 1),
        SWL_TAG(SWL_RECORD_LINK, 3, 1),      SWL_TAG(SWL_RECORD_ARG, 1, 1),
    };
    for (size_t i = 0; i < SWL_COUNT(tags); i++) {
        for (unsigned bit = 6; bit <= 16; bit++) { /* the last is the name's */
            uint32_t words[19] = { TASK(1), BEGIN(1, 20, 2), tags[i] ^ 1u << bit, 30 };
            struct swl_decoder decoder;
            cr_expect_eq(decode(&decoder, words, SWL_COUNT(words)),
                         10 + (bit == 16 ? SWL_TAG_BYTES(tags[i]) / 4 : 0));
            swl_stream_free(&decoder.stream);
        }
    }
}
