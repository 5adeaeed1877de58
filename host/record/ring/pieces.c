/*
 * Copies and decodes one piece of a lane's ring. Of the recording it changes only that lane and the
 * writer, so several threads can do it at once, each for its own lane.
 */
#include "record/source.h"

int swl_piece_copy(const struct swl_source_state *source, uint32_t index, struct swl_piece *piece)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_transport *transport = source->transport;
    uint32_t from = lane->decoder.position;
    bool still = transport->read_still && !swl_source_overwrites(source);
    piece->bytes = swl_cursors_piece_bytes(source, index, from, swl_source_head(lane));
    return (still ? transport->read_still : transport->read)(
               transport, swl_source_ring_at(source, index, from), piece->words, piece->bytes) < 0
               ? SWL_REGION_GONE
               : 0;
}

struct swl_ahead swl_piece_ahead(const struct swl_source_state *source, uint32_t index,
                                 uint32_t position)
{
    uint32_t head = swl_source_head(&source->lanes.items[index]);
    if (!source->transport->cached)
        return (struct swl_ahead){ 0 };
    const char *at = source->transport->cached + swl_source_ring_at(source, index, position);
    return (struct swl_ahead){ at, at + swl_cursors_piece_bytes(source, index, position, head) };
}

static int decode(struct swl_source_state *source, uint32_t index, struct swl_piece piece,
                  struct swl_ahead ahead, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_decoding decoding = swl_source_decoding(source);
    int rc = swl_source_can_be_lapped(source) ? swl_laps_trim(source, index, &piece, error) : 0;
    if (rc != 0 || !piece.bytes)
        return rc;
    decoding.ahead = ahead;
    return lane->widening.stretches
               ? swl_widen_decode(source, index, piece, error)
               : swl_decode(&lane->decoder, &decoding, piece.words, piece.bytes, error);
}

int swl_piece_take(struct swl_source_state *source, uint32_t index, struct swl_piece piece,
                   struct swl_ahead ahead, struct swl_error *error)
{
    struct swl_stream *stream = &source->lanes.items[index].decoder.stream;
    int rc;
    if ((rc = decode(source, index, piece, ahead, error)) ||
        (rc = swl_cursors_write_tail(source, index)))
        return rc;
    stream->header.drained_ns = source->seen_by.ns;
    return swl_stream_pending_bytes(stream) < source->session->chunk_bytes
               ? 0
               : swl_stream_write(stream, swl_source_writer(source), error);
}
