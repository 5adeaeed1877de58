/*
 * Turns one lane's entries into marker chunks. It follows what is open, so that it can start each
 * chunk with the carried entries of restate.h.
 */
#ifndef SWL_SPANS_STREAM_H
#define SWL_SPANS_STREAM_H

#include "capture/writer.h"
#include "spans/restate.h"

#define SWL_MAX_CARRIED_KEYED 256

/* Zeroed, it is ready. */
struct swl_stream {
    struct swl_pairing pairing;
    /* The owner keeps device, epoch, lane, and all that comes from the lane's status, current. */
    struct swl_markers_header header;
    bool changed; /* set it to have a chunk written although no entry came */
    bool odd;     /* a reader would have something to say of its markers */

    struct swl_packing packing;
    SWL_ARRAY(uint8_t) bytes;
    size_t carried_bytes;
    bool started, stamped, keyed_forgotten;
    struct swl_stamp window;       /* of the stamps that come now */
    struct swl_stamp stamp_window; /* of the last stamp */
    struct swl_finished last;
};

/* These two return false when memory is out. */
bool swl_stream_add(struct swl_stream *stream, const struct swl_entry *entry);
bool swl_stream_reserve(struct swl_stream *stream, size_t bytes);

/* Where a run of markers is being packed, after swl_stream_reserve(). Its owner keeps it local. */
struct swl_stream_cursor {
    struct swl_packing packing;
    uint8_t *at;
    uint32_t markers;
};

static inline struct swl_stream_cursor swl_stream_enter(const struct swl_stream *stream)
{
    return (struct swl_stream_cursor){ stream->packing, stream->bytes.items + stream->bytes.count,
                                       0 };
}

/* `first_ticks` is the stamp of the first of its markers, if there was any. */
static inline void swl_stream_leave(struct swl_stream *stream, struct swl_stream_cursor cursor,
                                    uint64_t first_ticks)
{
    stream->packing = cursor.packing;
    stream->bytes.count = (size_t)(cursor.at - stream->bytes.items);
    stream->header.markers += cursor.markers;
    stream->header.kept += cursor.markers;
    if (!cursor.markers)
        return;
    if (!stream->stamped)
        stream->header.first_ticks = first_ticks;
    stream->header.last_ticks = cursor.packing.ticks;
    stream->stamp_window = stream->window;
    stream->stamped = true;
}

SWL_HOT void swl_stream_stamp(const struct swl_stream *stream, struct swl_open *span,
                              uint64_t ticks)
{
    if (span) {
        span->begin = stream->window;
        span->begin.ticks = ticks;
    }
}

SWL_HOT void swl_stream_note_last(struct swl_stream *stream, const struct swl_open *span,
                                  uint64_t end_ticks)
{
    _Static_assert(offsetof(struct swl_finished, name) == offsetof(struct swl_open, name), "alike");
    memcpy(&stream->last, span, offsetof(struct swl_finished, end_ticks));
    stream->last.end_ticks = end_ticks;
    stream->last.by_ns = stream->window.by_ns;
}

SWL_HOT void swl_stream_follow_end(struct swl_stream *stream, const struct swl_entry *entry)
{
    const struct swl_open *span = swl_pairing_end(&stream->pairing, entry);
    if (!SWL_RARELY(!span->traits.has_begin))
        swl_stream_note_last(stream, span, entry->ticks);
    if (SWL_RARELY(span->traits.depth < stream->header.least_depth))
        stream->header.least_depth = span->traits.depth;
}

SWL_HOT void swl_stream_follow_keyed_end(struct swl_stream *stream, const struct swl_entry *entry)
{
    const struct swl_open *span = swl_pairing_end_keyed(&stream->pairing, entry);
    stream->header.flags |= SWL_MARKERS_KEYED_ENDS;
    if (SWL_RARELY(span->traits.state != SWL_SPAN_CLOSED))
        stream->odd = true;
    else
        swl_stream_note_last(stream, span, entry->ticks);
}

SWL_HOT void swl_stream_follow_argument(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_open *owner = swl_pairing_owner(&stream->pairing, entry->values[1]);
    if (!swl_pairing_argue(
            &stream->pairing, owner,
            (struct swl_argument){ .number = entry->name, (int64_t)entry->values[0] }))
        stream->odd = true;
    /* A reader that wants the owner must not skip this chunk. */
    if (owner != stream->pairing.recent && owner->traits.depth < stream->header.least_depth)
        stream->header.least_depth = owner->traits.depth;
}

/* Follows a marker or an argument that has been packed. Where its kind is constant, little is left.
 */
SWL_HOT void swl_stream_follow(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &stream->pairing;
    struct swl_open whole = { 0 };
    switch (entry->kind) {
    case SWL_ENTRY_BEGIN:
        swl_stream_stamp(stream, swl_pairing_begin(pairing, entry), entry->ticks);
        break;
    case SWL_ENTRY_END:
        swl_stream_follow_end(stream, entry);
        break;
    case SWL_ENTRY_KEYED_BEGIN:
        swl_stream_stamp(stream, swl_pairing_begin_keyed(pairing, entry), entry->ticks);
        break;
    case SWL_ENTRY_KEYED_END:
        swl_stream_follow_keyed_end(stream, entry);
        break;
    case SWL_ENTRY_SPAN:
        swl_pairing_pass(pairing);
        swl_open_start(&whole, swl_whole(SWL_SPAN_NESTED, 0), pairing->table_bits | entry->name,
                       entry);
        stream->last = (struct swl_finished){ { entry->ticks, .after_ns = stream->window.after_ns },
                                              whole.task,
                                              whole.traits,
                                              whole.name,
                                              entry->values[0],
                                              stream->window.by_ns };
        break;
    case SWL_ENTRY_ARG:
        swl_stream_follow_argument(stream, entry);
        break;
    default:
        if (entry->kind == SWL_ENTRY_LINK)
            stream->header.flags |= swl_entry_is_half(entry) ? SWL_LANE_SHARES : SWL_MARKERS_LINKS;
        if (entry->kind == SWL_ENTRY_INSTANT || swl_entry_is_half(entry))
            swl_pairing_point(pairing, SWL_SPAN_INSTANT, entry);
        else
            swl_pairing_pass(pairing);
    }
}

/* Packs a marker or an argument, and follows it. */
SWL_HOT void swl_stream_put(struct swl_stream *stream, struct swl_stream_cursor *cursor,
                            const struct swl_entry *entry)
{
    /* The first test is the one that packing makes too. */
    uint64_t gap = entry->ticks - cursor->packing.ticks;
    if (entry->kind != SWL_ENTRY_ARG && SWL_RARELY(gap >= 0x40) && (int64_t)gap < 0)
        stream->odd = true;
    cursor->at = swl_pack(&cursor->packing, cursor->at, entry);
    cursor->markers += entry->kind == SWL_ENTRY_SPAN ? 2 : entry->kind != SWL_ENTRY_ARG;
    swl_stream_follow(stream, entry);
}

static inline uint32_t swl_stream_depth(const struct swl_stream *stream)
{
    return swl_pairing_depth(&stream->pairing);
}

static inline uint32_t swl_stream_table(const struct swl_stream *stream)
{
    return stream->pairing.table_bits >> 16;
}

/* Ends the launch, unless it is the one of that number already. False when memory is out. */
bool swl_stream_launch(struct swl_stream *stream, uint32_t launch);

/* The bytes of new entries that wait for swl_stream_write(). */
static inline size_t swl_stream_pending_bytes(const struct swl_stream *stream)
{
    return stream->bytes.count - stream->carried_bytes;
}

/* Writes a chunk if there is anything to say. A NULL writer discards the entries, uncounted. */
int swl_stream_write(struct swl_stream *stream, struct swl_writer *writer, struct swl_error *error);

/* After swl_stream_write(): forgets all that is open, as a reset does. */
void swl_stream_begin_epoch(struct swl_stream *stream, uint32_t epoch);

void swl_stream_free(struct swl_stream *stream);

#endif
