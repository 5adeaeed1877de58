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

/* The piece after `position`, or else the next lane's first. */
static struct swl_ahead look_ahead(const struct swl_source_state *source, uint32_t index,
                                   uint32_t position)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    if (position == swl_source_head(lane) && index + 1 < source->geometry.lane_count) {
        lane = &source->lanes.items[++index];
        position = lane->decoder.position;
    }
    if (!source->transport->cached)
        return (struct swl_ahead){ 0 };
    const char *at = source->transport->cached + swl_source_ring_at(source, index, position);
    return (struct swl_ahead){ at, at + swl_cursors_piece_bytes(source, index, position,
                                                                swl_source_head(lane)) };
}

static int decode_piece(struct swl_source_state *source, uint32_t index, struct swl_piece piece,
                        struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_decoding decoding = swl_source_decoding(source);
    int rc = swl_source_can_be_lapped(source) ? swl_laps_trim(source, index, &piece, error) : 0;
    if (rc != 0 || !piece.bytes)
        return rc;
    decoding.ahead = look_ahead(source, index, lane->decoder.position + piece.bytes);
    return lane->widening.stretches
               ? swl_widen_decode(source, index, piece, error)
               : swl_decode(&lane->decoder, &decoding, piece.words, piece.bytes, error);
}

static int drain_piece(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_transport *transport = source->transport;
    struct swl_stream *stream = &lane->decoder.stream;
    uint32_t *copy = source->session->copy, from = lane->decoder.position;
    struct swl_decoding decoding = swl_source_decoding(source);
    uint32_t bytes = swl_cursors_missing_bytes(source, index, from, swl_source_head(lane));
    if (bytes)
        return swl_decode_skip(&lane->decoder, &decoding, from + bytes, error);
    bytes = swl_cursors_piece_bytes(source, index, from, swl_source_head(lane));
    bool still = transport->read_still && !swl_source_overwrites(source);
    int rc = (still ? transport->read_still : transport->read)(
                 transport, swl_source_ring_at(source, index, from), copy, bytes) < 0
                 ? SWL_REGION_GONE
                 : swl_follow_confirm(source, error);
    if (rc == SWL_REGION_GONE && lane->decoder.in_epoch) {
        stream->header.flags |= SWL_LANE_UNCOUNTED;
        stream->changed = true;
    }
    if (rc != 0)
        return rc;
    if ((rc = decode_piece(source, index, (struct swl_piece){ copy, bytes }, error)) ||
        (rc = swl_cursors_write_tail(source, index)))
        return rc;
    stream->header.drained_ns = source->seen_by.ns;
    if (swl_stream_pending_bytes(stream) >= source->session->chunk_bytes &&
        (rc = swl_stream_write(stream, decoding.writer, error)) < 0)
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

static int drain_lane(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    bool aligned = !(lane->head & SWL_HEAD_FLAGS & ~SWL_HEAD_MORE);
    int rc =
        aligned && swl_source_can_be_lapped(source) ? swl_laps_catch_up(source, index, error) : 0;
    uint32_t waiting = swl_source_head(lane) - lane->decoder.position;
    if (rc != 0)
        return rc;
    if (waiting > source->geometry.ring_bytes || !aligned)
        return doubt_head(source, index, error);
    lane->head_doubted = false;
    if (!lane->history_read && (rc = read_history(source, index, error)))
        return rc;
    if (lane->decoder.position != swl_source_head(lane)) {
        unsigned permille = (unsigned)((uint64_t)waiting * 1000 / source->geometry.ring_bytes);
        source->fullest_permille = SWL_MAX(source->fullest_permille, permille);
        source->busy = true;
        while (rc == 0 && lane->decoder.position != swl_source_head(lane))
            rc = drain_piece(source, index, error);
        if (rc != 0 || (rc = swl_evidence_marker(source, index, error)))
            return rc;
    }
    return swl_status_apply(source, index, error);
}

static uint64_t settlement_of(const struct swl_source_lane *lane)
{
    bool in_doubt = lane->status_torn || lane->head_doubted ||
                    (!lane->status.launch && lane->unopened_polls && !lane->scribbled);
    return in_doubt ? SWL_UNSETTLED : lane->head | (uint64_t)lane->status.sequence << 32;
}

int swl_lanes_drain(struct swl_source_state *source, struct swl_error *error)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < source->due.count; i++) {
        uint32_t index = source->due.items[i];
        if ((rc = drain_lane(source, index, error)) == 0)
            source->settled.items[index] = settlement_of(&source->lanes.items[index]);
    }
    return rc;
}
