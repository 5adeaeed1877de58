/* How a cursor turns what it has paired into rows of its batch. For this folder alone. */
#ifndef SWL_SPANS_ROWS_H
#define SWL_SPANS_ROWS_H

#include "spans/cursor.h"

/* Hands on the batch, and empties it. */
void swl_rows_flush(struct swl_span_cursor *cursor);

/* The slow paths of what follows. A label that finds no memory is a stand-in, and fails the sink.
 */
const struct swl_label *swl_rows_load_label(struct swl_span_cursor *cursor, uint32_t name);
void swl_rows_announce(struct swl_span_cursor *cursor);
void swl_rows_copy_arguments(struct swl_span_cursor *cursor, const struct swl_open *span);

const struct swl_label *swl_rows_own_label(struct swl_span_cursor *cursor, const char *text);

/* Delivers any span, whatever it lacks. A nested one has left the stack by now. */
void swl_rows_add(struct swl_span_cursor *cursor, struct swl_open *span, struct swl_stamp end);

/* Delivers a span that has no end, as far as `end_ns`. */
void swl_rows_add_unended(struct swl_span_cursor *cursor, struct swl_open *span,
                          enum swl_span_state state, int64_t end_ns);

/* Delivers the point that was held for its arguments. */
void swl_rows_release(struct swl_span_cursor *cursor);

/* Delivers all that awaited another stamp, as if the last one had just come. */
void swl_rows_settle(struct swl_span_cursor *cursor);

/* Delivers a hole for the markers that the lane's total of `lost` adds, if any. */
void swl_rows_add_loss(struct swl_span_cursor *cursor, uint64_t lost, int64_t begin_ns,
                       int64_t end_ns);

/* Has the begins that a change of depth may have added stood in for by the next stamp. */
void swl_rows_await_unseen(struct swl_span_cursor *cursor);

/* The label of a number in the current table. */
SWL_HOT const struct swl_label *swl_rows_label(struct swl_span_cursor *cursor, uint16_t number)
{
    uint64_t key = cursor->name_base + number;
    const struct swl_cached_name *cached = &cursor->names[key % SWL_NAME_CACHE];
    return SWL_RARELY(cached->key != key)
               ? swl_rows_load_label(cursor, cursor->pairing.table_bits | number)
               : cached->label;
}

SWL_HOT bool swl_rows_wants(const struct swl_span_cursor *cursor, const struct swl_label *label)
{
    return !SWL_RARELY(label->left_out) || !cursor->sink->selects;
}

/* These two take note of a span that the machine has just opened. */
SWL_HOT void swl_rows_note_nested(struct swl_open *span, const struct swl_label *label)
{
    span->label = label;
    span->children_ns = span->same_name_ns = span->same_category_ns = 0;
    span->around = span[-1].around | label->name_bit | label->category_bit;
}

SWL_HOT void swl_rows_note_keyed(struct swl_span_cursor *cursor, struct swl_open *span,
                                 const struct swl_label *label)
{
    span->label = label;
    if (swl_rows_wants(cursor, label) && !cursor->in_flight++)
        cursor->flight_mark_ns = SWL_MAX(cursor->flight_mark_ns, span->begin.ns);
}

/* Tells the spans around one that has ended what they must not count again. */
SWL_HOT void swl_rows_pass_up(struct swl_open *parent, const struct swl_label *label,
                              int64_t inside_ns, int64_t name_ns, int64_t category_ns)
{
    parent->children_ns += inside_ns;
    for (struct swl_open *outer = parent; SWL_RARELY(outer->around & label->name_bit); outer--) {
        if (outer->label == label) {
            outer->same_name_ns += name_ns;
            break;
        }
    }
    for (struct swl_open *outer = parent; outer->around & label->category_bit; outer--) {
        if (outer->label->category_index == label->category_index) {
            outer->same_category_ns += category_ns;
            break;
        }
    }
}

/* Starts a row, and returns its place. swl_rows_end() completes it. */
SWL_HOT size_t swl_rows_start(struct swl_span_cursor *cursor, const struct swl_open *span,
                              struct swl_stamp end, int64_t inside_ns)
{
    struct swl_batch *batch = &cursor->sink->batch;
    size_t row = batch->count;
    swl_batch_set(batch, row, span->label, span->traits, span->task, span->begin, end, inside_ns);
    return row;
}

SWL_HOT void swl_rows_end(struct swl_span_cursor *cursor, const struct swl_open *span, size_t row,
                          int64_t self_ns, int64_t name_ns, int64_t category_ns)
{
    struct swl_batch *batch = &cursor->sink->batch;
    batch->self_ns[row] = self_ns;
    batch->name_ns[row] = name_ns;
    batch->category_ns[row] = category_ns;
    if (span->arguments.count)
        swl_rows_copy_arguments(cursor, span);
    batch->first_argument[row + 1] = batch->arguments.count;
    if (SWL_RARELY((batch->count = row + 1) == SWL_BATCH_ROWS))
        swl_rows_flush(cursor);
}

/* These two deliver a span that is wanted, with so much of it in the window. */
SWL_HOT void swl_rows_put_nested(struct swl_span_cursor *cursor, const struct swl_open *span,
                                 struct swl_stamp end, int64_t inside_ns)
{
    if (cursor->announced < cursor->pairing.depth)
        swl_rows_announce(cursor);
    swl_rows_end(cursor, span, swl_rows_start(cursor, span, end, inside_ns),
                 SWL_MAX(inside_ns - span->children_ns, 0),
                 SWL_MAX(inside_ns - span->same_name_ns, 0),
                 SWL_MAX(inside_ns - span->same_category_ns, 0));
}

SWL_HOT void swl_rows_put_keyed(struct swl_span_cursor *cursor, const struct swl_open *span,
                                struct swl_stamp end, int64_t inside_ns, int64_t flight_ns)
{
    size_t row = swl_rows_start(cursor, span, end, inside_ns);
    cursor->sink->batch.flight_ns[row] = flight_ns;
    swl_rows_end(cursor, span, row, 0, inside_ns, inside_ns);
}

/* Whether a span that has ended at the last stamp is closed, wanted, and inside the window. */
SWL_HOT bool swl_rows_is_plain(const struct swl_span_cursor *cursor, const struct swl_open *span,
                               struct swl_stamp end)
{
    return !SWL_RARELY(span->traits.state != SWL_SPAN_CLOSED || span->label->left_out ||
                       span->begin.ns <= cursor->from_ns || end.ns >= cursor->to_ns);
}

/* A nested span has left the stack: it has had its turn to be announced, and the next has not. */
SWL_HOT void swl_rows_note_depth(struct swl_span_cursor *cursor)
{
    if (cursor->sink->wants_starts)
        cursor->announced = SWL_MIN(cursor->announced, cursor->pairing.depth);
}

/* These two are what swl_rows_add() comes to for a plain span. */
SWL_HOT void swl_rows_add_nested(struct swl_span_cursor *cursor, struct swl_open *span,
                                 struct swl_stamp end)
{
    int64_t length_ns = end.ns - span->begin.ns;
    swl_rows_pass_up(cursor->pairing.top, span->label, length_ns, length_ns, length_ns);
    swl_rows_put_nested(cursor, span, end, length_ns);
}

SWL_HOT void swl_rows_add_keyed(struct swl_span_cursor *cursor, struct swl_open *span,
                                struct swl_stamp end)
{
    int64_t flight_ns = end.ns - SWL_MAX(cursor->flight_mark_ns, cursor->from_ns);
    cursor->flight_mark_ns = end.ns;
    cursor->in_flight--;
    swl_rows_put_keyed(cursor, span, end, end.ns - span->begin.ns, flight_ns);
}

#endif
