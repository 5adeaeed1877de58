#include "spans/rows.h"

#define UNSEEN_NAME "(begin not seen)"

void swl_rows_flush(struct swl_span_cursor *cursor)
{
    struct swl_sink *sink = cursor->sink;
    struct swl_batch *batch = &sink->batch;
    if (cursor->pairing.out_of_memory && sink->status >= 0)
        sink->status = swl_fail_memory(sink->error);
    batch->track = cursor->track;
    batch->launch = cursor->pairing.launch;
    if (batch->count && sink->take_batch && sink->status >= 0)
        sink->status = sink->take_batch(sink->batch_context, batch);
    batch->count = batch->arguments.count = 0;
}

static const struct swl_label *or_stand_in(struct swl_span_cursor *cursor,
                                           const struct swl_label *label)
{
    static const struct swl_label stand_in = { .text = "", .category = "" };
    cursor->pairing.out_of_memory |= !label;
    return label ? label : &stand_in;
}

const struct swl_label *swl_rows_load_label(struct swl_span_cursor *cursor, uint32_t name)
{
    uint64_t key = swl_name_cache_base(&cursor->scope, name >> 16) + (name & 0xffff);
    struct swl_cached_name *cached = &cursor->names[key % SWL_NAME_CACHE];
    if (cached->key != key)
        *cached = (struct swl_cached_name){
            key, or_stand_in(cursor, swl_labels_load(cursor->sink->labels, &cursor->scope, name))
        };
    return cached->label;
}

const struct swl_label *swl_rows_own_label(struct swl_span_cursor *cursor, const char *text)
{
    return or_stand_in(cursor, swl_labels_own(cursor->sink->labels, text));
}

void swl_rows_copy_arguments(struct swl_span_cursor *cursor, const struct swl_open *span)
{
    struct swl_batch *batch = &cursor->sink->batch;
    size_t at = batch->arguments.count, count = span->arguments.count;
    if (!swl_array_reserve(&batch->arguments, at + count)) {
        cursor->pairing.out_of_memory = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        batch->arguments.items[at + i] = span->arguments.items[i];
    batch->arguments.count = at + count;
}

void swl_rows_announce(struct swl_span_cursor *cursor)
{
    struct swl_batch *batch = &cursor->sink->batch;
    while (cursor->announced < cursor->pairing.depth) {
        struct swl_open *span = &cursor->pairing.root[++cursor->announced];
        if (!span->traits.has_begin || !swl_rows_wants(cursor, span->label) ||
            span->begin.ns > cursor->to_ns)
            continue;
        size_t row = swl_rows_start(cursor, span, span->begin, 0);
        batch->traits[row].phase = SWL_PHASE_START;
        span->traits.phase = SWL_PHASE_FINISH;
        swl_rows_end(cursor, &(struct swl_open){ 0 }, row, 0, 0, 0);
    }
}

static void add_keyed(struct swl_span_cursor *cursor, const struct swl_open *span,
                      struct swl_stamp end, int64_t inside_ns, bool shown)
{
    int64_t flight_ns = 0;
    if (span->traits.has_begin && swl_rows_wants(cursor, span->label)) {
        flight_ns = swl_inside_ns(cursor->from_ns, cursor->to_ns, cursor->flight_mark_ns, end.ns);
        cursor->in_flight--;
        /* What a span outside the window does not show is left to one that is in it. */
        if (shown)
            cursor->flight_mark_ns = SWL_MAX(cursor->flight_mark_ns, end.ns);
    }
    if (shown)
        swl_rows_put_keyed(cursor, span, end, inside_ns, flight_ns);
}

static void add_nested(struct swl_span_cursor *cursor, const struct swl_open *span,
                       struct swl_stamp end, int64_t inside_ns, bool shown)
{
    bool counts = shown && span->traits.state == SWL_SPAN_CLOSED;
    swl_rows_note_depth(cursor);
    swl_rows_pass_up(cursor->pairing.top, span->label, inside_ns,
                     counts ? inside_ns : span->same_name_ns,
                     counts ? inside_ns : span->same_category_ns);
    if (shown || span->traits.phase == SWL_PHASE_FINISH)
        swl_rows_put_nested(cursor, span, end, inside_ns);
}

void swl_rows_add(struct swl_span_cursor *cursor, struct swl_open *span, struct swl_stamp end)
{
    if (!span->traits.has_begin && span->name != SWL_UNNAMED)
        span->label = swl_rows_load_label(cursor, span->name);
    end.ns = SWL_MAX(end.ns, span->begin.ns);
    int64_t inside_ns = swl_inside_ns(cursor->from_ns, cursor->to_ns, span->begin.ns, end.ns);
    bool shown = swl_rows_wants(cursor, span->label) &&
                 swl_is_within(cursor->from_ns, cursor->to_ns, span->begin.ns, end.ns);
    if (span->traits.kind == SWL_SPAN_KEYED)
        add_keyed(cursor, span, end, inside_ns, shown);
    else
        add_nested(cursor, span, end, inside_ns, shown);
}

void swl_rows_add_unended(struct swl_span_cursor *cursor, struct swl_open *span,
                          enum swl_span_state state, int64_t end_ns)
{
    span->traits.state = (uint8_t)state;
    span->traits.has_end = false;
    if (span->traits.has_begin || state == SWL_SPAN_OPEN) {
        if (!span->traits.has_begin)
            span->label = swl_rows_own_label(cursor, UNSEEN_NAME);
        swl_rows_add(cursor, span, (struct swl_stamp){ 0, .ns = end_ns, span->begin.error_ns });
    } else { /* With neither end seen, there is nothing to tell. */
        swl_rows_note_depth(cursor);
    }
}

void swl_rows_release(struct swl_span_cursor *cursor)
{
    struct swl_open *point = &cursor->pairing.alone;
    if (cursor->holds_point && (point->traits.kind != SWL_SPAN_HALF || cursor->sink->wants_halves))
        swl_rows_add(cursor, point, point->begin);
    if (cursor->holds_wait)
        swl_rows_add(cursor, &cursor->wait, cursor->wait_end);
    if (cursor->holds_point)
        swl_pairing_pass(&cursor->pairing);
    cursor->holds_point = cursor->holds_wait = false;
}

static void add_hole(struct swl_span_cursor *cursor, struct swl_hole hole)
{
    struct swl_sink *sink = cursor->sink;
    if (!sink->take_hole || hole.end_ns < cursor->from_ns || hole.begin_ns > cursor->to_ns)
        return;
    hole.track = cursor->track;
    for (uint32_t i = 1; i <= cursor->pairing.depth && !hole.in_span; i++) {
        const struct swl_open *span = &cursor->pairing.root[i];
        hole.in_span = span->traits.has_begin && swl_rows_wants(cursor, span->label);
    }
    swl_rows_announce(cursor);
    swl_rows_flush(cursor);
    if (sink->status >= 0)
        sink->status = sink->take_hole(sink->context, &hole);
}

void swl_rows_add_loss(struct swl_span_cursor *cursor, uint64_t lost, int64_t begin_ns,
                       int64_t end_ns)
{
    if (lost <= cursor->lost)
        return;
    add_hole(cursor, (struct swl_hole){ NULL, SWL_HOLE_DROPPED, begin_ns, end_ns,
                                        lost - cursor->lost, .counted = true });
    cursor->lost = lost;
    swl_pairing_lose(&cursor->pairing, lost);
}

void swl_rows_await_unseen(struct swl_span_cursor *cursor)
{
    static const struct swl_label nobody = { .category_index = UINT32_MAX };
    for (uint32_t i = cursor->pairing.depth; i && !cursor->pairing.root[i].traits.has_begin; i--) {
        struct swl_open *span = &cursor->pairing.root[i];
        span->label = &nobody;
        span->children_ns = span->same_name_ns = span->same_category_ns = 0;
        span->around = 0;
        span->begin = cursor->placer.last.at;
    }
    cursor->has_unstamped = true;
    swl_placer_pause(&cursor->placer);
}

static void stamp_unseen(struct swl_span_cursor *cursor)
{
    struct swl_open *root = cursor->pairing.root;
    uint32_t unseen = 0;
    while (unseen < cursor->pairing.depth && !root[unseen + 1].traits.has_begin)
        unseen++;
    struct swl_stamp stand_in = cursor->placer.last.at;
    if (unseen < cursor->pairing.depth)
        stand_in.ns = root[unseen + 1].begin.ns;
    for (; unseen; unseen--)
        root[unseen].begin = stand_in;
}

void swl_rows_settle(struct swl_span_cursor *cursor)
{
    swl_rows_release(cursor);
    if (cursor->has_unstamped)
        stamp_unseen(cursor);
    cursor->has_unstamped = false;
    cursor->stamped = true;
    if (cursor->in_hole) {
        cursor->in_hole = false;
        cursor->hole.end_ns = swl_span_cursor_now(cursor);
        add_hole(cursor, cursor->hole);
    }
}
