/*
 * Widens a narrow counter's stamps in a dump, where no drain tells one wrap from another. Within a
 * lane they follow each other; whole periods are then added so that the lanes line up.
 */
#include "record/source.h"
#include "swl_record.h"

#include <stdlib.h>

static uint64_t mask_of(const struct swl_source_state *source)
{
    return (UINT64_C(1) << source->device.counter_bits) - 1;
}

/* The stretch that a context leads into: a later one, if its epoch is later. NULL if it is wild. */
static struct swl_stamp_range *enter(const struct swl_source_state *source,
                                     struct swl_widening *state, const uint32_t *context)
{
    uint32_t epoch = swl_epochs_find(&source->epochs, context[0]);
    if (epoch == SWL_NO_EPOCH ||
        (state->entered && epoch < state->stretches[state->entered - 1].epoch))
        return NULL;
    if (!state->entered || epoch > state->stretches[state->entered - 1].epoch) {
        state->stretches[state->entered++].epoch = epoch;
        state->stamped = false;
    }
    state->high = context[1];
    return &state->stretches[state->entered - 1];
}

static uint64_t widen(const struct swl_source_state *source, struct swl_widening *state,
                      uint64_t ticks)
{
    struct swl_stamp_range *stretch = &state->stretches[state->entered - 1];
    if (!source->epochs.all.items[stretch->epoch].meta.counter.bits)
        return ticks; /* of another counter, which is not described any more */
    if (!state->stamped)
        stretch->first = stretch->last = ticks + stretch->shift;
    state->stamped = stretch->stamped = true;
    return stretch->last += (ticks - stretch->last) & mask_of(source);
}

/* Rewrites a record. Returns its stamp's high half, or else `high`. */
static uint32_t widen_record(const struct swl_source_state *source, struct swl_widening *state,
                             uint32_t *record, uint32_t high)
{
    uint32_t kind = SWL_TAG_KIND(record[0]);
    if (kind == SWL_RECORD_CONTEXT)
        return record[1] = high;
    if (kind == SWL_RECORD_ARG)
        return high;
    uint64_t ticks = widen(source, state, (uint64_t)state->high << 32 | record[1]);
    record[1] = (uint32_t)ticks;
    if (kind == SWL_RECORD_WAIT && SWL_TAG_VALUES(record[0])) {
        uint64_t until = widen(source, state, swl_halves(record + 2));
        memcpy(record + 2, &until, sizeof until);
    }
    return (uint32_t)(ticks >> 32);
}

/* Whether a block's records go on here. What stops the decoder must not move the count either. */
static bool goes_on(const struct swl_source_state *source, struct swl_widening *state,
                    const uint32_t *record, uint32_t words_left, bool starts_block)
{
    uint32_t kind = SWL_TAG_KIND(*record);
    if (kind == SWL_RECORD_CONTEXT)
        return !SWL_TAG_VALUES(*record) && enter(source, state, record);
    return !starts_block && state->entered && kind && kind < SWL_RECORD_PAD &&
           (kind == SWL_RECORD_LOSS || !(*record & 0xffc0)) &&
           SWL_TAG_BYTES(*record) / 4 <= words_left;
}

/* `piece` starts with a block. Unless it `decodes`, the stretches only learn their ends. */
static int pass(struct swl_source_state *source, struct swl_source_lane *lane,
                struct swl_piece piece, bool decodes, struct swl_error *error)
{
    struct swl_widening *state = &lane->widening;
    struct swl_decoder *decoder = &lane->decoder;
    struct swl_decoding decoding = swl_source_decoding(source);
    uint32_t count = piece.bytes / 4, block_words = source->geometry.block_bytes / 4, decoded = 0;
    uint32_t high = decoder->ticks_high;
    int rc = 0;
    for (uint32_t block = 0; rc == 0 && block < count; block += block_words) {
        uint32_t end = SWL_MIN(block + block_words, count);
        for (uint32_t at = block;
             rc == 0 && at < end && goes_on(source, state, piece.words + at, end - at, at == block);
             at += SWL_TAG_BYTES(piece.words[at]) / 4) {
            uint32_t before = high;
            high = widen_record(source, state, piece.words + at, high);
            if (!decodes || high == before)
                continue;
            /* The ring has no context where the widened count carries. */
            rc = swl_decode(decoder, &decoding, piece.words + decoded, 4 * (at - decoded), error);
            decoder->ticks_high = high;
            decoded = at;
        }
    }
    return rc < 0 || !decodes ? rc
                              : swl_decode(decoder, &decoding, piece.words + decoded,
                                           4 * (count - decoded), error);
}

static int survey_lane(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_widening *state = &lane->widening;
    uint32_t head = swl_source_head(lane), from = swl_cursors_oldest(source, index, head);
    int rc = 0;
    if (from == head)
        return 0;
    if (!(state->stretches = calloc(source->epochs.all.count, sizeof *state->stretches)))
        return swl_fail_memory(error);
    state->stretches[0].headless = from != 0;
    while (rc == 0 && from != head) {
        struct swl_piece piece = { source->session->copy,
                                   swl_cursors_missing_bytes(source, index, from, head) };
        if (!piece.bytes) {
            piece.bytes = swl_cursors_piece_bytes(source, index, from, head);
            rc = swl_source_read(source, swl_source_ring_at(source, index, from), piece.words,
                                 piece.bytes)
                     ?: pass(source, lane, piece, false, error);
        }
        from += piece.bytes;
    }
    state->count = state->entered;
    state->entered = 0;
    return rc;
}

/* What the lanes of one epoch have in common. */
struct lineup {
    bool by_ends, has_anchor;
    uint64_t anchor;
    int64_t least_periods;
};

enum step {
    CHOOSE_SIDE,
    LINE_UP,
    START_NEAR_ZERO,
};

static void line_up(const struct swl_source_state *source, struct lineup *lineup,
                    struct swl_stamp_range *stretch, enum step step)
{
    uint32_t bits = source->device.counter_bits;
    uint64_t own = lineup->by_ends ? stretch->last : stretch->first, mask = mask_of(source);
    if (step == CHOOSE_SIDE) {
        lineup->by_ends |= stretch->headless;
    } else if (step == LINE_UP) {
        lineup->anchor = lineup->has_anchor ? lineup->anchor : own;
        lineup->has_anchor = true;
        stretch->shift = (lineup->anchor - own + mask / 2) & ~mask;
        lineup->least_periods = SWL_MIN(lineup->least_periods, (int64_t)stretch->shift >> bits);
    } else {
        stretch->shift -= (uint64_t)lineup->least_periods << bits;
    }
}

int swl_widen_survey(struct swl_source_state *source, struct swl_error *error)
{
    struct lineup *lineups = calloc(source->epochs.all.count, sizeof *lineups);
    bool shared = !(source->device.counter_flags & SWL_COUNTER_PER_LANE);
    int rc = lineups ? 0 : swl_fail_memory(error);
    for (uint32_t i = 0; rc == 0 && i < source->lanes.count; i++)
        rc = survey_lane(source, i, error);
    for (enum step step = CHOOSE_SIDE; rc == 0 && shared && step <= START_NEAR_ZERO; step++) {
        for (size_t i = 0; i < source->lanes.count; i++) {
            const struct swl_widening *state = &source->lanes.items[i].widening;
            for (size_t j = 0; j < state->count; j++)
                if (state->stretches[j].stamped)
                    line_up(source, &lineups[state->stretches[j].epoch], &state->stretches[j],
                            step);
        }
    }
    free(lineups);
    return rc;
}

int swl_widen_decode(struct swl_source_state *source, uint32_t index, struct swl_piece piece,
                     struct swl_error *error)
{
    return pass(source, &source->lanes.items[index], piece, true, error);
}

uint64_t swl_widen_later(const struct swl_source_state *source, uint32_t index, uint64_t ticks)
{
    const struct swl_widening *state = &source->lanes.items[index].widening;
    uint64_t last = state->entered ? state->stretches[state->entered - 1].last : 0;
    return state->entered ? last + ((ticks - last) & mask_of(source)) : ticks;
}
