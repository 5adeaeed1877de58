#include "report/causes/evidence.h"

#include "report/place.h"

#include <inttypes.h>
#include <stdio.h>

bool swl_evidence_window(const struct swl_timeline *timeline, const struct swl_cause *cause,
                         int64_t *from_ns, int64_t *to_ns)
{
    const struct swl_gap *window = &cause->window;
    if (!window->track || !timeline->one_axis || timeline->selection.cycles)
        return false;
    int64_t origin_ns = window->track->placed ? timeline->begin_ns : 0;
    *from_ns = SWL_MAX(window->begin_ns - origin_ns, 0);
    *to_ns = SWL_MAX(window->end_ns - origin_ns, *from_ns);
    return true;
}

/* The culprit, beside a typical peer if it has one. */
static struct swl_phrase place_options(const struct swl_timeline *timeline,
                                       const struct swl_cause *cause)
{
    const struct swl_timeline_rank *rank = cause->where.rank;
    const struct swl_timeline_lane *usual = cause->peer ? cause->peer->typical->last->lane : NULL;
    struct swl_phrase ranks = { "" };
    if (!rank && cause->window.track)
        rank = cause->window.track->lane->device->rank;
    if (rank && rank->meta.rank >= 0 && timeline->rank_count > 1)
        ranks = usual && usual->device->rank != rank && usual->device->rank->meta.rank >= 0
                    ? swl_phrase(" --rank %" PRId32 ",%" PRId32, rank->meta.rank,
                                 usual->device->rank->meta.rank)
                    : swl_phrase(" --rank %" PRId32, rank->meta.rank);
    if (!usual || !cause->where.lane)
        return ranks;
    return swl_phrase("%s --lane %" PRIu32 ",%" PRIu32, ranks.text, cause->where.lane->meta.lane,
                      usual->meta.lane);
}

static struct swl_phrase view_options(const struct swl_timeline *timeline,
                                      const struct swl_cause *cause, const char **command)
{
    struct swl_phrase place = place_options(timeline, cause);
    int64_t from_ns, to_ns;
    *command = "summary";
    if (cause->step)
        return swl_phrase(" --steps %" PRIu64 ":%s", cause->step->number,
                          cause->since ? "" : swl_phrase("%" PRIu64, cause->step->number + 1).text);
    if (cause->code == SWL_CAUSE_SERIAL_CHAIN)
        return swl_phrase("%s --critical-path", place.text);
    if (cause->code <= SWL_CAUSE_UNEVEN_WORK ||
        !swl_evidence_window(timeline, cause, &from_ns, &to_ns))
        return swl_phrase(
            "%s%s --all", place.text,
            cause->since ? swl_phrase(" --steps %" PRIu64 ":", cause->since->number).text : "");
    int64_t margin_ns = SWL_MIN(to_ns - from_ns, INT64_MAX - to_ns);
    *command = timeline->rank_count > 1 ? "merge" : "export";
    return swl_phrase("%s --from %" PRId64 "ns --to %" PRId64 "ns -o evidence.pftrace", place.text,
                      SWL_MAX(from_ns - margin_ns, 0), to_ns + margin_ns);
}

struct swl_command swl_evidence_command(const struct swl_diagnosis *diagnosis,
                                        const struct swl_cause *cause)
{
    const char *name;
    struct swl_phrase options = view_options(diagnosis->summary->timeline, cause, &name);
    struct swl_command command;
    snprintf(command.text, sizeof command.text, "swimlane %s %s%s", name,
             diagnosis->options.inputs ?: "INPUT", options.text);
    return command;
}
