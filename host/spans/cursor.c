/* What each kind of entry does to a track. */
#include "spans/rows.h"

#include <stdlib.h>

#define WAIT_NAME "waiting for room"

struct swl_sink *swl_sink_open(struct swl_labels *labels, struct swl_error *error)
{
    struct swl_sink *sink = calloc(1, sizeof *sink);
    if (sink) {
        sink->labels = labels;
        sink->error = error;
    }
    return sink;
}

void swl_sink_close(struct swl_sink *sink)
{
    if (sink)
        free(sink->batch.arguments.items);
    free(sink);
}

static void note(const struct swl_label **oddity, const struct swl_label *label)
{
    *oddity = *oddity ? *oddity : label;
}

static void give_up(struct swl_pairing *pairing, struct swl_open *span, enum swl_reason reason)
{
    struct swl_span_cursor *cursor = (struct swl_span_cursor *)pairing;
    if (reason == SWL_TOO_MANY)
        note(&cursor->oddities.too_many_keyed, span->label);
    else if (reason == SWL_KEY_REUSED && !swl_pairing_saw_loss(pairing, span) &&
             !swl_label_is_masked(&cursor->scope, span->label))
        note(&cursor->oddities.key_reused, span->label);
    cursor->knows_all &= reason == SWL_LEFT_OPEN;
    swl_rows_add_unended(cursor, span, SWL_SPAN_PARTIAL, swl_span_cursor_now(cursor));
}

static bool is_alias(struct swl_pairing *pairing, const struct swl_open *span, uint32_t name)
{
    struct swl_span_cursor *cursor = (struct swl_span_cursor *)pairing;
    bool same = swl_rows_load_label(cursor, name) == span->label;
    if (!same)
        note(&cursor->oddities.misnamed, span->label);
    return same;
}

void swl_span_cursor_start(struct swl_span_cursor *cursor, struct swl_sink *sink,
                           const struct swl_track *track, struct swl_name_scope scope,
                           const struct swl_scale *scale, int64_t floor_ns)
{
    *cursor = (struct swl_span_cursor){
        .pairing = { give_up, is_alias, .most_keyed = SIZE_MAX },
        .sink = sink,
        .track = track,
        .scope = scope,
        .names = sink->labels->cache,
        .name_base = swl_name_cache_base(&scope, 0),
        .floor_ns = floor_ns,
        .from_ns = INT64_MIN,
        .to_ns = INT64_MAX,
        .announced = sink->wants_starts ? 0 : UINT32_MAX,
        .flight_mark_ns = INT64_MIN,
        .knows_all = true,
        .first_ns = INT64_MAX,
        .first_restated_ns = INT64_MAX,
    };
    swl_placer_start(&cursor->placer, scale, floor_ns);
    /* Every span has a parent then, if only the root. */
    if (!swl_pairing_make_depth(&cursor->pairing))
        sink->status = swl_fail_memory(sink->error);
}

void swl_span_cursor_open_hole(struct swl_span_cursor *cursor, enum swl_hole_cause cause,
                               uint64_t markers)
{
    if (!cursor->in_hole)
        cursor->hole = (struct swl_hole){ .cause = cause,
                                          .begin_ns = swl_span_cursor_now(cursor),
                                          .counted = true };
    cursor->hole.markers += markers;
    cursor->hole.counted &= markers > 0;
    cursor->in_hole = true;
    swl_placer_pause(&cursor->placer);
}

void swl_span_cursor_place(struct swl_span_cursor *cursor, uint64_t ticks)
{
    swl_placer_next(&cursor->placer, ticks);
    cursor->first_ns = SWL_MIN(cursor->first_ns, swl_span_cursor_now(cursor));
}

static struct swl_stamp stamp(struct swl_span_cursor *cursor, uint64_t ticks)
{
    swl_span_cursor_place(cursor, ticks);
    swl_rows_settle(cursor);
    return cursor->placer.last.at;
}

/* These steps come twice. `plain` says that the stamp lay on the clock's line, and so is sure. */
SWL_HOT void doubt_stamp(const struct swl_span_cursor *cursor, struct swl_open *span, bool plain)
{
    if (!plain && cursor->placer.last.ambiguous)
        swl_doubt(span, SWL_SPAN_AMBIGUOUS);
}

SWL_HOT void begin_nested(struct swl_span_cursor *cursor, const struct swl_entry *entry,
                          struct swl_stamp at, bool plain)
{
    struct swl_open *span = swl_pairing_begin(&cursor->pairing, entry, at);
    if (!span)
        return;
    swl_rows_note_nested(span, swl_rows_label(cursor, entry->name));
    doubt_stamp(cursor, span, plain);
}

SWL_HOT void end_nested(struct swl_span_cursor *cursor, const struct swl_entry *entry,
                        struct swl_stamp at, bool plain)
{
    struct swl_open *span = swl_pairing_end(&cursor->pairing, entry, at);
    doubt_stamp(cursor, span, plain);
    if (swl_rows_is_plain(cursor, span, at)) {
        swl_rows_note_depth(cursor);
        swl_rows_add_nested(cursor, span, at);
    } else {
        swl_rows_add(cursor, span, at);
    }
}

SWL_HOT void begin_keyed(struct swl_span_cursor *cursor, const struct swl_entry *entry,
                         struct swl_stamp at, bool plain)
{
    struct swl_open *span = swl_pairing_begin_keyed(&cursor->pairing, entry, at);
    if (!span)
        return;
    swl_rows_note_keyed(cursor, span, swl_rows_label(cursor, entry->name));
    doubt_stamp(cursor, span, plain);
}

static void add_odd_keyed(struct swl_span_cursor *cursor, struct swl_open *span)
{
    swl_rows_add(cursor, span, cursor->placer.last.at);
    if (!span->traits.has_begin && cursor->knows_all && !cursor->lost &&
        !cursor->scope.catalog->meta.categories)
        note(&cursor->oddities.never_begun, span->label);
}

SWL_HOT void end_keyed(struct swl_span_cursor *cursor, const struct swl_entry *entry,
                       struct swl_stamp at, bool plain)
{
    struct swl_open *span = swl_pairing_end_keyed(&cursor->pairing, entry, at);
    doubt_stamp(cursor, span, plain);
    if (swl_rows_is_plain(cursor, span, at))
        swl_rows_add_keyed(cursor, span, at);
    else
        add_odd_keyed(cursor, span);
}

SWL_HOT void take_argument(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    const struct swl_label *label = swl_rows_label(cursor, entry->name);
    struct swl_argument argument = { label, (int64_t)entry->values[0], label->text_index };
    if (!swl_pairing_argue(&cursor->pairing, entry->values[1], argument))
        note(&cursor->oddities.too_many_arguments, label);
}

static void take_point(struct swl_span_cursor *cursor, const struct swl_entry *entry,
                       enum swl_span_kind kind)
{
    struct swl_open *point =
        swl_pairing_point(&cursor->pairing, kind, entry, cursor->placer.last.at);
    point->label = swl_rows_label(cursor, entry->name);
    if (kind == SWL_SPAN_HALF) {
        point->traits.has_end = entry->values[2] == SWL_SHARED_END;
        point->traits.has_begin = !point->traits.has_end;
    }
    doubt_stamp(cursor, point, false);
    cursor->holds_point = true;
    swl_placer_pause(&cursor->placer);
}

static void take_sample(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_sink *sink = cursor->sink;
    int64_t ns = swl_span_cursor_now(cursor);
    struct swl_sample sample = { cursor->track,
                                 swl_rows_label(cursor, entry->name),
                                 { entry->ticks, ns },
                                 (int64_t)entry->values[0] };
    swl_pairing_pass(&cursor->pairing);
    if (entry->kind == SWL_ENTRY_LINK) {
        if (sink->take_link && sink->status >= 0)
            sink->status = sink->take_link(sink->context, &sample, entry, cursor->pairing.launch);
    } else if (sink->take_sample && swl_rows_wants(cursor, sample.label) &&
               swl_is_within(cursor->from_ns, cursor->to_ns, ns, ns)) {
        swl_rows_flush(cursor);
        if (sink->status >= 0)
            sink->status = sink->take_sample(sink->context, &sample);
    }
}

/* An argument may have had to wait for room, so a wait does not part it from its owner. */
static void take_wait(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_open *wait = &cursor->wait;
    swl_span_cursor_place(cursor, entry->ticks);
    if (!cursor->holds_point)
        swl_rows_settle(cursor);
    if (!cursor->holds_wait) {
        swl_open_start(wait, SWL_SPAN_WAIT, cursor->pairing.depth, SWL_UNNAMED, entry,
                       cursor->placer.last.at);
        wait->label = swl_rows_own_label(cursor, WAIT_NAME);
        doubt_stamp(cursor, wait, false);
    }
    swl_span_cursor_place(cursor, entry->values[0]);
    doubt_stamp(cursor, wait, false);
    cursor->wait_end = cursor->placer.last.at;
    cursor->holds_wait = true;
    if (cursor->holds_point)
        swl_placer_pause(&cursor->placer);
    else
        swl_rows_release(cursor);
}

static void take_loss(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    bool follows_stamp = cursor->stamped && !cursor->in_hole;
    int64_t before_ns = swl_span_cursor_now(cursor), now_ns = stamp(cursor, entry->ticks).ns;
    swl_rows_add_loss(cursor, entry->values[0], follows_stamp ? before_ns : now_ns, now_ns);
}

static void take_gap(struct swl_span_cursor *cursor)
{
    swl_rows_release(cursor);
    swl_pairing_give_up_all(&cursor->pairing);
    swl_span_cursor_open_hole(cursor, SWL_HOLE_CORRUPT, 0);
    swl_placer_resume(&cursor->placer, &cursor->placer.last);
    cursor->knows_all = false;
}

static void take_context(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &cursor->pairing;
    uint32_t depth = pairing->depth;
    bool relaunches = entry->has_task && (uint32_t)entry->task != pairing->launch;
    if (relaunches || (uint32_t)entry->values[1] != depth)
        swl_rows_release(cursor);
    if (relaunches) { /* A batch is of one launch. */
        swl_pairing_give_up_all(pairing);
        swl_rows_flush(cursor);
        depth = 0;
    }
    swl_pairing_context(pairing, entry);
    cursor->name_base = swl_name_cache_base(&cursor->scope, pairing->table_bits >> 16);
    if (pairing->depth > depth)
        swl_rows_await_unseen(cursor);
}

static void take_marker(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_stamp at = stamp(cursor, entry->ticks);
    if (entry->kind == SWL_ENTRY_BEGIN || entry->kind == SWL_ENTRY_SPAN)
        begin_nested(cursor, entry, at, false);
    if (entry->kind == SWL_ENTRY_SPAN)
        at = stamp(cursor, entry->values[0]);
    if (entry->kind == SWL_ENTRY_END || entry->kind == SWL_ENTRY_SPAN)
        end_nested(cursor, entry, at, false);
    else if (entry->kind == SWL_ENTRY_KEYED_BEGIN)
        begin_keyed(cursor, entry, at, false);
    else if (entry->kind == SWL_ENTRY_KEYED_END)
        end_keyed(cursor, entry, at, false);
    else if (entry->kind == SWL_ENTRY_INSTANT || swl_entry_is_half(entry))
        take_point(cursor, entry, swl_entry_is_half(entry) ? SWL_SPAN_HALF : SWL_SPAN_INSTANT);
    else if (entry->kind != SWL_ENTRY_BEGIN)
        take_sample(cursor, entry);
}

/* Takes the entry by value, so that the caller's stays in registers. */
static __attribute__((noinline)) void take_any(struct swl_span_cursor *cursor,
                                               struct swl_entry entry)
{
    switch (entry.kind) {
    case SWL_ENTRY_ARG:
        take_argument(cursor, &entry);
        break;
    case SWL_ENTRY_CONTEXT:
        take_context(cursor, &entry);
        break;
    case SWL_ENTRY_LOSS:
        take_loss(cursor, &entry);
        break;
    case SWL_ENTRY_WAIT:
        take_wait(cursor, &entry);
        break;
    case SWL_ENTRY_WINDOW:
        swl_placer_window(&cursor->placer, (int64_t)entry.values[0], (int64_t)entry.values[1]);
        break;
    case SWL_ENTRY_GAP:
        take_gap(cursor);
        break;
    default:
        take_marker(cursor, &entry);
    }
}

/* A begin and its end with nothing between need not visit the stack. False if it is not plain. */
SWL_HOT bool take_whole(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_placer *placer = &cursor->placer;
    if (SWL_RARELY(!swl_placer_reaches(placer, entry->ticks) ||
                   !swl_placer_reaches(placer, entry->values[0])))
        return false;
    struct swl_open span = { .label = swl_rows_label(cursor, entry->name) };
    struct swl_stamp end = swl_placer_on_line(placer, entry->values[0]);
    swl_open_start(&span, SWL_SPAN_NESTED, cursor->pairing.depth, 0, entry,
                   swl_placer_on_line(placer, entry->ticks));
    if (!swl_rows_is_plain(cursor, &span, end))
        return false;
    placer->last.at = end;
    swl_pairing_pass(&cursor->pairing);
    swl_rows_add_nested(cursor, &span, end);
    return true;
}

/* `kind` is a constant at each call. False if the entry is left to take_any(). */
SWL_HOT bool take_common(struct swl_span_cursor *cursor, enum swl_entry_kind kind,
                         const struct swl_entry *entry)
{
    if (kind == SWL_ENTRY_ARG) {
        take_argument(cursor, entry);
        return true;
    }
    if (SWL_RARELY(!swl_placer_reaches(&cursor->placer, entry->ticks)))
        return false;
    struct swl_stamp at = cursor->placer.last.at =
        swl_placer_on_line(&cursor->placer, entry->ticks);
    if (kind == SWL_ENTRY_BEGIN)
        begin_nested(cursor, entry, at, true);
    else if (kind == SWL_ENTRY_END)
        end_nested(cursor, entry, at, true);
    else if (kind == SWL_ENTRY_KEYED_BEGIN)
        begin_keyed(cursor, entry, at, true);
    else
        end_keyed(cursor, entry, at, true);
    return true;
}

#define COMMON(kind)                                          \
    case kind:                                                \
        next = swl_unpack_rest(&packing, next, kind, &entry); \
        if (next <= end && take_common(cursor, kind, &entry)) \
            continue;                                         \
        break

int swl_span_cursor_read(struct swl_span_cursor *cursor, struct swl_entries *entries)
{
    struct swl_packing packing = entries->packing;
    const uint8_t *at = entries->at, *end = entries->end, *next;
    if (cursor->sink->status < 0)
        return cursor->sink->status;
    /* The zeros after the entries are no kind, and end the loop. */
    for (;; at = next) {
        struct swl_entry entry;
        unsigned op = *at;
        next = swl_unpack_identity(&packing, at + 1, op, &entry);
        if (op & SWL_OP_SHORT_SPAN) {
            next = swl_unpack_short_span(&packing, next, op, &entry);
            if (next <= end && take_whole(cursor, &entry))
                continue;
        } else {
            switch (op & 15) {
                COMMON(SWL_ENTRY_BEGIN);
                COMMON(SWL_ENTRY_END);
                COMMON(SWL_ENTRY_KEYED_BEGIN);
                COMMON(SWL_ENTRY_KEYED_END);
                COMMON(SWL_ENTRY_ARG);
            case 0:
            case 15:
                next = end + 1;
                break;
            default:
                next = swl_unpack_rest(&packing, next, (enum swl_entry_kind)(op & 15), &entry);
            }
        }
        if (next > end)
            break;
        take_any(cursor, entry);
    }
    entries->at = at;
    swl_rows_flush(cursor);
    return cursor->sink->status;
}
