/*
 * One delay shows in several ways: workers that a scheduler starves also start late and have uneven
 * work. So claims come in rounds, from the deepest to the most superficial, and what a round
 * explains of a rank's time is no longer there for the next to claim.
 */
#include "report/causes/places.h"

#include "base/order.h"
#include "report/causes/starvation.h"
#include "report/causes/statistics.h"
#include "report/place.h"
#include "swl_region.h"

#include <math.h>

struct rank_room {
    double explained_ns; /* by earlier rounds */
    double slack_ns;     /* by how much it could be slower, and still not hold up the others */
    double hole_ns;      /* the most that any of its lanes has */
    bool partial;        /* some of its spans were evicted, or never traced */
};

struct judge {
    const struct swl_summary *summary;
    const struct swl_usage *usage;
    const struct swl_idle *idle;
    struct swl_peers *peers;
    struct swl_causes *causes;
    struct rank_room *ranks;
    double *floors_ns; /* by kind: the most that a typical lane of another kind of worker works */
    bool has_workers;
    size_t round_start; /* in the causes */
};

static struct rank_room *room_of(const struct judge *judge,
                                 const struct swl_timeline_device *device)
{
    return &judge->ranks[device->rank->index];
}

static bool is_worker(const struct judge *judge, const struct swl_peer_field *field)
{
    return judge->usage->kinds.all.items[field->kind].role == SWL_WORKER;
}

struct swl_where swl_where_device(const struct swl_timeline *timeline,
                                  const struct swl_timeline_device *device)
{
    const struct swl_timeline_rank *rank = device->rank;
    size_t accelerators = 0;
    for (size_t i = 0; i < rank->device_count; i++)
        accelerators += !rank->devices[i].meta.host_clock;
    bool needed = timeline->rank_count == 1 || (accelerators > 1 && !device->meta.host_clock);
    return (struct swl_where){ rank, needed ? device : NULL, NULL };
}

bool swl_follows_as_a_run(const struct swl_peer *peer)
{
    const struct swl_timeline_rank *rank = peer->first->lane->device->rank;
    const struct swl_lane_summary *usual = peer->typical->last;
    return rank->meta.rank < 0 && rank != usual->lane->device->rank && !isnan(peer->lag_ns) &&
           peer->first->first_ns > usual->last_ns;
}

static int64_t run_length(const struct swl_summary *summary)
{
    const struct swl_track *clock = NULL;
    int64_t longest_ns = 0, first_ns = INT64_MAX, last_ns = INT64_MIN;
    for (size_t i = 0; i < summary->lanes.count; i++) {
        const struct swl_lane_summary *lane = &summary->lanes.items[i];
        clock = clock ?: lane->track;
        longest_ns = SWL_MAX(longest_ns, lane->time.elapsed_ns);
        if (lane->track && swl_comparable(clock, lane->track)) {
            first_ns = SWL_MIN(first_ns, lane->first_ns);
            last_ns = SWL_MAX(last_ns, lane->last_ns);
        }
    }
    return SWL_MAX(longest_ns, clock ? last_ns - first_ns : 0);
}

static void note_loss(struct judge *judge)
{
    for (size_t i = 0; i < judge->summary->lanes.count; i++) {
        const struct swl_timeline_lane *lane = judge->summary->lanes.items[i].lane;
        struct rank_room *room = room_of(judge, lane->device);
        room->hole_ns = fmax(room->hole_ns, (double)judge->usage->lanes[lane->index].hole_ns);
        room->partial |= lane->markers.evicted > 0;
        for (size_t t = 0; t < lane->track_count; t++)
            room->partial |= lane->tracks[t].epoch->meta.untraced > 0;
    }
}

/* A rank has slack if it waits longer than another or, where none waits, ends sooner. */
static void note_slack(struct judge *judge, const struct swl_peer_field *field)
{
    double least_wait_ns = INFINITY, most_holds_ns = 0;
    for (const struct swl_peer *peer = field->peers; peer < field->peers + field->count; peer++) {
        least_wait_ns =
            fmin(least_wait_ns, peer->wait_ns > 0 ? peer->wait_ns + peer->hole_ns : INFINITY);
        most_holds_ns = fmax(most_holds_ns, peer->ends_after_ns);
    }
    for (const struct swl_peer *peer = field->peers; peer < field->peers + field->count; peer++) {
        struct rank_room *room = room_of(judge, peer->last->lane->device);
        double early_ns = is_worker(judge, field) ? most_holds_ns - peer->ends_after_ns : 0;
        if (judge->summary->timeline->rank_count > 1)
            room->slack_ns = fmax(room->slack_ns,
                                  isinf(least_wait_ns) ? early_ns : peer->wait_ns - least_wait_ns);
    }
}

static bool find_floors(struct judge *judge)
{
    const struct swl_peers *peers = judge->peers;
    double *works = malloc((peers->lanes.count + 1) * sizeof *works);
    size_t kinds = judge->usage->kinds.all.count, busiest = 0;
    double most_ns = 0, next_ns = 0;
    for (size_t f = 0; works && f < peers->device_fields.count; f++) {
        const struct swl_peer_field *field = &peers->device_fields.items[f];
        if (!is_worker(judge, field))
            continue;
        for (size_t i = 0; i < field->count; i++)
            works[i] = field->peers[i].mean_work_ns;
        double work_ns = swl_median(works, field->count, works);
        next_ns = fmax(next_ns, fmin(most_ns, work_ns));
        busiest = work_ns > most_ns ? field->kind : busiest;
        most_ns = fmax(most_ns, work_ns);
        judge->has_workers = true;
    }
    for (size_t kind = 0; kind < kinds; kind++)
        judge->floors_ns[kind] = kind == busiest ? next_ns : most_ns;
    free(works);
    return works;
}

static struct swl_gap window_of(const struct swl_peer *peer, enum swl_excess_kind kind)
{
    const struct swl_lane_summary *first = peer->first, *last = peer->last;
    if (!first->track || !last->track)
        return (struct swl_gap){ 0 };
    if (kind == SWL_EXCESS_LATER && !isnan(peer->lag_ns))
        return (struct swl_gap){ first->track, peer->typical->first->first_ns, first->first_ns };
    bool overhangs = peer->lag_ns > peer->excess[kind].ns / 2;
    return (struct swl_gap){ last->track,
                             overhangs ? peer->typical->last->last_ns : first->first_ns,
                             last->last_ns };
}

/* Threads and processes that come and go, one at a time, share no job that one could be late for.
 */
static bool take_turns(const struct judge *judge, const struct swl_peer_field *field)
{
    double ns = 0;
    if (judge->usage->kinds.all.items[field->kind].role != SWL_HOST_THREAD)
        return false;
    for (size_t i = 0; i < field->count; i++)
        ns += field->peers[i].work_ns + field->peers[i].wait_ns;
    return ns <= (double)judge->causes->run_ns;
}

static bool claim_peer(struct judge *judge, const struct swl_peer_field *field,
                       struct swl_peer *peer, enum swl_excess_kind kind, bool as_lane)
{
    static const enum swl_cause_code codes[] = {
        [SWL_EXCESS_LATER] = SWL_CAUSE_LATE_START, [SWL_EXCESS_MORE] = SWL_CAUSE_UNEVEN_WORK
    };
    const struct swl_timeline_lane *lane = peer->last->lane;
    const struct swl_excess *excess = &peer->excess[kind];
    const struct rank_room *room = room_of(judge, lane->device);
    bool slow = kind == SWL_EXCESS_SLOWER || kind == SWL_EXCESS_UNSPANNED;
    if (swl_follows_as_a_run(peer))
        return true;
    struct swl_cause cause = {
        .code = !slow     ? codes[kind]
                : as_lane ? SWL_CAUSE_SLOW_LANE
                          : SWL_CAUSE_SLOW_RANK,
        .where = as_lane ? (struct swl_where){ lane->device->rank, lane->device, lane }
                         : swl_where_device(judge->summary->timeline, lane->device),
        .label = excess->label,
        .window = window_of(peer, kind),
        .peer = peer,
        .own = kind == SWL_EXCESS_LATER ? excess->ns : excess->own,
        .usual = excess->usual,
    };
    double room_ns =
        fmin(peer->holds_ns, (double)judge->causes->run_ns - judge->floors_ns[field->kind]);
    /* Work that an earlier cause piled on one lane could at best be shared out evenly. */
    if (kind == SWL_EXCESS_MORE && room->explained_ns > 0)
        room_ns = fmin(room_ns, (double)judge->causes->run_ns - field->mean_work_ns);
    bool partial = room->partial || room_of(judge, peer->typical->last->lane->device)->partial;
    struct swl_price price = { excess->ns, excess->noise_ns,
                               partial && kind != SWL_EXCESS_SLOWER ? INFINITY : excess->loss_ns,
                               room_ns - room->explained_ns - (as_lane ? room->slack_ns : 0) };
    if (kind == SWL_EXCESS_UNSPANNED) /* it is what nothing else explains */
        price.room_ns = fmin(price.room_ns, excess->ns - room->explained_ns);
    size_t before = judge->causes->all.count;
    bool fine = swl_claim(judge->causes, &cause, price);
    peer->set_apart |= judge->causes->all.count > before;
    return fine;
}

static bool same_place(const struct swl_where *one, const struct swl_where *other)
{
    return one->rank == other->rank && one->device == other->device && one->lane == other->lane;
}

static int by_place_then_cost(const void *a, const void *b)
{
    const struct swl_cause *one = a, *other = b;
    return SWL_ORDER(one->code, other->code)
               ?: SWL_ORDER((uintptr_t)one->where.rank, (uintptr_t)other->where.rank)
               ?: SWL_ORDER((uintptr_t)one->where.device, (uintptr_t)other->where.device)
               ?: SWL_ORDER((uintptr_t)one->where.lane, (uintptr_t)other->where.lane)
               ?: SWL_ORDER(other->cost_ns, one->cost_ns);
}

/* The claims of one round are about the same time, so the dearest of a rank explains it. */
static bool end_round(struct judge *judge)
{
    size_t first = judge->round_start, kept = first, count = judge->causes->all.count;
    struct swl_cause *all = judge->causes->all.items;
    double most_ns = 0;
    if (count > first)
        qsort(all + first, count - first, sizeof *all, by_place_then_cost);
    for (size_t i = first; i < count; i++) {
        most_ns = fmax(most_ns, (double)all[i].cost_ns);
        if (i + 1 == count || all[i + 1].where.rank != all[i].where.rank) {
            judge->ranks[all[i].where.rank->index].explained_ns += most_ns;
            most_ns = 0;
        }
        if (kept == first || !same_place(&all[kept - 1].where, &all[i].where))
            all[kept++] = all[i];
    }
    judge->round_start = judge->causes->all.count = kept;
    return true;
}

static bool claim_fields(struct judge *judge, enum swl_excess_kind kind, bool lanes, bool workers)
{
    const struct swl_peer_field *fields =
        lanes ? judge->peers->lane_fields.items : judge->peers->device_fields.items;
    size_t count = lanes ? judge->peers->lane_fields.count : judge->peers->device_fields.count;
    for (const struct swl_peer_field *field = fields; count--; field++) {
        if (field->count < 2 || is_worker(judge, field) != workers ||
            (lanes && kind != SWL_EXCESS_SLOWER && take_turns(judge, field)))
            continue;
        for (size_t i = 0; i < field->count; i++)
            if (!claim_peer(judge, field, &field->peers[i], kind, lanes))
                return false;
    }
    return end_round(judge);
}

/* Where there are workers, a helping lane matters only by keeping them idle, which is priced apart.
 */
static bool claim_lanes(struct judge *judge, enum swl_excess_kind kind)
{
    return claim_fields(judge, kind, true, judge->has_workers);
}

/* A host that waits for its slow device is slow too, so workers come first. */
static bool claim_devices(struct judge *judge, enum swl_excess_kind kind)
{
    return claim_fields(judge, kind, false, true) && claim_fields(judge, kind, false, false);
}

static bool claim_starvation(struct judge *judge, enum swl_cause_code code)
{
    size_t first = judge->causes->all.count;
    for (size_t i = 0; i < judge->idle->devices.count; i++) {
        const struct swl_device_use *time = &judge->idle->devices.items[i];
        const struct rank_room *room = room_of(judge, time->device);
        struct swl_cause cause;
        struct swl_price price =
            swl_price_starvation(judge->usage, judge->idle, time, code, &cause);
        price.loss_ns = room->partial ? INFINITY : room->hole_ns;
        price.measured_ns -= room->slack_ns;
        price.room_ns -= room->slack_ns + room->explained_ns;
        if (!swl_claim(judge->causes, &cause, price))
            return false;
    }
    end_round(judge);
    swl_pool_starvation(judge->causes, first, judge->idle->devices.count);
    judge->round_start = judge->causes->all.count;
    return true;
}

/* Devices are compared twice: first for their slack, then without the lanes that have a cause. */
static bool prepare(struct judge *judge)
{
    if (!swl_compare_lanes(judge->summary, judge->usage, judge->peers) ||
        !swl_compare_devices(judge->usage, judge->peers))
        return false;
    note_loss(judge);
    for (size_t i = 0; i < judge->peers->device_fields.count; i++)
        note_slack(judge, &judge->peers->device_fields.items[i]);
    return find_floors(judge);
}

static bool hold_rounds(struct judge *judge)
{
    return claim_lanes(judge, SWL_EXCESS_SLOWER) &&
           (!judge->causes->all.count || swl_compare_devices(judge->usage, judge->peers)) &&
           claim_devices(judge, SWL_EXCESS_SLOWER) &&
           claim_starvation(judge, SWL_CAUSE_HOST_BOUND) &&
           claim_starvation(judge, SWL_CAUSE_TRANSFER_BOUND) &&
           claim_starvation(judge, SWL_CAUSE_SCHEDULER_BOUND) &&
           claim_starvation(judge, SWL_CAUSE_SERIAL_CHAIN) &&
           claim_lanes(judge, SWL_EXCESS_LATER) && claim_lanes(judge, SWL_EXCESS_MORE) &&
           claim_devices(judge, SWL_EXCESS_LATER) && claim_devices(judge, SWL_EXCESS_MORE) &&
           claim_lanes(judge, SWL_EXCESS_UNSPANNED) && claim_devices(judge, SWL_EXCESS_UNSPANNED);
}

bool swl_claim_places(const struct swl_summary *summary, const struct swl_usage *usage,
                      const struct swl_idle *idle, struct swl_peers *peers,
                      struct swl_causes *causes)
{
    struct judge judge = { summary,
                           usage,
                           idle,
                           peers,
                           causes,
                           .ranks = calloc(summary->timeline->rank_count + 1, sizeof *judge.ranks),
                           .floors_ns = calloc(usage->kinds.all.count + 1, sizeof(double)) };
    causes->run_ns = run_length(summary);
    bool fine = judge.ranks && judge.floors_ns && prepare(&judge) && hold_rounds(&judge);
    free(judge.ranks);
    free(judge.floors_ns);
    return fine;
}
