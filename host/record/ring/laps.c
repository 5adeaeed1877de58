/* Follows a lane that may overwrite what has not been copied, and tells what it has taken. */
#include "record/source.h"
#include "swl_record.h"

/* A lane cannot write 2^32 bytes, after which its head looks the same, in less time. */
#define WRAP_NS 200000000

/* One marker or argument for each block is all that is certain. */
static int pass_over(struct swl_source_state *source, uint32_t index, uint32_t position,
                     struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_decoder *decoder = &lane->decoder;
    uint32_t markers = SWL_MAX((position - decoder->position) / source->geometry.block_bytes, 1);
    lane->history_read = true;
    if (!source->unseen_since.ns && !lane->laps.has_copied) {
        lane->laps.evicted += markers;
        decoder->position = position;
        decoder->context = 0;
        return 0;
    }
    struct swl_decoding decoding = swl_source_decoding(source);
    decoder->lost_bias += markers;
    decoder->stream.header.lost += markers;
    lane->laps.lapped = lane->laps.loss_unplaced = true;
    return swl_decode_skip(decoder, &decoding, position, error);
}

/* After a long absence: whether the block that was copied last is still the same block. */
static int check_seam(struct swl_source_state *source, uint32_t index, uint32_t oldest, bool *same)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t words[SWL_COUNT(lane->laps.seam)], at = lane->laps.seam_position;
    *same = true;
    if (!lane->laps.has_copied || source->seen_by.ns - source->unseen_since.ns < WRAP_NS ||
        at - oldest >= swl_source_head(lane) - oldest)
        return 0;
    if (swl_source_read(source, swl_source_ring_at(source, index, at), words, sizeof words))
        return SWL_REGION_GONE;
    *same = !memcmp(words, lane->laps.seam, sizeof words);
    return 0;
}

int swl_laps_catch_up(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t head = swl_source_head(lane), from = swl_cursors_next(source, index);
    bool same;
    if (check_seam(source, index, swl_cursors_oldest(source, index, head), &same))
        return SWL_REGION_GONE;
    if (same && from == lane->decoder.position)
        return 0;
    /* A lane that is faster than the copy spoils the oldest blocks every time. */
    if (!same || (lane->laps.outrun && head != lane->laps.latest_head))
        from = swl_source_block_start(source, head - source->geometry.ring_bytes / 4);
    return pass_over(source, index, from, error);
}

static void note_seam(struct swl_source_state *source, struct swl_laps *laps, uint32_t from,
                      struct swl_piece piece)
{
    uint32_t last =
        swl_source_block_start(source, from + piece.bytes - (uint32_t)sizeof laps->seam);
    if (piece.bytes < sizeof laps->seam || last - from >= piece.bytes)
        return;
    memcpy(laps->seam, piece.words + (last - from) / 4, sizeof laps->seam);
    laps->seam_position = last;
    laps->has_copied = true;
}

/* The loss ends at the first stamp after the context that starts the piece. */
static int place_loss(struct swl_source_state *source, struct swl_source_lane *lane,
                      struct swl_piece *piece, struct swl_error *error)
{
    const uint32_t *words = piece->words, *end = words + piece->bytes / 4, *at = words + 2;
    struct swl_decoding decoding = swl_source_decoding(source);
    while (at < end && SWL_TAG_KIND(*at) == SWL_RECORD_ARG)
        at += SWL_TAG_BYTES(*at) / 4;
    if (at >= end || SWL_TAG_KIND(*words) != SWL_RECORD_CONTEXT ||
        SWL_TAG_KIND(*at) == SWL_RECORD_CONTEXT || SWL_TAG_KIND(*at) == SWL_RECORD_PAD)
        return 0;
    struct swl_entry loss = { SWL_ENTRY_LOSS, .ticks = (uint64_t)words[1] << 32 | at[1],
                              .values = { lane->decoder.stream.header.lost } };
    int rc = swl_decode(&lane->decoder, &decoding, piece->words, 8, error);
    *piece = (struct swl_piece){ piece->words + 2, piece->bytes - 8 };
    lane->laps.loss_unplaced = false;
    if (rc < 0 || !lane->decoder.context)
        return rc;
    return swl_stream_add(&lane->decoder.stream, &loss) ? 0 : swl_fail_memory(error);
}

/* The head is read after the copy. Pairs with enter_block() in the collector. */
int swl_laps_trim(struct swl_source_state *source, uint32_t index, struct swl_piece *piece,
                  struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t from = lane->decoder.position, head;
    if (swl_source_read(source, swl_source_status_at(source, index), &head, 4))
        return SWL_REGION_GONE;
    lane->laps.latest_head = head &= ~SWL_HEAD_FLAGS;
    uint32_t oldest = swl_cursors_oldest(source, index, head);
    uint32_t spoilt = head - from > head - oldest ? SWL_MIN(oldest - from, piece->bytes) : 0;
    int rc = spoilt ? pass_over(source, index, from + spoilt, error) : 0;
    *piece = (struct swl_piece){ piece->words + spoilt / 4, piece->bytes - spoilt };
    lane->laps.outrun = !piece->bytes;
    note_seam(source, &lane->laps, from + spoilt, *piece);
    return rc == 0 && lane->laps.loss_unplaced ? place_loss(source, lane, piece, error) : rc;
}
