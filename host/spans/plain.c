#include "spans/plain.h"

#include "spans/rows.h"

SWL_KEEP_STEPS_APART

/* Until the run is over, the spans that it begins are `on_line`, and have no bound of their own. */
#define ON_LINE (SWL_TRAITS(.on_line = true).word)

#define HAS_ARGUMENTS (SWL_TRAITS(.has_arguments = true).word)
#define RECURS (SWL_TRAITS(.recurs = true).word)

/* What every entry needs, and few enough for the registers. The rest is the sink's `run`. */
struct run {
    struct swl_span_cursor *cursor;
    struct swl_sink *sink;
    const uint8_t *at;
    uint64_t ticks;
    size_t op, name, row;
    bool selects, starts; /* constants: what the sink asks for */
};

/* Widens what the batch says of all its rows to all stamps since the run began. */
static void cover_run(struct swl_span_cursor *cursor, uint64_t ticks)
{
    const struct swl_placer *placer = &cursor->placer;
    struct swl_batch *batch = &cursor->sink->batch;
    batch->most_error_ns = SWL_MAX(batch->most_error_ns, placer->last.at.error_ns);
    batch->most_error_ns =
        SWL_MAX(batch->most_error_ns, swl_error_line_at(&placer->error_line, ticks));
    batch->earliest_ns = SWL_MIN(batch->earliest_ns, placer->last.at.ns);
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

SWL_HOT void end_row(struct run *run, int64_t inside_ns, int64_t self_ns)
{
    run->sink->batch.inside_ns[run->row] = inside_ns;
    run->sink->batch.self_ns[run->row++] = self_ns;
}

/* False if the batch has no room for them. */
SWL_HOT bool add_arguments(struct run *run, const struct swl_open *span)
{
    struct swl_batch *batch = &run->sink->batch;
    size_t count = span->arguments.count, first = batch->arguments.count;
    if (SWL_RARELY(first + count > batch->arguments.capacity))
        return false;
    batch->arguments.count = first + count;
    batch->first_argument[run->row] = (uint32_t)first;
    batch->argument_count[run->row] = (uint32_t)count;
    struct swl_argument *to = batch->arguments.items + first;
    to[0] = span->arguments.items[0];
    while (SWL_RARELY(--count))
        to[count] = span->arguments.items[count];
    return true;
}

SWL_HOT bool is_shown(const struct run *run, const struct swl_open *span, uint64_t end_ticks)
{
    const struct swl_span_cursor *cursor = run->cursor;
    return !run->selects ||
           !SWL_RARELY(!span->traits.on_line || span->label->left_out ||
                       span->begin.ns <= cursor->from_ns ||
                       swl_placer_line_ns(&cursor->placer, end_ticks) >= cursor->to_ns);
}

/* Whether a span began in this run, and so can end in it. If so, its row has been started on. */
SWL_HOT bool can_end(struct run *run, const struct swl_open *span)
{
    if (!SWL_RARELY((span->traits.sort & (ON_LINE | HAS_ARGUMENTS | RECURS)) != ON_LINE))
        return true;
    run->sink->batch.same_name_ns[run->row] = span->same_name_ns;
    return span->traits.on_line && (!span->traits.has_arguments || add_arguments(run, span));
}

/* Gives the spans around a row at that depth their starting rows. False if the batch fills up. */
SWL_HOT bool announce(struct run *run, uint32_t depth)
{
    struct swl_span_cursor *cursor = run->cursor;
    struct swl_batch *batch = &run->sink->batch;
    if (!run->starts || (run->selects && !run->sink->wants_starts))
        return true;
    while (cursor->announced < depth) {
        struct swl_open *span = &cursor->pairing.root[++cursor->announced];
        if (SWL_RARELY(run->selects ? !swl_rows_announces(cursor, span) : !span->traits.has_begin))
            continue;
        start_row(run, span, (struct swl_moment){ span->begin.ticks, span->begin.ns });
        batch->traits[run->row].phase = SWL_PHASE_START;
        batch->traits[run->row].has_arguments = false;
        batch->error_ns[run->row] = span->begin.error_ns;
        span->traits.phase = SWL_PHASE_FINISH;
        end_row(run, 0, 0);
        if (SWL_RARELY(run->row == SWL_BATCH_ROWS))
            return false;
    }
    return true;
}

SWL_HOT struct swl_moment moment_of(const struct run *run, uint64_t ticks)
{
    int64_t ns = swl_placer_line_ns(&run->cursor->placer, ticks);
    SWL_PIN(ns);
    return (struct swl_moment){ ticks, ns };
}

/* The span is not on the stack. */
SWL_HOT void put_nested(struct run *run, const struct swl_open *span, struct swl_open *parent)
{
    struct swl_moment end = moment_of(run, run->ticks);
    int64_t ns = end.ns - span->begin.ns;
    if (run->starts && (!run->selects || run->sink->wants_starts))
        run->cursor->announced = span->traits.depth;
    start_row(run, span, end);
    run->sink->batch.same_category_ns[run->row] = span->same_category_ns;
    end_row(run, ns, ns - span->children_ns);
    swl_rows_pass_up(parent, span->label, ns, ns, ns);
}

SWL_HOT void stamp_begin(const struct run *run, struct swl_open *span, uint64_t ticks)
{
    span->traits.word |= ON_LINE;
    span->begin.ticks = ticks;
    span->begin.ns = moment_of(run, ticks).ns;
}

/* NULL until the sink has met it. */
SWL_HOT const struct swl_label *label_of(const struct run *run)
{
    return run->sink->by_number[run->name];
}

SWL_HOT bool take_begin(struct run *run, const struct swl_entry *entry)
{
    struct swl_pairing *pairing = &run->cursor->pairing;
    const struct swl_label *label = label_of(run);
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
    struct swl_open *span = pairing->top;
    if (SWL_RARELY(!swl_open_has_number(span, entry->name) || !is_shown(run, span, run->ticks) ||
                   !announce(run, span->traits.depth) || !can_end(run, span)))
        return false;
    swl_pairing_pop(pairing);
    put_nested(run, span, span - 1);
    return true;
}

SWL_HOT bool take_keyed_begin(struct run *run, const struct swl_entry *entry)
{
    const struct swl_label *label = label_of(run);
    if (SWL_RARELY(!label))
        return false;
    struct swl_open **vacancy = swl_pairing_vacancy(&run->cursor->pairing, entry);
    if (SWL_RARELY(!vacancy))
        return false;
    struct swl_open *span = swl_pairing_insert(&run->cursor->pairing, vacancy, entry);
    stamp_begin(run, span, entry->ticks);
    span->label = label;
    if (run->selects)
        swl_rows_note_keyed(run->cursor, span, label);
    else
        swl_rows_take_off(run->cursor, span);
    return true;
}

/* No loss has come since the run began. */
SWL_HOT bool take_keyed_end(struct run *run, const struct swl_entry *entry)
{
    struct swl_span_cursor *cursor = run->cursor;
    struct swl_open **place = swl_pairing_match_keyed(&cursor->pairing, entry);
    if (SWL_RARELY(!place))
        return false;
    const struct swl_open *span = *place;
    if (SWL_RARELY(!span->traits.on_line || !is_shown(run, span, run->ticks)) ||
        (span->traits.has_arguments && SWL_RARELY(!add_arguments(run, span))))
        return false;
    swl_pairing_remove(&cursor->pairing, place);
    swl_pairing_pass(&cursor->pairing);
    struct swl_moment end = moment_of(run, run->ticks);
    int64_t since_ns = cursor->flight_mark_ns;
    run->sink->batch.flight_ns[run->row] =
        end.ns - (run->selects ? SWL_MAX(since_ns, cursor->from_ns) : since_ns);
    cursor->flight_mark_ns = end.ns;
    cursor->in_flight--;
    start_row(run, span, end);
    end_row(run, end.ns - span->begin.ns, 0);
    return true;
}

/* A span or an instant with nothing inside need not visit the stack. */
SWL_HOT bool take_whole(struct run *run, const struct swl_entry *entry, enum swl_span_kind kind)
{
    struct swl_pairing *pairing = &run->cursor->pairing;
    struct swl_open span = { .label = label_of(run) }, *parent = pairing->top;
    if (SWL_RARELY(!span.label))
        return false;
    uint64_t word = parent->inner.word | SWL_TRAITS(.kind = (uint8_t)kind).word;
    swl_open_start(&span, SWL_TRAITS(.word = word), 0, entry);
    stamp_begin(run, &span, entry->ticks);
    if (SWL_RARELY(!is_shown(run, &span, run->ticks) || !announce(run, span.traits.depth)))
        return false;
    swl_pairing_pass(pairing);
    put_nested(run, &span, parent);
    return true;
}

SWL_HOT bool take_argument(struct run *run, const struct swl_entry *entry)
{
    const struct swl_label *label = label_of(run);
    struct swl_open *owner = swl_pairing_owner(&run->cursor->pairing, entry->values[1]);
    if (SWL_RARELY(!label || !swl_open_argue(owner, swl_rows_argument(label, entry->values[0]))))
        return false;
    owner->traits.has_arguments = true;
    return true;
}

/* It leaves the last place for a sample to the general way, which then hands them on. */
SWL_HOT bool take_counter(struct run *run, const struct swl_entry *entry)
{
    struct swl_sink *sink = run->sink;
    const struct swl_label *label = label_of(run);
    if (sink->take_sample) {
        struct swl_moment at = moment_of(run, run->ticks);
        if (SWL_RARELY(!label || sink->sample_count == SWL_BATCH_ROWS - 1))
            return false;
        sink->samples[sink->sample_count] =
            (struct swl_sample){ run->cursor->track, label, at, (int64_t)entry->values[0] };
        sink->sample_count += !run->selects || (swl_rows_wants(run->cursor, label) &&
                                                swl_is_within(run->cursor->from_ns,
                                                              run->cursor->to_ns, at.ns, at.ns));
    }
    swl_pairing_pass(&run->cursor->pairing);
    return true;
}

/* Whether the entry with that op is a marker, after which no argument is for the one before. */
static bool is_marker(unsigned op)
{
    return op & SWL_OP_SHORT_SPAN || (op & 15) - 1 < SWL_ENTRY_LINK;
}

SWL_HOT bool take_entry(struct run *run, const struct swl_entry *entry)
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
        return take_whole(run, entry, SWL_SPAN_NESTED);
    case SWL_ENTRY_INSTANT:
        return is_marker(*run->at) && take_whole(run, entry, SWL_SPAN_INSTANT);
    case SWL_ENTRY_ARG:
        return take_argument(run, entry);
    case SWL_ENTRY_COUNTER:
        return take_counter(run, entry);
    default: /* a link, unless somebody wants it */
        if (run->sink->take_link || swl_entry_is_half(entry))
            return false;
        swl_pairing_pass(&run->cursor->pairing);
        return true;
    }
}

SWL_HOT size_t next_op(struct run *run)
{
    return run->op = *(run->sink->entries.at = run->at);
}

/* Leaves the rest as if the op stood just before it. */
SWL_HOT void take_name(struct run *run)
{
    struct swl_bytes bytes = { run->at, 1 };
    run->name = (uint16_t)(run->name + swl_take_step(&bytes));
    run->at = bytes.at + 1;
}

/*
 * `kind` and `flags` are constants: the op's kind, or SWL_ENTRY_SPAN, and what it says of tasks. If
 * it fails, it has changed nothing but its place, which unread() restores.
 */
SWL_HOT bool take(struct run *run, enum swl_entry_kind kind, unsigned flags)
{
    if (run->name > UINT16_MAX)
        __builtin_unreachable();
    struct swl_packing *kept = &run->sink->entries.packing;
    struct swl_packing packing = { run->ticks, kept->task, kept->task_step, (uint16_t)run->name };
    struct swl_bytes bytes = { run->at, 1 };
    struct swl_entry entry;
    swl_unpack_identity(&packing, &bytes, flags, &entry);
    if (flags & SWL_OP_TASK_STEP)
        kept->task_step = packing.task_step;
    if (entry.has_task)
        kept->task = packing.task;
    if (kind == SWL_ENTRY_SPAN)
        swl_unpack_short_span(&packing, &bytes, (unsigned)run->op, &entry);
    else
        swl_unpack_rest(&packing, &bytes, kind, &entry);
    bool leaps = kind != SWL_ENTRY_SPAN && (packing.ticks - run->ticks) >> 34;
    run->ticks = packing.ticks;
    run->at = bytes.at + bytes.skipped;
    if (kind != SWL_ENTRY_ARG && SWL_RARELY(leaps || run->ticks > run->sink->last_ticks))
        return false;
    return take_entry(run, &entry);
}

/* Takes back what unpacking the next entry has added. Its task's step may stay. */
static void unread(struct swl_entries *entries)
{
    struct swl_packing *packing = &entries->packing, added = { .task_step = packing->task_step };
    struct swl_entry entry;
    swl_unpack(&added, entries->at, &entry);
    packing->ticks -= added.ticks;
    packing->task -= added.task;
    packing->name = (uint16_t)(packing->name - added.name);
}

/* Each op that is taken has code of its own. X takes its label, its kind and its flags. */
#define WITH_TASK(X, id, kind) \
    X(id##_in_step, kind, SWL_OP_TASK_SAME_STEP) X(id##_stepping, kind, SWL_OP_TASK_STEP)
/* clang-format off */
#define OPS(X)                                         \
    X(span, SWL_ENTRY_SPAN, 0)                         \
    WITH_TASK(X, span, SWL_ENTRY_SPAN)                 \
    X(begin, SWL_ENTRY_BEGIN, 0)                       \
    WITH_TASK(X, begin, SWL_ENTRY_BEGIN)               \
    X(end, SWL_ENTRY_END, 0)                           \
    WITH_TASK(X, keyed_begin, SWL_ENTRY_KEYED_BEGIN)   \
    WITH_TASK(X, keyed_end, SWL_ENTRY_KEYED_END)       \
    X(argument, SWL_ENTRY_ARG, 0)                      \
    X(instant, SWL_ENTRY_INSTANT, 0)                   \
    X(counter, SWL_ENTRY_COUNTER, 0)                   \
    WITH_TASK(X, link, SWL_ENTRY_LINK)
/* clang-format on */
#define FIRST_OP(kind, flags) (((kind) == SWL_ENTRY_SPAN ? SWL_OP_SHORT_SPAN : (kind)) | (flags))
#define ENDS_ROW(kind)                                                                       \
    ((kind) == SWL_ENTRY_SPAN || (kind) == SWL_ENTRY_END || (kind) == SWL_ENTRY_KEYED_END || \
     (kind) == SWL_ENTRY_INSTANT)
#define ALL_OPS(kind, flags) \
    [FIRST_OP(kind, flags)... FIRST_OP(kind, flags) + 15 * ((kind) == SWL_ENTRY_SPAN)]
/* NOLINTBEGIN(bugprone-macro-parentheses): `id` is a label */
#define ADDRESS(id, kind, flags) \
    ALL_OPS(kind, flags) = &&id, ALL_OPS(kind, (flags) | SWL_OP_NAME) = &&id##_named,
#define STEP(id, kind, flags)                                    \
    id##_named : take_name(&run);                                \
    id:                                                          \
    if (SWL_RARELY(!take(&run, kind, flags)))                    \
        goto refused;                                            \
    next_op(&run);                                               \
    if (ENDS_ROW(kind) && SWL_RARELY(run.row == SWL_BATCH_ROWS)) \
        goto stopped;                                            \
    goto *addresses[run.op];
/* NOLINTEND(bugprone-macro-parentheses) */

/*
 * Takes entries until the batch is full, an op has no step, or a step is refused, and says whether
 * it was the last. It calls nothing, so that all registers are its own. The zeros after the entries
 * are no op; its caller sees if it went too far. A macro, since computed jumps cannot be inlined.
 */
#define READER(function, selects, starts)                                                \
    static __attribute__((noinline)) bool function(struct swl_span_cursor *cursor)       \
    {                                                                                    \
        static const void *const table[256] = { [0 ... 255] = &&stopped, OPS(ADDRESS) }; \
        const void *const *addresses = table;                                            \
        struct run run = start(cursor, selects, starts);                                 \
        SWL_PIN(addresses);                                                              \
        goto *addresses[next_op(&run)];                                                  \
        OPS(STEP)                                                                        \
    refused:                                                                             \
        return stop(&run), true;                                                         \
    stopped:                                                                             \
        return stop(&run), false;                                                        \
    }

SWL_HOT struct run start(struct swl_span_cursor *cursor, bool selects, bool starts)
{
    struct swl_sink *sink = cursor->sink;
    const struct swl_entries *entries = &sink->entries;
    return (struct run){ cursor,
                         sink,
                         entries->at,
                         entries->packing.ticks,
                         0,
                         entries->packing.name,
                         sink->batch.count,
                         selects,
                         starts };
}

SWL_HOT void stop(const struct run *run)
{
    struct swl_entries *entries = &run->sink->entries;
    entries->packing.ticks = run->ticks;
    entries->packing.name = (uint16_t)run->name;
    run->sink->batch.count = run->row;
}

#pragma GCC diagnostic ignored "-Woverride-init"
READER(read_every, false, false)
READER(read_with_starts, false, true)
READER(read_chosen, true, true)

/* An end's name is only compared. */
static bool has_label(unsigned op)
{
    return op & SWL_OP_SHORT_SPAN ||
           ((op & 15) != SWL_ENTRY_END && (op & 15) != SWL_ENTRY_KEYED_END);
}

/* Whether the name of an entry that was refused is new to the sink, which has met it by now. */
static bool meet(struct swl_span_cursor *cursor, uint16_t number)
{
    struct swl_sink *sink = cursor->sink;
    if (sink->by_number[number])
        return false;
    const struct swl_label *label = swl_rows_label(cursor, cursor->pairing.table_bits | number);
    uint16_t *met = cursor->pairing.out_of_memory ? NULL : swl_array_push(&sink->met);
    return met && (sink->by_number[*met = number] = label);
}

/* Returns whether it is worth going on. */
static bool read_some(struct swl_span_cursor *cursor)
{
    struct swl_sink *sink = cursor->sink;
    struct swl_entries *entries = &sink->entries;
    bool chooses = sink->selects || cursor->from_ns != INT64_MIN || cursor->to_ns != INT64_MAX;
    bool refused = chooses              ? read_chosen(cursor)
                   : sink->wants_starts ? read_with_starts(cursor)
                                        : read_every(cursor);
    bool goes_on = refused && has_label(*entries->at) && meet(cursor, entries->packing.name);
    if (refused)
        unread(entries);
    cover_run(cursor, entries->packing.ticks);
    if (sink->batch.count < SWL_BATCH_ROWS)
        return goes_on;
    swl_rows_flush(cursor);
    return true;
}

static bool is_ready(const struct swl_span_cursor *cursor, const struct swl_entries *entries)
{
    const struct swl_placer *placer = &cursor->placer;
    /* The second test keeps the ticks of a run from wrapping. */
    return placer->line_end > placer->last.at.ticks && placer->line_end < UINT64_MAX << 35 &&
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
    sink->last_ticks = cursor->placer.line_end - 1;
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
    cursor->sink->entries = *entries;
    while (read_some(cursor))
        ;
    *entries = cursor->sink->entries;
    swl_placer_next(&cursor->placer, entries->packing.ticks);
    for (struct swl_open *span = pairing->top; span->traits.on_line; span--)
        take_off_line(&cursor->placer, span);
    for (struct swl_open *span = pairing->newest; span && span->traits.on_line; span = span->older)
        take_off_line(&cursor->placer, span);
}
