#include "report/causes/sentence.h"

#include "base/quantity.h"
#include "report/causes/places.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define NAME_END_BYTES 30
#define MUCH_HIDDEN 0.1  /* of the lanes' time */
#define MUCH_WAITING 0.3 /* likewise */
#define MUCH_EARLY 0.1   /* likewise */

static __attribute__((format(printf, 2, 3))) void say(char *sentence, const char *format, ...)
{
    size_t used = strlen(sentence);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence + used, SWL_SENTENCE_BYTES - used, format, arguments);
    va_end(arguments);
}

static struct swl_shown shown(double ns)
{
    return swl_show_ns(llround(fmin(ns, 9e18)));
}

struct swl_phrase swl_name_phrase(const struct swl_label *label)
{
    const char *text = label->text, *head_end = text + NAME_END_BYTES;
    size_t length = strlen(text);
    if (length <= 2 * NAME_END_BYTES + 3)
        return swl_phrase("`%s`", text);
    const char *tail = text + length - NAME_END_BYTES;
    while ((*head_end & 0xc0) == 0x80)
        head_end--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    return swl_phrase("`%.*s...%s`", (int)(head_end - text), text, tail);
}

/* "lane 5 of rank 3"; empty for no place. */
static struct swl_phrase where_phrase(const struct swl_timeline *timeline,
                                      const struct swl_where *where)
{
    return where->lane     ? swl_lane_phrase(timeline, where->lane)
           : where->device ? swl_device_phrase(timeline, where->device)
           : where->rank   ? swl_rank_phrase(where->rank)
                           : (struct swl_phrase){ "" };
}

/* A sentence that starts with a file's name leaves that as it is. */
static void say_subject(const struct swl_timeline *timeline, const struct swl_where *where,
                        char *sentence)
{
    struct swl_phrase subject = where_phrase(timeline, where);
    if (where->lane || timeline->rank_count == 1 || where->rank->meta.rank >= 0)
        subject.text[0] = (char)toupper(subject.text[0]);
    say(sentence, "%s", subject.text);
}

static void say_slow(struct swl_cause *cause)
{
    char *sentence = cause->sentence;
    if (!cause->peer)
        say(sentence, "its steps take %s against %s before, for longer in %s",
            shown(cause->own).text, shown(cause->usual).text, swl_name_phrase(cause->label).text);
    else if (cause->usual > 0)
        say(sentence, "it ran its tasks slower, %s in %s against %s%s",
            swl_name_phrase(cause->label).text, shown(cause->own).text, shown(cause->usual).text,
            cause->peer->excess[SWL_EXCESS_SLOWER].has_children ? ", not counting the spans inside"
                                                                : "");
    else if (cause->label)
        say(sentence, "the others wait while it alone runs %s", swl_name_phrase(cause->label).text);
    else
        say(sentence, "the others wait for it, and no span of its own says why");
}

static void say_peer(const struct swl_timeline *timeline, struct swl_cause *cause)
{
    char *sentence = cause->sentence;
    say_subject(timeline, &cause->where, sentence);
    say(sentence, " lags");
    if (cause->since)
        say(sentence, " since step %" PRIu64, cause->since->number);
    say(sentence, ": ");
    if (cause->code == SWL_CAUSE_LATE_START)
        say(sentence, "it started late, by %s", shown(cause->own).text);
    else if (cause->code != SWL_CAUSE_UNEVEN_WORK)
        say_slow(cause);
    else if (cause->own > cause->usual + 0.5)
        say(sentence, "it had more tasks, %s of %s against %s",
            swl_show_count((uint64_t)llround(cause->own)).text, swl_name_phrase(cause->label).text,
            swl_show_count((uint64_t)llround(cause->usual)).text);
    else
        say(sentence, "it had larger tasks, by the flops or bytes of %s",
            swl_name_phrase(cause->label).text);
}

static void say_starved(const struct swl_timeline *timeline, struct swl_cause *cause)
{
    static const char *const wants[] = {
        [SWL_CAUSE_HOST_BOUND] = "the host: workers idle for want of a launch",
        [SWL_CAUSE_SCHEDULER_BOUND] = "the scheduler: workers idle for want of a dispatch",
        [SWL_CAUSE_TRANSFER_BOUND] = "transfers: workers idle for want of data",
        [SWL_CAUSE_SERIAL_CHAIN] = "dependencies",
    };
    char *sentence = cause->sentence;
    if (cause->where.rank)
        say_subject(timeline, &cause->where, sentence);
    say(sentence, "%s bound by %s", cause->where.rank ? " is" : "Most devices are",
        wants[cause->code]);
    if (cause->code == SWL_CAUSE_SERIAL_CHAIN)
        say(sentence, ": a chain of %s tasks works for %s, where an even share is %s",
            swl_show_count(cause->count).text, shown(cause->own).text, shown(cause->usual).text);
    if (cause->label)
        say(sentence, ", mostly %s %s", cause->code == SWL_CAUSE_SERIAL_CHAIN ? "in" : "behind",
            swl_name_phrase(cause->label).text);
}

static void say_steps(const struct swl_timeline *timeline, struct swl_cause *cause)
{
    char *sentence = cause->sentence;
    uint64_t step = cause->step->number;
    if (cause->code == SWL_CAUSE_SLOWDOWN)
        say(sentence, "Steps slowed down at step %" PRIu64 ", from %s to %s", step,
            shown(cause->usual).text, shown(cause->own).text);
    else if (cause->count == 1)
        say(sentence, "Step %" PRIu64 " is slow, %s against %s", step, shown(cause->own).text,
            shown(cause->usual).text);
    else
        say(sentence, "%s steps are slow, step %" PRIu64 " most: %s against %s",
            swl_show_count(cause->count).text, step, shown(cause->own).text,
            shown(cause->usual).text);
    if (cause->label)
        say(sentence, ", for longer in %s", swl_name_phrase(cause->label).text);
    if (cause->where.rank)
        say(sentence, " on %s", where_phrase(timeline, &cause->where).text);
}

static void say_cause(const struct swl_timeline *timeline, struct swl_cause *cause, int64_t run_ns)
{
    if (cause->code <= SWL_CAUSE_LATE_START)
        say_peer(timeline, cause);
    else if (cause->code <= SWL_CAUSE_SERIAL_CHAIN)
        say_starved(timeline, cause);
    else
        say_steps(timeline, cause);
    say(cause->sentence, ". That costs %s, %.0f%% of the run.", swl_show_ns(cause->cost_ns).text,
        100 * (double)cause->cost_ns / (double)run_ns);
}

static void say_bare_lag(const struct swl_timeline *timeline, const char *noun, struct swl_lag *lag)
{
    const struct swl_timeline_lane *lane = lag->peer->last->lane;
    struct swl_where where = lag->among_devices
                                 ? swl_where_device(timeline, lane->device)
                                 : (struct swl_where){ lane->device->rank, lane->device, lane };
    say_subject(timeline, &where, lag->sentence);
    say(lag->sentence, " ends %s after a typical %s: ", shown(lag->peer->lag_ns).text, noun);
    if (lag->reason == SWL_REASON_OPEN_TASK)
        say(lag->sentence, "it is still in a task after %s (see `swimlane status`).",
            swl_show_ns(lag->peer->last->tasks.open_ns).text);
    else
        say(lag->sentence, "it spent longer between tasks, and nothing recorded says why.");
}

static void say_lag(const struct swl_timeline *timeline, struct swl_lag *lag)
{
    const char *noun = !lag->among_devices ? "lane" : timeline->rank_count > 1 ? "rank" : "device";
    if (lag->cause)
        say(lag->sentence, "%s", lag->cause->sentence);
    else if (lag->verdict == SWL_LAG_LAGS)
        say_bare_lag(timeline, noun, lag);
    else if (lag->verdict == SWL_LAG_HIDDEN)
        say(lag->sentence, "A %s that lags could be hidden: %s lost %s markers.", noun,
            swl_lane_phrase(timeline, lag->lossy->lane).text,
            lag->lossy->lost ? swl_show_count(lag->lossy->lost).text : "uncounted");
    else if (lag->verdict == SWL_LAG_INCOMPARABLE)
        say(lag->sentence, "The %ss have no common clock, so only their lengths were compared.",
            noun);
    else if (lag->verdict == SWL_LAG_UNRESOLVED)
        say(lag->sentence, "Which %s ends last is unresolved, within a clock bound of %s.", noun,
            shown(lag->peer->bound_ns).text);
    else if (lag->verdict == SWL_LAG_EVEN)
        say(lag->sentence, "No %s is at fault: the last ends %s after a typical one.", noun,
            shown(lag->peer->lag_ns).text);
}

/* Only closed spans are compared, so a hang or heavy loss leaves most of the time unjudged. */
static void say_what_hides(const struct swl_lane_time *time, char *finding)
{
    double unfinished = (double)time->unfinished_ns / (double)time->elapsed_ns;
    double unknown = (double)time->unknown_ns / (double)time->elapsed_ns;
    if (unfinished >= MUCH_HIDDEN)
        say(finding,
            " But %.0f%% of the lanes' time is in spans that did not close; see `swimlane status`.",
            100 * unfinished);
    if (unknown >= MUCH_HIDDEN)
        say(finding, " Lost markers hide %.0f%% of the lanes' time.", 100 * unknown);
}

/* Shares of the lanes' time: in spans where they meet, and in those before the last has come. */
struct meetings {
    double share, early_share;
    const struct swl_use *longest;
};

static struct meetings sum_meetings(const struct swl_usage *usage, const struct swl_lane_time *time)
{
    struct meetings sum = { 0 };
    for (size_t i = 0; i < usage->uses.count; i++) {
        const struct swl_use *use = &usage->uses.items[i];
        const struct swl_meeting_signs *signs = use->label->index < usage->meetings.capacity
                                                    ? &usage->meetings.items[use->label->index]
                                                    : NULL;
        if (use->keyed ||
            (use->activity != SWL_ACTIVITY_COLLECTIVE && !(signs && swl_may_be_meeting(signs))))
            continue;
        double share = (double)use->self_ns / (double)time->elapsed_ns;
        sum.share += share;
        sum.early_share += signs ? share * signs->early_share : 0;
        sum.longest = !sum.longest || use->self_ns > sum.longest->self_ns ? use : sum.longest;
    }
    return sum;
}

static bool is_much(struct meetings meetings)
{
    return meetings.longest &&
           (meetings.early_share >= MUCH_EARLY || meetings.share >= MUCH_WAITING);
}

/* A straggler that changes from step to step is slower than no other in the end. */
static void say_meetings(struct meetings meetings, char *finding)
{
    say(finding, " But %.0f%% of the lanes' time is in collectives such as %s",
        100 * meetings.share, swl_name_phrase(meetings.longest->label).text);
    if (meetings.early_share >= MUCH_EARLY)
        say(finding,
            ", and about %.0f%% is spent waiting there for the last to arrive: a different rank or "
            "lane may be late each time.",
            100 * meetings.early_share);
    else
        say(finding, ": they are slow, or a different rank or lane is late each time.");
    if (!swl_activity_waits(meetings.longest->activity))
        say(finding,
            " That span counts as work here; name it with --barrier to count it as a wait.");
}

static void say_no_cause(const struct swl_summary *summary, const struct swl_usage *usage,
                         const struct swl_causes *causes, const struct swl_lag *lag, char *finding)
{
    static const char *const openings[] = {
        [SWL_HINDRANCE_NONE] = "Nothing stands out.",
        [SWL_HINDRANCE_NOISE] = "Nothing stands out from the noise; a longer run might tell.",
        [SWL_HINDRANCE_LOSS] =
            "No cause can be told: lost markers or unfinished spans could explain what differs.",
    };
    if (!summary->combined.names.count)
        return say(finding, "There is no span to summarize.");
    /* A bound that is far below what would count hides nothing. */
    bool trifling = lag->verdict == SWL_LAG_NONE || lag->verdict == SWL_LAG_EVEN ||
                    (lag->verdict == SWL_LAG_UNRESOLVED &&
                     lag->peer->bound_ns < SWL_LEAST_PRICE * (double)causes->run_ns);
    struct meetings meetings = sum_meetings(usage, &summary->combined.time);
    bool much = is_much(meetings), waits = much && causes->hindrance != SWL_HINDRANCE_LOSS;
    say(finding, "%s",
        lag->verdict == SWL_LAG_LAGS ? "No cause is known."
        : waits                      ? "No one rank or lane is proven to be at fault."
                                     : openings[causes->hindrance]);
    if (much)
        say_meetings(meetings, finding);
    say_what_hides(&summary->combined.time, finding);
    if (!trifling)
        say(finding, " %s", lag->sentence);
    if (lag->peer && swl_follows_as_a_run(lag->peer))
        say(finding,
            " If these captures are repeated runs and no ranks, compare them with `diff`.");
}

void swl_phrase_all(const struct swl_summary *summary, const struct swl_usage *usage,
                    struct swl_causes *causes, struct swl_lag lags[2],
                    char finding[SWL_SENTENCE_BYTES])
{
    for (size_t i = 0; i < causes->all.count; i++)
        say_cause(summary->timeline, &causes->all.items[i], causes->run_ns);
    say_lag(summary->timeline, &lags[0]);
    say_lag(summary->timeline, &lags[1]);
    if (causes->all.count)
        say(finding, "%s", causes->all.items->sentence);
    else
        say_no_cause(summary, usage, causes, lags, finding);
}
