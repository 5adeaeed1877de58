#include "report/summary/lag.h"

#include "base/order.h"
#include "report/place.h"
#include "swl_region.h"

#define EVEN_WITHIN 0.01 /* of the run */
#define MUCH_SLOWER 1.2

/* Those that are compared with each other. There is room for all lanes. */
struct field {
    const struct swl_lane_summary **lanes;
    size_t count;
    const struct swl_lane_summary *lossy;
};

static const struct swl_lane_summary *lane_at(const void *item)
{
    return *(const struct swl_lane_summary *const *)item;
}

static int earliest_end_first(const void *a, const void *b)
{
    int order = SWL_ORDER(lane_at(a)->tasks.last_ns, lane_at(b)->tasks.last_ns);
    return order ? order : SWL_ORDER(lane_at(a), lane_at(b));
}

static int quickest_first(const void *a, const void *b)
{
    int order = SWL_ORDER(swl_mean_task_ns(lane_at(a)), swl_mean_task_ns(lane_at(b)));
    return order ? order : SWL_ORDER(lane_at(a), lane_at(b));
}

/* The last in that order, and the median of the others: the later one, if there are two. */
static void pick(struct field *field, int (*order)(const void *, const void *), struct swl_lag *lag)
{
    qsort(field->lanes, field->count, sizeof(const struct swl_lane_summary *), order);
    lag->lane = field->lanes[field->count - 1];
    lag->peer = field->lanes[(field->count - 1) / 2];
}

static bool is_much_slower(const struct swl_lag *lag)
{
    int64_t mean_ns = swl_mean_task_ns(lag->lane), peer_ns = swl_mean_task_ns(lag->peer);
    int64_t step_ns = swl_step_ns(&lag->lane->lane->tracks[0]);
    return lag->peer->tasks.count && (double)mean_ns >= MUCH_SLOWER * (double)peer_ns &&
           mean_ns - peer_ns > step_ns;
}

/* Splits the lag into parts that add up to it, and takes the largest. */
static enum swl_lag_reason find_reason(const struct swl_lag *lag)
{
    const struct swl_tasks *own = &lag->lane->tasks, *peer = &lag->peer->tasks;
    double usual_ns = (double)swl_mean_task_ns(peer->count ? lag->peer : lag->lane);
    double more_ns = ((double)own->count - (double)peer->count) * usual_ns;
    double parts[] = {
        [SWL_REASON_STARTED_LATE] = (double)(own->first_ns - peer->first_ns),
        [SWL_REASON_MORE_TASKS] = more_ns,
        [SWL_REASON_SLOWER_TASKS] = (double)(own->total_ns - peer->total_ns) - more_ns,
        [SWL_REASON_OPEN_TASK] = (double)(own->open_ns - peer->open_ns),
    };
    double rest_ns = (double)lag->lag_ns;
    for (size_t i = 0; i < SWL_COUNT(parts); i++)
        rest_ns -= parts[i];
    parts[SWL_REASON_GAPS] = rest_ns;
    enum swl_lag_reason reason = SWL_REASON_UNKNOWN;
    for (size_t i = 0; i < SWL_COUNT(parts); i++)
        reason = parts[i] > parts[reason] ? (enum swl_lag_reason)i : reason;
    return reason;
}

/* Loss spoils counts and gaps, though not the mean of what was kept. */
static enum swl_lag_reason sound_reason(const struct swl_lag *lag)
{
    const struct swl_lane_summary *own = lag->lane, *peer = lag->peer;
    enum swl_lag_reason reason = find_reason(lag);
    if (reason != SWL_REASON_OPEN_TASK && (swl_lost_any(own) || swl_lost_any(peer)))
        return is_much_slower(lag) ? SWL_REASON_SLOWER_TASKS : SWL_REASON_UNKNOWN;
    int64_t bound_ns = swl_difference_bound_ns(own->track, own->tasks.first_error_ns, peer->track,
                                               peer->tasks.first_error_ns);
    if (reason == SWL_REASON_STARTED_LATE && own->tasks.first_ns - peer->tasks.first_ns <= bound_ns)
        return SWL_REASON_UNKNOWN;
    return reason;
}

static bool has_one_clock(const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (!field->lanes[i]->track ||
            !swl_comparable(field->lanes[0]->track, field->lanes[i]->track))
            return false;
    return true;
}

static void compare_ends(struct field *field, struct swl_lag *lag)
{
    pick(field, earliest_end_first, lag);
    const struct swl_tasks *own = &lag->lane->tasks, *peer = &lag->peer->tasks;
    int64_t run_ns = own->last_ns - SWL_MIN(own->first_ns, peer->first_ns);
    lag->lag_ns = own->last_ns - peer->last_ns;
    lag->bound_ns = swl_difference_bound_ns(lag->lane->track, own->last_error_ns, lag->peer->track,
                                            peer->last_error_ns);
    if (lag->lag_ns <= lag->bound_ns) {
        lag->verdict = SWL_LAG_UNRESOLVED;
    } else if ((double)lag->lag_ns < EVEN_WITHIN * (double)run_ns) {
        lag->verdict = SWL_LAG_EVEN;
    } else {
        lag->verdict = SWL_LAG_LAGS;
        lag->reason = sound_reason(lag);
        return;
    }
    if (field->lossy)
        lag->verdict = SWL_LAG_HIDDEN;
}

static void compare(struct field *field, struct swl_lag *lag)
{
    if (field->count < 2)
        return;
    lag->lossy = field->lossy;
    lag->verdict = SWL_LAG_INCOMPARABLE;
    if (has_one_clock(field))
        compare_ends(field, lag);
    if (lag->verdict == SWL_LAG_LAGS)
        return;
    /* A run that is cut off, or that balances its load, ends everywhere at once. */
    struct swl_lag slower = { SWL_LAG_SLOWER, SWL_REASON_SLOWER_TASKS, lag->among_devices,
                              .lossy = field->lossy };
    pick(field, quickest_first, &slower);
    if (is_much_slower(&slower))
        *lag = slower;
}

static bool outweighs(const struct swl_lag *one, const struct swl_lag *other)
{
    if (one->verdict != other->verdict)
        return one->verdict > other->verdict;
    if (one->verdict == SWL_LAG_SLOWER)
        return swl_mean_task_ns(one->lane) - swl_mean_task_ns(one->peer) >
               swl_mean_task_ns(other->lane) - swl_mean_task_ns(other->peer);
    return one->lag_ns > other->lag_ns;
}

static bool competes(const struct swl_lane_summary *lane, uint32_t role)
{
    return lane->lane->meta.role == role && lane->tasks.level != SWL_NO_TASKS;
}

/* Only like is compared with like: workers, unless none of them has a task. */
static uint32_t leading_role(const struct swl_summary *summary)
{
    uint32_t role = UINT32_MAX;
    for (size_t i = 0; i < summary->lanes.count; i++)
        if (summary->lanes.items[i].tasks.level != SWL_NO_TASKS)
            role = SWL_MIN(role, summary->lanes.items[i].lane->meta.role);
    return role;
}

static void note_loss(struct field *field, const struct swl_lane_summary *lane)
{
    if (lane && swl_lost_any(lane) && (!field->lossy || lane->lost > field->lossy->lost))
        field->lossy = lane;
}

/* Returns the lane that ends last, or without a common clock the slowest; NULL if there is none. */
static const struct swl_lane_summary *last_of(struct field *field)
{
    struct swl_lag last = { 0 };
    if (field->count)
        pick(field, has_one_clock(field) ? earliest_end_first : quickest_first, &last);
    return last.lane;
}

static void find(const struct swl_summary *summary, struct field *lanes, struct field *devices,
                 struct swl_lag *within)
{
    const struct swl_lane_summary *lane = summary->lanes.items;
    uint32_t role = leading_role(summary);
    for (size_t i = 0; i < summary->devices.count; i++) {
        *lanes = (struct field){ .lanes = lanes->lanes };
        for (size_t left = summary->devices.items[i].lane_count; left; left--, lane++) {
            if (competes(lane, role))
                lanes->lanes[lanes->count++] = lane;
            if (lane->lane->meta.role == role)
                note_loss(lanes, lane);
        }
        struct swl_lag lag = { 0 };
        compare(lanes, &lag);
        if (outweighs(&lag, within))
            *within = lag;
        note_loss(devices, lanes->lossy);
        if (lanes->count)
            devices->lanes[devices->count++] = last_of(lanes);
    }
}

int swl_find_lags(const struct swl_summary *summary, struct swl_lags *lags, struct swl_error *error)
{
    const struct swl_lane_summary **room =
        calloc(2 * summary->lanes.count + 1, sizeof(const struct swl_lane_summary *));
    if (!room)
        return swl_fail_memory(error);
    struct field lanes = { .lanes = room }, devices = { .lanes = room + summary->lanes.count };
    struct swl_lag within = { 0 }, across = { .among_devices = true };
    find(summary, &lanes, &devices, &within);
    compare(&devices, &across);
    free(room);

    /* One lane that holds up its rank shows in both, and then the rank is the news. */
    bool same = across.verdict == within.verdict && across.lane == within.lane;
    bool ranks_first = across.verdict != SWL_LAG_NONE && (same || !outweighs(&within, &across));
    lags->finding = ranks_first ? across : within;
    lags->other = ranks_first ? within : across;
    swl_phrase_lag(summary, &lags->finding);
    swl_phrase_lag(summary, &lags->other);
    return 0;
}
