#include "report/causes/lag.h"

#include <math.h>

#define ENDS_LATE 0.01 /* of the run */

static const struct swl_lane_summary *lossiest(const struct swl_summary *summary)
{
    const struct swl_lane_summary *most = NULL;
    for (size_t i = 0; i < summary->lanes.count; i++) {
        const struct swl_lane_summary *lane = &summary->lanes.items[i];
        most = swl_lost_any(lane) && (!most || lane->lost > most->lost) ? lane : most;
    }
    return most;
}

/* The one that ends last, of all or of those in a place. */
static const struct swl_peer *last_of(const struct swl_peer *peers, size_t count,
                                      const struct swl_where *where)
{
    const struct swl_peer *last = NULL;
    for (const struct swl_peer *peer = peers; count--; peer++)
        if (peer->typical && (!where || swl_lies_in(peer->last->lane, where)) &&
            (!last || peer->lag_ns > last->lag_ns || (isnan(last->lag_ns) && !isnan(peer->lag_ns))))
            last = peer;
    return last;
}

static enum swl_lag_reason reason_of(const struct swl_cause *cause)
{
    return cause->code == SWL_CAUSE_LATE_START    ? SWL_REASON_STARTED_LATE
           : cause->code == SWL_CAUSE_UNEVEN_WORK ? SWL_REASON_MORE_TASKS
           : cause->usual > 0                     ? SWL_REASON_SLOWER_TASKS
                                                  : SWL_REASON_GAPS;
}

/* A slow lane holds up its rank too, so it stands at both levels. */
static void follow_causes(const struct swl_causes *causes, const struct swl_peer *peers,
                          size_t count, struct swl_lag *lag)
{
    for (size_t i = 0; !lag->cause && i < causes->all.count; i++) {
        const struct swl_cause *cause = &causes->all.items[i];
        struct swl_where where = cause->where;
        if (cause->code > SWL_CAUSE_LATE_START || (!lag->among_devices && !where.lane))
            continue;
        where.lane = lag->among_devices ? NULL : where.lane;
        if (!(lag->peer = last_of(peers, count, &where)))
            continue;
        bool late =
            lag->peer->lag_ns > fmax(lag->peer->bound_ns, ENDS_LATE * (double)causes->run_ns);
        lag->cause = cause;
        lag->reason = reason_of(cause);
        lag->verdict =
            late || lag->reason != SWL_REASON_SLOWER_TASKS ? SWL_LAG_LAGS : SWL_LAG_SLOWER;
    }
}

/* A late end that its work does not explain is told as a fact, though it is no cause. */
static enum swl_lag_reason bare_reason(const struct swl_peer *peer, int64_t run_ns)
{
    double open_ns = (double)(peer->last->tasks.open_ns - peer->typical->last->tasks.open_ns);
    double gaps_ns = peer->lag_ns - (peer->work_ns - peer->typical->work_ns) -
                     (peer->wait_ns - peer->typical->wait_ns) - peer->excess[SWL_EXCESS_LATER].ns;
    if (peer->lag_ns < SWL_LEAST_PRICE * (double)run_ns)
        return SWL_REASON_UNKNOWN;
    return 2 * open_ns > peer->lag_ns   ? SWL_REASON_OPEN_TASK
           : 2 * gaps_ns > peer->lag_ns ? SWL_REASON_GAPS
                                        : SWL_REASON_UNKNOWN;
}

static void compare(const struct swl_causes *causes, const struct swl_peer *peers, size_t count,
                    struct swl_lag *lag)
{
    follow_causes(causes, peers, count, lag);
    if (lag->cause || !(lag->peer = last_of(peers, count, NULL)))
        return;
    const struct swl_peer *peer = lag->peer;
    lag->verdict = isnan(peer->lag_ns)              ? SWL_LAG_INCOMPARABLE
                   : lag->lossy                     ? SWL_LAG_HIDDEN
                   : peer->lag_ns <= peer->bound_ns ? SWL_LAG_UNRESOLVED
                                                    : SWL_LAG_EVEN;
    if (causes->all.count || !(peer->lag_ns > peer->bound_ns))
        return;
    enum swl_lag_reason reason = bare_reason(peer, causes->run_ns);
    if (reason == SWL_REASON_OPEN_TASK || (reason == SWL_REASON_GAPS && !lag->lossy))
        lag->verdict = SWL_LAG_LAGS, lag->reason = reason;
}

void swl_find_lags(const struct swl_summary *summary, const struct swl_peers *peers,
                   const struct swl_causes *causes, struct swl_lag lags[2])
{
    struct swl_lag across = { .among_devices = true, .lossy = lossiest(summary) };
    struct swl_lag within = { .lossy = across.lossy };
    compare(causes, peers->devices.items, peers->devices.count, &across);
    compare(causes, peers->lanes.items, peers->lanes.count, &within);
    bool lanes_first = within.cause ? within.cause == across.cause || !across.cause
                                    : !across.cause && within.verdict > across.verdict;
    lags[0] = lanes_first ? within : across;
    lags[1] = lanes_first ? across : within;
}
