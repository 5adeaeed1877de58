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
    span->begin.ticks = ticks;
    memcpy(&span->begin.after_ns, &stream->window.after_ns, 2 * sizeof(int64_t));
}

SWL_HOT void swl_stream_note_last(struct swl_stream *stream, const struct swl_open *span,
                                  uint64_t end_ticks)
{
    _Static_assert(offsetof(struct swl_finished, name) == offsetof(struct swl_open, name), "alike");
    memcpy(&stream->last, span, offsetof(struct swl_finished, end_ticks));
    stream->last.end_ticks = end_ticks;
    stream->last.by_ns = stream->window.by_ns;
}

/* A reader that wants this nested span must not skip the chunk. */
SWL_HOT void swl_stream_touch(struct swl_stream *stream, const struct swl_open *span)
{
    if (SWL_RARELY(span->traits.depth < stream->header.least_depth))
        stream->header.least_depth = span->traits.depth;
}

SWL_HOT bool swl_stream_follow_begin(struct swl_stream *stream, const struct swl_entry *entry)
{
    if (SWL_RARELY(stream->pairing.top == stream->pairing.ceiling))
        return false;
    swl_stream_stamp(stream, swl_pairing_push(&stream->pairing, entry), entry->ticks);
    return true;
}

SWL_HOT bool swl_stream_follow_end(struct swl_stream *stream, const struct swl_entry *entry)
{
    if (SWL_RARELY(!swl_pairing_matches(&stream->pairing, entry->name)))
        return false;
    const struct swl_open *span = swl_pairing_pop(&stream->pairing);
    swl_stream_note_last(stream, span, entry->ticks);
    swl_stream_touch(stream, span);
    return true;
}

SWL_HOT bool swl_stream_follow_keyed_begin(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_open **vacancy = swl_pairing_vacancy(&stream->pairing, entry);
    if (vacancy)
        swl_stream_stamp(stream, swl_pairing_insert(&stream->pairing, vacancy, entry),
                         entry->ticks);
    return vacancy;
}

SWL_HOT bool swl_stream_follow_keyed_end(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &stream->pairing;
    struct swl_open **place = swl_pairing_match_keyed(pairing, entry);
    stream->header.flags |= SWL_MARKERS_KEYED_ENDS;
    if (!place || SWL_RARELY(swl_pairing_saw_loss(pairing, *place)))
        return false;
    swl_stream_note_last(stream, swl_pairing_remove(pairing, place), entry->ticks);
    swl_pairing_pass(pairing);
    return true;
}

static inline void swl_stream_note_span(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_open whole = { 0 };
    swl_open_start(&whole, swl_whole(SWL_SPAN_NESTED, 0), stream->pairing.table_bits | entry->name,
                   entry);
    stream->last = (struct swl_finished){ { entry->ticks, .after_ns = stream->window.after_ns },
                                          whole.task,
                                          whole.traits,
                                          whole.name,
                                          entry->values[0],
                                          stream->window.by_ns };
}

SWL_HOT struct swl_argument swl_argument_of(const struct swl_entry *entry)
{
    return (struct swl_argument){ .number = entry->name, (int64_t)entry->values[0] };
}

SWL_HOT bool swl_stream_follow_argument(struct swl_stream *stream, const struct swl_entry *entry)
{
    struct swl_open *owner = swl_pairing_owner(&stream->pairing, entry->values[1]);
    if (!swl_pairing_is_recent(&stream->pairing, entry->values[1]))
        swl_stream_touch(stream, owner);
    return swl_open_argue(owner, swl_argument_of(entry));
}

SWL_HOT void swl_stream_follow_point(struct swl_stream *stream, const struct swl_entry *entry)
{
    if (entry->kind == SWL_ENTRY_LINK)
        stream->header.flags |= swl_entry_is_half(entry) ? SWL_LANE_SHARES : SWL_MARKERS_LINKS;
    if (entry->kind == SWL_ENTRY_INSTANT || swl_entry_is_half(entry))
        swl_pairing_point(&stream->pairing, SWL_SPAN_INSTANT, entry);
    else
        swl_pairing_pass(&stream->pairing);
}

/* Follows a marker or an argument. */
void swl_stream_follow(struct swl_stream *stream, const struct swl_entry *entry);

/* The same for one that swl_stream_follow_plainly() has turned down. */
void swl_stream_follow_oddly(struct swl_stream *stream, const struct swl_entry *entry);

/* The same with no call, or else false. Where the kind is constant, little is left of it. */
SWL_HOT bool swl_stream_follow_plainly(struct swl_stream *stream, const struct swl_entry *entry)
{
    switch (entry->kind) {
    case SWL_ENTRY_BEGIN:
        return swl_stream_follow_begin(stream, entry);
    case SWL_ENTRY_END:
        return swl_stream_follow_end(stream, entry);
    case SWL_ENTRY_KEYED_BEGIN:
        return swl_stream_follow_keyed_begin(stream, entry);
    case SWL_ENTRY_ARG:
        return swl_stream_follow_argument(stream, entry);
    case SWL_ENTRY_KEYED_END:
        return swl_stream_follow_keyed_end(stream, entry);
    case SWL_ENTRY_SPAN:
        swl_pairing_pass(&stream->pairing);
        swl_stream_note_span(stream, entry);
        return true;
    default:
        swl_stream_follow_point(stream, entry);
        return true;
    }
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
