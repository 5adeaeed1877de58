/* Where the runner stands in each ring, and what waits there. */
#include "record/source.h"
#include "swl_record.h"

/* Where a copy is cheap to start, it is kept small enough to stay in the first cache. */
#define CACHED_PIECE_BYTES (16u << 10)

/* Takes up each lane where an earlier runner left it. The slots are freshly copied. */
int swl_cursors_attach(struct swl_source_state *source, struct swl_error *error)
{
    uint32_t count = source->geometry.lane_count;
    if (!swl_array_reserve(&source->lanes, count) || !swl_array_reserve(&source->settled, count) ||
        !swl_array_reserve(&source->due, count))
        return swl_fail_memory(error);
    source->lanes.count = SWL_MAX(source->lanes.count, count);
    swl_source_unsettle(source);
    for (uint32_t i = 0; i < source->geometry.lane_count; i++) {
        struct swl_source_lane *lane = &source->lanes.items[i];
        struct swl_markers_header *header = &lane->decoder.stream.header;
        struct swl_tail_slot left = { 0 };
        /* After a wipe, a tail can only be one that this runner wrote just too late. */
        if (!source->epochs.all.count)
            left = *(struct swl_tail_slot *)swl_source_slot(source, swl_source_tail_at(source, i));
        if (source->session->look_only)
            left = (struct swl_tail_slot){ .tail = left.tail };
        header->device = source->number;
        header->lane = i;
        lane->decoder.position = left.tail & ~SWL_HEAD_FLAGS;
        lane->decoder.context = 0;
        lane->decoder.lost_bias = header->lost - swl_halves(left.lost_reported);
        lane->lost_args_bias = header->lost_args - left.lost_args_reported;
        lane->status = (struct swl_status_slot){ 0 };
        lane->labelled_launch = lane->unopened_polls = 0;
        lane->scribbled = lane->label_sought = false;
        lane->laps.has_copied = lane->laps.loss_unplaced = false;
        lane->status_torn = lane->head_doubted = lane->history_read = false;
        if (source->epochs.all.count && swl_cursors_write_tail(source, i))
            return SWL_REGION_GONE;
    }
    return 0;
}

bool swl_cursors_have_news(const struct swl_source_state *source)
{
    for (uint32_t i = 0; i < source->geometry.lane_count; i++) {
        const struct swl_source_lane *lane = &source->lanes.items[i];
        bool live = (lane->status.state & SWL_STATE_OPEN) &&
                    source->device.finished_epoch != source->device.epoch;
        if (live || swl_source_head(lane) != lane->decoder.position ||
            swl_halves(lane->status.lost) + lane->decoder.lost_bias != 0)
            return true;
    }
    return false;
}

uint32_t swl_cursors_oldest(const struct swl_source_state *source, uint32_t index, uint32_t head)
{
    const struct swl_region_header *geometry = &source->geometry;
    const struct swl_tail_slot *slot = swl_source_slot(source, swl_source_tail_at(source, index));
    /* The lane may be writing anywhere in the head's block. */
    uint32_t behind = geometry->ring_bytes - geometry->block_bytes + head % geometry->block_bytes;
    uint32_t undrained = head - swl_source_block_start(source, slot->tail);
    if (!(source->lanes.items[index].pending.state & SWL_STATE_FAR))
        behind = SWL_MIN(behind, head);
    if (!swl_source_overwrites(source) && undrained <= geometry->ring_bytes)
        behind = SWL_MAX(behind, undrained);
    return head - behind;
}

uint32_t swl_cursors_next(const struct swl_source_state *source, uint32_t index)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t head = swl_source_head(lane), position = lane->decoder.position;
    if (!swl_source_can_be_lapped(source))
        return position;
    uint32_t oldest = swl_cursors_oldest(source, index, head);
    bool is_start = !position && !lane->laps.has_copied && lane->pending.state & SWL_STATE_FAR;
    return head - position > head - oldest || is_start ? oldest : position;
}

/* Up to the ring's end, or in a dump that was cut, up to its last whole block. */
static uint32_t present_bytes(const struct swl_source_state *source, uint32_t index)
{
    uint64_t start = swl_source_ring_at(source, index, 0), dumped = source->transport->dumped_bytes;
    uint64_t bytes = dumped ? dumped - SWL_MIN(start, dumped) : UINT64_MAX;
    return swl_source_block_start(source, (uint32_t)SWL_MIN(bytes, source->geometry.ring_bytes));
}

uint32_t swl_cursors_missing_bytes(const struct swl_source_state *source, uint32_t index,
                                   uint32_t position, uint32_t end)
{
    uint32_t ring_bytes = source->geometry.ring_bytes, at = position & (ring_bytes - 1);
    return at < present_bytes(source, index) ? 0 : SWL_MIN(end - position, ring_bytes - at);
}

uint32_t swl_cursors_piece_bytes(const struct swl_source_state *source, uint32_t index,
                                 uint32_t position, uint32_t end)
{
    const struct swl_region_header *geometry = &source->geometry;
    uint32_t most =
        (uint32_t)SWL_MIN(source->session->chunk_bytes,
                          source->transport->cached ? CACHED_PIECE_BYTES : SWL_MAX_BLOCK_BYTES);
    uint32_t blocks = SWL_MAX(swl_source_block_start(source, most), geometry->block_bytes);
    uint32_t bytes =
        SWL_MIN(end - position, swl_source_block_start(source, position) + blocks - position);
    return SWL_MIN(bytes, present_bytes(source, index) - (position & (geometry->ring_bytes - 1)));
}

/* The context that holds for the first undrained record, or 0. */
static uint32_t first_context(struct swl_source_state *source, uint32_t index)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    const uint32_t *words = source->session->copy;
    uint32_t position = swl_cursors_next(source, index);
    uint32_t start = swl_source_block_start(source, position), context = 0;
    uint32_t bytes = SWL_MIN(swl_source_head(lane) - start, source->geometry.block_bytes);
    if (swl_source_head(lane) == position ||
        swl_source_read(source, swl_source_ring_at(source, index, start), source->session->copy,
                        bytes))
        return 0;
    for (uint32_t at = 0; at < bytes && at <= position - start; at += SWL_TAG_BYTES(words[at / 4]))
        if (SWL_TAG_KIND(words[at / 4]) == SWL_RECORD_CONTEXT)
            context = words[at / 4];
    return context;
}

/* How many epochs before the device's present one the oldest undrained marker was written. */
uint32_t swl_cursors_epochs_behind(struct swl_source_state *source)
{
    uint32_t most = 0, epoch = source->device.epoch;
    if (source->session->look_only && !swl_source_can_be_lapped(source))
        return 0;
    for (uint32_t i = 0; i < source->geometry.lane_count; i++) {
        uint32_t context = first_context(source, i);
        uint32_t behind = (epoch - SWL_CONTEXT_EPOCH(context)) % SWL_CONTEXT_EPOCHS;
        if (context && behind < epoch)
            most = SWL_MAX(most, behind);
    }
    return most;
}

/* Written after the copy that it frees. Pairs with read_tail() in the collector. */
int swl_cursors_write_tail(struct swl_source_state *source, uint32_t index)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    const struct swl_markers_header *header = &lane->decoder.stream.header;
    uint64_t lost = header->lost - lane->decoder.lost_bias;
    struct swl_tail_slot slot = { lane->decoder.position,
                                  { (uint32_t)lost, (uint32_t)(lost >> 32) },
                                  header->lost_args - lane->lost_args_bias };
    return swl_source_write(source, swl_source_tail_at(source, index), &slot, sizeof slot);
}
