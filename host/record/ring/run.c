#include "record/ring/run.h"

#include "record/ring/repeats.h"

#define TAG(kind, values) SWL_TAG(SWL_RECORD_##kind, values, 0)
#define LEAST_ROW 10 /* spans; fewer do not repay the call */

/* Keeps a compiler from holding the value before the change in a second register. */
#define IN_PLACE(pointer) __asm__("" : "+r"(pointer))

/* Half 1 of a tag is its name, and half 0 of an argument's word is its owner's. */
SWL_HOT uint16_t half_of(const uint32_t *word, unsigned half)
{
    uint16_t bits;
    memcpy(&bits, (const char *)word + 2 * (size_t)half, sizeof bits);
    return bits;
}

SWL_HOT bool has_task_in(enum swl_entry_kind kind, unsigned values)
{
    return values && kind != SWL_ENTRY_COUNTER && kind != SWL_ENTRY_ARG;
}

/* `kind` and `values` are mostly constants. */
SWL_HOT struct swl_entry entry_of(const uint32_t *record, enum swl_entry_kind kind, unsigned values,
                                  uint64_t high)
{
    struct swl_entry entry = { kind, half_of(record, 1), has_task_in(kind, values),
                               .ticks = high | record[1] };
    if (entry.has_task)
        entry.task = swl_record_value(record, 0);
    else if (values)
        entry.values[0] = swl_record_value(record, 0);
    if (kind == SWL_ENTRY_ARG)
        entry.values[1] = half_of(record + 1, 0);
    if (kind == SWL_ENTRY_LINK) {
        entry.values[0] = swl_record_value(record, 1);
        entry.values[1] = record[6];
        entry.values[2] = record[7];
    }
    return entry;
}

SWL_HOT bool has_words(const struct swl_marker_run *run, const struct swl_run_place *place,
                       size_t words)
{
    return (uintptr_t)place->at + 4 * words <= (uintptr_t)run->stop;
}

/* The tag's low byte has chosen the step. */
SWL_HOT bool is_whole(const struct swl_marker_run *run, const struct swl_run_place *place,
                      unsigned values)
{
    return !SWL_RARELY(((const uint8_t *)place->at)[1]) &&
           !(values && SWL_RARELY(!has_words(run, place, 2 + 2 * values)));
}

/*
 * Packing reads each field of the record as it comes to it, and again for the next record's sake.
 * That takes fewer instructions than holding them in registers.
 */
SWL_HOT void pack_identity(struct swl_marker_run *run, struct swl_run_place *place, unsigned op,
                           bool has_task)
{
    uint8_t *first = place->out;
    place->out = swl_pack_op(first, op, half_of(place->at, 1) - place->name);
    IN_PLACE(place->out);
    if (has_task)
        place->out = swl_pack_task(&run->packing, place->out, first, swl_record_value(place->at, 0),
                                   op == SWL_OP_SHORT_SPAN);
    place->name = half_of(place->at, 1);
}

SWL_HOT void pack_stamp(struct swl_marker_run *run, struct swl_run_place *place)
{
    uint64_t gap = place->at[1] - place->ticks;
    /* The first test is the one that packing makes too. */
    if (SWL_RARELY(gap >= 0x40) && SWL_RARELY((int64_t)gap < 0))
        run->stream->odd = true;
    place->out = swl_put_rise(place->out, gap);
    IN_PLACE(place->out);
    place->ticks = place->at[1];
    run->markers++;
}

SWL_HOT enum swl_step pack(struct swl_marker_run *run, struct swl_run_place *place,
                           enum swl_entry_kind kind, unsigned values)
{
    pack_identity(run, place, kind, has_task_in(kind, values));
    if (kind != SWL_ENTRY_ARG)
        pack_stamp(run, place);
    struct swl_entry entry = entry_of(place->at, kind, values, 0);
    place->out = swl_pack_values(place->out, &entry);
    place->at += 2 + 2 * values;
    IN_PLACE(place->at);
    return SWL_STEP_TAKEN;
}

SWL_HOT struct swl_entry begin_of(const struct swl_marker_run *run,
                                  const struct swl_waiting *waiting)
{
    return entry_of(waiting->begin, SWL_ENTRY_BEGIN, SWL_TAG_VALUES(*waiting->begin), run->high);
}

void swl_run_hand_over(struct swl_marker_run *run)
{
    struct swl_open *recent = run->passed ? NULL : run->stream->pairing.recent;
    for (const struct swl_waiting *next = run->waiting + 1; next <= run->place.top; next++) {
        struct swl_entry begin = begin_of(run, next);
        swl_stream_follow(run->stream, &begin);
    }
    run->stream->pairing.recent = recent;
    run->place.top = run->waiting;
    if (!run->last_end)
        return;
    struct swl_entry span =
        entry_of(run->last_begin, SWL_ENTRY_SPAN, SWL_TAG_VALUES(*run->last_begin), run->high);
    span.values[0] = run->high | run->last_end[1];
    swl_stream_note_span(run->stream, &span);
    run->last_end = NULL;
}

/* For a record that the stream follows at once. */
SWL_HOT enum swl_step take(struct swl_marker_run *run, struct swl_run_place *place,
                           enum swl_entry_kind kind, unsigned values)
{
    if (!is_whole(run, place, values))
        return SWL_STEP_REFUSED;
    struct swl_entry entry = entry_of(place->at, kind, values, run->high);
    if (SWL_RARELY(!swl_stream_follow_plainly(run->stream, &entry)))
        return SWL_STEP_UNUSUAL;
    if (kind == SWL_ENTRY_END || kind == SWL_ENTRY_KEYED_END)
        run->last_end = NULL;
    else if (kind != SWL_ENTRY_ARG)
        run->passed = false;
    return pack(run, place, kind, values);
}

SWL_HOT enum swl_step take_waited_end(struct swl_marker_run *run, struct swl_run_place *place)
{
    swl_run_pass_span(run, place->top->begin, place->at);
    place->top--;
    return pack(run, place, SWL_ENTRY_END, 0);
}

SWL_HOT enum swl_step take_other_end(struct swl_marker_run *run, struct swl_run_place *place)
{
    if (place->top == run->waiting)
        return take(run, place, SWL_ENTRY_END, 0);
    return is_whole(run, place, 0) ? SWL_STEP_UNUSUAL : SWL_STEP_REFUSED;
}

/* False if the stream would have to grow. */
SWL_HOT bool hand_over_plainly(struct swl_marker_run *run, struct swl_run_place *place)
{
    struct swl_pairing *pairing = &run->stream->pairing;
    struct swl_open *recent = pairing->recent;
    if (SWL_RARELY(pairing->ceiling - pairing->top < place->top - run->waiting))
        return false;
    for (const struct swl_waiting *next = run->waiting; next != place->top;) {
        struct swl_entry begin = begin_of(run, ++next);
        swl_stream_stamp(run->stream, swl_pairing_push(pairing, &begin), begin.ticks);
    }
    pairing->recent = recent;
    place->top = run->waiting;
    return true;
}

SWL_HOT bool is_recent(const struct swl_marker_run *run, const uint32_t *argument)
{
    return !run->passed && swl_pairing_is_recent(&run->stream->pairing, half_of(argument + 1, 0));
}

SWL_HOT bool argue_first(struct swl_marker_run *run, const uint32_t *argument)
{
    struct swl_entry entry = entry_of(argument, SWL_ENTRY_ARG, 1, 0);
    return swl_open_argue_first(run->stream->pairing.recent, swl_argument_of(&entry));
}

SWL_HOT enum swl_step take_argument(struct swl_marker_run *run, struct swl_run_place *place)
{
    if (run->passed)
        swl_pairing_pass(&run->stream->pairing);
    return take(run, place, SWL_ENTRY_ARG, 1);
}

static __attribute__((noinline)) void follow_keyed(struct swl_marker_run *run,
                                                   const uint32_t *record, enum swl_entry_kind kind)
{
    struct swl_entry entry = entry_of(record, kind, 1, run->high);
    swl_stream_follow_oddly(run->stream, &entry);
    run->passed = false;
}

/* Keyed spans have nothing to do with the begins that wait, even when there are too many. */
SWL_HOT enum swl_step take_keyed_slowly(struct swl_marker_run *run, struct swl_run_place *place,
                                        enum swl_entry_kind kind)
{
    follow_keyed(run, place->at, kind);
    return pack(run, place, kind, 1);
}

SWL_HOT bool seems_repeated(const struct swl_marker_run *run, const struct swl_run_place *place,
                            bool has_task)
{
    const ptrdiff_t words = SWL_LEAF_WORDS(has_task);
    const uint32_t *at = place->at;
    const ptrdiff_t last = (LEAST_ROW - 2) * words;
    const struct swl_packing *packing = &run->packing;
    return at[0] == at[-words] && has_words(run, place, (LEAST_ROW - 1) * (size_t)words) &&
           at[last] == at[0] &&
           (!has_task ||
            swl_record_value(at + last, 0) == packing->task + (LEAST_ROW - 1) * packing->task_step);
}

/* A begin that its end follows at once is one entry with it. */
SWL_HOT enum swl_step take_leaf(struct swl_marker_run *run, struct swl_run_place *place,
                                bool has_task)
{
    const uint32_t *begin = place->at, *end = begin + SWL_LEAF_WORDS(has_task) - 2;
    if (SWL_RARELY(end[1] < begin[1]) || SWL_RARELY(begin[1] - place->ticks > UINT32_MAX))
        return SWL_STEP_UNUSUAL;
    swl_run_pass_span(run, begin, end);
    uint8_t *first = place->out;
    pack_identity(run, place, SWL_OP_SHORT_SPAN, has_task);
    place->out = swl_pack_gap(place->out, first, begin[1] - (uint32_t)place->ticks);
    IN_PLACE(place->out);
    place->out = swl_pack_length(place->out, first, end[1] - begin[1]);
    IN_PLACE(place->out);
    place->ticks = end[1];
    run->markers += 2;
    place->at = end + 2;
    IN_PLACE(place->at);
    return seems_repeated(run, place, has_task) ? SWL_STEP_REPEATED : SWL_STEP_TAKEN;
}

SWL_HOT uint32_t end_tag_of(const uint32_t *begin, bool has_task)
{
    return *begin - TAG(BEGIN, has_task) + TAG(END, 0);
}

SWL_HOT enum swl_step take_begin(struct swl_marker_run *run, struct swl_run_place *place,
                                 bool has_task)
{
    if (SWL_RARELY(place->top == run->ceiling))
        return SWL_STEP_UNUSUAL;
    place->top++;
    IN_PLACE(place->top);
    *place->top = (struct swl_waiting){ place->at, end_tag_of(place->at, has_task) };
    run->passed = true;
    return pack(run, place, SWL_ENTRY_BEGIN, has_task);
}

SWL_HOT bool is_leaf(const struct swl_run_place *place, bool has_task)
{
    return place->at[SWL_LEAF_WORDS(has_task) - 2] == end_tag_of(place->at, has_task);
}

/* A begin that an argument follows would wait in vain. */
SWL_HOT bool is_argued(const struct swl_marker_run *run, const struct swl_run_place *place,
                       bool has_task)
{
    return SWL_RARELY((uint8_t)place->at[SWL_LEAF_WORDS(has_task) - 2] == TAG(ARG, 1)) &&
           place->top == run->waiting;
}

/*
 * A step takes one record, and ends in a tail call of the next. In one loop over all kinds,
 * compilers keep the place on the stack.
 */
#define PLACE_IN_PARTS                                                                           \
    struct swl_marker_run *run, const uint32_t *at, uint8_t *out, uint64_t ticks, uint64_t name, \
        struct swl_waiting *top
#define GO(step) step(run, place.at, place.out, place.ticks, place.name, place.top)
#define STEP(step, ...)                                                 \
    static __attribute__((noinline)) enum swl_step step(PLACE_IN_PARTS) \
    {                                                                   \
        struct swl_run_place place = { at, out, ticks, name, top };     \
        return __VA_ARGS__;                                             \
    }
#define THEN(taking) go_on(run, &place, taking)
#define BEGIN(has_task, leaf, argued)                           \
    !is_whole(run, &place, has_task)   ? THEN(SWL_STEP_REFUSED) \
    : is_leaf(&place, has_task)        ? GO(leaf)               \
    : is_argued(run, &place, has_task) ? GO(argued)             \
                                       : THEN(take_begin(run, &place, has_task))
#define KEYED(kind, odd)                                       \
    ({                                                         \
        enum swl_step outcome = take(run, &place, kind, 1);    \
        outcome == SWL_STEP_UNUSUAL ? GO(odd) : THEN(outcome); \
    })

/* By the low byte of a tag. */
static enum swl_step (*const steps[256])(PLACE_IN_PARTS);

SWL_HOT enum swl_step go_on(struct swl_marker_run *run, const struct swl_run_place *place,
                            enum swl_step outcome)
{
    if (outcome == SWL_STEP_TAKEN)
        return steps[(uint8_t)*place->at](run, place->at, place->out, place->ticks, place->name,
                                          place->top);
    run->place = *place;
    return outcome;
}

STEP(refuse, THEN(SWL_STEP_REFUSED))
STEP(leaf, THEN(take_leaf(run, &place, false)))
STEP(task_leaf, THEN(take_leaf(run, &place, true)))
STEP(argued, THEN(take(run, &place, SWL_ENTRY_BEGIN, 0)))
STEP(task_argued, THEN(take(run, &place, SWL_ENTRY_BEGIN, 1)))
STEP(begin, BEGIN(false, leaf, argued))
STEP(task_begin, BEGIN(true, task_leaf, task_argued))
STEP(other_end, THEN(take_other_end(run, &place)))
STEP(end, at[0] == top->end_tag ? THEN(take_waited_end(run, &place)) : GO(other_end))
STEP(odd_keyed_begin, THEN(take_keyed_slowly(run, &place, SWL_ENTRY_KEYED_BEGIN)))
STEP(odd_keyed_end, THEN(take_keyed_slowly(run, &place, SWL_ENTRY_KEYED_END)))
STEP(keyed_begin, KEYED(SWL_ENTRY_KEYED_BEGIN, odd_keyed_begin))
STEP(keyed_end, KEYED(SWL_ENTRY_KEYED_END, odd_keyed_end))
STEP(instant, THEN(take(run, &place, SWL_ENTRY_INSTANT, 0)))
STEP(task_instant, THEN(take(run, &place, SWL_ENTRY_INSTANT, 1)))
STEP(counter, THEN(take(run, &place, SWL_ENTRY_COUNTER, 1)))
STEP(task_link, THEN(take(run, &place, SWL_ENTRY_LINK, 3)))
STEP(any_argument, THEN(take_argument(run, &place)))
STEP(owner_waits, hand_over_plainly(run, &place) ? GO(any_argument) : THEN(SWL_STEP_UNUSUAL))
STEP(other_argument, top == run->waiting || is_recent(run, at) ? GO(any_argument) : GO(owner_waits))
STEP(argument, !is_whole(run, &place, 1) ? THEN(SWL_STEP_REFUSED)
               : is_recent(run, at) && argue_first(run, at)
                   ? THEN(pack(run, &place, SWL_ENTRY_ARG, 1))
                   : GO(other_argument))

#pragma GCC diagnostic ignored "-Woverride-init"
static enum swl_step (*const steps[256])(PLACE_IN_PARTS) = {
    [0 ... 255] = refuse,
    [TAG(BEGIN, 0)] = begin,
    [TAG(BEGIN, 1)] = task_begin,
    [TAG(END, 0)] = end,
    [TAG(KEYED_BEGIN, 1)] = keyed_begin,
    [TAG(KEYED_END, 1)] = keyed_end,
    [TAG(INSTANT, 0)] = instant,
    [TAG(INSTANT, 1)] = task_instant,
    [TAG(COUNTER, 1)] = counter,
    [TAG(LINK, 3)] = task_link,
    [TAG(ARG, 1)] = argument,
};

void swl_run_take_unusual(struct swl_marker_run *run)
{
    const uint32_t *at = run->place.at;
    enum swl_entry_kind kind = (enum swl_entry_kind)SWL_TAG_KIND(*at);
    struct swl_entry entry = entry_of(at, kind, SWL_TAG_VALUES(*at), run->high);
    swl_run_hand_over(run);
    swl_stream_follow(run->stream, &entry);
    run->passed = false;
    pack(run, &run->place, kind, SWL_TAG_VALUES(*at));
}

enum swl_step swl_run_take_steps(struct swl_marker_run *run, const uint32_t *stop)
{
    /* No record has this tag, so only one with values can reach beyond `stop`. */
    uint32_t *sentinel = (uint32_t *)(run->stop = stop), hidden = *sentinel;
    *sentinel = 0;
    enum swl_step outcome = go_on(run, &run->place, SWL_STEP_TAKEN);
    *sentinel = hidden;
    return outcome;
}
