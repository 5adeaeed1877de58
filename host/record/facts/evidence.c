/* Gathers the causal facts that tie a device's counter to the host's clock. */
#include "base/host_clock.h"
#include "record/facts/exchange.h"

#include <stdlib.h>

#define DIRECT_READINGS 3
#define HOLD_NS 300000000

static int offer(struct swl_source_state *source, uint32_t index, const struct swl_fact *fact,
                 struct swl_error *error)
{
    const struct swl_epoch_meta *epoch = &swl_epochs_current(&source->epochs)->meta;
    struct swl_facts_header header = { source->number, epoch->epoch,
                                       .counter = epoch->counter.per_lane ? index : 0 };
    struct swl_sampler **sampler = fact->source == SWL_FACT_DIRECT
                                       ? &source->evidence.readings
                                       : &source->lanes.items[header.counter].sampler;
    /* A counter that stops at every drain has no rate on the host's clock. */
    if (source->host_clock || source->transport->halts)
        return 0;
    if (!*sampler)
        *sampler = swl_sampler_open(&header, &epoch->counter);
    /* Where there is a register, its readings are the ones worth keeping more of. */
    struct swl_sampler *best = source->evidence.readings ? source->evidence.readings : *sampler;
    if (best && fact->after.ns == SWL_HOST_NEVER)
        swl_sampler_note_markers(best, fact->by);
    return *sampler && swl_sampler_offer(*sampler, fact) ? 0 : swl_fail_memory(error);
}

/* Facts of an earlier epoch would all be upper limits, and late ones. */
static bool is_in_current_epoch(const struct swl_source_state *source, uint32_t index)
{
    const struct swl_decoder *decoder = &source->lanes.items[index].decoder;
    return decoder->in_epoch && decoder->stream.header.epoch + 1 == source->epochs.all.count;
}

int swl_evidence_ping(struct swl_source_state *source)
{
    return swl_exchange_ping(source);
}

static int offer_watched(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    const struct swl_watched_answers *watched = &source->evidence.watched;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < watched->count; i++)
        rc = offer(source, index, &watched->facts[i], error);
    return rc;
}

int swl_evidence_answer(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_evidence *evidence = &source->evidence;
    struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t ping = lane->status.answered_ping;
    struct swl_fact fact = { .at = { swl_halves(lane->status.answer_ticks) },
                             .by = source->seen_by,
                             .source = SWL_FACT_PASSIVE };
    if (!ping || ping == lane->evidence.used_ping || !is_in_current_epoch(source, index))
        return 0;
    lane->evidence.used_ping = ping;
    if (!swl_exchange_sent(evidence, ping, &fact.after))
        return 0;
    /* Lanes take turns, for those that have counters of their own. */
    if (evidence->answering_lane == SWL_NO_WATCHED_LANE ||
        index <= evidence->run_count % source->geometry.lane_count)
        evidence->answering_lane = index;
    bool watched = evidence->watched.count && evidence->watched.lane == index &&
                   evidence->watched.launch == lane->status.launch;
    return watched ? offer_watched(source, index, error) : offer(source, index, &fact, error);
}

int swl_evidence_marker(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    const struct swl_decoder *decoder = &source->lanes.items[index].decoder;
    struct swl_fact fact = {
        { decoder->stream.header.last_ticks }, { SWL_HOST_NEVER }, source->seen_by, SWL_FACT_PASSIVE
    };
    struct swl_lane_evidence *lane = &source->lanes.items[index].evidence;
    /* Only a stamp that this drain brought: a narrow counter's older one may be a wrap away. */
    bool fresh =
        fact.at.ticks != lane->used_ticks || decoder->stream.header.kept != lane->used_kept;
    if (!decoder->context || !fresh || !is_in_current_epoch(source, index))
        return 0;
    lane->used_ticks = fact.at.ticks;
    lane->used_kept = decoder->stream.header.kept;
    swl_exchange_expect(source, index);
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
    if (swl_exchange_look_out(source))
        return SWL_REGION_GONE;
    if (!epoch || !transport->read_counter)
        return 0;
    struct swl_host_time sure = { source->seen_by.ns - HOLD_NS };
    int rc = swl_evidence_release(source, source->busy ? source->unseen_since : sure, error);
    /* The first reading warms the path to the register. */
    for (int i = 0; rc == 0 && i < DIRECT_READINGS; i++) {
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
    for (size_t i = 0; rc == 0 && i <= source->lanes.count; i++) {
        struct swl_sampler *sampler =
            i < source->lanes.count ? source->lanes.items[i].sampler : source->evidence.readings;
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
        source->lanes.items[i].evidence.used_ping = 0;
    }
    source->evidence.held.count = source->evidence.watched.count = 0;
    source->evidence.highest_ticks = 0;
    swl_sampler_close(source->evidence.readings);
    source->evidence.readings = NULL;
}
