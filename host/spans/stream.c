#include "spans/stream.h"

#include <stdlib.h>

/* A reader that looks for this span's end must not skip the chunk. */
static void give_up(struct swl_pairing *pairing, struct swl_open *span, enum swl_reason reason)
{
    struct swl_stream *stream = (struct swl_stream *)pairing;
    stream->keyed_forgotten |= reason == SWL_TOO_MANY;
    stream->odd |= reason == SWL_KEY_REUSED;
    if (span->traits.kind == SWL_SPAN_KEYED)
        stream->header.flags |= SWL_MARKERS_KEYED_ENDS;
    else
        stream->header.least_depth =
            (uint16_t)SWL_MIN(stream->header.least_depth, swl_pairing_depth(pairing));
}

static bool start_chunk(struct swl_stream *stream)
{
    struct swl_markers_header *header = &stream->header;
    struct swl_pairing *pairing = &stream->pairing;
    pairing->give_up = give_up;
    pairing->most_keyed = SWL_MAX_CARRIED_KEYED;
    if (!swl_pairing_prepare(pairing) ||
        !swl_array_reserve(&stream->bytes, swl_restate_most_bytes(pairing)))
        return false;
    header->markers = 0;
    header->first_ticks = header->last_ticks;
    header->least_depth = (uint16_t)swl_pairing_depth(pairing);
    header->flags &= SWL_LANE_FLAGS;
    if (pairing->recent && pairing->recent == pairing->newest)
        header->flags |= SWL_MARKERS_AFTER_KEYED;
    if (stream->keyed_forgotten)
        header->flags |= SWL_MARKERS_CARRY_PARTIAL;

    struct swl_restatement carried = { .at = stream->bytes.items };
    swl_restate(&carried, pairing, &stream->last, stream->window);
    header->carried = carried.entries;
    stream->packing = carried.packing;
    stream->carried_bytes = stream->bytes.count = (size_t)(carried.at - stream->bytes.items);
    stream->started = true;
    stream->stamped = false;
    return true;
}

bool swl_stream_reserve(struct swl_stream *stream, size_t bytes)
{
    return (stream->started || start_chunk(stream)) &&
           swl_array_reserve(&stream->bytes, stream->bytes.count + bytes + SWL_ENTRY_BYTES);
}

static void note_stamps(struct swl_stream *stream, uint64_t first_ticks, uint64_t last_ticks)
{
    if (!stream->stamped)
        stream->header.first_ticks = first_ticks;
    stream->header.last_ticks = last_ticks;
    stream->stamp_window = stream->window;
    stream->stamped = true;
}

static void follow_odd_end(struct swl_stream *stream, const struct swl_entry *entry)
{
    const struct swl_open *span = swl_pairing_end(&stream->pairing, entry);
    if (span->traits.has_begin)
        swl_stream_note_last(stream, span, entry->ticks);
    swl_stream_touch(stream, span);
}

void swl_stream_follow_oddly(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &stream->pairing;
    struct swl_open *begun = NULL;
    if (entry->kind == SWL_ENTRY_BEGIN)
        begun = swl_pairing_begin(pairing, entry);
    else if (entry->kind == SWL_ENTRY_KEYED_BEGIN)
        begun = swl_pairing_begin_keyed(pairing, entry);
    else if (entry->kind == SWL_ENTRY_END)
        follow_odd_end(stream, entry);
    else if (entry->kind == SWL_ENTRY_KEYED_END)
        stream->odd |= swl_pairing_end_keyed(pairing, entry)->traits.state != SWL_SPAN_CLOSED;
    else
        stream->odd |= !swl_pairing_argue(pairing, swl_pairing_owner(pairing, entry->values[1]),
                                          swl_argument_of(entry));
    if (begun)
        swl_stream_stamp(stream, begun, entry->ticks);
}

void swl_stream_follow(struct swl_stream *stream, const struct swl_entry *entry)
{
    if (!swl_stream_follow_plainly(stream, entry))
        swl_stream_follow_oddly(stream, entry);
}

static void follow(struct swl_stream *stream, const struct swl_entry *entry)
{
    switch (entry->kind) {
    case SWL_ENTRY_CONTEXT:
        stream->keyed_forgotten &= !entry->has_task || entry->task == stream->pairing.launch;
        swl_pairing_context(&stream->pairing, entry);
        break;
    case SWL_ENTRY_LOSS:
        note_stamps(stream, entry->ticks, entry->ticks);
        if (swl_pairing_doubt_uncounted(&stream->pairing))
            stream->header.flags |= SWL_MARKERS_LOST_END;
        swl_pairing_lose(&stream->pairing, entry->values[0]);
        stream->header.lost = SWL_MAX(stream->header.lost, entry->values[0]);
        break;
    case SWL_ENTRY_WAIT:
        note_stamps(stream, entry->ticks, entry->values[0]);
        break;
    case SWL_ENTRY_WINDOW:
        stream->window.after_ns = (int64_t)entry->values[0];
        stream->window.by_ns = (int64_t)entry->values[1];
        break;
    case SWL_ENTRY_GAP:
        swl_pairing_give_up_all(&stream->pairing);
        stream->header.flags |= SWL_LANE_UNCOUNTED;
        break;
    case SWL_ENTRY_SPAN:
        stream->header.markers++;
        stream->header.kept++;
        __attribute__((fallthrough));
    default:
        note_stamps(stream, entry->ticks,
                    entry->kind == SWL_ENTRY_SPAN ? entry->values[0] : entry->ticks);
        stream->header.markers++;
        stream->header.kept++;
        __attribute__((fallthrough));
    case SWL_ENTRY_ARG:
        swl_stream_follow(stream, entry);
    }
}

bool swl_stream_add(struct swl_stream *stream, const struct swl_entry *entry)
{
    if (!swl_stream_reserve(stream, 0))
        return false;
    uint8_t *end = swl_pack(&stream->packing, stream->bytes.items + stream->bytes.count, entry);
    stream->bytes.count = (size_t)(end - stream->bytes.items);
    follow(stream, entry);
    return !stream->pairing.out_of_memory;
}

bool swl_stream_launch(struct swl_stream *stream, uint32_t launch)
{
    struct swl_entry context = { SWL_ENTRY_CONTEXT, .has_task = true, .task = launch,
                                 .values = { swl_stream_table(stream), 0 } };
    return launch == stream->pairing.launch || swl_stream_add(stream, &context);
}

int swl_stream_write(struct swl_stream *stream, struct swl_writer *writer, struct swl_error *error)
{
    int rc = 0;
    if (stream->pairing.out_of_memory)
        return swl_fail_memory(error);
    if (!writer) {
        stream->header.kept -= stream->started ? stream->header.markers : 0;
    } else if (stream->changed || swl_stream_pending_bytes(stream)) {
        if (!swl_stream_reserve(stream, 0))
            return swl_fail_memory(error);
        rc = swl_writer_markers(writer, &stream->header, stream->bytes.items, stream->bytes.count,
                                error);
        stream->header.index++;
        stream->changed = false;
    }
    stream->odd |= stream->pairing.misnamed || stream->keyed_forgotten;
    /* The next chunk restates the window of the lane's last stamp, so that it can be placed. */
    stream->window = stream->stamp_window;
    stream->started = false;
    stream->bytes.count = stream->carried_bytes = 0;
    return rc;
}

void swl_stream_begin_epoch(struct swl_stream *stream, uint32_t epoch)
{
    struct swl_markers_header *header = &stream->header;
    swl_pairing_give_up_all(&stream->pairing);
    header->epoch = epoch;
    header->last_ticks = 0;
    header->flags &= SWL_LANE_UNCOUNTED;
    header->dropped_open = 0;
    header->dropped_name = SWL_NO_NAME;
    stream->pairing.launch = stream->pairing.strays = 0;
    stream->last.traits.word = 0;
    stream->keyed_forgotten = false;
    stream->window = stream->stamp_window = (struct swl_stamp){ 0 };
}

void swl_stream_free(struct swl_stream *stream)
{
    free(stream->bytes.items);
    swl_pairing_free(&stream->pairing);
    *stream = (struct swl_stream){ 0 };
}
