/* What each kind of entry does to a track. */
#include "spans/plain.h"
#include "spans/rows.h"
#include "swl_region.h"

#include <stdlib.h>
#include <sys/mman.h>

#define WAIT_NAME "waiting for room"

struct swl_sink *swl_sink_open(struct swl_labels *labels, struct swl_error *error)
{
    /* Most of it is never touched, and calloc() would clear it all. */
    struct swl_sink *sink =
        mmap(NULL, sizeof *sink, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (sink == MAP_FAILED)
        return NULL;
    sink->labels = labels;
    sink->error = error;
    swl_batch_clear(&sink->batch);
    return sink;
}

void swl_sink_close(struct swl_sink *sink)
{
    if (!sink)
        return;
    free(sink->batch.arguments.items);
    free(sink->met.items);
    munmap(sink, sizeof *sink);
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
    swl_rows_add_unended(cursor, span, SWL_SPAN_PARTIAL, cursor->placer.last.at);
}

static bool is_alias(struct swl_pairing *pairing, const struct swl_open *span, uint32_t name)
{
    struct swl_span_cursor *cursor = (struct swl_span_cursor *)pairing;
    bool same = swl_rows_label(cursor, name) == span->label;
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
    if (!swl_pairing_prepare(&cursor->pairing))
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

static const struct swl_label *label_of(struct swl_span_cursor *cursor,
                                        const struct swl_entry *entry)
{
    return swl_rows_label(cursor, cursor->pairing.table_bits | entry->name);
}

static void doubt_stamp(const struct swl_span_cursor *cursor, struct swl_open *span)
{
    if (cursor->placer.last.ambiguous)
        swl_doubt(span, SWL_SPAN_AMBIGUOUS);
}

/* Gives a span that the machine has just begun the last stamp. False if there is none. */
static bool stamp_begin(const struct swl_span_cursor *cursor, struct swl_open *span)
{
    if (!span)
        return false;
    span->begin = cursor->placer.last.at;
    doubt_stamp(cursor, span);
    return true;
}

static void take_begin(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_open *span = swl_pairing_begin(&cursor->pairing, entry);
    if (stamp_begin(cursor, span))
        swl_rows_note_nested(span, label_of(cursor, entry));
}

static void take_keyed_begin(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_open *span = swl_pairing_begin_keyed(&cursor->pairing, entry);
    if (stamp_begin(cursor, span))
        swl_rows_note_keyed(cursor, span, label_of(cursor, entry));
}

static void take_end(struct swl_span_cursor *cursor, struct swl_open *span)
{
    bool alone = span == &cursor->pairing.alone;
    if (alone)
        span->begin = cursor->placer.last.at;
    doubt_stamp(cursor, span);
    swl_rows_add(cursor, span, cursor->placer.last.at);
    if (alone && span->traits.kind == SWL_SPAN_KEYED && cursor->knows_all && !cursor->lost &&
        !swl_label_is_masked(&cursor->scope, span->label))
        note(&cursor->oddities.never_begun, span->label);
}

/* A leaf that held a marker has its end's stamp for a begin, and that end has no name. */
static void take_nested_end(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_open *span = swl_pairing_end(&cursor->pairing, entry);
    if (entry->name == SWL_MAX_NAMES && span->traits.state == SWL_SPAN_UNCERTAIN &&
        span->begin.ticks == entry->ticks)
        note(&cursor->oddities.no_leaf, span->label);
    take_end(cursor, span);
}

static void take_argument(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    const struct swl_label *label = label_of(cursor, entry);
    if (!cursor->pairing.out_of_memory &&
        !swl_pairing_argue(&cursor->pairing, swl_pairing_owner(&cursor->pairing, entry->values[1]),
                           swl_rows_argument(label, entry->values[0])))
        note(&cursor->oddities.too_many_arguments, label);
}

static void take_point(struct swl_span_cursor *cursor, const struct swl_entry *entry,
                       enum swl_span_kind kind)
{
    struct swl_open *point = swl_pairing_point(&cursor->pairing, kind, entry);
    point->label = label_of(cursor, entry);
    if (kind == SWL_SPAN_HALF) {
        point->traits.has_end = entry->values[2] == SWL_SHARED_END;
        point->traits.has_begin = !point->traits.has_end;
    }
    cursor->holds_point = stamp_begin(cursor, point);
}

static void take_sample(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    struct swl_sink *sink = cursor->sink;
    int64_t ns = swl_span_cursor_now(cursor);
    struct swl_sample sample = {
        cursor->track, label_of(cursor, entry), { entry->ticks, ns }, (int64_t)entry->values[0]
    };
    swl_pairing_pass(&cursor->pairing);
    if (entry->kind == SWL_ENTRY_LINK) {
        if (sink->take_link && sink->status >= 0)
            sink->status = sink->take_link(sink->context, &sample, entry, cursor->pairing.launch);
    } else if (sink->take_sample && swl_rows_wants(cursor, sample.label) &&
               swl_is_within(cursor->from_ns, cursor->to_ns, ns, ns)) {
        sink->samples[sink->sample_count++] = sample;
        if (sink->sample_count == SWL_BATCH_ROWS)
            swl_rows_flush(cursor);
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
        stamp_begin(cursor, swl_open_start(
                                wait, swl_whole(SWL_SPAN_WAIT, swl_pairing_depth(&cursor->pairing)),
                                SWL_UNNAMED, entry));
        wait->label = swl_rows_own_label(cursor, WAIT_NAME);
    }
    swl_span_cursor_place(cursor, entry->values[0]);
    doubt_stamp(cursor, wait);
    cursor->wait_end = cursor->placer.last.at;
    cursor->holds_wait = true;
    if (!cursor->holds_point)
        swl_rows_release(cursor);
}

static void take_loss(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    bool follows_stamp = cursor->stamped && !cursor->in_hole;
    int64_t before_ns = swl_span_cursor_now(cursor), now_ns = stamp(cursor, entry->ticks).ns;
    swl_pairing_doubt_uncounted(&cursor->pairing);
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
    uint32_t depth = swl_pairing_depth(pairing);
    bool relaunches = entry->has_task && (uint32_t)entry->task != pairing->launch;
    if (relaunches || (uint32_t)entry->values[1] != depth)
        swl_rows_release(cursor);
    if (relaunches) { /* A batch is of one launch. */
        swl_pairing_give_up_all(pairing);
        swl_rows_flush(cursor);
        depth = 0;
    }
    swl_pairing_context(pairing, entry);
    if (swl_pairing_depth(pairing) > depth)
        swl_rows_await_unseen(cursor);
}

static void take_marker(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    stamp(cursor, entry->ticks);
    switch (entry->kind) {
    case SWL_ENTRY_BEGIN:
        take_begin(cursor, entry);
        break;
    case SWL_ENTRY_SPAN:
        take_begin(cursor, entry);
        stamp(cursor, entry->values[0]);
        __attribute__((fallthrough));
    case SWL_ENTRY_END:
        take_nested_end(cursor, entry);
        break;
    case SWL_ENTRY_KEYED_BEGIN:
        take_keyed_begin(cursor, entry);
        break;
    case SWL_ENTRY_KEYED_END:
        take_end(cursor, swl_pairing_end_keyed(&cursor->pairing, entry));
        break;
    default:
        if (entry->kind == SWL_ENTRY_INSTANT || swl_entry_is_half(entry))
            take_point(cursor, entry, swl_entry_is_half(entry) ? SWL_SPAN_HALF : SWL_SPAN_INSTANT);
        else
            take_sample(cursor, entry);
    }
}

static void take(struct swl_span_cursor *cursor, const struct swl_entry *entry)
{
    switch (entry->kind) {
    case SWL_ENTRY_ARG:
        take_argument(cursor, entry);
        break;
    case SWL_ENTRY_CONTEXT:
        take_context(cursor, entry);
        break;
    case SWL_ENTRY_LOSS:
        take_loss(cursor, entry);
        break;
    case SWL_ENTRY_WAIT:
        take_wait(cursor, entry);
        break;
    case SWL_ENTRY_WINDOW:
        swl_placer_window(&cursor->placer, (int64_t)entry->values[0], (int64_t)entry->values[1]);
        break;
    case SWL_ENTRY_GAP:
        take_gap(cursor);
        break;
    default:
        take_marker(cursor, entry);
    }
}

int swl_span_cursor_read(struct swl_span_cursor *cursor, struct swl_entries *entries)
{
    struct swl_entry entry;
    while (cursor->sink->status >= 0) {
        swl_plain_read(cursor, entries);
        if (!swl_entries_next(entries, &entry))
            break;
        take(cursor, &entry);
    }
    swl_rows_flush(cursor);
    return cursor->sink->status;
}
