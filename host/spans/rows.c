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
    for (size_t i = 0; i < sink->sample_count && sink->status >= 0; i++)
        sink->status = sink->take_sample(sink->context, &sink->samples[i]);
    sink->sample_count = 0;
    swl_batch_clear(batch);
}

static const struct swl_label *or_stand_in(struct swl_span_cursor *cursor,
                                           const struct swl_label *label)
{
    static const struct swl_label stand_in = { .text = "", .category = "" };
    cursor->pairing.out_of_memory |= !label;
    return label ? label : &stand_in;
}

const struct swl_label *swl_rows_label(struct swl_span_cursor *cursor, uint32_t name)
{
    uint64_t key = swl_name_cache_base(&cursor->scope, name >> 16) + (name & 0xffff);
    struct swl_cached_name *cached = &cursor->sink->cache[key % SWL_NAME_CACHE];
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

/* Leaves what only some kinds have to its caller, who then calls end_row(). */
static size_t start_row(struct swl_span_cursor *cursor, const struct swl_open *span,
                        struct swl_stamp end, int64_t inside_ns)
{
    struct swl_batch *batch = &cursor->sink->batch;
    size_t row = batch->count;
    swl_batch_set(batch, row, span->label, span->traits, span->task, span->begin, end, inside_ns);
    return row;
}

static void end_row(struct swl_span_cursor *cursor, const struct swl_argument *arguments,
                    size_t count)
{
    struct swl_batch *batch = &cursor->sink->batch;
    if (!swl_batch_end_row(batch, arguments, count))
        cursor->pairing.out_of_memory = true;
    if (batch->count == SWL_BATCH_ROWS)
        swl_rows_flush(cursor);
}

static void announce(struct swl_span_cursor *cursor)
{
    while (cursor->announced < swl_pairing_depth(&cursor->pairing)) {
        struct swl_open *span = &cursor->pairing.root[++cursor->announced];
        if (!swl_rows_announces(cursor, span))
            continue;
        span->traits.phase = SWL_PHASE_START;
        start_row(cursor, span, span->begin, 0);
        end_row(cursor, NULL, 0);
        span->traits.phase = SWL_PHASE_FINISH;
    }
}

/* A nested span has left the stack, and the next at its depth has not had its turn. */
static void note_depth(struct swl_span_cursor *cursor)
{
    if (cursor->sink->wants_starts)
        cursor->announced = SWL_MIN(cursor->announced, swl_pairing_depth(&cursor->pairing));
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
    if (!shown)
        return;
    cursor->sink->batch.flight_ns[start_row(cursor, span, end, inside_ns)] = flight_ns;
    end_row(cursor, span->arguments.items, span->arguments.count);
}

static void add_nested(struct swl_span_cursor *cursor, const struct swl_open *span,
                       struct swl_stamp end, int64_t inside_ns, bool shown)
{
    bool counts = shown && span->traits.state == SWL_SPAN_CLOSED;
    int64_t same_name_ns = span->traits.recurs ? span->same_name_ns : 0;
    note_depth(cursor);
    swl_rows_pass_up(cursor->pairing.top, span->label, inside_ns, counts ? inside_ns : same_name_ns,
                     counts ? inside_ns : span->same_category_ns);
    if (!shown && span->traits.phase != SWL_PHASE_FINISH)
        return;
    announce(cursor);
    struct swl_batch *batch = &cursor->sink->batch;
    size_t row = start_row(cursor, span, end, inside_ns);
    batch->self_ns[row] = SWL_MAX(inside_ns - span->children_ns, 0);
    batch->same_name_ns[row] = SWL_MIN(same_name_ns, inside_ns);
    batch->same_category_ns[row] = SWL_MIN(span->same_category_ns, inside_ns);
    end_row(cursor, span->arguments.items, span->arguments.count);
}

void swl_rows_add(struct swl_span_cursor *cursor, struct swl_open *span, struct swl_stamp end)
{
    if (!span->traits.has_begin && span->name != SWL_UNNAMED)
        span->label = swl_rows_label(cursor, span->name);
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
                          enum swl_span_state state, struct swl_stamp stand_in)
{
    span->traits.begin_ambiguous |= span->traits.state == SWL_SPAN_AMBIGUOUS;
    span->traits.state = (uint8_t)state;
    span->traits.has_end = false;
    if (span->traits.has_begin || state == SWL_SPAN_OPEN) {
        if (!span->traits.has_begin)
            span->label = swl_rows_own_label(cursor, UNSEEN_NAME);
        stand_in.ticks = 0;
        swl_rows_add(cursor, span, stand_in);
    } else { /* With neither end seen, there is nothing to tell. */
        note_depth(cursor);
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
    for (uint32_t i = 1; i <= swl_pairing_depth(&cursor->pairing) && !hole.in_span; i++) {
        const struct swl_open *span = &cursor->pairing.root[i];
        hole.in_span = span->traits.has_begin && swl_rows_wants(cursor, span->label);
    }
    announce(cursor);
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
    for (uint32_t i = swl_pairing_depth(&cursor->pairing);
         i && !cursor->pairing.root[i].traits.has_begin; i--) {
        struct swl_open *span = &cursor->pairing.root[i];
        span->label = &nobody;
        span->children_ns = span->same_category_ns = 0;
        span->traits.recurs = false;
        span->around = 0;
        span->begin = cursor->placer.last.at;
    }
    cursor->has_unstamped = true;
}

static void stamp_unseen(struct swl_span_cursor *cursor)
{
    struct swl_open *root = cursor->pairing.root;
    uint32_t unseen = 0;
    while (unseen < swl_pairing_depth(&cursor->pairing) && !root[unseen + 1].traits.has_begin)
        unseen++;
    struct swl_stamp stand_in = cursor->placer.last.at;
    if (unseen < swl_pairing_depth(&cursor->pairing))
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
