/* Where the runner stands in each ring, and what waits there. */
#include "record/source.h"
#include "swl_record.h"

/* Takes up each lane where an earlier runner left it. The slots are freshly copied. */
int swl_cursors_attach(struct swl_source_state *source, struct swl_error *error)
{
    if (!swl_array_reserve(&source->lanes, source->geometry.lane_count))
        return swl_fail_memory(error);
    source->lanes.count = SWL_MAX(source->lanes.count, source->geometry.lane_count);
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
        lane->labelled_launch = 0;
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

/* The context that holds for the first undrained record, or 0. */
static uint32_t first_context(struct swl_source_state *source, uint32_t index)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    const uint32_t *words = source->session->copy;
    uint32_t start = swl_source_block_start(source, lane->decoder.position), context = 0;
    uint32_t bytes = SWL_MIN(swl_source_head(lane) - start, source->geometry.block_bytes);
    if (swl_source_head(lane) == lane->decoder.position ||
        swl_source_read(source, swl_source_ring_at(source, index, start), source->session->copy,
                        bytes))
        return 0;
    for (uint32_t at = 0; at < bytes && at <= lane->decoder.position - start;
         at += SWL_TAG_BYTES(words[at / 4]))
        if (SWL_TAG_KIND(words[at / 4]) == SWL_RECORD_CONTEXT)
            context = words[at / 4];
    return context;
}

/* How many epochs before the device's present one the oldest undrained marker was written. */
uint32_t swl_cursors_epochs_behind(struct swl_source_state *source)
{
    uint32_t most = 0, epoch = source->device.epoch;
    for (uint32_t i = 0; i < source->geometry.lane_count && !source->session->look_only; i++) {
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
