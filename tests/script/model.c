#include "model.h"

static const struct script *script;

static const struct step *stop(void)
{
    return script->steps + script->count;
}

static bool is_on(const struct step *step, const struct step *other)
{
    return step->verb <= POLL && step->lane == other->lane;
}

static bool ends_launch_of(const struct step *step, const struct step *marker)
{
    return step->verb == RESET ||
           (is_on(step, marker) && (step->verb == OPEN || step->verb == CLOSE));
}

/* The launch's next kept marker or argument, forwards or backwards; or NULL. */
static const struct step *neighbour(const struct step *from, int direction)
{
    for (const struct step *step = from + direction;
         step >= script->steps && step < stop() && !ends_launch_of(step, from); step += direction)
        if (step->verb <= ARG && is_on(step, from) && step->fate == KEPT)
            return step;
    return NULL;
}

#define AFTER(step, from) \
    for (const struct step *(step) = neighbour(from, 1); (step); (step) = neighbour(step, 1))
#define BEFORE(step, from) \
    for (const struct step *(step) = neighbour(from, -1); (step); (step) = neighbour(step, -1))

/* Whether the lane dropped a step with a verb up to `last_verb`. */
static bool dropped_between(const struct step *from, const struct step *to, enum verb last_verb)
{
    for (const struct step *step = from; step < to; step++)
        if (step->verb <= last_verb && is_on(step, from) && step->fate == DROPPED)
            return true;
    return false;
}

static bool lost_between(const struct step *from, const struct step *to)
{
    return dropped_between(from, to, LINK);
}

static const struct step *marker_before(const struct step *from)
{
    BEFORE (step, from)
        if (is_marker(step))
            return step;
    return NULL;
}

/* The begin of the innermost span that is open at `from`. */
static const struct step *parent(const struct step *from)
{
    int depth = 0;
    BEFORE (step, from)
        if ((depth += (step->verb == END) - (step->verb == BEGIN)) < 0)
            return step;
    return NULL;
}

static uint32_t depth_at(const struct step *step)
{
    uint32_t depth = 0;
    while ((step = parent(step)))
        depth++;
    return depth;
}

static const struct step *nested_end(const struct step *begin)
{
    int depth = 0;
    AFTER (step, begin)
        if ((depth += (step->verb == BEGIN) - (step->verb == END)) < 0)
            return step;
    return NULL;
}

/* The nearest keyed marker of the same name and key. */
static const struct step *same_key(const struct step *from, int direction)
{
    const struct step *step = from;
    while ((step = neighbour(step, direction)))
        if ((step->verb == BEGIN_KEYED || step->verb == END_KEYED) && step->name == from->name &&
            step->task == from->task)
            return step;
    return NULL;
}

static const struct step *owner_of(const struct step *argument)
{
    const struct step *step = marker_before(argument);
    if (step && (step->verb == INSTANT || step->verb == BEGIN_KEYED) &&
        step->name == argument->owner)
        return step;
    for (step = parent(argument); step && step->name != argument->owner;)
        step = parent(step);
    return step;
}

static void gather_arguments(struct expected *span)
{
    AFTER (step, span->begin) {
        if (step == span->end || (span->shape != NESTED && is_marker(step)))
            return;
        if (step->verb == ARG && step->owner == span->begin->name &&
            owner_of(step) == span->begin) {
            span->arguments.given[step->name] = true;
            span->arguments.values[step->name] = step->value;
        }
    }
}

static const struct step *launch_end(const struct step *from)
{
    const struct step *step = from;
    while (step < stop() && !ends_launch_of(step, from))
        step++;
    return step;
}

static const struct step *launch_start(const struct step *step)
{
    const struct step *from = step;
    while (!ends_launch_of(step, from))
        step--;
    return step;
}

/* A reset wipes what the lane's status line had yet to tell the runner. */
static bool is_hidden_by_reset(const struct step *from)
{
    const struct step *step = from;
    while (step < stop() && step->verb != RESET && step->verb != DRAIN)
        step++;
    return step < stop() && step->verb == RESET;
}

/* Its first marker tells of a launch, and that may never be published. */
static bool is_next_launch_unseen(const struct step *from)
{
    for (const struct step *step = from; step < stop() && step->verb != RESET; step++)
        if (step->verb <= ARG && is_on(step, from) && step->fate != DROPPED)
            return step->fate == UNPUBLISHED;
    return false;
}

/* The launch ended, the device was reset, or the runner stopped, before the span's end came. */
static void leave_unended(struct expected *span)
{
    const struct step *limit = launch_end(span->begin), *last = span->begin;
    int64_t limit_ns = limit < stop() ? limit->came_ns : script->stop_ns;
    AFTER (step, span->begin)
        last = is_marker(step) || step->ns != step->came_ns ? step : last;
    bool lossy = span->shape == KEYED && lost_between(span->begin, limit);
    unsigned running = limit == stop() ? STILL_OPEN : limit->verb == RESET ? CUT : PARTIAL;
    span->states = lossy ? PARTIAL : running;
    if (running == PARTIAL && is_hidden_by_reset(limit))
        span->states |= CUT;
    if (running == PARTIAL && is_next_launch_unseen(limit))
        span->states |= STILL_OPEN | CUT;
    if (running == CUT && is_hidden_by_reset(launch_start(span->begin)))
        span->states |= PARTIAL;
    if (running == CUT && lossy && !lost_between(span->begin, last))
        span->states |= CUT;
    span->least_end_ns = last->ns;
    /* After any drop comes a stamped notice, which may be published without its marker. */
    span->most_end_ns =
        span->states == PARTIAL && !dropped_between(last, stop(), ARG) ? last->ns : INT64_MAX;
    if (span->states == CUT)
        span->most_end_ns = limit_ns;
}

/* After an end under another name, it is not known which of the spans then open have ended. */
static bool has_stray_end(const struct expected *span)
{
    AFTER (step, span->begin)
        if (step->verb == END && (step == span->end || parent(step)->name != step->name))
            return parent(step)->name != step->name;
    return false;
}

/* After an end with no begin, the collector may have kept no room for this span's. */
static bool may_have_lost_end(const struct expected *span)
{
    if (dropped_between(span->begin, span->end, ARG))
        BEFORE (step, span->begin)
            if (step->verb == END && !parent(step))
                return true;
    return false;
}

static void pair_nested(struct expected *span)
{
    span->depth = depth_at(span->begin);
    if (!(span->end = nested_end(span->begin)))
        leave_unended(span);
    else if (has_stray_end(span))
        span->states = UNCERTAIN;
    else
        span->states = CLOSED | (may_have_lost_end(span) ? UNCERTAIN : 0);
}

static void pair_keyed(struct expected *span)
{
    const struct step *next = same_key(span->begin, 1);
    if (!next) {
        leave_unended(span);
    } else if (next->verb == BEGIN_KEYED) {
        span->states = PARTIAL;
        span->least_end_ns = span->most_end_ns = next->ns;
    } else {
        span->end = next;
        span->states = lost_between(span->begin, next) ? UNCERTAIN : CLOSED;
    }
}

/* The status line tells of the last dropped begin, until any dropped end comes. */
static bool expect_dropped(const struct step *begin, struct expected *span)
{
    const struct step *limit = launch_end(begin), *step = begin + 1;
    while (step < limit && !(is_on(step, begin) && step->verb <= END && step->fate == DROPPED))
        step++;
    *span = (struct expected){ NESTED, begin, .states = limit == stop() ? STILL_OPEN : CUT,
                               .most_end_ns = INT64_MAX, .optional = limit != stop() };
    return step == stop() || (step < stop() && is_hidden_by_reset(step));
}

static bool expect(const struct step *step, struct expected *span)
{
    const struct step *before;
    *span = (struct expected){ NESTED, step, .states = CLOSED };
    switch (step->verb) {
    case BEGIN:
        pair_nested(span);
        break;
    case BEGIN_KEYED:
        span->shape = KEYED;
        pair_keyed(span);
        break;
    case END:
        *span = (struct expected){ NESTED, .end = step, .states = PARTIAL };
        return !parent(step);
    case END_KEYED:
        *span = (struct expected){ KEYED, .end = step, .states = PARTIAL };
        return !(before = same_key(step, -1)) || before->verb == END_KEYED;
    case INSTANT:
        *span = (struct expected){ MOMENT, step, step, CLOSED, .depth = depth_at(step) };
        break;
    case COUNT:
        *span = (struct expected){ SAMPLE, step, step, .states = CLOSED };
        return true;
    default:
        return false;
    }
    gather_arguments(span);
    return true;
}

size_t model_spans(const struct script *played, struct expected *spans)
{
    size_t count = 0;
    script = played;
    for (const struct step *step = script->steps; step < stop(); step++) {
        if (step->verb == BEGIN && step->fate == DROPPED)
            count += expect_dropped(step, &spans[count]);
        if (step->verb > ARG || step->fate == DROPPED)
            continue;
        /* A wait may be published without the marker that waited. */
        if (step->ticks != step->came_ticks)
            spans[count++] = (struct expected){ WAITING,
                                                step,
                                                step,
                                                CLOSED,
                                                .depth = depth_at(step),
                                                .optional = step->fate == UNPUBLISHED };
        if (step->fate == KEPT)
            count += expect(step, &spans[count]);
    }
    return count;
}
