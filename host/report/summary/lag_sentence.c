/* The finding, in words. */
#include "report/summary/lag.h"

#include "base/quantity.h"
#include "report/place.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __attribute__((format(printf, 2, 3))) void say(struct swl_lag *lag, const char *format, ...)
{
    size_t used = strlen(lag->sentence);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(lag->sentence + used, sizeof lag->sentence - used, format, arguments);
    va_end(arguments);
}

static const char *noun_of(const struct swl_summary *summary, const struct swl_lag *lag)
{
    return !lag->among_devices ? "lane" : summary->timeline->rank_count > 1 ? "rank" : "device";
}

static struct swl_phrase subject_of(const struct swl_summary *summary, const struct swl_lag *lag)
{
    const struct swl_timeline_lane *lane = lag->lane->lane;
    if (!lag->among_devices)
        return swl_lane_phrase(summary->timeline, lane);
    struct swl_phrase device = swl_device_phrase(summary->timeline, lane->device);
    return lane->device->lane_count == 1
               ? device
               : swl_phrase("%s (on lane %" PRIu32 ")", device.text, lane->meta.lane);
}

static void say_reason(struct swl_lag *lag)
{
    const struct swl_tasks *own = &lag->lane->tasks, *peer = &lag->peer->tasks;
    switch (lag->reason) {
    case SWL_REASON_STARTED_LATE:
        return say(lag, "started late, by %s", swl_show_ns(own->first_ns - peer->first_ns).text);
    case SWL_REASON_MORE_TASKS:
        return say(lag, "had more tasks, %s against %s", swl_show_count(own->count).text,
                   swl_show_count(peer->count).text);
    case SWL_REASON_SLOWER_TASKS:
        return say(lag, "ran its tasks slower, %s each against %s",
                   swl_show_ns(swl_mean_task_ns(lag->lane)).text,
                   swl_show_ns(swl_mean_task_ns(lag->peer)).text);
    case SWL_REASON_GAPS:
        return say(
            lag, "spent longer between tasks, %s against %s",
            swl_show_ns(own->last_ns - own->first_ns - own->total_ns - own->open_ns).text,
            swl_show_ns(peer->last_ns - peer->first_ns - peer->total_ns - peer->open_ns).text);
    case SWL_REASON_OPEN_TASK:
        return say(lag, "is still in a task after %s (see `swimlane status`)",
                   swl_show_ns(own->open_ns).text);
    case SWL_REASON_UNKNOWN:
        return;
    }
}

static void say_loss(const struct swl_summary *summary, struct swl_lag *lag)
{
    say(lag, "%s lost %s markers", swl_lane_phrase(summary->timeline, lag->lossy->lane).text,
        lag->lossy->lost ? swl_show_count(lag->lossy->lost).text : "uncounted");
}

static void say_verdict(const struct swl_summary *summary, struct swl_lag *lag)
{
    const char *noun = noun_of(summary, lag);
    struct swl_shown gap = swl_show_ns(lag->lag_ns);
    switch (lag->verdict) {
    case SWL_LAG_NONE:
        return say(lag, summary->combined.names.count
                            ? "No lane lags: there are no two with tasks to compare"
                            : "There is no span to summarize");
    case SWL_LAG_EVEN:
        return say(lag, "No %s lags: the last ends %s after a typical one, under 1%% of the run",
                   noun, gap.text);
    case SWL_LAG_UNRESOLVED:
        return say(lag,
                   "No %s is seen to lag: the last ends %s after a typical one, which is inside "
                   "the clock bound of %s and so unresolved",
                   noun, gap.text, swl_show_ns(lag->bound_ns).text);
    case SWL_LAG_INCOMPARABLE:
        return say(lag, "Which %s lags is unresolved: they have no common clock", noun);
    case SWL_LAG_HIDDEN:
        say(lag, "Which %s lags cannot be told: ", noun);
        return say_loss(summary, lag);
    case SWL_LAG_SLOWER:
        say(lag, "No %s is seen to end late, but %s ", noun, subject_of(summary, lag).text);
        return say_reason(lag);
    case SWL_LAG_LAGS:
        say(lag, "%s %s: it ends %s after a typical %s", subject_of(summary, lag).text,
            lag->lossy ? "seems to lag" : "lags", gap.text, noun);
        if (lag->reason != SWL_REASON_UNKNOWN)
            say(lag, " because it ");
        return say_reason(lag);
    }
}

static bool follows_as_a_run(const struct swl_lag *lag)
{
    const struct swl_timeline_rank *rank = lag->lane->lane->device->rank;
    return rank->meta.rank < 0 && rank != lag->peer->lane->device->rank &&
           lag->lane->first_ns > lag->peer->last_ns;
}

void swl_phrase_lag(const struct swl_summary *summary, struct swl_lag *lag)
{
    say_verdict(summary, lag);
    if (lag->lossy && lag->verdict >= SWL_LAG_SLOWER) {
        say(lag, "; this may mislead, since ");
        say_loss(summary, lag);
    }
    if (lag->verdict == SWL_LAG_LAGS && follows_as_a_run(lag))
        say(lag, "; if these captures are repeated runs and no ranks, compare them with `diff`");
    say(lag, ".");
    /* A sentence that starts with a file's name leaves that as it is. */
    bool starts_with_path = lag->verdict == SWL_LAG_LAGS && lag->among_devices &&
                            summary->timeline->rank_count > 1 &&
                            lag->lane->lane->device->rank->meta.rank < 0;
    if (!starts_with_path)
        lag->sentence[0] = (char)toupper(lag->sentence[0]);
}
