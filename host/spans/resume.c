/* Makes what a track has open agree with what a chunk restates, after chunks that were not read. */
#include "spans/restate.h"
#include "spans/rows.h"

static void ignore(struct swl_pairing *pairing, struct swl_open *span, enum swl_reason reason)
{
    (void)pairing, (void)span, (void)reason;
}

static struct swl_placed recall(struct swl_span_cursor *cursor, uint64_t ticks, int64_t floor_ns,
                                bool counts)
{
    struct swl_placed stamp = swl_placer_recall(&cursor->placer, ticks);
    if (counts)
        cursor->first_restated_ns = SWL_MIN(cursor->first_restated_ns, stamp.at.ns);
    swl_stamp_level(&stamp.at, floor_ns);
    return stamp;
}

static void note_latest(struct swl_placed *latest, struct swl_placed stamp)
{
    if (stamp.at.ns >= latest->at.ns)
        *latest = stamp;
}

/* It ended in an earlier chunk, so it counts only where no earlier chunk is read. */
static void take_last(struct swl_span_cursor *cursor, struct swl_placed *latest, uint32_t name,
                      const struct swl_entry *entry)
{
    bool counts = cursor->sink->wants_last;
    struct swl_placed begin = recall(cursor, entry->ticks, cursor->floor_ns, counts);
    struct swl_placed end = recall(cursor, entry->values[0], begin.at.ns, counts);
    struct swl_open last = { .label = swl_rows_label(cursor, name) };
    bool ambiguous = begin.ambiguous || end.ambiguous;
    /* Its stamps share one window, which may be many wraps wide. A guess must not move others. */
    if (!ambiguous)
        note_latest(latest, end);
    if (!counts)
        return;
    swl_open_start(&last, swl_whole(SWL_SPAN_NESTED, 0), name, entry)->begin = begin.at;
    if (ambiguous)
        swl_doubt(&last, SWL_SPAN_AMBIGUOUS);
    swl_rows_add(cursor, &last, end.at);
}

static void restore(struct swl_span_cursor *cursor, struct swl_pairing *stated,
                    struct swl_placed *latest, const struct swl_entry *entry)
{
    uint32_t name = stated->table_bits | entry->name;
    struct swl_open *span;
    if (entry->kind == SWL_ENTRY_WINDOW) {
        swl_placer_window(&cursor->placer, (int64_t)entry->values[0], (int64_t)entry->values[1]);
    } else if (entry->kind == SWL_ENTRY_SPAN) {
        take_last(cursor, latest, name, entry);
    } else if (entry->kind == SWL_ENTRY_ARG) {
        const struct swl_label *label = swl_rows_label(cursor, name);
        if (!cursor->pairing.out_of_memory)
            swl_pairing_argue(stated, swl_pairing_owner(stated, entry->values[1]),
                              swl_rows_argument(label, entry->values[0]));
    } else if ((span = swl_restore(stated, entry))) {
        struct swl_placed begin = recall(cursor, entry->ticks, cursor->floor_ns, true);
        note_latest(latest, begin);
        span->begin = begin.at;
        if (begin.ambiguous)
            swl_doubt(span, SWL_SPAN_AMBIGUOUS);
    }
}

static bool is_same(const struct swl_open *one, const struct swl_open *other)
{
    return one->traits.has_begin == other->traits.has_begin && one->name == other->name &&
           (!one->traits.has_begin ||
            (one->begin.ticks == other->begin.ticks && one->task == other->task));
}

/* Takes over its arguments, and what doubts there are. */
static void learn(struct swl_open *span, struct swl_open *stated)
{
    __typeof__(span->arguments) spare = span->arguments;
    span->arguments = stated->arguments;
    stated->arguments = spare;
    if (stated->traits.state == SWL_SPAN_UNCERTAIN)
        swl_doubt(span, SWL_SPAN_UNCERTAIN);
}

/* Begins a span as it was stated. NULL when memory is out. */
static struct swl_open *adopt(struct swl_span_cursor *cursor, struct swl_open *stated)
{
    struct swl_pairing *pairing = &cursor->pairing;
    struct swl_entry entry = { .name = (uint16_t)stated->name,
                               .has_task = stated->traits.has_task,
                               .task = stated->task };
    pairing->table_bits = stated->name & 0xffff0000u;
    struct swl_open *span = stated->traits.kind == SWL_SPAN_KEYED
                                ? swl_pairing_begin_keyed(pairing, &entry)
                                : swl_pairing_begin(pairing, &entry);
    if (span) {
        span->begin = stated->begin;
        span->traits.state = stated->traits.state;
        learn(span, stated);
    }
    return span;
}

static void match_nested(struct swl_span_cursor *cursor, struct swl_pairing *stated)
{
    struct swl_pairing *pairing = &cursor->pairing;
    uint32_t same = 0, unseen = 0;
    while (same < SWL_MIN(swl_pairing_depth(pairing), swl_pairing_depth(stated)) &&
           is_same(&pairing->root[same + 1], &stated->root[same + 1])) {
        same++;
        learn(&pairing->root[same], &stated->root[same]);
    }
    while (unseen < swl_pairing_depth(stated) && !stated->root[unseen + 1].traits.has_begin)
        unseen++;
    swl_pairing_fit(pairing, same);
    if (unseen > same) {
        swl_pairing_fit(pairing, unseen);
        swl_rows_await_unseen(cursor);
    }
    for (uint32_t i = SWL_MAX(same, unseen) + 1; i <= swl_pairing_depth(stated); i++) {
        struct swl_open *span = adopt(cursor, &stated->root[i]);
        if (!span)
            return;
        swl_stamp_level(&span->begin, swl_span_cursor_now(cursor));
        if (span->traits.depth)
            swl_stamp_level(&span->begin, span[-1].begin.ns);
        swl_rows_note_nested(span, swl_rows_label(cursor, span->name));
    }
}

/* Where not all keyed spans could be restated, the others may still be open. */
static void match_keyed(struct swl_span_cursor *cursor, struct swl_pairing *stated, bool partly)
{
    struct swl_pairing *pairing = &cursor->pairing;
    swl_pairing_lose(pairing, stated->lost);
    for (struct swl_open *span = swl_pairing_oldest(pairing), *newer; span; span = newer) {
        struct swl_open **place =
            stated->keyed_count ? swl_pairing_find(stated, span->name, span->task) : NULL;
        newer = span->newer;
        if (place && *place && is_same(span, *place)) {
            span->lost = pairing->lost - swl_pairing_saw_loss(stated, *place);
            learn(span, swl_pairing_remove(stated, place));
        } else if (partly && !(place && *place)) {
            span->lost = pairing->lost - 1;
        } else {
            swl_pairing_give_up_keyed(pairing, span, SWL_LEFT_OPEN);
        }
    }
    for (struct swl_open *next = swl_pairing_oldest(stated); next; next = next->newer) {
        struct swl_open *span = adopt(cursor, next);
        if (!span)
            return;
        span->lost -= swl_pairing_saw_loss(stated, next);
        swl_rows_note_keyed(cursor, span, swl_rows_label(cursor, span->name));
    }
}

static void resume(struct swl_span_cursor *cursor, const struct swl_markers_header *header,
                   struct swl_entries *entries)
{
    struct swl_pairing *pairing = &cursor->pairing;
    struct swl_pairing stated = { ignore, .most_keyed = SIZE_MAX };
    struct swl_placed latest = cursor->placer.last;
    struct swl_entry entry;
    if (!swl_pairing_prepare(&stated)) {
        pairing->out_of_memory = true;
        return;
    }
    swl_rows_release(cursor);
    for (uint32_t i = 0; i < header->carried && swl_entries_next(entries, &entry); i++)
        restore(cursor, &stated, &latest, &entry);
    if (stated.launch != pairing->launch)
        swl_pairing_give_up_all(pairing);
    swl_rows_flush(cursor);
    pairing->launch = stated.launch;
    match_nested(cursor, &stated);
    match_keyed(cursor, &stated, header->flags & SWL_MARKERS_CARRY_PARTIAL);
    pairing->table_bits = stated.table_bits;
    pairing->out_of_memory |= stated.out_of_memory;
    /* The arguments of the last marker may open this chunk. */
    pairing->recent = header->flags & SWL_MARKERS_AFTER_KEYED ? pairing->newest : NULL;
    if (stated.recent == &stated.alone)
        pairing->recent = swl_open_start(&pairing->alone, stated.alone.traits, stated.alone.name,
                                         &(struct swl_entry){ 0 });

    cursor->knows_all &= !(header->flags & (SWL_MARKERS_CARRY_PARTIAL | SWL_LANE_UNCOUNTED));
    if (cursor->in_hole && stated.lost > cursor->lost)
        cursor->hole.markers += stated.lost - cursor->lost;
    cursor->lost = SWL_MAX(cursor->lost, stated.lost);
    swl_placer_resume(&cursor->placer, &latest);
    swl_pairing_free(&stated);
}

void swl_span_cursor_enter(struct swl_span_cursor *cursor, const struct swl_markers_header *header,
                           struct swl_entries *entries, bool in_step)
{
    struct swl_entry entry;
    if (!in_step && cursor->sink->status >= 0)
        resume(cursor, header, entries);
    for (uint32_t i = 0; in_step && i < header->carried && swl_entries_next(entries, &entry);)
        i++;
}
