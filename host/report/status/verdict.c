#include "report/status/verdict.h"

#include "base/quantity.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MOST_RUNS_NAMED 6
#define SIGNALLED 128 /* a shell adds it to the number of the signal that ended a job */

__attribute__((format(printf, 2, 3))) static void say(struct swl_verdict *verdict,
                                                      const char *format, ...)
{
    size_t length = strlen(verdict->sentence);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->sentence + length, sizeof verdict->sentence - length, format, arguments);
    va_end(arguments);
}

static struct swl_phrase lane_doubt(const struct swl_status *status,
                                    const struct swl_timeline_lane *lane)
{
    const struct swl_lane_status *own = &status->lanes[lane->index];
    if (lane->device->vanished)
        return swl_phrase("%s has vanished",
                          swl_device_phrase(status->timeline, lane->device).text);
    if (own->condition == SWL_LANE_IS_UNPUBLISHED &&
        own->silent_ns >= status->options.stuck_after_ns)
        return swl_phrase("%s has published nothing for %s, and may hold later markers",
                          swl_lane_phrase(status->timeline, lane).text,
                          swl_show_time(own->silent_ns).text);
    return (struct swl_phrase){ "" };
}

struct swl_phrase swl_status_doubt(const struct swl_status *status)
{
    const struct swl_timeline *timeline = status->timeline;
    struct swl_phrase doubt = { "" };
    for (size_t i = 0; i < timeline->rank_count; i++) {
        const struct swl_rank_status *rank = &status->ranks[i];
        if (swl_status_is_dump(rank->rank))
            return swl_phrase("a dump does not show whether anything moves");
        if (rank->unheard)
            return swl_phrase("the runner of %s %s", swl_rank_phrase(rank->rank).text,
                              rank->runner == SWL_RUNNER_LIVE ? "has fallen silent" : "is dead");
    }
    if (timeline->missing_rank_count)
        return swl_phrase("rank %" PRId32 "%s no capture here", timeline->missing_ranks[0],
                          timeline->missing_rank_count > 1 ? " and others have" : " has");
    for (size_t i = 0; i < timeline->finding_count; i++)
        if (timeline->findings[i].kind == SWL_FINDING_UNREADABLE)
            return swl_phrase("a capture cannot be read");
    for (size_t i = 0; !*doubt.text && i < timeline->lane_count; i++)
        doubt = lane_doubt(status, &timeline->lanes[i]);
    return doubt;
}

static struct swl_phrase place_phrase(const struct swl_status *status,
                                      const struct swl_verdict_place *place)
{
    return place->lane ? swl_lane_phrase(status->timeline, place->lane)
                       : swl_rank_phrase(place->rank);
}

static void say_culprit(const struct swl_status *status, struct swl_verdict *verdict)
{
    const struct swl_verdict_place *first = verdict->culprits.items;
    const struct swl_lane_status *lane = first->lane ? &status->lanes[first->lane->index] : NULL;
    bool frozen = lane && lane->condition == SWL_LANE_IS_FROZEN;
    say(verdict, "%s: %s", frozen ? "Frozen" : "Stuck", place_phrase(status, first).text);
    if (first->span)
        say(verdict, ", %sin %s", first->span->certain ? "" : "perhaps ",
            swl_span_phrase(&first->span->id).text);
    else if (!lane || frozen || lane->unknown_begins || lane->condition == SWL_LANE_IS_UNPUBLISHED)
        say(verdict, ", in %s span", lane && lane->unknown_begins ? "an unknown" : "no known");
    else
        say(verdict, ", in no span%s%s", lane->last.track ? " after " : "",
            lane->last.track ? swl_span_phrase(&lane->last).text : "");
    if (first->rank->complete && first->rank->end.job_status >= 0)
        say(verdict, "; its job exited with %d", first->rank->end.job_status);
    else if (lane && lane->unheard)
        say(verdict, ", when its runner was last heard of");
    else if (lane && !frozen && lane->silent_ns >= 0)
        say(verdict, ", silent for at least %s", swl_show_time(lane->silent_ns).text);
    if (verdict->culprits.count > 1)
        say(verdict, "; and %zu more", verdict->culprits.count - 1);
    say(verdict, ".");
    if (verdict->further_on)
        say(verdict, " %zu more are stuck further on.", verdict->further_on);
}

/* "Ranks 0-1, 3 wait", of places in the order of ranks. */
static void say_ranks(struct swl_verdict *verdict, const struct swl_verdict_place *places,
                      size_t count)
{
    say(verdict, "Ranks ");
    for (size_t at = 0, runs = 0; at < count; at++, runs++) {
        int32_t first = places[at].rank->meta.rank;
        if (runs == MOST_RUNS_NAMED) {
            say(verdict, " and others");
            break;
        }
        while (at + 1 < count && places[at + 1].rank->meta.rank - 1 <= places[at].rank->meta.rank)
            at++;
        say(verdict, "%s%" PRId32, runs ? ", " : "", first);
        if (places[at].rank->meta.rank != first)
            say(verdict, "-%" PRId32, places[at].rank->meta.rank);
    }
    say(verdict, " wait");
}

/* The span that is named is one that the lane does not merely share with its device. */
static void say_waiting(const struct swl_status *status, struct swl_verdict *verdict)
{
    const struct swl_verdict_place *places = verdict->waiting.items, *named = places;
    size_t count = verdict->waiting.count;
    bool alike = true;
    for (size_t i = count; i--;)
        if (!status->lanes[places[i].lane->index].waits_for_device)
            named = &places[i];
    for (size_t i = 0; i < count; i++)
        alike &= places[i].span && named->span && places[i].span->id.label == named->span->id.label;
    if (count == 1)
        say(verdict, "L%s waits", place_phrase(status, places).text + 1);
    else if (places->rank == places[count - 1].rank || places->rank->meta.rank < 0)
        say(verdict, "%zu lanes wait", count);
    else
        say_ranks(verdict, places, count);
    if (verdict->culprits.count)
        say(verdict, " for %s", verdict->culprits.count > 1 ? "them" : "it");
    if (named->span)
        say(verdict, " in %s%s", swl_span_phrase(&named->span->id).text,
            alike ? "" : " and elsewhere");
    say(verdict, ".");
}

static void say_stuck(const struct swl_status *status, struct swl_verdict *verdict)
{
    struct swl_phrase doubt = swl_status_doubt(status);
    if (verdict->culprits.count)
        say_culprit(status, verdict);
    else
        say(verdict, "Stuck: nothing moves, and no culprit is in sight%s%s.",
            *doubt.text ? "; " : "", doubt.text);
    if (verdict->waiting.count) {
        say(verdict, " ");
        say_waiting(status, verdict);
    }
}

static void say_working(const struct swl_status *status, struct swl_verdict *verdict)
{
    const struct swl_timeline *timeline = status->timeline;
    size_t first = 0, count = 0;
    for (size_t i = timeline->lane_count; i--;)
        if (status->lanes[i].waits)
            first = i, count++;
    say(verdict, "Working.");
    if (!count) {
        say(verdict, " No lane is known to be stuck.");
        return;
    }
    const struct swl_lane_status *lane = &status->lanes[first];
    const struct swl_open_span *span = lane->wait ?: swl_status_innermost(lane);
    say(verdict, " L%s has waited in %s for %s, while %s%s.",
        swl_lane_phrase(timeline, &timeline->lanes[first]).text + 1,
        span ? swl_span_phrase(&span->id).text : "an unknown span",
        swl_show_time(lane->silent_ns).text,
        lane->waits_for_device ? "its device is at work" : "others advance",
        count > 1 ? swl_phrase("; %zu more wait too", count - 1).text : "");
}

/* A dump's lanes stand still, whatever they were doing. False if none was in a span. */
static bool say_dumped(const struct swl_status *status, struct swl_verdict *verdict)
{
    const struct swl_timeline *timeline = status->timeline;
    const struct swl_timeline_lane *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < timeline->lane_count; i++) {
        const struct swl_lane_status *lane = &status->lanes[i];
        if (lane->condition != SWL_LANE_IS_WORKING ||
            !swl_status_is_dump(timeline->lanes[i].device->rank))
            continue;
        if (!count++ || (lane->open.count && !status->lanes[first->index].open.count))
            first = &timeline->lanes[i];
    }
    if (!first)
        return false;
    const struct swl_open_span *open = swl_status_innermost(&status->lanes[first->index]);
    say(verdict, "When it was dumped: %s, in %s%s.", swl_lane_phrase(timeline, first).text,
        open ? swl_span_phrase(&open->id).text : "no known span",
        count > 1 ? swl_phrase("; and %zu more", count - 1).text : "");
    return true;
}

/* As a launcher stops the other ranks once one has failed. */
static bool was_stopped(const struct swl_timeline_rank *rank)
{
    int number = rank->end.job_status - SIGNALLED;
    return number == SIGHUP || number == SIGINT || number == SIGTERM;
}

static bool is_likelier_origin(const struct swl_timeline_rank *rank,
                               const struct swl_timeline_rank *other)
{
    if (was_stopped(rank) != was_stopped(other))
        return was_stopped(other);
    return rank->wall_offset_ns && other->wall_offset_ns &&
           (double)rank->last.ns + (double)rank->wall_offset_ns <
               (double)other->last.ns + (double)other->wall_offset_ns;
}

static void say_ended(const struct swl_timeline *timeline, struct swl_verdict *verdict)
{
    const struct swl_timeline_rank *named = NULL;
    size_t failed = 0;
    for (size_t i = 0; i < timeline->rank_count; i++) {
        const struct swl_timeline_rank *rank = &timeline->ranks[i];
        if (!rank->complete || rank->end.job_status <= 0)
            continue;
        failed++;
        if (!named || is_likelier_origin(rank, named))
            named = rank;
    }
    if (!named) {
        say(verdict, "Ended. No lane is known to be stuck.");
        return;
    }
    say(verdict, "Ended: the job of %s failed, with status %d.", swl_rank_phrase(named).text,
        named->end.job_status);
    if (failed > 1)
        say(verdict, " %zu more failed or %s stopped.", failed - 1, failed > 2 ? "were" : "was");
}

void swl_verdict_put_in_words(const struct swl_status *status, struct swl_verdict *verdict)
{
    struct swl_phrase doubt = swl_status_doubt(status);
    if (verdict->state == SWL_VERDICT_STUCK)
        say_stuck(status, verdict);
    else if (verdict->state == SWL_VERDICT_WORKING)
        say_working(status, verdict);
    else if (verdict->state == SWL_VERDICT_ENDED)
        say_ended(status->timeline, verdict);
    else if (!say_dumped(status, verdict))
        say(verdict, "Cannot tell: %s. No lane is known to be stuck.",
            *doubt.text ? doubt.text : "no lane is in a span, and none has marked lately");
}

const char *swl_verdict_word(enum swl_verdict_state state)
{
    static const char *const words[] = { "stuck", "working", "ended", "unknown" };
    return words[state];
}
