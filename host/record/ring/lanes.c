/* Copies what the rings hold, and frees it. */
#include "record/source.h"
#include "swl_record.h"

#define MAX_HISTORY_BYTES (16u << 20)

/* Whether what was just copied from `position` on can have been overwritten meanwhile. */
static int check_history(struct swl_source_state *source, uint32_t index, uint32_t position,
                         bool *intact)
{
    const struct swl_region_header *geometry = &source->geometry;
    uint32_t head, tail;
    if (swl_source_read(source, swl_source_status_at(source, index), &head, 4) ||
        swl_source_read(source, swl_source_tail_at(source, index), &tail, 4))
        return SWL_REGION_GONE;
    *intact = (!swl_source_overwrites(source) &&
               position - swl_source_block_start(source, tail) < geometry->ring_bytes) ||
              swl_source_block_start(source, head) + geometry->block_bytes - position <=
                  geometry->ring_bytes;
    return 0;
}

/* Reads what was drained before and is still in the ring, to learn which spans are open. */
static int read_history(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_decoder *decoder = &lane->decoder;
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_decoding decoding = {
        &source->epochs, NULL, geometry->block_bytes, { 0 }, .by = source->seen_by
    };
    uint32_t tail = decoder->position, head = swl_source_head(lane);
    uint32_t end = source->session->look_only ? head : tail;
    uint32_t lap =
        swl_source_block_start(source, head) + geometry->block_bytes - geometry->ring_bytes;
    uint32_t reach = (uint32_t)SWL_MAX((int32_t)(end - lap),
                                       (int32_t)(end - swl_source_block_start(source, tail)));
    int rc = 0;
    lane->history_read = true;
    reach = SWL_MIN(reach, MAX_HISTORY_BYTES);
    /* Positions start at 0, and nothing lies before that. */
    decoder->position = swl_source_block_start(source, end - SWL_MIN(reach, end));
    while (rc == 0 && decoder->position != end) {
        uint32_t from = decoder->position,
                 bytes = swl_cursors_piece_bytes(source, index, from, end);
        bool intact;
        if (from <
            swl_source_block_start(source, tail)) /* the tail's block is safe; copy it apart */
            bytes = SWL_MIN(bytes, swl_source_block_start(source, tail) - from);
        if (swl_source_read(source, swl_source_ring_at(source, index, from), source->session->copy,
                            bytes) ||
            check_history(source, index, from, &intact))
            return SWL_REGION_GONE;
        rc = intact ? swl_decode(decoder, &decoding, source->session->copy, bytes, error)
                    : swl_decode_skip(decoder, &decoding, from + bytes, error);
        if (rc == 0)
            rc = swl_stream_write(&decoder->stream, NULL, error);
    }
    return rc;
}

/* The lane's next piece, or else the next lane's first. */
static struct swl_ahead look_ahead(const struct swl_source_state *source, uint32_t index,
                                   uint32_t position)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    if (position == swl_source_head(lane) && index + 1 < source->geometry.lane_count)
        return swl_piece_ahead(source, index + 1, lane[1].decoder.position);
    return swl_piece_ahead(source, index, position);
}

static int drain_piece(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_piece piece = { .words = source->session->copy };
    struct swl_decoding decoding = swl_source_decoding(source);
    uint32_t from = lane->decoder.position;
    uint32_t missing = swl_cursors_missing_bytes(source, index, from, swl_source_head(lane));
    if (missing)
        return swl_decode_skip(&lane->decoder, &decoding, from + missing, error);
    int rc = swl_piece_copy(source, index, &piece) ?: swl_follow_confirm(source, error);
    if (rc == SWL_REGION_GONE && lane->decoder.in_epoch) {
        lane->decoder.stream.header.flags |= SWL_LANE_UNCOUNTED;
        lane->decoder.stream.changed = true;
    }
    if (rc || (rc = swl_piece_take(source, index, piece,
                                   look_ahead(source, index, from + piece.bytes), error)))
        return rc;
    swl_session_size_chunks(source->session);
    return swl_parts_tend(&source->session->parts, error);
}

/* A head that no collector can have written is waited out once, and then started afresh from. */
static int doubt_head(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_decoding decoding = swl_source_decoding(source);
    bool aligned = !(lane->head & SWL_HEAD_FLAGS & ~SWL_HEAD_MORE);
    lane->head_doubted = !lane->head_doubted;
    if (lane->head_doubted)
        return 0;
    lane->history_read = true;
    int rc = swl_decode_skip(&lane->decoder, &decoding,
                             aligned ? swl_source_head(lane) : lane->decoder.position, error);
    return rc < 0 ? rc : swl_cursors_write_tail(source, index);
}

/* All that comes before the first copy. */
static int approach(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    bool aligned = !(lane->head & SWL_HEAD_FLAGS & ~SWL_HEAD_MORE);
    int rc =
        aligned && swl_source_can_be_lapped(source) ? swl_laps_catch_up(source, index, error) : 0;
    uint32_t waiting = swl_source_head(lane) - lane->decoder.position;
    lane->found = SWL_FOUND_NONSENSE;
    if (rc != 0)
        return rc;
    if (waiting > source->geometry.ring_bytes || !aligned)
        return doubt_head(source, index, error);
    lane->head_doubted = false;
    if (!lane->history_read && (rc = read_history(source, index, error)))
        return rc;
    lane->found =
        lane->decoder.position == swl_source_head(lane) ? SWL_FOUND_NOTHING : SWL_FOUND_RECORDS;
    if (lane->found == SWL_FOUND_RECORDS) {
        unsigned permille = (unsigned)((uint64_t)waiting * 1000 / source->geometry.ring_bytes);
        source->fullest_permille = SWL_MAX(source->fullest_permille, permille);
        source->busy = true;
    }
    return 0;
}

static int drain_lane(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    int rc = 0;
    if (lane->found == SWL_FOUND_NONSENSE)
        return 0;
    while (rc == 0 && lane->decoder.position != swl_source_head(lane))
        rc = drain_piece(source, index, error);
    if (rc == 0 && lane->found == SWL_FOUND_RECORDS)
        rc = swl_evidence_marker(source, index, error);
    return rc ?: swl_status_apply(source, index, error);
}

static uint64_t settlement_of(const struct swl_source_lane *lane)
{
    bool in_doubt = lane->status_torn || lane->head_doubted ||
                    (!lane->status.launch && lane->unopened_polls && !lane->scribbled);
    return in_doubt ? SWL_UNSETTLED : lane->head | (uint64_t)lane->status.sequence << 32;
}

int swl_lanes_drain(struct swl_source_state *source, struct swl_error *error)
{
    size_t hands = swl_hands_wanted(source);
    int rc = 0;
    for (size_t i = 0; hands && rc == 0 && i < source->due.count; i++)
        rc = approach(source, source->due.items[i], error);
    if (hands && rc == 0)
        rc = swl_hands_drain(source, hands, error);
    for (size_t i = 0; rc == 0 && i < source->due.count; i++) {
        uint32_t index = source->due.items[i];
        if ((hands || (rc = approach(source, index, error)) == 0) &&
            (rc = drain_lane(source, index, error)) == 0)
            source->settled.items[index] = settlement_of(&source->lanes.items[index]);
    }
    return rc;
}
