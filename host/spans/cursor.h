/* Reads one track's chunks: places each stamp, pairs, and hands on the spans in batches. */
#ifndef SWL_SPANS_CURSOR_H
#define SWL_SPANS_CURSOR_H

#include "capture/pack.h"
#include "spans/labels.h"
#include "spans/placer.h"

#define SWL_NAME_CACHE 16384u

struct swl_cached_name {
    uint64_t key;
    const struct swl_label *label;
};

/* Where the cursors of one pass deliver. Each callback may be NULL. */
struct swl_sink {
    void *batch_context;
    int (*take_batch)(void *batch_context, struct swl_batch *batch);
    void *context;
    int (*take_sample)(void *context, const struct swl_sample *sample);
    int (*take_hole)(void *context, const struct swl_hole *hole);
    int (*take_link)(void *context, const struct swl_sample *at, const struct swl_entry *link,
                     uint32_t launch);
    bool wants_starts, wants_halves;
    bool selects;    /* spans and samples whose labels are left out are not delivered */
    bool wants_last; /* the finished span that a chunk restates counts: no earlier chunk is read */
    struct swl_labels *labels;
    struct swl_error *error;
    int status;                 /* the first failure, after which no callback is called */
    struct swl_entries entries; /* of a plain run */
    uint64_t last_ticks;        /* that it may reach */
    struct swl_batch batch;
    size_t sample_count; /* they are handed on with the batch, and are of its track */
    struct swl_sample samples[SWL_BATCH_ROWS];
    struct swl_cached_name cache[SWL_NAME_CACHE];
    /* The labels that have been met of one table, whose base in the cache of names this is. */
    uint64_t name_base;
    SWL_ARRAY(uint16_t) met;
    const struct swl_label *by_number[UINT16_MAX + 1];
};

/* NULL when memory is out. The caller sets what else it needs. */
struct swl_sink *swl_sink_open(struct swl_labels *labels, struct swl_error *error);
void swl_sink_close(struct swl_sink *sink);

/* Mistakes in the marking. Each has the first label that it was seen with, or NULL. */
struct swl_oddities {
    const struct swl_label *misnamed, *key_reused, *never_begun, *too_many_keyed,
        *too_many_arguments, *no_leaf;
};

struct swl_span_cursor {
    struct swl_pairing pairing;
    struct swl_placer placer;
    struct swl_sink *sink;
    const struct swl_track *track;
    struct swl_name_scope scope;
    int64_t floor_ns, from_ns, to_ns;
    uint32_t announced; /* so many nested spans have had their turn for a starting row */

    size_t in_flight; /* selected keyed spans that are open */
    int64_t flight_mark_ns;

    /* These await the next stamp: a point for its arguments, a wait that came between, a hole. */
    bool holds_point, holds_wait, in_hole, has_unstamped;
    struct swl_open wait;
    struct swl_stamp wait_end;
    struct swl_hole hole;

    bool stamped;
    bool knows_all;   /* it has seen, or been told of, every keyed span that is open */
    int64_t first_ns; /* of the first stamp that was not restated; INT64_MAX before it */
    int64_t first_restated_ns;
    uint64_t lost; /* markers in the holes so far */
    struct swl_oddities oddities;
};

/* The caller sets the window, and `lost` to what earlier epochs lost. */
void swl_span_cursor_start(struct swl_span_cursor *cursor, struct swl_sink *sink,
                           const struct swl_track *track, struct swl_name_scope scope,
                           const struct swl_scale *scale, int64_t floor_ns);

/* Takes in a chunk's carried entries, or skips them if the chunk before it was just read. */
void swl_span_cursor_enter(struct swl_span_cursor *cursor, const struct swl_markers_header *header,
                           struct swl_entries *entries, bool in_step);

/* Moves on to a stamp. */
void swl_span_cursor_place(struct swl_span_cursor *cursor, uint64_t ticks);

/* Reads a chunk's other entries. This and swl_span_cursor_finish() return the sink's status. */
int swl_span_cursor_read(struct swl_span_cursor *cursor, struct swl_entries *entries);

/* Starts a hole at the last stamp, or widens the one that is open. */
void swl_span_cursor_open_hole(struct swl_span_cursor *cursor, enum swl_hole_cause cause,
                               uint64_t markers);

/* What is known of a track beyond its last entry. */
struct swl_ending {
    const struct swl_markers_header *last;
    enum swl_span_state state; /* of what is open */
    bool in_doubt;             /* later chunks may be missing */
    int64_t end_ns, dropped_until_ns;
    struct swl_stamp until;
    struct swl_placed dropped; /* the begin that `last` tells of, if any */
};

/* Delivers all that is still open. */
int swl_span_cursor_finish(struct swl_span_cursor *cursor, const struct swl_ending *ending);

static inline int64_t swl_span_cursor_now(const struct swl_span_cursor *cursor)
{
    return cursor->placer.last.at.ns;
}

#endif
