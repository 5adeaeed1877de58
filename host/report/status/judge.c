#include "report/status/judge.h"

#include "base/order.h"
#include "report/status/arrivals.h"
#include "report/status/gate.h"
#include "swl_region.h"

#include <stdlib.h>
#include <string.h>

/* What a party's lanes, or a rank's, are doing. */
struct party {
    bool advances;
    bool works_in_vain; /* one is stuck in what is no wait */
    bool waits;
    const struct swl_timeline_lane *latest; /* to mark */
};

struct court {
    struct swl_status *status;
    struct swl_verdict *verdict;
    const struct swl_timeline *timeline;
    struct swl_gate gate;
    struct party *parties;
    bool any_advances, any_works_in_vain;
    bool out_of_memory;
};

static bool advances(const struct swl_status *status, const struct swl_timeline_lane *lane)
{
    const struct swl_timeline_rank *rank = lane->device->rank;
    const struct swl_lane_status *own = &status->lanes[lane->index];
    bool over = lane->device->vanished || (rank->complete && rank->end.job_status >= 0) ||
                own->condition == SWL_LANE_IS_FROZEN;
    return !over && !own->unheard && own->silent_ns >= 0 &&
           own->silent_ns < status->options.stuck_after_ns;
}

static bool is_on_host(const struct swl_timeline_lane *lane)
{
    return lane->device->meta.host_clock || lane->meta.role == SWL_HOST_THREAD;
}

/* A host thread that is silent while its device has work is taken to wait for that. */
static void excuse_hosts(struct swl_status *status, const struct swl_timeline_lane *lanes,
                         size_t count)
{
    bool advancing = false, stopped = false;
    for (size_t i = 0; i < count; i++) {
        advancing |= !is_on_host(&lanes[i]) && advances(status, &lanes[i]);
        stopped |=
            !is_on_host(&lanes[i]) && status->lanes[lanes[i].index].condition <= SWL_LANE_IS_STUCK;
    }
    for (size_t i = 0; (advancing || stopped) && i < count; i++) {
        struct swl_lane_status *own = &status->lanes[lanes[i].index];
        if (is_on_host(&lanes[i]) && own->condition == SWL_LANE_IS_STUCK &&
            !(own->wait && own->wait->activity == SWL_ACTIVITY_COLLECTIVE))
            own->waits = own->waits_for_device = true;
    }
}

static void excuse_all_hosts(struct swl_status *status)
{
    const struct swl_timeline_lane *lanes = status->timeline->lanes;
    for (size_t first = 0, end = 0; first < status->timeline->lane_count; first = end) {
        while (end < status->timeline->lane_count &&
               lanes[end].device->rank == lanes[first].device->rank)
            end++;
        excuse_hosts(status, lanes + first, end - first);
    }
}

static bool someone_is(const struct court *court, enum swl_standing standing)
{
    for (size_t i = 0; court->gate.span && i < swl_party_count(court->timeline); i++)
        if (court->gate.parties[i] == standing)
            return true;
    return false;
}

/* Whoever is in the gate waits there, unless nobody is missing from it. */
static void tell_waits(struct court *court)
{
    bool awaited = someone_is(court, SWL_BEHIND) || someone_is(court, SWL_FAR_BEHIND);
    for (size_t i = 0; i < court->timeline->lane_count; i++) {
        struct swl_lane_status *lane = &court->status->lanes[i];
        size_t party = swl_party_of(court->timeline, &court->timeline->lanes[i]);
        if (lane->condition != SWL_LANE_IS_STUCK || lane->waits_for_device)
            continue;
        const struct swl_open_span *gate =
            court->gate.span ? swl_open_named(lane, court->gate.span->id.label->text) : NULL;
        if (gate)
            lane->wait = awaited && court->gate.parties[party] == SWL_AT_GATE ? gate : NULL;
        lane->waits = lane->wait != NULL;
    }
}

static void survey(struct court *court)
{
    const struct swl_lane_status *lanes = court->status->lanes;
    for (size_t i = 0; i < court->timeline->lane_count; i++) {
        const struct swl_timeline_lane *lane = &court->timeline->lanes[i];
        struct party *party = &court->parties[swl_party_of(court->timeline, lane)];
        party->advances |= advances(court->status, lane);
        party->works_in_vain |= lanes[i].condition <= SWL_LANE_IS_STUCK && !lanes[i].waits;
        party->waits |= lanes[i].waits;
        if (!party->latest || lane->drained.ns > party->latest->drained.ns)
            party->latest = lane;
        court->any_advances |= party->advances;
        court->any_works_in_vain |= party->works_in_vain;
    }
}

static struct swl_verdict_place place_of(const struct court *court,
                                         const struct swl_timeline_lane *lane)
{
    const struct swl_lane_status *own = &court->status->lanes[lane->index];
    return (struct swl_verdict_place){ lane->device->rank, lane,
                                       own->wait ?: swl_status_innermost(own) };
}

static bool is_awaited(const struct court *court, size_t party)
{
    return court->gate.span && (court->gate.parties[party] == SWL_BEHIND ||
                                court->gate.parties[party] == SWL_FAR_BEHIND);
}

/* Of those that have not arrived and are in no work: they are to blame if they do not move. */
static void blame_absent(struct court *court)
{
    for (size_t i = 0; i < swl_party_count(court->timeline); i++) {
        const struct party *party = &court->parties[i];
        if (!is_awaited(court, i) || party->advances || party->works_in_vain ||
            (party->waits && (court->any_works_in_vain || court->any_advances)))
            continue;
        struct swl_verdict_place place = { .rank = &court->timeline->ranks[party->latest ? 0 : i] };
        if (party->latest) {
            place = place_of(court, party->latest);
            court->status->lanes[party->latest->index].waits = false;
        }
        court->out_of_memory |= !swl_array_append(&court->verdict->culprits, place);
    }
}

static bool share_a_name(const struct swl_verdict_place *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!places[i].span || !places[i].span->id.has_task ||
            places[i].span->id.label != places->span->id.label)
            return false;
    return true;
}

/* Where most ranks stand at one task, its id is common to all, and a lower one is further behind.
 */
static void keep_furthest_behind(struct swl_verdict *verdict)
{
    struct swl_verdict_place *places = verdict->culprits.items;
    size_t count = verdict->culprits.count, at_most = 0, kept = 0;
    uint64_t least = UINT64_MAX, most = 0;
    if (!count || places->rank == places[count - 1].rank || !share_a_name(places, count))
        return;
    for (size_t i = 0; i < count; i++) {
        least = SWL_MIN(least, places[i].span->id.task);
        most = SWL_MAX(most, places[i].span->id.task);
    }
    for (size_t i = 0; i < count; i++)
        at_most += places[i].span->id.task == most;
    if (2 * at_most <= count)
        return;
    for (size_t i = 0; i < count; i++)
        if (places[i].span->id.task == least)
            places[kept++] = places[i];
    verdict->further_on = count - kept;
    verdict->culprits.count = kept;
}

/* Frozen lanes first, then by rank, and within one the longest silence. */
static int by_blame(const void *left, const void *right, void *context)
{
    const struct swl_verdict_place *one = left, *other = right;
    const struct swl_lane_status *lanes = context;
    const struct swl_lane_status *own = &lanes[one->lane->index],
                                 *peer = &lanes[other->lane->index];
    int order = SWL_ORDER(own->condition, peer->condition);
    if (!order)
        order = SWL_ORDER(one->lane->meta.role == SWL_ANNOTATION,
                          other->lane->meta.role == SWL_ANNOTATION);
    if (!order)
        order = SWL_ORDER(one->rank, other->rank);
    if (!order && own->condition == SWL_LANE_IS_FROZEN)
        order = SWL_ORDER(!one->span, !other->span);
    if (!order)
        order = SWL_ORDER(peer->silent_ns, own->silent_ns);
    return order ? order : SWL_ORDER(one->lane, other->lane);
}

static void blame_stuck(struct court *court)
{
    struct swl_verdict *verdict = court->verdict;
    struct swl_lane_status *lanes = court->status->lanes;
    for (size_t i = 0; i < court->timeline->lane_count; i++)
        if (lanes[i].condition <= SWL_LANE_IS_STUCK && !lanes[i].waits)
            court->out_of_memory |=
                !swl_array_append(&verdict->culprits, place_of(court, &court->timeline->lanes[i]));
    if (verdict->culprits.count)
        qsort_r(verdict->culprits.items, verdict->culprits.count, sizeof *verdict->culprits.items,
                by_blame, lanes);
    keep_furthest_behind(verdict);
}

/* With no culprit, and something that advances, those that wait are not stuck. */
static void list_waiting(struct court *court)
{
    struct swl_verdict *verdict = court->verdict;
    bool hangs = verdict->culprits.count || !court->any_advances;
    for (size_t i = 0; i < court->timeline->lane_count; i++) {
        struct swl_lane_status *lane = &court->status->lanes[i];
        if (lane->waits)
            lane->pace.busy_share = 0;
        if (lane->waits && hangs)
            court->out_of_memory |=
                !swl_array_append(&verdict->waiting, place_of(court, &court->timeline->lanes[i]));
        else if (lane->waits)
            lane->condition = SWL_LANE_IS_WORKING;
    }
}

static bool has_ended(const struct court *court)
{
    bool finished = true, closed = court->timeline->lane_count;
    for (size_t i = 0; i < court->timeline->rank_count; i++)
        finished &= court->timeline->ranks[i].complete;
    for (size_t i = 0; i < court->timeline->lane_count; i++)
        closed &= court->timeline->lanes[i].device->finished;
    return (finished && !court->status->options.of_device) || closed;
}

static void conclude(const struct court *court)
{
    struct swl_verdict *verdict = court->verdict;
    if (verdict->culprits.count || verdict->waiting.count)
        verdict->state = SWL_VERDICT_STUCK;
    else if (*swl_status_doubt(court->status).text)
        verdict->state = SWL_VERDICT_UNKNOWN;
    else if (court->any_advances)
        verdict->state = SWL_VERDICT_WORKING;
    else
        verdict->state = has_ended(court) ? SWL_VERDICT_ENDED : SWL_VERDICT_UNKNOWN;
}

int swl_judge(struct swl_timeline *timeline, const struct swl_status_options *options,
              struct swl_judgement *judgement, struct swl_error *error)
{
    struct court court = { &judgement->status, &judgement->verdict, .timeline = timeline };
    *judgement = (struct swl_judgement){ 0 };
    int rc = swl_status_find(timeline, options, court.status, error);
    if (rc < 0)
        return rc;
    excuse_all_hosts(court.status);
    if ((rc = swl_gate_find(timeline, court.status, &court.gate, error)) < 0)
        goto done;
    if (!(court.parties = calloc(swl_party_count(timeline) + 1, sizeof *court.parties))) {
        rc = swl_fail_memory(error);
        goto done;
    }
    tell_waits(&court);
    survey(&court);
    blame_stuck(&court);
    blame_absent(&court);
    list_waiting(&court);
    conclude(&court);
    swl_status_group(court.status);
    swl_verdict_put_in_words(court.status, court.verdict);
    rc = court.out_of_memory ? swl_fail_memory(error) : 0;
done:
    free(court.gate.parties);
    free(court.parties);
    return rc;
}

void swl_judgement_free(struct swl_judgement *judgement)
{
    swl_status_free(&judgement->status);
    free(judgement->verdict.culprits.items);
    free(judgement->verdict.waiting.items);
}
