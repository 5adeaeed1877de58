/* How a cursor turns what it has paired into rows of its batch. For this folder alone. */
#ifndef SWL_SPANS_ROWS_H
#define SWL_SPANS_ROWS_H

#include "spans/cursor.h"

/* Hands on the batch and the samples, and empties both. */
void swl_rows_flush(struct swl_span_cursor *cursor);

/* A label that finds no memory is a stand-in, and fails the sink. */
const struct swl_label *swl_rows_label(struct swl_span_cursor *cursor, uint32_t name);
const struct swl_label *swl_rows_own_label(struct swl_span_cursor *cursor, const char *text);

/* Delivers any span, whatever it lacks. A nested one has left the stack by now. */
void swl_rows_add(struct swl_span_cursor *cursor, struct swl_open *span, struct swl_stamp end);

/* Delivers a span that has no end, as far as `end_ns`. */
void swl_rows_add_unended(struct swl_span_cursor *cursor, struct swl_open *span,
                          enum swl_span_state state, struct swl_stamp stand_in);

/* Delivers the point that was held for its arguments. */
void swl_rows_release(struct swl_span_cursor *cursor);

/* Delivers all that awaited another stamp, as if the last one had just come. */
void swl_rows_settle(struct swl_span_cursor *cursor);

/* Delivers a hole for the markers that the lane's total of `lost` adds, if any. */
void swl_rows_add_loss(struct swl_span_cursor *cursor, uint64_t lost, int64_t begin_ns,
                       int64_t end_ns);

/* Has the begins that a change of depth may have added stood in for by the next stamp. */
void swl_rows_await_unseen(struct swl_span_cursor *cursor);

/* An argument, under the one label that stands for its text. */
SWL_HOT struct swl_argument swl_rows_argument(const struct swl_label *label, uint64_t value)
{
    return (struct swl_argument){ .label = label->plain, (int64_t)value };
}

SWL_HOT bool swl_rows_wants(const struct swl_span_cursor *cursor, const struct swl_label *label)
{
    return !SWL_RARELY(label->left_out) || !cursor->sink->selects;
}

/* Counts a keyed span as in flight. */
SWL_HOT void swl_rows_take_off(struct swl_span_cursor *cursor, const struct swl_open *span)
{
    if (!cursor->in_flight++ && span->begin.ns > cursor->flight_mark_ns)
        cursor->flight_mark_ns = span->begin.ns;
}

/* These two take note of a span that the machine has just opened. */
SWL_HOT void swl_rows_note_nested(struct swl_open *span, const struct swl_label *label)
{
    span->label = label;
    span->children_ns = span->same_category_ns = 0;
    span->around = span[-1].around | label->bits;
}

SWL_HOT void swl_rows_note_keyed(struct swl_span_cursor *cursor, struct swl_open *span,
                                 const struct swl_label *label)
{
    span->label = label;
    if (swl_rows_wants(cursor, label))
        swl_rows_take_off(cursor, span);
}

/* The slow path of what follows. */
SWL_HOT void swl_rows_pass_far(struct swl_open *parent, const struct swl_label *label,
                               int64_t name_ns, int64_t category_ns)
{
    for (struct swl_open *outer = parent; outer->around & label->name_bit; outer--) {
        if (outer->label == label) {
            outer->same_name_ns = name_ns + (outer->traits.recurs ? outer->same_name_ns : 0);
            outer->traits.recurs = true;
            break;
        }
    }
    for (struct swl_open *outer = parent; outer->around & label->bits & ~label->name_bit; outer--) {
        if (outer->label->category == label->category) {
            outer->same_category_ns += category_ns;
            break;
        }
    }
}

/* Tells the spans around one that has ended what they must not count again. */
SWL_HOT void swl_rows_pass_up(struct swl_open *parent, const struct swl_label *label,
                              int64_t inside_ns, int64_t name_ns, int64_t category_ns)
{
    parent->children_ns += inside_ns;
    if (!(parent->around & label->bits))
        return;
    __asm__ volatile("" ::: "memory");
    if (SWL_RARELY(parent->around & label->name_bit) ||
        SWL_RARELY(parent->label->category != label->category))
        swl_rows_pass_far(parent, label, name_ns, category_ns);
    else
        parent->same_category_ns += category_ns;
}

/* Whether a span that is still open takes a row at its start, once something inside it does. */
SWL_HOT bool swl_rows_announces(const struct swl_span_cursor *cursor, const struct swl_open *span)
{
    return span->traits.has_begin && swl_rows_wants(cursor, span->label) &&
           span->begin.ns <= cursor->to_ns;
}

#endif
