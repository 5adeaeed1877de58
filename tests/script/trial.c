/* Finds the model's span for one that the product gives. */
#include "check.h"
#include "clock/clock.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The made-up counter is steady, so with direct readings even a stand-in is placed this well. */
#define STAND_IN_SLACK_NS 5000
#define SAMPLE_SLACK_NS 100000000

struct coverage coverage;

static uint64_t ticks_of(const struct expected *span)
{
    return span->shape == WAITING ? span->begin->came_ticks : first_step(span)->ticks;
}

/* Puts them at the head of their buckets, in their order. */
static void file_entries(struct trial *trial, bool optional)
{
    for (size_t i = trial->count; i--;) {
        struct entry **bucket = &trial->buckets[ticks_of(&trial->spans[i]) % BUCKETS];
        if (trial->spans[i].optional != optional)
            continue;
        trial->entries[i] = (struct entry){ &trial->spans[i], .next = *bucket };
        *bucket = &trial->entries[i];
    }
}

void trial_open(struct trial *trial, struct program *program, const char *folder)
{
    *trial = (struct trial){ program, .reading = "recording" };
    snprintf(trial->path, sizeof trial->path, "%s/a.swl", folder);
    script_play(&program->script, trial->path);
    if (!(trial->spans = malloc(2 * program->script.count * sizeof *trial->spans)))
        abort();
    trial->count = model_spans(&program->script, trial->spans);
    if (!(trial->entries = calloc(trial->count + 1, sizeof *trial->entries)))
        abort();
    /* Spans may look alike. One that need not come must not take the place of one that must. */
    file_entries(trial, true);
    file_entries(trial, false);
}

void trial_close(struct trial *trial)
{
    free(trial->spans);
    free(trial->entries);
    free(trial->program->script.steps);
}

void trial_fail(const struct trial *trial, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "seed %u, %s: ", trial->program->seed, trial->reading);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\n`programs print %u` shows the script; the capture is %s\n",
            trial->program->seed, trial->path);
    _exit(1);
}

struct swl_timeline *trial_read(const struct trial *trial, const char *path,
                                const struct swl_timeline_options *options)
{
    struct swl_timeline *timeline;
    struct swl_error error;
    if (swl_timeline_open(&path, 1, options, &timeline, &error) < 0)
        trial_fail(trial, "%s", error.message);
    return timeline;
}

uint32_t name_number(const struct swl_label *label)
{
    uint32_t number = (uint32_t)(label->text[0] - 'a');
    bool known = number < PROGRAM_NAMES && !label->text[1] &&
                 !strcmp(label->category, number % 2 ? "copy" : "work");
    return known ? number : UINT32_MAX;
}

static unsigned state_of(const struct swl_span *span)
{
    static const unsigned states[] = {
        [SWL_SPAN_CLOSED] = CLOSED,
        [SWL_SPAN_OPEN] = STILL_OPEN,
        [SWL_SPAN_CUT] = CUT,
        [SWL_SPAN_PARTIAL] = PARTIAL,
        [SWL_SPAN_UNCERTAIN] = UNCERTAIN,
        [SWL_SPAN_AMBIGUOUS] = AMBIGUOUS,
    };
    return states[span->state];
}

static bool has_same_arguments(const struct expected *expected, const struct swl_span *span)
{
    size_t count = 0;
    for (size_t i = 0; i < PROGRAM_NAMES; i++)
        count += expected->arguments.given[i];
    for (size_t i = 0; i < span->argument_count; i++) {
        uint32_t name = name_number(span->arguments[i].label);
        if (name == UINT32_MAX || !expected->arguments.given[name] ||
            expected->arguments.values[name] != span->arguments[i].value)
            return false;
    }
    return count == span->argument_count;
}

static bool lies_within(int64_t ns, int64_t least_ns, int64_t most_ns, int64_t error_ns)
{
    return ns + error_ns >= least_ns && ns - error_ns <= most_ns;
}

static const char *time_difference(const struct trial *trial, const struct expected *expected,
                                   const struct swl_span *span)
{
    const struct script *script = &trial->program->script;
    const struct step *begin = expected->begin, *end = expected->end;
    int64_t begin_ns = !begin ? 0 : expected->shape == WAITING ? begin->came_ns : begin->ns;
    if (span->end.ns < span->begin.ns)
        return "it ends before it begins";
    if (span->error_ns < 0)
        return NULL;
    if (begin && !lies_within(span->begin.ns, begin_ns, begin_ns, span->error_ns))
        return "its true begin is outside the bound";
    if (end && !lies_within(span->end.ns, end->ns, end->ns, span->error_ns))
        return "its true end is outside the bound";
    int64_t slack_ns = span->error_ns + STAND_IN_SLACK_NS + (int64_t)(2000000000 / script->hz);
    if (!end && script->direct && !trial->program->sleepy && !script->block &&
        !lies_within(span->end.ns, expected->least_end_ns, expected->most_end_ns, slack_ns))
        return "another moment should stand in for its end";
    return NULL;
}

/* A sample states no bound. Under close watch, it is at least in a narrow counter's right wrap. */
static const char *sample_difference(const struct program *program, const struct step *step,
                                     const struct swl_span *span)
{
    const struct swl_clock *clock = span->track->epoch->clocks[0];
    bool watched = program->script.direct && !program->sleepy &&
                   swl_clock_is_watched(clock, (struct swl_host_time){ step->ns });
    return watched && llabs(span->begin.ns - step->ns) > SAMPLE_SLACK_NS ? "it is at another time"
                                                                         : NULL;
}

/* Only the generator knows which begin it meant an end for. */
static bool has_wrong_half(const struct trial *trial, const struct expected *expected)
{
    return expected->shape <= KEYED &&
           &trial->program->script.steps[expected->end->partner] != expected->begin;
}

static const char *difference(const struct trial *trial, const struct entry *entry,
                              const struct swl_span *span, enum shape shape)
{
    const struct expected *expected = entry->span;
    const struct step *step = first_step(expected);
    const struct program *program = trial->program;
    bool wraps_unsure =
        program->script.bits < 64 && (program->sleepy || !program->script.direct ||
                                      span->error_ns < 0 || span->error_ns > 500000000);
    bool is_dropped = step->fate == DROPPED; /* it stands aside, if later markers were kept */
    if (shape != expected->shape && !is_dropped)
        return "it is of another kind";
    if (span->has_begin != !!expected->begin || span->has_end != !!expected->end ||
        (span->has_end && span->end.ticks != expected->end->ticks))
        return "it has other halves";
    if (shape != WAITING && (name_number(span->label) != step->name ||
                             span->has_task != step->has_task || span->task != step->task))
        return "it has another name or task";
    if (!(state_of(span) & (expected->states | (wraps_unsure ? AMBIGUOUS : 0))))
        return "it is in another state";
    if (span->state == SWL_SPAN_CLOSED && has_wrong_half(trial, expected))
        return "it is closed with a wrong half";
    if (span->depth != expected->depth && !is_dropped)
        return "it is at another depth";
    if (shape == SAMPLE ? span->self_ns != step->value : !has_same_arguments(expected, span))
        return "it has other values";
    if (entry->known && (span->begin.ns != entry->begin_ns || span->end.ns != entry->end_ns ||
                         state_of(span) != entry->state))
        return "the whole capture gave it other times, or another state";
    return shape == SAMPLE ? sample_difference(program, step, span)
                           : time_difference(trial, expected, span);
}

static struct entry *next_alike(struct entry *entry, const struct swl_span *span)
{
    for (; entry; entry = entry->next) {
        const struct step *step = first_step(entry->span);
        if (step->lane == span->track->lane->meta.lane &&
            step->epoch == span->track->epoch->meta.epoch &&
            ticks_of(entry->span) == (span->has_begin ? span->begin : span->end).ticks)
            break;
    }
    return entry;
}

static struct entry *first_alike(const struct trial *trial, const struct swl_span *span)
{
    return next_alike(trial->buckets[(span->has_begin ? span->begin : span->end).ticks % BUCKETS],
                      span);
}

static void explain(const struct trial *trial, const struct swl_span *span, enum shape shape)
{
    const struct step *steps = trial->program->script.steps;
    for (struct entry *entry = first_alike(trial, span); entry;
         entry = next_alike(entry->next, span)) {
        const struct expected *expected = entry->span;
        fprintf(stderr, "not steps %td to %td (states %#x): %s\n",
                expected->begin ? expected->begin - steps : -1,
                expected->end ? expected->end - steps : -1, expected->states,
                difference(trial, entry, span, shape) ?: "that has come already");
    }
}

struct entry *trial_match(struct trial *trial, const struct swl_span *span, enum shape shape)
{
    struct entry *entry = first_alike(trial, span);
    while (entry && (entry->found || difference(trial, entry, span, shape)))
        entry = next_alike(entry->next, span);
    if (!entry) {
        explain(trial, span, shape);
        trial_fail(trial,
                   "the model has no %s %s #%" PRIu64 " on lane %u at depth %u, ticks %" PRIu64
                   " to %" PRIu64 ", %" PRId64 " to %" PRId64 " ns within %" PRId64,
                   swl_span_state_name(span->state), span->label->text, span->task,
                   span->track->lane->meta.lane, span->depth, span->begin.ticks, span->end.ticks,
                   span->begin.ns, span->end.ns, span->error_ns);
    }
    entry->found = true;
    entry->begin_ns = span->begin.ns;
    entry->end_ns = span->end.ns;
    entry->state = state_of(span);
    coverage.states[span->state]++;
    coverage.shapes[shape]++;
    coverage.arguments += span->argument_count;
    return entry;
}

static bool ends_a_span(const struct trial *trial, const struct swl_span *span)
{
    for (const struct expected *at = trial->spans; at < trial->spans + trial->count; at++)
        if (at->end && at->end->ticks == span->end.ticks &&
            at->end->lane == span->track->lane->meta.lane)
            return true;
    return false;
}

bool trial_has_stamps(const struct trial *trial, const struct swl_span *span)
{
    if (!span->has_begin)
        return span->state != SWL_SPAN_CLOSED && (!span->has_end || ends_a_span(trial, span));
    for (struct entry *entry = first_alike(trial, span); entry;
         entry = next_alike(entry->next, span)) {
        const struct step *end = entry->span->end;
        if (span->state != SWL_SPAN_CLOSED ||
            (end && end->ticks == span->end.ticks && !has_wrong_half(trial, entry->span)))
            return true;
    }
    return false;
}
