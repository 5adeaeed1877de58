#include "report/causes/excess.h"

#include "base/order.h"
#include "report/causes/statistics.h"
#include "report/place.h"

#include <math.h>

#define ALIKE 0.8 /* of their work, peers have under names that most of them run */

/* What is added up over a peer's names. */
struct account {
    double variance, freedom;  /* of its slowness, as the lengths of single spans give them */
    double outlier_variance;   /* the part of that which its peers' spans do not show */
    double steps_ns;           /* a step of the counter for each span */
    double common_ns;          /* its work under names that most peers run */
    double slower_ns, more_ns; /* the largest shares so far */
    double own_ns;             /* the longest of the names that no peer runs */
    double task_ns;            /* a long span of the name that it has more of */
};

struct comparison {
    struct swl_peer_field *field;
    struct account *accounts;
    double *means, *loads, *counts, *sizes; /* each has room for all peers */
};

/* The sum of the squared distances from the mean. */
static double scatter_of(const struct swl_peer_work *share)
{
    return fmax(share->squares - share->self_ns * share->self_ns / share->count, 0);
}

struct pool {
    size_t peers;
    double scatter, freedom;
};

static void add_noise(struct account *account, const struct swl_peer_work *share, struct pool pool,
                      double ratio, double slower_ns)
{
    double freedom = pool.freedom - (share->count - 1), lanes = share->lanes;
    double own = share->count > 1 ? scatter_of(share) / (share->count - 1) : 0;
    double usual = freedom > 0 ? (pool.scatter - scatter_of(share)) / freedom : 0;
    double scale = share->count / lanes / lanes;
    /* With one span each, only the other peers can say what is noise. */
    account->variance += freedom > 0
                             ? scale * (fmax(own, usual) + 1.57 * usual / (double)(pool.peers - 1))
                             : slower_ns * slower_ns;
    account->outlier_variance += scale * fmax(own - 2 * usual * ratio * ratio, 0);
    account->freedom += fmax(freedom, 0);
}

/* Larger spans may take longer in proportion; smaller ones need not take less. */
static void add_share(struct comparison *all, const struct swl_peer_work *share, struct pool pool)
{
    struct swl_peer *peer = &all->field->peers[share->peer];
    struct swl_excess *slower = &peer->excess[SWL_EXCESS_SLOWER];
    struct swl_excess *more = &peer->excess[SWL_EXCESS_MORE];
    struct account *account = &all->accounts[share->peer];
    double mean_ns = share->self_ns / share->count, count = share->count / share->lanes;
    double size = share->size / share->count;
    double usual_size = swl_median_of_others(all->sizes, pool.peers, size);
    double usual_count = swl_median_of_others(all->counts, pool.peers, count);
    double usual_ns = swl_median_of_others(all->means, pool.peers, mean_ns);
    double due_ns = usual_ns * (usual_size > 0 ? fmax(size / usual_size, 1) : 1);
    double slower_ns = (mean_ns - due_ns) * count,
           more_ns = due_ns * count - usual_ns * usual_count;

    slower->ns += slower_ns;
    slower->loss_ns += share->has_children || usual_ns <= 0 ? fmax(slower_ns, 0) : 0;
    more->ns += more_ns;
    if (slower_ns > account->slower_ns) {
        account->slower_ns = slower_ns;
        slower->label = share->label, slower->own = mean_ns, slower->usual = due_ns;
        slower->has_children = share->has_children;
    }
    if (more_ns > account->more_ns) {
        account->more_ns = more_ns;
        account->task_ns = usual_ns + 2 * sqrt(pool.scatter / fmax(pool.freedom, 1));
        more->label = share->label, more->own = count, more->usual = usual_count;
    }
    account->steps_ns += count * (double)swl_step_ns(peer->last->lane->tracks);
    account->common_ns += 2 * pool.peers > all->field->count ? mean_ns * count : 0;
    add_noise(account, share, pool, usual_ns > 0 ? mean_ns / usual_ns : 1, slower_ns);
}

static void add_own_name(struct comparison *all, const struct swl_peer_work *share)
{
    struct account *account = &all->accounts[share->peer];
    if (share->self_ns / share->lanes > account->own_ns) {
        account->own_ns = share->self_ns / share->lanes;
        all->field->peers[share->peer].excess[SWL_EXCESS_UNSPANNED].label = share->label;
    }
}

static void compare_name(struct comparison *all, const struct swl_peer_work *shares, size_t count)
{
    struct pool pool = { .peers = count };
    if (count < 2)
        return add_own_name(all, shares);
    for (size_t i = 0; i < count; i++) {
        all->means[i] = shares[i].self_ns / shares[i].count;
        all->counts[i] = shares[i].count / shares[i].lanes;
        all->sizes[i] = shares[i].size / shares[i].count;
        pool.scatter += scatter_of(&shares[i]);
        pool.freedom += shares[i].count - 1;
    }
    swl_sort_doubles(all->means, count);
    swl_sort_doubles(all->counts, count);
    swl_sort_doubles(all->sizes, count);
    for (size_t i = 0; i < count; i++)
        add_share(all, &shares[i], pool);
}

static int least_work_first(const void *a, const void *b)
{
    const struct swl_peer *one = *(struct swl_peer *const *)a,
                          *other = *(struct swl_peer *const *)b;
    return SWL_ORDER(one->work_ns, other->work_ns) ?: SWL_ORDER(one, other);
}

static bool choose_typical(struct swl_peer_field *field)
{
    struct swl_peer **order = malloc(field->count * sizeof(struct swl_peer *));
    if (!order)
        return false;
    for (size_t i = 0; i < field->count; i++)
        order[i] = &field->peers[i];
    qsort(order, field->count, sizeof(struct swl_peer *), least_work_first);
    size_t middle = (field->count - 1) / 2;
    for (size_t i = 0; i < field->count; i++)
        order[i]->typical = order[middle + (i <= middle && middle + 1 < field->count)];
    free(order);
    return true;
}

typedef double measure_fn(const struct swl_peer *peer, const struct swl_peer *origin);

static double begin_of(const struct swl_peer *peer, const struct swl_peer *origin)
{
    return (double)(peer->first->first_ns - origin->first->first_ns);
}

static double end_of(const struct swl_peer *peer, const struct swl_peer *origin)
{
    return (double)(peer->last->last_ns - origin->first->first_ns);
}

static double length_of(const struct swl_peer *peer, const struct swl_peer *origin)
{
    (void)origin;
    return peer->last->track ? end_of(peer, peer) : 0;
}

static double wait_of(const struct swl_peer *peer, const struct swl_peer *origin)
{
    (void)origin;
    return peer->wait_ns;
}

static double work_of(const struct swl_peer *peer, const struct swl_peer *origin)
{
    (void)origin;
    return peer->work_ns;
}

/* Sets `leads` to each peer's measure, less the median of the others'. */
static void find_leads(struct comparison *all, measure_fn *measure, double *leads)
{
    const struct swl_peer_field *field = all->field;
    for (size_t i = 0; i < field->count; i++)
        all->loads[i] = leads[i] = measure(&field->peers[i], field->peers);
    swl_sort_doubles(all->loads, field->count);
    for (size_t i = 0; i < field->count; i++)
        leads[i] -= swl_median_of_others(all->loads, field->count, leads[i]);
}

static bool has_one_clock(const struct swl_peer_field *field)
{
    const struct swl_track *track = field->peers->first->track;
    for (const struct swl_peer *peer = field->peers; peer < field->peers + field->count; peer++)
        if (!peer->first->track || !peer->last->track ||
            !swl_comparable(track, peer->first->track) || !swl_comparable(track, peer->last->track))
            return false;
    return true;
}

static double bound_between(const struct swl_lane_summary *one, int64_t one_error_ns,
                            const struct swl_lane_summary *other, int64_t other_error_ns)
{
    return (double)swl_difference_bound_ns(one->track, one_error_ns, other->track, other_error_ns);
}

/* Peers that end in a wait end together, so without a common clock the shorter began later. */
static void compare_times(struct comparison *all)
{
    double *lengths = all->means, *begins = all->counts, *ends = all->sizes;
    bool one_clock = has_one_clock(all->field);
    find_leads(all, length_of, lengths);
    if (one_clock) {
        find_leads(all, begin_of, begins);
        find_leads(all, end_of, ends);
    }
    for (size_t i = 0; i < all->field->count; i++) {
        struct swl_peer *peer = &all->field->peers[i];
        const struct swl_lane_summary *first = peer->first, *usual_first = peer->typical->first;
        const struct swl_lane_summary *last = peer->last, *usual_last = peer->typical->last;
        struct swl_excess *later = &peer->excess[SWL_EXCESS_LATER];
        peer->lag_ns = one_clock ? ends[i] : NAN;
        peer->ends_after_ns = one_clock ? ends[i] : lengths[i];
        later->ns = one_clock ? begins[i] : peer->typical->wait_ns > 0 ? -lengths[i] : 0;
        if (!one_clock)
            continue;
        peer->bound_ns = bound_between(last, last->tasks.last_error_ns, usual_last,
                                       usual_last->tasks.last_error_ns);
        later->noise_ns = bound_between(first, first->tasks.first_error_ns, usual_first,
                                        usual_first->tasks.first_error_ns);
        /* Lengths are sure where the clocks leave the ends in doubt. */
        peer->ends_after_ns = ends[i] > peer->bound_ns ? ends[i] : fmin(ends[i], lengths[i]);
    }
}

/* How far a peer's excess must stand out from the others', whose squares sum to `squares`. */
static double noise_among_peers(const struct swl_peer_field *field, double squares, double own)
{
    double others = (double)field->count - 1;
    double needed = swl_deviations_needed(field->count, others - 1);
    return isinf(needed) ? needed : needed * sqrt(fmax(squares - own * own, 0) / others);
}

static bool is_alike(const struct comparison *all, const struct swl_peer *peer)
{
    return all->accounts[peer - all->field->peers].common_ns >= ALIKE * peer->work_ns;
}

/* Any of three witnesses shows that slowness is no noise: its spans, its peers, or their waits. */
static void judge_noise(struct comparison *all, size_t index, double squares, double waits_less_ns)
{
    struct swl_peer *peer = &all->field->peers[index];
    const struct account *account = &all->accounts[index];
    struct swl_excess *slower = &peer->excess[SWL_EXCESS_SLOWER];
    struct swl_excess *more = &peer->excess[SWL_EXCESS_MORE];
    size_t count = all->field->count;
    bool alike = is_alike(all, peer) && is_alike(all, peer->typical);
    double needed = swl_deviations_needed(count, account->freedom);
    double by_spans = isinf(needed) ? needed : needed * sqrt(account->variance);
    double by_peers =
        noise_among_peers(all->field, squares, slower->ns) + 2 * sqrt(account->outlier_variance);
    double by_waits =
        swl_deviations_needed(count, 20) * sqrt(peer->wait_variance + peer->typical->wait_variance);
    slower->noise_ns = fmin(by_spans, by_peers);
    if (waits_less_ns > fmax(by_waits, slower->ns / 2))
        slower->noise_ns = fmin(slower->noise_ns, by_waits);
    else if (!alike)
        slower->noise_ns = INFINITY;
    slower->noise_ns += account->steps_ns;
    peer->excess[SWL_EXCESS_UNSPANNED].noise_ns = by_waits + account->steps_ns;
    /* One task cannot be shared out. */
    more->noise_ns = alike ? 1.5 * account->task_ns : INFINITY;
}

/*
 * A peer that is busy most of the time holds up the run by its extra work even where nothing shows
 * the others to wait. What others took over from a slow one is spread over all of them.
 */
static void settle(struct comparison *all, struct swl_peer *peer, double waits_less_ns,
                   double works_more_ns)
{
    struct swl_excess *excess = peer->excess;
    double slower_ns = excess[SWL_EXCESS_SLOWER].ns, more_ns = excess[SWL_EXCESS_MORE].ns;
    double taken_over_ns = fmax(fmin(slower_ns, -more_ns), 0);
    double hole_ns = peer->hole_ns + peer->typical->hole_ns;
    peer->holds_ns = fmax(peer->ends_after_ns, waits_less_ns);
    if (2 * (peer->work_ns + peer->hole_ns) >= (double)peer->last->time.elapsed_ns)
        peer->holds_ns =
            fmax(peer->holds_ns, works_more_ns + fmin(excess[SWL_EXCESS_LATER].ns, 0)) +
            taken_over_ns / (double)all->field->count;
    excess[SWL_EXCESS_UNSPANNED].ns = waits_less_ns - fmax(slower_ns, 0) - fmax(more_ns, 0) -
                                      fmax(excess[SWL_EXCESS_LATER].ns, 0);
    if (2 * all->accounts[peer - all->field->peers].own_ns < excess[SWL_EXCESS_UNSPANNED].ns)
        excess[SWL_EXCESS_UNSPANNED].label = NULL;
    excess[SWL_EXCESS_MORE].ns = more_ns + fmin(slower_ns, 0);
    /* A lost child makes its parent's self time longer; it cannot change a kept leaf. */
    if (peer->lost <= 0)
        excess[SWL_EXCESS_SLOWER].loss_ns = fmin(excess[SWL_EXCESS_SLOWER].loss_ns, peer->hole_ns);
    for (size_t kind = SWL_EXCESS_LATER; kind < SWL_EXCESS_KINDS; kind++)
        excess[kind].loss_ns = hole_ns;
}

static void conclude(struct comparison *all)
{
    struct swl_peer_field *field = all->field;
    double *waits = all->means, *works = all->counts, squares = 0, most_hole_ns = 0, most_lost = 0;
    compare_times(all);
    find_leads(all, wait_of, waits);
    find_leads(all, work_of, works);
    for (size_t i = 0; i < field->count; i++) {
        squares += pow(field->peers[i].excess[SWL_EXCESS_SLOWER].ns, 2);
        most_lost = fmax(most_lost, field->peers[i].lost);
        most_hole_ns = fmax(most_hole_ns, field->peers[i].hole_ns);
    }
    for (size_t i = 0; i < field->count; i++) {
        /* One that never waits takes no part in what the others wait for. */
        double waits_less_ns = field->peers[i].wait_ns > 0 ? -waits[i] : 0;
        judge_noise(all, i, squares, waits_less_ns);
        settle(all, &field->peers[i], waits_less_ns, works[i]);
        struct swl_excess *more = &field->peers[i].excess[SWL_EXCESS_MORE];
        more->loss_ns =
            fmax(fmax(more->loss_ns, most_hole_ns), most_lost / 2 * all->accounts[i].task_ns);
    }
}

bool swl_find_excesses(struct swl_peer_field *field, const struct swl_peer_work *shares,
                       size_t count)
{
    size_t peers = field->count;
    if (peers < 2)
        return true;
    double *room = malloc(4 * peers * sizeof *room);
    struct comparison all = { .field = field, .accounts = calloc(peers, sizeof *all.accounts) };
    bool fine = room && all.accounts && choose_typical(field);
    if (fine) {
        all.means = room, all.loads = room + peers;
        all.counts = room + 2 * peers, all.sizes = room + 3 * peers;
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && shares[end].label == shares[first].label)
                end++;
            compare_name(&all, shares + first, end - first);
        }
        conclude(&all);
    }
    free(all.accounts);
    free(room);
    return fine;
}
