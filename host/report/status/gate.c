#include "report/status/gate.h"

#include "report/status/arrivals.h"

#include <stdlib.h>
#include <string.h>

/* Where only totals are known, parties further apart than this are not taken to be in lock step. */
#define MOST_MARKERS_APART 1024

struct search {
    const struct swl_status *status;
    const struct swl_timeline *timeline;
    struct swl_attendance attendance;
    size_t party_count;
};

/* One name's claim to be the gate. */
struct claim {
    const struct swl_open_span *span;
    size_t name, leader;
    size_t parties[SWL_PAST + 1]; /* of each standing */
    bool repeated;                /* the leader has been here before */
    bool alternates;              /* with another span */
};

const struct swl_open_span *swl_open_named(const struct swl_lane_status *lane, const char *name)
{
    for (size_t i = lane->open.count; i--;)
        if (!strcmp(lane->open.items[i].id.label->text, name))
            return &lane->open.items[i];
    return NULL;
}

static void add_name(struct swl_attendance *attendance, const char *name)
{
    for (size_t i = 0; i < attendance->name_count; i++)
        if (!strcmp(attendance->names[i], name))
            return;
    if (attendance->name_count < SWL_MOST_GATES)
        attendance->names[attendance->name_count++] = name;
}

static bool stands(const struct swl_lane_status *lane)
{
    return lane->condition == SWL_LANE_IS_STUCK && !lane->waits_for_device;
}

/* Declared waits first, since there is room for only so many. A lane alone meets nobody. */
static void gather_names(struct search *search)
{
    const struct swl_lane_status *lanes = search->status->lanes;
    size_t standing = 0;
    for (size_t i = 0; i < search->timeline->lane_count; i++) {
        standing += stands(&lanes[i]);
        if (stands(&lanes[i]) && lanes[i].wait)
            add_name(&search->attendance, lanes[i].wait->id.label->text);
    }
    if (search->timeline->rank_count == 1 && standing < 2)
        return;
    for (size_t i = 0; i < search->timeline->lane_count; i++)
        for (size_t j = lanes[i].open.count; stands(&lanes[i]) && j--;)
            add_name(&search->attendance, lanes[i].open.items[j].id.label->text);
}

static const struct swl_marker_totals *markers_of(const struct search *search, size_t party)
{
    const struct swl_timeline *timeline = search->timeline;
    return timeline->rank_count > 1 ? &timeline->ranks[party].markers
                                    : &timeline->lanes[party].markers;
}

static uint64_t emitted_by(const struct search *search, size_t party)
{
    const struct swl_marker_totals *markers = markers_of(search, party);
    return markers->kept + markers->lost + markers->evicted;
}

static bool is_counted(const struct search *search, size_t party)
{
    return search->attendance.whole && markers_of(search, party)->kept == emitted_by(search, party);
}

static enum swl_standing by_counts(uint64_t own, uint64_t leader, bool inside)
{
    if (own >= leader)
        return inside && own == leader ? SWL_AT_GATE : SWL_PAST;
    return own + 1 == leader ? SWL_BEHIND : own ? SWL_FAR_BEHIND : SWL_APART;
}

static enum swl_standing by_totals(const struct search *search, const struct claim *claim,
                                   size_t party)
{
    uint64_t own = emitted_by(search, party), leader = emitted_by(search, claim->leader);
    if (swl_activity_waits(claim->span->activity))
        return SWL_BEHIND;
    return own >= leader ? SWL_PAST : leader - own <= MOST_MARKERS_APART ? SWL_BEHIND : SWL_APART;
}

/* By the best that is known: counts of arrivals, then their ids, then counts of all markers. */
static enum swl_standing standing_of(const struct search *search, const struct claim *claim,
                                     size_t party, bool inside)
{
    const struct swl_timeline *timeline = search->timeline;
    const struct swl_arrivals *own = &search->attendance.parties[party][claim->name];
    const struct swl_arrivals *leader = &search->attendance.parties[claim->leader][claim->name];
    if (timeline->rank_count == 1 && !own->count &&
        (timeline->lanes[party].meta.role != timeline->lanes[claim->leader].meta.role ||
         !timeline->lanes[party].track_count))
        return SWL_APART;
    if (is_counted(search, party) && is_counted(search, claim->leader))
        return by_counts(own->count, leader->count, inside);
    if (own->has_task && leader->has_task && own->task + 1 == leader->task)
        return SWL_BEHIND;
    if (own->has_task && leader->has_task && own->task == leader->task)
        return inside ? SWL_AT_GATE : SWL_PAST;
    return inside ? SWL_AT_GATE : by_totals(search, claim, party);
}

static bool is_further(const struct search *search, const struct claim *claim, size_t party)
{
    const struct swl_arrivals *own = &search->attendance.parties[party][claim->name];
    const struct swl_arrivals *leader = &search->attendance.parties[claim->leader][claim->name];
    if (is_counted(search, party) && is_counted(search, claim->leader))
        return own->count > leader->count;
    return own->has_task && leader->has_task && own->task > leader->task;
}

static struct claim weigh(const struct search *search, size_t name, enum swl_standing *parties)
{
    struct claim claim = { .name = name };
    memset(parties, 0, search->party_count * sizeof *parties);
    for (size_t i = 0; i < search->timeline->lane_count; i++) {
        const struct swl_lane_status *lane = &search->status->lanes[i];
        const struct swl_open_span *span = swl_open_named(lane, search->attendance.names[name]);
        size_t party = swl_party_of(search->timeline, &search->timeline->lanes[i]);
        if (!span)
            continue;
        parties[party] = SWL_AT_GATE;
        if (!stands(lane) || (claim.span && !is_further(search, &claim, party)))
            continue;
        claim.span = span;
        claim.leader = party;
        claim.alternates = lane->last.track && lane->last.label != span->id.label;
    }
    claim.repeated = !is_counted(search, claim.leader) ||
                     search->attendance.parties[claim.leader][name].count > 1;
    for (size_t i = 0; claim.span && i < search->party_count; i++) {
        parties[i] = standing_of(search, &claim, i, parties[i] == SWL_AT_GATE);
        claim.parties[parties[i]]++;
    }
    return claim;
}

/*
 * What is not declared a wait must look like one: nobody got past it, and all the others are one
 * arrival short. Lanes that share out tasks look so by chance, so more is asked of them.
 */
static bool holds(const struct search *search, const struct claim *claim)
{
    const size_t *parties = claim->parties;
    bool several = parties[SWL_AT_GATE] > 1;
    if (!claim->span || claim->span->activity == SWL_ACTIVITY_COLLECTIVE)
        return parties[SWL_BEHIND] || parties[SWL_FAR_BEHIND] || parties[SWL_PAST];
    if (!parties[SWL_BEHIND] || parties[SWL_FAR_BEHIND] || parties[SWL_PAST])
        return false;
    if (swl_activity_waits(claim->span->activity))
        return true;
    return search->timeline->rank_count > 1 ? several || (claim->alternates && claim->repeated)
                                            : several && claim->alternates;
}

/* Failing all else, a wait begins after the work that it waits for. */
static bool is_stronger(const struct claim *one, const struct claim *other)
{
    bool declared = swl_activity_waits(one->span->activity);
    if (declared != swl_activity_waits(other->span->activity))
        return declared;
    if (one->repeated != other->repeated)
        return one->repeated;
    if (one->parties[SWL_AT_GATE] != other->parties[SWL_AT_GATE])
        return one->parties[SWL_AT_GATE] > other->parties[SWL_AT_GATE];
    return one->span->age_ns < other->span->age_ns;
}

int swl_gate_find(struct swl_timeline *timeline, const struct swl_status *status,
                  struct swl_gate *gate, struct swl_error *error)
{
    struct search search = { status, timeline, .party_count = swl_party_count(timeline) };
    struct claim best = { 0 };
    *gate = (struct swl_gate){ .parties = calloc(search.party_count + 1, sizeof *gate->parties) };
    if (!gate->parties)
        return swl_fail_memory(error);
    gather_names(&search);
    if (search.party_count < 2 || !search.attendance.name_count)
        return 0;
    int rc =
        swl_attendance_take(&search.attendance, timeline, status->options.history_bytes, error);
    for (size_t i = 0; rc == 0 && i < search.attendance.name_count; i++) {
        struct claim claim = weigh(&search, i, gate->parties);
        if (holds(&search, &claim) && (!best.span || is_stronger(&claim, &best)))
            best = claim;
    }
    if (best.span)
        gate->span = weigh(&search, best.name, gate->parties).span;
    free(search.attendance.parties);
    return rc;
}
