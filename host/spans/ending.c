/* What becomes of all that a track's last chunk leaves open. */
#include "spans/rows.h"

/* Markers that were kept may have followed it. Then it cannot join the stack, and stands aside. */
static void add_dropped_begin(struct swl_span_cursor *cursor, const struct swl_ending *ending)
{
    const struct swl_markers_header *last = ending->last;
    struct swl_entry entry = { SWL_ENTRY_BEGIN, (uint16_t)last->dropped_name,
                               last->dropped_has_task,
                               .task = last->dropped_has_task ? last->dropped_task : 0 };
    struct swl_stamp at = ending->dropped.at;
    cursor->pairing.table_bits = (uint32_t)last->dropped_table << 16;
    uint32_t name = cursor->pairing.table_bits | entry.name;
    const struct swl_label *label = swl_rows_label(cursor, name);
    swl_stamp_level(&at, cursor->floor_ns);
    struct swl_open aside = { 0 };
    struct swl_open *span =
        at.ns >= swl_span_cursor_now(cursor)
            ? swl_pairing_begin(&cursor->pairing, &entry)
            : swl_open_start(&aside, swl_whole(SWL_SPAN_KEYED, 0), name, &entry);
    if (!span)
        return;
    span->begin = at;
    span->traits.begin_ambiguous = ending->dropped.ambiguous;
    if (span != &aside) {
        swl_rows_note_nested(span, label);
        return;
    }
    swl_rows_note_keyed(cursor, span, label);
    swl_rows_add_unended(cursor, span, ending->state, ending->until);
}

/* One whose end may have been lost, or switched off, is not known to be open. */
static void give_up_unsure_keyed(struct swl_span_cursor *cursor)
{
    struct swl_pairing *pairing = &cursor->pairing;
    for (struct swl_open *span = swl_pairing_oldest(pairing), *newer; span; span = newer) {
        newer = span->newer;
        if (swl_pairing_saw_loss(pairing, span) || swl_label_is_masked(&cursor->scope, span->label))
            swl_pairing_give_up_keyed(pairing, span, SWL_LEFT_OPEN);
    }
}

int swl_span_cursor_finish(struct swl_span_cursor *cursor, const struct swl_ending *ending)
{
    struct swl_pairing *pairing = &cursor->pairing;
    const struct swl_markers_header *last = ending->last;
    if (cursor->sink->status < 0)
        return cursor->sink->status;
    if (ending->in_doubt)
        swl_span_cursor_open_hole(cursor, SWL_HOLE_DAMAGED, 0);
    if (cursor->in_hole)
        cursor->placer.last.at.ns = SWL_MAX(swl_span_cursor_now(cursor), ending->end_ns);
    swl_rows_settle(cursor);
    int64_t now_ns = swl_span_cursor_now(cursor);
    swl_rows_add_loss(cursor, last->lost, now_ns, SWL_MAX(now_ns, ending->dropped_until_ns));
    give_up_unsure_keyed(cursor);
    if (ending->state != SWL_SPAN_PARTIAL && last->dropped_open &&
        last->dropped_name != SWL_NO_NAME)
        add_dropped_begin(cursor, ending);

    struct swl_stamp end = cursor->placer.last.at;
    if (ending->state != SWL_SPAN_PARTIAL)
        end = swl_later_stamp(end, ending->until);
    while (swl_pairing_oldest(pairing)) {
        struct swl_open *span = swl_pairing_oldest(pairing);
        swl_pairing_take_out(pairing, span);
        swl_rows_add_unended(cursor, span, ending->state, end);
    }
    while (swl_pairing_depth(pairing)) {
        struct swl_open *span = swl_pairing_pop(pairing);
        end = swl_later_stamp(end, span->begin);
        swl_rows_add_unended(cursor, span, ending->state, end);
    }
    swl_rows_flush(cursor);
    return cursor->sink->status;
}
