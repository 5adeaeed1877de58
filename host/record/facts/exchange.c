#include "record/facts/exchange.h"

#include "base/host_clock.h"

#define AWAIT_NS 20000
/* A lane that does not poll answers whichever ping it finds, so it is kept a fresh one. */
#define PING_AGAIN_NS 1000
#define RECENT_PINGS 32
#define LOOKOUT_NS 1200000
/* After a lookout come so many times its length without one, and at least the pause. */
#define LOOKOUT_SHARE 50
#define LOOKOUT_PAUSE_NS 25000000
#define FORGIVEN_MISSES 4
#define MOST_DOUBLINGS 5
#define LOOKOUT_FULLEST_PERMILLE 50
#define PRESSED_SHARE 8

/* The pings of one run. */
struct exchange {
    struct swl_source_state *source;
    struct swl_ping_run *run;
    struct swl_host_time sent[RECENT_PINGS];
};

static int send_ping(struct exchange *exchange)
{
    struct swl_source_state *source = exchange->source;
    struct swl_evidence *evidence = &source->evidence;
    evidence->ping = evidence->ping >= UINT32_MAX - 1 ? 1 : evidence->ping + 1;
    struct swl_host_time now = exchange->sent[evidence->ping % RECENT_PINGS] = swl_host_now();
    int rc = swl_source_write(source, source->geometry.host_offset, &evidence->ping, 4);
    if (!exchange->run || evidence->ping == 1) {
        exchange->run = &evidence->runs[evidence->run_count++ % SWL_PING_RUNS_REMEMBERED];
        *exchange->run = (struct swl_ping_run){ evidence->ping, 0, now };
    }
    exchange->run->count++;
    return rc;
}

bool swl_exchange_sent(const struct swl_evidence *evidence, uint32_t ping, struct swl_host_time *at)
{
    for (size_t age = 1; age <= SWL_MIN(evidence->run_count, SWL_PING_RUNS_REMEMBERED); age++) {
        const struct swl_ping_run *run =
            &evidence->runs[(evidence->run_count - age) % SWL_PING_RUNS_REMEMBERED];
        *at = run->at;
        if (ping - run->first < run->count)
            return true;
    }
    return false;
}

/* The sequence's odd values cover the answer's words. Pairs with step_sequence(). */
static bool read_answer(struct swl_source_state *source, uint32_t index, uint32_t ping,
                        struct swl_fact *fact)
{
    uint32_t at = swl_source_status_at(source, index), before, after;
    uint32_t sequence_at = at + (uint32_t)offsetof(struct swl_status_slot, sequence);
    struct swl_status_slot status;
    do {
        if (swl_source_read(source, sequence_at, &before, 4) ||
            swl_source_read(source, at, &status, sizeof status) ||
            swl_source_read(source, sequence_at, &after, 4) ||
            swl_host_now().ns - fact->by.ns > AWAIT_NS)
            return false;
    } while (before != after || after & 1);
    fact->at.ticks = swl_halves(status.answer_ticks);
    /* A lane that has opened again since may have stamped the same ping a second time. */
    return status.answered_ping == ping && status.launch == source->evidence.watched.launch;
}

/* Waits for the watched lane to answer the latest ping or, if `again`, any that is sent meanwhile.
 */
static bool await_answer(struct exchange *exchange, int64_t until_ns, bool again)
{
    struct swl_source_state *source = exchange->source;
    struct swl_evidence *evidence = &source->evidence;
    struct swl_watched_answers *watched = &evidence->watched;
    uint32_t at = swl_source_status_at(source, watched->lane), first = evidence->ping, answered;
    at += (uint32_t)offsetof(struct swl_status_slot, answered_ping);
    while (!swl_source_read(source, at, &answered, 4)) {
        struct swl_host_time now = swl_host_now();
        if (answered - first <= evidence->ping - first) {
            struct swl_fact fact = { .after = exchange->sent[answered % RECENT_PINGS],
                                     .by = now,
                                     .source = again ? SWL_FACT_PASSIVE : SWL_FACT_POLL };
            if (evidence->ping - answered >= RECENT_PINGS ||
                !read_answer(source, watched->lane, answered, &fact))
                return false;
            watched->facts[watched->count++] = fact;
            return true;
        }
        bool stale = now.ns - exchange->sent[evidence->ping % RECENT_PINGS].ns >= PING_AGAIN_NS;
        if (now.ns > until_ns || (again && stale && send_ping(exchange)))
            break;
    }
    return false;
}

static bool start_watching(struct swl_source_state *source, uint32_t index)
{
    if (index >= source->geometry.lane_count || source->transport->slow || source->host_clock ||
        source->session->look_only)
        return false;
    source->evidence.watched =
        (struct swl_watched_answers){ .lane = index,
                                      .launch = source->lanes.items[index].status.launch };
    return true;
}

/* A runner with much to drain waits less often for a lane that has not been answering in time. */
static bool is_worth_watching(struct swl_source_state *source)
{
    unsigned *misses = &source->evidence.misses;
    bool pressed = source->evidence.fullest_permille > LOOKOUT_FULLEST_PERMILLE;
    return ++*misses <= FORGIVEN_MISSES || *misses % PRESSED_SHARE == 0 || !pressed;
}

/* The first exchange finds caches cold, and no two are as wide on the same side. */
int swl_exchange_ping(struct swl_source_state *source)
{
    struct swl_evidence *evidence = &source->evidence;
    struct exchange exchange = { .source = source };
    uint32_t answering = evidence->answering_lane;
    evidence->answering_lane = SWL_NO_WATCHED_LANE;
    if (source->session->look_only)
        return 0;
    bool watching =
        !evidence->watched.count && start_watching(source, answering) && is_worth_watching(source);
    int rc = send_ping(&exchange);
    int64_t until_ns = exchange.run->at.ns + AWAIT_NS;
    while (rc == 0 && watching && await_answer(&exchange, until_ns, false)) {
        evidence->misses = 0;
        evidence->lookout.not_before.ns = until_ns + LOOKOUT_PAUSE_NS;
        if (evidence->watched.count == SWL_MOST_EXCHANGES ||
            evidence->watched.facts[evidence->watched.count - 1].by.ns > until_ns - AWAIT_NS / 2)
            break;
        rc = send_ping(&exchange);
    }
    return rc;
}

void swl_exchange_expect(struct swl_source_state *source, uint32_t index)
{
    struct swl_lane_evidence *lane = &source->lanes.items[index].evidence;
    struct swl_answer_forecast *lookout = &source->evidence.lookout;
    uint32_t position = source->lanes.items[index].decoder.position;
    uint32_t block_bytes = source->geometry.block_bytes, gained = position - lane->position;
    if (lane->drained.ns && gained) {
        double ns_a_byte = (double)(source->seen_by.ns - lane->drained.ns) / gained;
        double left_ns = SWL_MIN(ns_a_byte * (block_bytes - (position & (block_bytes - 1))), 1e12);
        int64_t due_ns = source->seen_by.ns + (int64_t)left_ns;
        if (!lookout->due.ns || lookout->lane == index || due_ns < lookout->due.ns) {
            lookout->lane = index;
            lookout->due.ns = due_ns;
        }
    }
    lane->position = position;
    lane->drained = source->seen_by;
}

int swl_exchange_look_out(struct swl_source_state *source)
{
    struct swl_answer_forecast *lookout = &source->evidence.lookout;
    struct exchange exchange = { .source = source };
    source->evidence.watched.count = 0;
    source->evidence.fullest_permille = source->fullest_permille;
    if (!lookout->due.ns || lookout->due.ns > source->seen_by.ns + LOOKOUT_NS)
        return 0;
    lookout->due.ns = 0;
    if (source->seen_by.ns < lookout->not_before.ns || source->transport->read_counter ||
        source->fullest_permille > LOOKOUT_FULLEST_PERMILLE ||
        !start_watching(source, lookout->lane))
        return 0;
    if (send_ping(&exchange))
        return SWL_REGION_GONE;
    int64_t began_ns = exchange.run->at.ns;
    bool answered = await_answer(&exchange, began_ns + LOOKOUT_NS, true);
    lookout->misses = answered ? 0 : SWL_MIN(lookout->misses + 1, FORGIVEN_MISSES + MOST_DOUBLINGS);
    int64_t now_ns = swl_host_now().ns;
    int64_t pause_ns =
        SWL_MAX(SWL_MIN(now_ns - began_ns, LOOKOUT_NS) * LOOKOUT_SHARE, LOOKOUT_PAUSE_NS);
    lookout->not_before.ns =
        now_ns + (pause_ns << (SWL_MAX(lookout->misses, FORGIVEN_MISSES) - FORGIVEN_MISSES));
    return 0;
}
