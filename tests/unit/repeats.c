/* Rows of spans, packed with and without vector instructions, against the list that made them. */
#include "record/ring/repeats.h"
#include "base/vector.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define MOST_SPANS 200
#define NAME 7
#define CONTEXT ((uint64_t)5 << 32 | SWL_CONTEXT(1, 0) | 3u << SWL_CONTEXT_DEPTH_SHIFT)

enum flaw {
    NONE,
    OTHER_BEGIN,
    OTHER_END,
    OTHER_TASK,
    LONG_GAP,
    LONG_SPAN,
    STEP_BACK,
    WRAP,
    OTHER_CONTEXT,
    FLAWS
};

/* The first span is the one that the others repeat. */
struct trial {
    bool has_task;
    uint64_t step;
    size_t count, good; /* spans; those before the first that is no repeat */
    struct swl_entry spans[MOST_SPANS];
    uint32_t words[8 * MOST_SPANS], used, block_words;
    uint32_t starts[MOST_SPANS], ends[MOST_SPANS]; /* of each span's records */
};

static uint32_t below(uint32_t count)
{
    return (uint32_t)random() % count;
}

/* Mostly of one width, and now and then at the edge of any. */
static uint32_t some_ticks(uint32_t usual)
{
    static const uint32_t edges[] = { 0, 0xff, 0x100, 0xffff, 0x10000, 0x10001, 0xffffff };
    return below(8) ? usual + below(100) : edges[below(SWL_COUNT(edges))];
}

static void choose_spans(struct trial *trial, enum flaw flaw, size_t flawed)
{
    uint32_t gap = 1u << below(20), length = 1u << below(20);
    uint64_t ticks = 2, task = (uint64_t)UINT32_MAX - below(100);
    for (size_t i = 0; i < trial->count; i++, task += trial->step) {
        struct swl_entry *span = &trial->spans[i];
        enum flaw own = i == flawed ? flaw : NONE;
        ticks += own == LONG_GAP ? 1u << 24 : own == STEP_BACK ? UINT64_MAX : some_ticks(gap);
        *span = (struct swl_entry){ SWL_ENTRY_SPAN, NAME, trial->has_task, ticks,
                                    .task = trial->has_task ? task : 0 };
        ticks += own == LONG_SPAN ? 1u << 24 : some_ticks(length) + (own == WRAP);
        span->values[0] = ticks =
            SWL_MIN(ticks, span->ticks + SWL_REPEAT_TICKS + (own == LONG_SPAN));
    }
    uint64_t shift = flaw == WRAP ? (UINT64_C(1) << 32) - trial->spans[flawed].values[0] : 0;
    for (size_t i = 0; i < trial->count; i++) {
        trial->spans[i].ticks += shift;
        trial->spans[i].values[0] += shift;
    }
}

/* As a collector does. A row ends at padding and at a context that says something new. */
static void put_record(struct trial *trial, size_t span, const uint32_t *record, bool spoils)
{
    uint32_t words = SWL_TAG_BYTES(*record) / 4, left = -trial->used % trial->block_words;
    if (left < words) {
        uint64_t context = CONTEXT + (words == 2 && SWL_TAG_KIND(*record) == SWL_RECORD_END
                                          ? 1u << SWL_CONTEXT_DEPTH_SHIFT
                                          : 0);
        if (spoils)
            context ^= UINT64_C(1) << below(64);
        if (left || spoils)
            trial->good = SWL_MIN(trial->good, span);
        trial->words[trial->used] = SWL_RECORD_PAD;
        memcpy(trial->words + trial->used + left, &context, sizeof context);
        trial->used += left + 2;
    }
    memcpy(trial->words + trial->used, record, 4 * (size_t)words);
    trial->used += words;
}

static void write_spans(struct trial *trial, enum flaw flaw, size_t flawed)
{
    trial->used = 2 + 2 * below(trial->block_words / 2 - 4);
    for (size_t i = 0; i < trial->count; i++) {
        const struct swl_entry *span = &trial->spans[i];
        uint32_t begin[4] = { SWL_TAG(SWL_RECORD_BEGIN, trial->has_task, NAME),
                              (uint32_t)span->ticks, (uint32_t)span->task,
                              (uint32_t)(span->task >> 32) };
        uint32_t end[2] = { SWL_TAG(SWL_RECORD_END, 0, NAME), (uint32_t)span->values[0] };
        if (i == flawed && flaw == OTHER_BEGIN)
            begin[0] ^= 1u << (6 + below(26));
        if (i == flawed && flaw == OTHER_END)
            end[0] ^= 1u << (6 + below(26));
        if (i == flawed && flaw == OTHER_TASK)
            begin[2 + below(2)] ^= 1u << below(32);
        put_record(trial, i, begin, flaw == OTHER_CONTEXT && i >= flawed);
        trial->starts[i] = trial->used - (trial->has_task ? 4 : 2);
        put_record(trial, i, end, flaw == OTHER_CONTEXT && i >= flawed);
        trial->ends[i] = trial->used;
    }
    trial->used += 4; /* a row crosses only into a block that could hold a whole span */
}

static void make_trial(struct trial *trial, unsigned seed)
{
    static const uint64_t steps[] = { 0, 1, 72, UINT64_MAX, UINT64_C(1) << 40 };
    enum flaw flaw = seed % FLAWS;
    srandom(seed);
    *trial = (struct trial){ flaw == OTHER_TASK || below(2), steps[below(SWL_COUNT(steps))],
                             2 + below(MOST_SPANS - 1), .block_words = 32u << below(4) };
    size_t flawed = 1 + below((uint32_t)trial->count - 1);
    trial->good = flaw == NONE || flaw == OTHER_CONTEXT ? trial->count : flawed;
    choose_spans(trial, flaw, flawed);
    write_spans(trial, flaw, flawed);
}

/* On a copy of exactly the records' size, so that ASan sees a read beyond them. */
static size_t pack_row(const struct trial *trial, void (*pack)(struct swl_repeats *), uint8_t *out)
{
    uint32_t *words =
        memcpy(malloc(4 * (size_t)trial->used), trial->words, 4 * (size_t)trial->used);
    struct swl_repeats row = { words + trial->ends[0],
                               { words + trial->block_words, words + trial->used,
                                 .block_words = trial->block_words },
                               CONTEXT,
                               out,
                               trial->step,
                               trial->has_task };
    pack(&row);
    cr_assert_eq(row.at - words, trial->ends[trial->good - 1]);
    cr_assert_eq(swl_repeats_last(&row) - words, trial->starts[trial->good - 1]);
    free(words);
    return (size_t)(row.out - out);
}

static bool holds_the_spans(const struct trial *trial, const uint8_t *packed, size_t bytes)
{
    const struct swl_entry *span = trial->spans;
    struct swl_entries entries = { { span->values[0], span->task, trial->step, NAME },
                                   packed,
                                   packed + bytes };
    for (struct swl_entry entry; swl_entries_next(&entries, &entry);) {
        if (++span == trial->spans + trial->good || entry.kind != span->kind ||
            entry.name != NAME || entry.has_task != span->has_task || entry.task != span->task ||
            entry.ticks != span->ticks || entry.values[0] != span->values[0])
            return false;
    }
    return span == trial->spans + trial->good - 1;
}

Test(repeats, vectors_and_scalars_pack_a_row_alike_up_to_its_first_flaw)
{
    static struct trial trial;
    uint8_t scalar[8 * MOST_SPANS + SWL_ENTRY_BYTES] = { 0 }, vector[sizeof scalar];
#ifdef SWL_VECTOR
    if (!swl_has_vectors())
#endif
        cr_log_warn("this processor has no vector instructions that the recorder uses");
    for (unsigned seed = 1; seed <= 3000; seed++) {
        make_trial(&trial, seed);
        size_t bytes = pack_row(&trial, swl_repeats_pack_scalar, scalar);
        cr_assert(holds_the_spans(&trial, scalar, bytes), "seed %u", seed);
        cr_assert_eq(pack_row(&trial, swl_repeats_pack, vector), bytes, "seed %u", seed);
        cr_assert_arr_eq(vector, scalar, bytes, "seed %u", seed);
    }
}
