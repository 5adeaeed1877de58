/* Forms the peers and their fields. */
#include "report/causes/peers.h"

#include "base/order.h"
#include "report/causes/excess.h"
#include "report/place.h"
#include "swl_region.h"

#include <math.h>

struct former {
    const struct swl_usage *usage;
    SWL_ARRAY(struct swl_peer_work) shares;
};

static uint32_t kind_of(const struct swl_usage *usage, const struct swl_peer *peer)
{
    return usage->kinds.of_lane[peer->last->lane->index];
}

static const struct swl_use *uses_of(const struct swl_usage *usage, const struct swl_peer *lane,
                                     const struct swl_use **end)
{
    const struct swl_lane_usage *own = &usage->lanes[lane->last->lane->index];
    *end = usage->uses.items + own->first_use + own->use_count;
    return usage->uses.items + own->first_use;
}

/* Keyed spans run beside a lane's other work, so they count only where it has none. */
static bool takes_part(const struct swl_usage *usage, const struct swl_peer *lane,
                       const struct swl_use *use)
{
    return !use->keyed || usage->lanes[lane->last->lane->index].task_depth == SWL_NO_TASKS;
}

static struct swl_peer lane_peer(const struct swl_usage *usage, const struct swl_lane_summary *lane)
{
    /* A lane that hangs in a span is not short of work: like a hole, that time is not known. */
    struct swl_peer peer = { lane, lane, 1, .lost = (double)lane->lost,
                             .hole_ns = (double)usage->lanes[lane->lane->index].hole_ns +
                                        (double)lane->time.unfinished_ns };
    for (const struct swl_use *end, *use = uses_of(usage, &peer, &end); use < end; use++) {
        double ns = (double)use->self_ns;
        if (!takes_part(usage, &peer, use))
            continue;
        if (swl_activity_waits(use->activity)) {
            peer.wait_ns += ns;
            peer.wait_variance +=
                use->count > 1 ? fmax(use->squares - ns * ns / (double)use->count, 0) : ns * ns;
        } else {
            peer.work_ns += ns;
        }
    }
    peer.work_ns = fmin(peer.work_ns, (double)lane->time.elapsed_ns);
    return peer;
}

static bool add_shares(struct former *former, const struct swl_peer *lane, size_t peer)
{
    for (const struct swl_use *end, *use = uses_of(former->usage, lane, &end); use < end; use++) {
        if (swl_activity_waits(use->activity) || !takes_part(former->usage, lane, use))
            continue;
        struct swl_peer_work *share = swl_array_push(&former->shares);
        if (!share)
            return false;
        *share = (struct swl_peer_work){ use->label,         (uint32_t)peer,       1,
                                         (double)use->count, (double)use->self_ns, use->squares,
                                         use->size,          use->has_children };
    }
    return true;
}

static int by_label_then_peer(const void *a, const void *b)
{
    const struct swl_peer_work *one = a, *other = b;
    return SWL_ORDER(one->label->index, other->label->index) ?: SWL_ORDER(one->peer, other->peer);
}

/* Sorts the shares from `first` on, and makes one of those that have the same label and peer. */
static void merge_shares(struct former *former, size_t first)
{
    struct swl_peer_work *shares = former->shares.items;
    size_t kept = first;
    if (first == former->shares.count)
        return;
    qsort(shares + first, former->shares.count - first, sizeof *shares, by_label_then_peer);
    for (size_t i = first + 1; i < former->shares.count; i++) {
        struct swl_peer_work *sum = &shares[kept];
        if (by_label_then_peer(sum, &shares[i])) {
            shares[++kept] = shares[i];
            continue;
        }
        sum->lanes += shares[i].lanes;
        sum->count += shares[i].count;
        sum->self_ns += shares[i].self_ns;
        sum->squares += shares[i].squares;
        sum->size += shares[i].size;
        sum->has_children |= shares[i].has_children;
    }
    former->shares.count = kept + 1;
}

static bool compare_field(struct former *former, struct swl_peer_field *field)
{
    for (size_t i = 0; i < field->count; i++)
        field->mean_work_ns += field->peers[i].work_ns / (double)field->count;
    merge_shares(former, 0);
    size_t count = former->shares.count;
    former->shares.count = 0;
    return swl_find_excesses(field, former->shares.items, count);
}

static int by_device_then_kind(const void *a, const void *b, void *usage)
{
    const struct swl_peer *one = a, *other = b;
    return SWL_ORDER(one->last->lane->device, other->last->lane->device)
               ?: SWL_ORDER(kind_of(usage, one), kind_of(usage, other))
               ?: SWL_ORDER(one->last, other->last);
}

static bool competes(const struct swl_usage *usage, const struct swl_lane_summary *lane)
{
    uint32_t role = lane->lane->meta.role;
    return usage->lanes[lane->lane->index].use_count &&
           (role == SWL_WORKER || role == SWL_TRANSFER || role == SWL_HOST_THREAD);
}

static bool form_lane_fields(const struct swl_summary *summary, const struct swl_usage *usage,
                             struct swl_peers *peers)
{
    if (!swl_array_reserve(&peers->lanes, summary->lanes.count + 1))
        return false;
    struct swl_peer *lanes = peers->lanes.items;
    for (size_t i = 0; i < summary->lanes.count; i++)
        if (competes(usage, &summary->lanes.items[i]))
            lanes[peers->lanes.count++] = lane_peer(usage, &summary->lanes.items[i]);
    qsort_r(lanes, peers->lanes.count, sizeof *lanes, by_device_then_kind, (void *)usage);
    struct swl_peer_field *field = NULL;
    for (struct swl_peer *lane = lanes; lane < lanes + peers->lanes.count; lane++) {
        if (!field || field->kind != kind_of(usage, lane) ||
            field->peers->last->lane->device != lane->last->lane->device) {
            if (!(field = swl_array_push(&peers->lane_fields)))
                return false;
            *field = (struct swl_peer_field){ kind_of(usage, lane), lane, .count = 0 };
        }
        field->count++;
    }
    return true;
}

bool swl_compare_lanes(const struct swl_summary *summary, const struct swl_usage *usage,
                       struct swl_peers *peers)
{
    struct former former = { .usage = usage };
    bool fine = form_lane_fields(summary, usage, peers);
    for (size_t f = 0; fine && f < peers->lane_fields.count; f++) {
        struct swl_peer_field *field = &peers->lane_fields.items[f];
        for (size_t i = 0; fine && i < field->count; i++)
            fine = add_shares(&former, &field->peers[i], i);
        fine = fine && compare_field(&former, field);
    }
    free(former.shares.items);
    return fine;
}

static bool is_before(const struct swl_lane_summary *one, int64_t one_ns,
                      const struct swl_lane_summary *other, int64_t other_ns)
{
    return one->track && other->track && swl_comparable(one->track, other->track) &&
           one_ns < other_ns;
}

/* A device waits as long as the lane of it that waits least: the others may wait for that one. */
static struct swl_peer device_peer(const struct swl_peer_field *lanes)
{
    struct swl_peer device = { .first = lanes->peers->first, .last = lanes->peers->last };
    for (const struct swl_peer *lane = lanes->peers; lane < lanes->peers + lanes->count; lane++) {
        if (is_before(lane->first, lane->first->first_ns, device.first, device.first->first_ns))
            device.first = lane->first;
        if (is_before(device.last, device.last->last_ns, lane->last, lane->last->last_ns))
            device.last = lane->last;
        if (lane->wait_ns > 0 && (device.wait_ns <= 0 || lane->wait_ns < device.wait_ns))
            device.wait_ns = lane->wait_ns, device.wait_variance = lane->wait_variance;
        device.lost = fmax(device.lost, lane->lost);
        device.hole_ns = fmax(device.hole_ns, lane->hole_ns);
        device.work_ns = fmax(device.work_ns, lane->set_apart ? 0 : lane->work_ns);
        device.mean_work_ns += lane->work_ns / (double)lanes->count;
        device.lane_count++;
    }
    return device;
}

static int by_kind_then_device(const void *a, const void *b)
{
    const struct swl_peer_field *one = *(struct swl_peer_field *const *)a;
    const struct swl_peer_field *other = *(struct swl_peer_field *const *)b;
    return SWL_ORDER(one->kind, other->kind) ?: SWL_ORDER(one, other);
}

static bool compare_kind(struct former *former, struct swl_peers *peers,
                         const struct swl_peer_field **devices, size_t count)
{
    struct swl_peer_field *field = swl_array_push(&peers->device_fields);
    if (!field)
        return false;
    *field = (struct swl_peer_field){ devices[0]->kind, peers->devices.items + peers->devices.count,
                                      .count = count };
    for (size_t d = 0; d < count; d++) {
        size_t first = former->shares.count;
        peers->devices.items[peers->devices.count++] = device_peer(devices[d]);
        for (size_t i = 0; count > 1 && i < devices[d]->count; i++)
            if (!devices[d]->peers[i].set_apart && !add_shares(former, &devices[d]->peers[i], d))
                return false;
        merge_shares(former, first);
    }
    return compare_field(former, field);
}

bool swl_compare_devices(const struct swl_usage *usage, struct swl_peers *peers)
{
    struct former former = { .usage = usage };
    size_t count = peers->lane_fields.count;
    peers->devices.count = peers->device_fields.count = 0;
    const struct swl_peer_field **order = malloc((count + 1) * sizeof(struct swl_peer_field *));
    bool fine = order && swl_array_reserve(&peers->devices, count);
    for (size_t i = 0; fine && i < count; i++)
        order[i] = &peers->lane_fields.items[i];
    if (fine)
        qsort(order, count, sizeof(struct swl_peer_field *), by_kind_then_device);
    for (size_t first = 0, end = 0; fine && first < count; first = end) {
        while (end < count && order[end]->kind == order[first]->kind)
            end++;
        fine = compare_kind(&former, peers, order + first, end - first);
    }
    free(former.shares.items);
    free(order);
    return fine;
}

void swl_peers_free(struct swl_peers *peers)
{
    free(peers->lanes.items);
    free(peers->devices.items);
    free(peers->lane_fields.items);
    free(peers->device_fields.items);
}
