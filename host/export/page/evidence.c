/* Chooses, for each cause, a stretch short enough for the eye and a peer to hold it against. */
#include "export/page/page.h"

#define MOST_STEPS 6
#define MOST_SPANS 200 /* of one lane */

static struct swl_where peer_of(const struct swl_cause *cause)
{
    const struct swl_timeline_lane *lane = cause->peer ? cause->peer->typical->last->lane : NULL;
    if (!lane)
        return (struct swl_where){ 0 };
    return (struct swl_where){ lane->device->rank, lane->device, cause->where.lane ? lane : NULL };
}

static const struct swl_lane_summary *summary_of(const struct swl_page *page,
                                                 const struct swl_timeline_lane *lane)
{
    for (size_t i = 0; i < page->summary.lanes.count; i++)
        if (page->summary.lanes.items[i].lane == lane)
            return &page->summary.lanes.items[i];
    return NULL;
}

/* A cause that holds all along shows as well in its last few steps or spans. */
static int64_t legible_ns(const struct swl_page *page, const struct swl_cause *cause)
{
    const struct swl_lane_summary *lane = summary_of(page, cause->window.track->lane);
    bool all_along = cause->code == SWL_CAUSE_SLOW_RANK || cause->code == SWL_CAUSE_SLOW_LANE ||
                     cause->code == SWL_CAUSE_SERIAL_CHAIN;
    if (!all_along || !lane || !lane->spans)
        return INT64_MAX;
    double ns = page->diagnosis.usage.steps.median_ns
                    ? MOST_STEPS * (double)page->diagnosis.usage.steps.median_ns
                    : MOST_SPANS * (double)(lane->last_ns - lane->first_ns) / (double)lane->spans;
    return (int64_t)SWL_MIN(ns, 0x1p62);
}

/* Where the cause itself has none: all of the lane at fault, or of the first there is. */
static struct swl_gap window_of(const struct swl_page *page, const struct swl_cause *cause)
{
    for (size_t i = 0; !cause->window.track && i < page->summary.lanes.count; i++) {
        const struct swl_lane_summary *lane = &page->summary.lanes.items[i];
        if (lane->track && (!cause->where.rank || swl_lies_in(lane->lane, &cause->where)))
            return (struct swl_gap){ lane->track, lane->first_ns, lane->last_ns };
    }
    return cause->window;
}

static struct swl_page_evidence evidence_of(const struct swl_page *page, struct swl_cause cause)
{
    cause.window = window_of(page, &cause);
    if (!cause.window.track)
        return (struct swl_page_evidence){ 0 };
    const struct swl_strip *strip = swl_chart_strip(&page->chart, cause.window.track);
    const struct swl_timeline_rank *rank = strip->lane->device->rank;
    int64_t from_ns = swl_strip_time(strip, cause.window.begin_ns);
    int64_t to_ns = SWL_MAX(swl_strip_time(strip, cause.window.end_ns), from_ns);
    int64_t marked_to_ns = to_ns;
    int64_t length_ns = SWL_MIN(to_ns - from_ns, legible_ns(page, &cause));
    /* An overhang is seen where it starts, since the peer still runs there. */
    if (cause.peer && from_ns && length_ns < to_ns - from_ns &&
        cause.window.begin_ns == cause.peer->typical->last->last_ns)
        to_ns = from_ns + length_ns / 4;
    return (struct swl_page_evidence){
        .from_ns = SWL_MAX(to_ns - length_ns - length_ns / 2, 0),
        .to_ns = to_ns + length_ns / 2,
        .marked_from_ns = from_ns,
        .marked_to_ns = marked_to_ns,
        .where = cause.where.rank ? cause.where : (struct swl_where){ .rank = rank },
        .peer = peer_of(&cause),
        .strip = strip,
    };
}

void swl_page_find_evidence(struct swl_page *page)
{
    const struct swl_causes *causes = &page->diagnosis.causes;
    page->evidence_count = SWL_MIN(causes->all.count, SWL_MOST_CAUSES);
    for (size_t i = 0; i < page->evidence_count; i++)
        page->evidence[i] = evidence_of(page, causes->all.items[i]);
}
