/* Gathers the causal facts that tie a device's counter to the host's clock. */
#include "base/host_clock.h"
#include "record/source.h"

#include <stdlib.h>

#define AWAIT_NS 20000
#define HOLD_NS 300000000
#define NO_LANE UINT32_MAX

static int offer(struct swl_source_state *source, uint32_t index, const struct swl_fact *fact,
                 struct swl_error *error)
{
    const struct swl_epoch_meta *epoch = &swl_epochs_current(&source->epochs)->meta;
    struct swl_facts_header header = { source->number, epoch->epoch,
                                       .counter = epoch->counter.per_lane ? index : 0 };
    struct swl_sampler **sampler = &source->lanes.items[header.counter].sampler;
    if (source->host_clock)
        return 0;
    if (!*sampler)
        *sampler = swl_sampler_open(&header, &epoch->counter);
    return *sampler && swl_sampler_offer(*sampler, fact) ? 0 : swl_fail_memory(error);
}

/* Facts of an earlier epoch would all be upper limits, and late ones. */
static bool is_in_current_epoch(const struct swl_source_state *source, uint32_t index)
{
    const struct swl_decoder *decoder = &source->lanes.items[index].decoder;
    return decoder->in_epoch && decoder->stream.header.epoch + 1 == source->epochs.all.count;
}

/* Watching the answer come makes its upper limit a round trip, instead of a drain, away. */
static void await_answer(struct swl_source_state *source, uint32_t index, struct swl_host_time sent)
{
    struct swl_evidence *evidence = &source->evidence;
    uint32_t at = swl_source_status_at(source, index), answered;
    at += (uint32_t)offsetof(struct swl_status_slot, answered_ping);
    while (!swl_source_read(source, at, &answered, 4)) {
        evidence->awaited_by = swl_host_now();
        if (answered == evidence->ping)
            evidence->awaited_lane = index;
        if (answered == evidence->ping || evidence->awaited_by.ns - sent.ns > AWAIT_NS)
            return;
    }
}

int swl_evidence_ping(struct swl_source_state *source)
{
    struct swl_evidence *evidence = &source->evidence;
    uint32_t answering = evidence->answering_lane;
    evidence->answering_lane = evidence->awaited_lane = NO_LANE;
    if (source->session->look_only)
        return 0;
    evidence->ping = evidence->ping >= UINT32_MAX - 1 ? 1 : evidence->ping + 1;
    struct swl_ping *sent = &evidence->sent[evidence->ping % SWL_PINGS_REMEMBERED];
    *sent = (struct swl_ping){ evidence->ping, swl_host_now() };
    if (swl_source_write(source, source->geometry.host_offset, &evidence->ping, 4))
        return SWL_REGION_GONE;
    if (answering < source->geometry.lane_count && !source->transport->slow && !source->host_clock)
        await_answer(source, answering, sent->at);
    return 0;
}

int swl_evidence_answer(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_evidence *evidence = &source->evidence;
    struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t ping = lane->status.answered_ping;
    const struct swl_ping *sent = &evidence->sent[ping % SWL_PINGS_REMEMBERED];
    if (!ping || ping == lane->used_ping || !is_in_current_epoch(source, index))
        return 0;
    lane->used_ping = ping;
    if (sent->number != ping)
        return 0;
    /* A lane that has opened again since may have stamped the same ping a second time. */
    bool awaited = index == evidence->awaited_lane && ping == evidence->ping &&
                   lane->status.launch == lane->used_launch;
    lane->used_launch = lane->status.launch;
    struct swl_fact fact = { { swl_halves(lane->status.answer_ticks) },
                             sent->at,
                             awaited ? evidence->awaited_by : source->seen_by,
                             awaited ? SWL_FACT_POLL : SWL_FACT_PASSIVE };
    /* Lanes take turns, for those that have counters of their own. */
    if (evidence->answering_lane == NO_LANE ||
        index <= evidence->ping % source->geometry.lane_count)
        evidence->answering_lane = index;
    return offer(source, index, &fact, error);
}

int swl_evidence_marker(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    const struct swl_decoder *decoder = &source->lanes.items[index].decoder;
    struct swl_fact fact = {
        { decoder->stream.header.last_ticks }, { SWL_HOST_NEVER }, source->seen_by, SWL_FACT_PASSIVE
    };
    /* Only a stamp that this drain brought: a narrow counter's older one may be a wrap away. */
    if (!decoder->context ||
        decoder->stream.header.last_ticks == source->lanes.items[index].used_ticks ||
        !is_in_current_epoch(source, index))
        return 0;
    source->lanes.items[index].used_ticks = fact.at.ticks;
    return offer(source, index, &fact, error);
}

int swl_evidence_release(struct swl_source_state *source, struct swl_host_time before,
                         struct swl_error *error)
{
    struct swl_evidence *evidence = &source->evidence;
    size_t count = 0;
    int rc = 0;
    while (rc == 0 && count < evidence->held.count &&
           evidence->held.items[count].by.ns <= before.ns)
        rc = offer(source, 0, &evidence->held.items[count++], error);
    if (count)
        memmove(evidence->held.items, evidence->held.items + count,
                (evidence->held.count -= count) * sizeof *evidence->held.items);
    return rc;
}

/*
 * A counter restarts some time before the collector can say so, and readings of that time belong to
 * no epoch. So each is held until a later marker vouches for it, or long enough for a restart.
 */
int swl_evidence_sample(struct swl_source_state *source, struct swl_error *error)
{
    struct swl_evidence *evidence = &source->evidence;
    struct swl_transport *transport = source->transport;
    const struct swl_epoch *epoch = swl_epochs_current(&source->epochs);
    if (!epoch || !transport->read_counter)
        return 0;
    struct swl_host_time sure = { source->seen_by.ns - HOLD_NS };
    int rc = swl_evidence_release(source, source->busy ? source->unseen_since : sure, error);
    /* The first reading warms the path to the register. */
    for (int i = 0; rc == 0 && i < 2; i++) {
        struct swl_fact fact = { .after = swl_host_now(), .source = SWL_FACT_DIRECT };
        uint32_t bits = epoch->meta.counter.bits;
        if (transport->read_counter(transport, &fact.at) < 0)
            break;
        fact.by = swl_host_now();
        if (bits && bits < 64)
            fact.at.ticks &= (1ull << bits) - 1;
        else if (fact.at.ticks < evidence->highest_ticks)
            break;
        evidence->highest_ticks = fact.at.ticks;
        if (!swl_array_reserve(&evidence->held, evidence->held.count + 1))
            return swl_fail_memory(error);
        evidence->held.items[evidence->held.count++] = fact;
    }
    return rc;
}

int swl_evidence_write(struct swl_source_state *source, bool again, struct swl_error *error)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < source->lanes.count; i++) {
        struct swl_sampler *sampler = source->lanes.items[i].sampler;
        if (sampler && again)
            rc = swl_sampler_restate(sampler, swl_source_writer(source), error);
        if (sampler && rc == 0)
            rc = swl_sampler_write(sampler, swl_source_writer(source), error);
    }
    return rc;
}

void swl_evidence_forget(struct swl_source_state *source)
{
    for (size_t i = 0; i < source->lanes.count; i++) {
        swl_sampler_close(source->lanes.items[i].sampler);
        source->lanes.items[i].sampler = NULL;
        source->lanes.items[i].used_ping = 0;
    }
    source->evidence.held.count = 0;
    source->evidence.highest_ticks = 0;
}
