#include "spans/plain.h"

#include "spans/rows.h"

/* Until the run is over, the spans that it begins are `on_line`, and have no bound of their own. */
#define ON_LINE (SWL_TRAITS(.on_line = true).word)

/* A step changes it only once it knows that it can take its entry. */
struct run {
    struct swl_span_cursor *cursor;
    struct swl_sink *sink;
    const uint8_t *at;
    struct swl_packing packing;
    uint64_t room; /* how far the ticks may still go on the line */
    size_t row;
    bool selects, starts; /* constants: what the sink asks for */
};

static __attribute__((noinline)) const struct swl_label *meet(struct swl_span_cursor *cursor,
                                                              uint16_t number)
{
    struct swl_sink *sink = cursor->sink;
    const struct swl_label *label = swl_rows_label(cursor, cursor->pairing.table_bits | number);
    uint16_t *met = cursor->pairing.out_of_memory ? NULL : swl_array_push(&sink->met);
    return met ? sink->by_number[*met = number] = label : NULL;
}

/* NULL when memory is out. */
SWL_HOT const struct swl_label *label_of(const struct run *run, uint16_t number)
{
    const struct swl_label *label = run->sink->by_number[number];
    return SWL_RARELY(!label) ? meet(run->cursor, number) : label;
}

/* Widens the batch's bound to all stamps since the run began. */
static void cover_errors(struct swl_span_cursor *cursor, uint64_t ticks)
{
    const struct swl_placer *placer = &cursor->placer;
    int64_t *most_ns = &cursor->sink->batch.most_error_ns;
    *most_ns = SWL_MAX(*most_ns, placer->last.at.error_ns);
    *most_ns = SWL_MAX(*most_ns, swl_error_line_at(&placer->error_line, ticks));
}

static __attribute__((noinline)) void hand_on(struct swl_span_cursor *cursor, uint64_t ticks)
{
    cursor->sink->batch.count = SWL_BATCH_ROWS;
    cover_errors(cursor, ticks);
    swl_rows_flush(cursor);
}

SWL_HOT void start_row(struct run *run, const struct swl_open *span, struct swl_moment end)
{
    struct swl_batch *batch = &run->sink->batch;
    batch->label[run->row] = span->label;
    batch->traits[run->row].word = span->traits.word;
    batch->task[run->row] = span->task;
    batch->begin_ticks[run->row] = span->begin.ticks;
    batch->begin_ns[run->row] = span->begin.ns;
    batch->end_ticks[run->row] = end.ticks;
    batch->end_ns[run->row] = end.ns;
}

SWL_HOT void end_row(struct run *run, uint64_t ticks, int64_t inside_ns, int64_t self_ns,
                     int64_t name_ns, int64_t category_ns)
{
    struct swl_batch *batch = &run->sink->batch;
    batch->inside_ns[run->row] = inside_ns;
    batch->self_ns[run->row] = self_ns;
    batch->name_ns[run->row] = name_ns;
    batch->category_ns[run->row] = category_ns;
    batch->first_argument[++run->row] = batch->arguments.count;
    if (SWL_RARELY(run->row == SWL_BATCH_ROWS)) {
        hand_on(run->cursor, ticks);
        run->row = 0;
    }
}

SWL_HOT bool has_room_for_arguments(const struct run *run, const struct swl_open *span)
{
    const struct swl_batch *batch = &run->sink->batch;
    return !span->arguments.count ||
           batch->arguments.count + span->arguments.count <= batch->arguments.capacity;
}

SWL_HOT void copy_arguments(struct run *run, const struct swl_open *span)
{
    struct swl_batch *batch = &run->sink->batch;
    size_t count = span->arguments.count;
    if (!count)
        return;
    struct swl_argument *to = batch->arguments.items + batch->arguments.count;
    batch->arguments.count += count;
    to[0] = span->arguments.items[0];
    while (SWL_RARELY(--count))
        to[count] = span->arguments.items[count];
}

/* Whether a span that began in this run can end in it as it is. */
SWL_HOT bool is_plain(const struct run *run, const struct swl_open *span, struct swl_moment end)
{
    const struct swl_span_cursor *cursor = run->cursor;
    if (SWL_RARELY(!span->traits.on_line))
        return false;
    if (run->selects && SWL_RARELY(span->label->left_out || span->begin.ns <= cursor->from_ns ||
                                   end.ns >= cursor->to_ns))
        return false;
    return !SWL_RARELY(!has_room_for_arguments(run, span));
}

SWL_HOT void announce(struct run *run, uint32_t depth, uint64_t ticks)
{
    struct swl_span_cursor *cursor = run->cursor;
    struct swl_batch *batch = &run->sink->batch;
    if (!run->starts || (run->selects && !run->sink->wants_starts))
        return;
    for (uint32_t done = cursor->announced; done < depth;) {
        struct swl_open *span = &cursor->pairing.root[++done];
        if (SWL_RARELY(run->selects ? !swl_rows_announces(cursor, span) : !span->traits.has_begin))
            continue;
        start_row(run, span, (struct swl_moment){ span->begin.ticks, span->begin.ns });
        batch->traits[run->row].phase = SWL_PHASE_START;
        batch->error_ns[run->row] = span->begin.error_ns;
        span->traits.phase = SWL_PHASE_FINISH;
        end_row(run, ticks, 0, 0, 0, 0);
    }
    cursor->announced = depth;
}

/* The span is not on the stack. */
SWL_HOT void put_nested(struct run *run, const struct swl_open *span, struct swl_moment end)
{
    int64_t ns = end.ns - span->begin.ns;
    swl_rows_pass_up(run->cursor->pairing.top, span->label, ns, ns, ns);
    announce(run, span->traits.depth, end.ticks);
    start_row(run, span, end);
    copy_arguments(run, span);
    end_row(run, end.ticks, ns, ns - span->children_ns, ns - span->same_name_ns,
            ns - span->same_category_ns);
}

SWL_HOT struct swl_moment moment_of(const struct run *run, uint64_t ticks)
{
    return (struct swl_moment){ ticks, swl_placer_line_ns(&run->cursor->placer, ticks) };
}

SWL_HOT void stamp_begin(const struct run *run, struct swl_open *span, uint64_t ticks)
{
    span->traits.word |= ON_LINE;
    span->begin.ticks = ticks;
    span->begin.ns = moment_of(run, ticks).ns;
}

SWL_HOT bool take_begin(struct run *run, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &run->cursor->pairing;
    const struct swl_label *label = label_of(run, entry->name);
    if (SWL_RARELY(!label || pairing->top == pairing->ceiling))
        return false;
    struct swl_open *span = swl_pairing_push(pairing, entry);
    stamp_begin(run, span, entry->ticks);
    swl_rows_note_nested(span, label);
    return true;
}

SWL_HOT bool take_end(struct run *run, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &run->cursor->pairing;
    struct swl_moment end = moment_of(run, entry->ticks);
    if (SWL_RARELY(!swl_pairing_matches(pairing, entry->name)) || !is_plain(run, pairing->top, end))
        return false;
    put_nested(run, swl_pairing_pop(pairing), end);
    return true;
}

SWL_HOT bool take_keyed_begin(struct run *run, const struct swl_entry *entry)
{
    const struct swl_label *label = label_of(run, entry->name);
    struct swl_open **vacancy = swl_pairing_vacancy(&run->cursor->pairing, entry);
    if (SWL_RARELY(!label || !vacancy))
        return false;
    struct swl_open *span = swl_pairing_insert(&run->cursor->pairing, vacancy, entry);
    stamp_begin(run, span, entry->ticks);
    swl_rows_note_keyed(run->cursor, span, label);
    return true;
}

/* No loss has come since the run began. */
SWL_HOT bool take_keyed_end(struct run *run, const struct swl_entry *entry)
{
    struct swl_span_cursor *cursor = run->cursor;
    struct swl_moment end = moment_of(run, entry->ticks);
    struct swl_open **place = swl_pairing_match_keyed(&cursor->pairing, entry);
    if (!place || !is_plain(run, *place, end))
        return false;
    const struct swl_open *span = swl_pairing_remove(&cursor->pairing, place);
    int64_t ns = end.ns - span->begin.ns, since_ns = cursor->flight_mark_ns;
    swl_pairing_pass(&cursor->pairing);
    run->sink->batch.flight_ns[run->row] =
        end.ns - (run->selects ? SWL_MAX(since_ns, cursor->from_ns) : since_ns);
    cursor->flight_mark_ns = end.ns;
    cursor->in_flight--;
    start_row(run, span, end);
    copy_arguments(run, span);
    end_row(run, end.ticks, ns, 0, ns, ns);
    return true;
}

/* A span or an instant with nothing inside need not visit the stack. */
SWL_HOT bool take_whole(struct run *run, const struct swl_entry *entry, enum swl_span_kind kind,
                        uint64_t end_ticks)
{
    struct swl_pairing *pairing = &run->cursor->pairing;
    struct swl_open span = { .label = label_of(run, entry->name) };
    struct swl_moment end = moment_of(run, end_ticks);
    /* The root's depth is -1, so this is one more than the top's. */
    uint64_t deeper = SWL_TRAITS(.depth = 1).word + SWL_TRAITS(.kind = (uint8_t)kind).word;
    swl_open_start(&span, SWL_TRAITS(.word = pairing->top->fresh.word + deeper), 0, entry);
    stamp_begin(run, &span, entry->ticks);
    if (SWL_RARELY(!span.label) || !is_plain(run, &span, end))
        return false;
    swl_pairing_pass(pairing);
    put_nested(run, &span, end);
    return true;
}

SWL_HOT bool take_argument(struct run *run, const struct swl_entry *entry)
{
    const struct swl_label *label = label_of(run, entry->name);
    return label && swl_pairing_argue(&run->cursor->pairing,
                                      swl_pairing_owner(&run->cursor->pairing, entry->values[1]),
                                      swl_rows_argument(run->cursor, label, entry->values[0]));
}

/* Whether the entry with that op is a marker, after which no argument is for the one before. */
static bool is_marker(unsigned op)
{
    return op & SWL_OP_SHORT_SPAN || (op & 15) - 1 < SWL_ENTRY_LINK;
}

SWL_HOT bool take_entry(struct run *run, const struct swl_entry *entry, const uint8_t *next)
{
    switch (entry->kind) {
    case SWL_ENTRY_BEGIN:
        return take_begin(run, entry);
    case SWL_ENTRY_END:
        return take_end(run, entry);
    case SWL_ENTRY_KEYED_BEGIN:
        return take_keyed_begin(run, entry);
    case SWL_ENTRY_KEYED_END:
        return take_keyed_end(run, entry);
    case SWL_ENTRY_SPAN:
        return take_whole(run, entry, SWL_SPAN_NESTED, entry->values[0]);
    case SWL_ENTRY_INSTANT:
        return is_marker(*next) && take_whole(run, entry, SWL_SPAN_INSTANT, entry->ticks);
    case SWL_ENTRY_ARG:
        return take_argument(run, entry);
    default: /* a counter or a link, unless somebody wants it */
        if (entry->kind == SWL_ENTRY_LINK ? run->sink->take_link || swl_entry_is_half(entry)
                                          : run->sink->take_sample != NULL)
            return false;
        swl_pairing_pass(&run->cursor->pairing);
        return true;
    }
}

/* `kind` and `flags` are constants: the op's kind, or SWL_ENTRY_SPAN, and what it says of names and
 * tasks. */
SWL_HOT bool take(struct run *run, enum swl_entry_kind kind, unsigned flags)
{
    struct swl_packing packing = run->packing;
    struct swl_entry entry;
    const uint8_t *next = swl_unpack_identity(&packing, run->at + 1, flags, &entry);
    next = kind == SWL_ENTRY_SPAN ? swl_unpack_short_span(&packing, next, *run->at, &entry)
                                  : swl_unpack_rest(&packing, next, kind, &entry);
    if (SWL_RARELY(
            __builtin_sub_overflow(run->room, packing.ticks - run->packing.ticks, &run->room)) ||
        SWL_RARELY(!take_entry(run, &entry, next)))
        return false;
    run->packing = packing;
    run->at = next;
    return true;
}

/* Each op that is taken has code of its own. X takes its label, its kind and its flags. */
#define ANY_NAME(X, id, kind, flags) X(id, kind, flags) X(id##_named, kind, (flags) | SWL_OP_NAME)
#define WITH_TASK(X, id, kind)                             \
    ANY_NAME(X, id##_in_step, kind, SWL_OP_TASK_SAME_STEP) \
    ANY_NAME(X, id##_stepping, kind, SWL_OP_TASK_STEP)
/* clang-format off */
#define OPS(X)                                         \
    ANY_NAME(X, span, SWL_ENTRY_SPAN, 0)               \
    WITH_TASK(X, span, SWL_ENTRY_SPAN)                 \
    ANY_NAME(X, begin, SWL_ENTRY_BEGIN, 0)             \
    WITH_TASK(X, begin, SWL_ENTRY_BEGIN)               \
    ANY_NAME(X, end, SWL_ENTRY_END, 0)                 \
    WITH_TASK(X, keyed_begin, SWL_ENTRY_KEYED_BEGIN)   \
    WITH_TASK(X, keyed_end, SWL_ENTRY_KEYED_END)       \
    ANY_NAME(X, argument, SWL_ENTRY_ARG, 0)            \
    ANY_NAME(X, instant, SWL_ENTRY_INSTANT, 0)         \
    ANY_NAME(X, counter, SWL_ENTRY_COUNTER, 0)         \
    WITH_TASK(X, link, SWL_ENTRY_LINK)
/* clang-format on */
#define FIRST_OP(kind, flags) (((kind) == SWL_ENTRY_SPAN ? SWL_OP_SHORT_SPAN : (kind)) | (flags))
#define CASE(id, kind, flags)                                                              \
    case FIRST_OP(kind, flags)... FIRST_OP(kind, flags) + 15 * ((kind) == SWL_ENTRY_SPAN): \
        if (take(&run, kind, flags))                                                       \
            continue;                                                                      \
        break;

/* The zeros after the entries are no op, and end the loop. Its caller sees if it went too far. */
SWL_HOT void read_run(struct swl_span_cursor *cursor, struct swl_entries *entries, bool selects,
                      bool starts)
{
    struct run run = { cursor,
                       cursor->sink,
                       entries->at,
                       entries->packing,
                       cursor->placer.line_end - entries->packing.ticks - 1,
                       cursor->sink->batch.count,
                       selects,
                       starts };
    for (;;) {
        switch (*run.at) {
            OPS(CASE)
        case 0:
        case UINT8_MAX:
            __asm__(""); /* keeps these apart from the default, so that no range is checked */
            break;
        default:
            break;
        }
        break;
    }
    entries->at = run.at;
    entries->packing = run.packing;
    run.sink->batch.count = run.row;
}

static __attribute__((noinline)) void read_every(struct swl_span_cursor *cursor,
                                                 struct swl_entries *entries)
{
    read_run(cursor, entries, false, false);
}

static __attribute__((noinline)) void read_chosen(struct swl_span_cursor *cursor,
                                                  struct swl_entries *entries)
{
    read_run(cursor, entries, true, true);
}

static __attribute__((noinline)) void read_with_starts(struct swl_span_cursor *cursor,
                                                       struct swl_entries *entries)
{
    read_run(cursor, entries, false, true);
}

static bool is_ready(const struct swl_span_cursor *cursor, const struct swl_entries *entries)
{
    const struct swl_placer *placer = &cursor->placer;
    return placer->line_end != placer->last.at.ticks &&
           entries->packing.ticks == placer->last.at.ticks && entries->at < entries->end &&
           !cursor->holds_point && !cursor->in_hole && !cursor->has_unstamped;
}

static void prepare_sink(struct swl_span_cursor *cursor)
{
    struct swl_sink *sink = cursor->sink;
    uint64_t name_base = swl_name_cache_base(&cursor->scope, cursor->pairing.table_bits >> 16);
    while (sink->name_base != name_base && sink->met.count)
        sink->by_number[sink->met.items[--sink->met.count]] = NULL;
    sink->name_base = name_base;
    if (memcmp(&sink->batch.line, &cursor->placer.error_line, sizeof sink->batch.line) != 0)
        swl_rows_flush(cursor);
    sink->batch.line = cursor->placer.error_line;
}

static void take_off_line(const struct swl_placer *placer, struct swl_open *span)
{
    span->begin.error_ns = swl_error_line_at(&placer->error_line, span->begin.ticks);
    span->traits.on_line = false;
}

void swl_plain_read(struct swl_span_cursor *cursor, struct swl_entries *entries)
{
    struct swl_pairing *pairing = &cursor->pairing;
    if (!is_ready(cursor, entries))
        return;
    prepare_sink(cursor);
    if (cursor->sink->selects || cursor->from_ns != INT64_MIN || cursor->to_ns != INT64_MAX)
        read_chosen(cursor, entries);
    else if (cursor->sink->wants_starts)
        read_with_starts(cursor, entries);
    else
        read_every(cursor, entries);
    cover_errors(cursor, entries->packing.ticks);
    swl_placer_next(&cursor->placer, entries->packing.ticks);
    for (struct swl_open *span = pairing->top; span->traits.on_line; span--)
        take_off_line(&cursor->placer, span);
    for (struct swl_open *span = pairing->newest; span && span->traits.on_line; span = span->older)
        take_off_line(&cursor->placer, span);
}
