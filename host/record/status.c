/* Reads the lanes' status lines and labels, and carries what they say into the capture. */
#include "base/text.h"
#include "record/source.h"
#include "swl_record.h"

#define STATUS_TRIES 4

/*
 * Each drop, of a marker or of a leaf's two, is a change of its own, which steps the sequence
 * twice. That may wrap unwatched.
 */
static bool counts_too_many(const struct swl_status_slot *status,
                            const struct swl_status_slot *known)
{
    uint64_t drops = swl_halves(status->lost) - swl_halves(known->lost);
    return drops > status->sequence - known->sequence && (known->launch || drops <= INT32_MAX);
}

static int take(struct swl_source_lane *lane, const struct swl_status_slot *status)
{
    if (counts_too_many(status, &lane->status)) {
        lane->decoder.lost_bias -= swl_halves(status->lost) - swl_halves(lane->status.lost);
        lane->scribbled = true;
    }
    lane->scribbled |= status->launch - lane->status.launch > INT32_MAX ||
                       (status->launch && SWL_TAG_KIND(status->context) != SWL_RECORD_CONTEXT);
    lane->status = *status;
    lane->head = status->head;
    lane->status_torn = false;
    return 0;
}

/* Three copies, because one has no order within it. Pairs with step_sequence() in the collector. */
static int read_status(struct swl_source_state *source, uint32_t index, uint32_t before)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    uint32_t at = swl_source_status_at(source, index), after;
    for (int tries = 0; tries < STATUS_TRIES; tries++, before = after) {
        struct swl_status_slot status;
        if (swl_source_read(source, at, &status, sizeof status) ||
            swl_source_read(source, at + offsetof(struct swl_status_slot, sequence), &after, 4))
            return SWL_REGION_GONE;
        if (before == after && !(after & 1))
            return take(lane, &status);
    }
    lane->status_torn = true;
    return 0;
}

/* Whether only the answer to a ping is new. Its words never return to an earlier value. */
static bool only_answered(const struct swl_status_slot *status, struct swl_status_slot known)
{
    known.head = status->head;
    known.sequence = status->sequence;
    known.answered_ping = status->answered_ping;
    memcpy(known.answer_ticks, status->answer_ticks, sizeof known.answer_ticks);
    return !memcmp(status, &known, sizeof known);
}

/*
 * Where copies are dear, the one that fetches the cookie takes both arrays along, and an answer
 * that two copies agree on needs no third. Leaves the first copy in lane->pending.
 */
static int read_changed(struct swl_source_state *source, uint32_t index)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    const struct swl_status_slot *status =
        swl_source_slot(source, swl_source_status_at(source, index));
    if (source->transport->slow && !(status->sequence & 1) &&
        !memcmp(status, &lane->pending, sizeof *status) && only_answered(status, lane->status))
        return take(lane, status);
    return read_status(source, index, status->sequence);
}

static void list_due(struct swl_source_state *source)
{
    const char *slot = swl_source_slot(source, swl_source_status_at(source, 0));
    const uint64_t *settled = source->settled.items;
    uint32_t lanes = source->geometry.lane_count, stride = source->geometry.slot_bytes;
    source->due.count = 0;
    for (uint32_t i = 0; i < lanes; i++, slot += stride) {
        uint64_t head_and_sequence;
        memcpy(&head_and_sequence, slot, sizeof head_and_sequence);
        if (head_and_sequence != settled[i] || settled[i] == SWL_UNSETTLED ||
            lanes <= SWL_MANY_LANES)
            source->due.items[source->due.count++] = i;
    }
}

/* After the device's slots were copied. Leaves the runner's slot copied after them. */
int swl_status_read_all(struct swl_source_state *source)
{
    const struct swl_region_header *geometry = &source->geometry;
    bool changed = false;
    list_due(source);
    for (size_t i = 0; i < source->due.count; i++) {
        struct swl_source_lane *lane = &source->lanes.items[source->due.items[i]];
        lane->pending = *(struct swl_status_slot *)swl_source_slot(
            source, swl_source_status_at(source, source->due.items[i]));
        lane->head = lane->pending.head;
        changed |= lane->pending.sequence != lane->status.sequence;
    }
    size_t bytes = changed && source->transport->slow
                       ? geometry->labels_offset - geometry->host_offset
                       : sizeof(struct swl_runner_slot);
    int rc = swl_source_read(source, geometry->host_offset, source->slots, bytes);
    for (size_t i = 0; changed && rc == 0 && i < source->due.count; i++) {
        const struct swl_source_lane *lane = &source->lanes.items[source->due.items[i]];
        if (lane->pending.sequence != lane->status.sequence)
            rc = read_changed(source, source->due.items[i]);
    }
    return rc;
}

static void read_role(uint32_t word, struct swl_lane_meta *meta)
{
    uint32_t role = word & ((1u << SWL_ROLE_BITS) - 1), tie = word >> SWL_ROLE_BITS;
    if (role > SWL_HOST_THREAD || tie > SWL_MAX_CORES)
        return;
    meta->tied = tie;
    meta->core = tie ? tie - 1 : 0;
    meta->role = tie && role == SWL_SCHEDULER ? SWL_ANNOTATION : role;
}

int swl_status_write_label(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    const struct swl_source_lane *lane = &source->lanes.items[index];
    char name[sizeof lane->label.name + 1] = { 0 };
    memcpy(name, lane->label.name, (size_t)swl_text_fit(lane->label.name, sizeof lane->label.name));
    struct swl_lane_meta meta = { source->number, index, *name ? name : NULL,
                                  .history = lane->history };
    read_role(lane->label.role, &meta);
    return lane->labelled
               ? swl_writer_meta(swl_source_writer(source), swl_lane_meta_json(&meta), error)
               : 0;
}

static int read_label(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_lane_label label;
    if (lane->labelled_launch == lane->status.launch)
        return 0;
    if (swl_source_read(source, geometry->labels_offset + index * geometry->slot_bytes, &label,
                        sizeof label))
        return SWL_REGION_GONE;
    lane->labelled_launch = lane->status.launch;
    if (lane->labelled && !memcmp(&label, &lane->label, sizeof label))
        return 0;
    lane->label = label;
    lane->labelled = true;
    return swl_status_write_label(source, index, error);
}

static int tell_history(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_lane_history told = lane->history;
    lane->history = (struct swl_lane_history){ lane->laps.evicted, lane->laps.lapped,
                                               lane->status.state & SWL_STATE_FROZEN };
    bool same = told.evicted == lane->history.evicted && told.lapped == lane->history.lapped &&
                told.frozen == lane->history.frozen;
    return same ? 0 : swl_status_write_label(source, index, error);
}

static uint16_t flags_of(const struct swl_source_lane *lane)
{
    uint32_t state = lane->status.state;
    return (
        uint16_t)((state & SWL_STATE_OPEN ? SWL_LANE_OPEN : 0) |
                  (state & SWL_STATE_BATCHED ? SWL_LANE_BATCHED : 0) |
                  (state & SWL_STATE_DROPPING ? SWL_LANE_DROPPING : 0) |
                  ((lane->head & SWL_HEAD_MORE) || lane->status_torn ? SWL_LANE_UNPUBLISHED : 0));
}

static void describe(const struct swl_source_lane *lane, struct swl_markers_header *header)
{
    const struct swl_status_slot *status = &lane->status;
    uint16_t from_status =
        SWL_LANE_OPEN | SWL_LANE_BATCHED | SWL_LANE_DROPPING | SWL_LANE_UNPUBLISHED;
    uint64_t lost;
    header->flags = (uint16_t)((header->flags & ~from_status) | flags_of(lane));
    if (swl_decode_lost(&lane->decoder, swl_halves(status->lost), &lost))
        header->lost = SWL_MAX(header->lost, lost);
    else
        header->flags |= SWL_LANE_UNCOUNTED;
    header->lost_args = status->lost_args + lane->lost_args_bias;
    header->launch = status->launch;
    header->dropped_open = status->state >> SWL_STATE_DROPPED_SHIFT;
    /* A begin from before the line went on changing would be a stale answer. */
    bool known = header->dropped_open && !lane->status_torn &&
                 SWL_TAG_KIND(status->dropped_tag) == SWL_RECORD_BEGIN;
    header->dropped_name = known ? SWL_TAG_NAME(status->dropped_tag) : SWL_NO_NAME;
    header->dropped_table = (uint16_t)SWL_CONTEXT_TABLE(status->context);
    header->dropped_has_task = known && SWL_TAG_VALUES(status->dropped_tag);
    header->dropped_task = header->dropped_has_task ? swl_halves(status->dropped_task) : 0;
    header->dropped_ticks = swl_halves(status->dropped_ticks);
}

/* A line that says the lane never opened may be just a moment older than its markers or label. */
static int doubt_unopened(struct swl_source_state *source, uint32_t index)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    const struct swl_region_header *geometry = &source->geometry;
    uint32_t role_and_name[2] = { 0 };
    if (!lane->label_sought && !source->transport->slow &&
        swl_source_read(source, geometry->labels_offset + index * geometry->slot_bytes,
                        role_and_name, sizeof role_and_name))
        return SWL_REGION_GONE;
    lane->label_sought = true;
    if (lane->status_torn)
        lane->unopened_polls = 0;
    else if (lane->unopened_polls || lane->decoder.position || swl_halves(role_and_name))
        lane->scribbled |= ++lane->unopened_polls > 2;
    return 0;
}

static int flag(struct swl_source_state *source, struct swl_decoder *decoder, uint16_t flag,
                struct swl_error *error)
{
    uint32_t latest = (uint32_t)source->epochs.all.count - 1;
    int rc = decoder->in_epoch
                 ? 0
                 : swl_decode_enter_epoch(decoder, swl_source_writer(source), latest, error);
    decoder->stream.changed |= !(decoder->stream.header.flags & flag);
    decoder->stream.header.flags |= flag;
    return rc;
}

/* After the lane is drained up to the head that came with its status. */
int swl_status_apply(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    struct swl_stream *stream = &lane->decoder.stream;
    uint32_t epoch = swl_epochs_find(&source->epochs, lane->status.context);
    int rc;
    if ((!lane->status.launch && (rc = doubt_unopened(source, index))) ||
        (lane->scribbled && (rc = flag(source, &lane->decoder, SWL_LANE_UNCOUNTED, error))))
        return rc;
    if (!lane->status.launch && lane->status_torn && lane->decoder.in_epoch)
        return flag(source, &lane->decoder, SWL_LANE_UNPUBLISHED, error);
    if (!lane->status.launch || epoch == SWL_NO_EPOCH)
        return 0;
    if ((rc = swl_decode_enter_epoch(&lane->decoder, swl_source_writer(source), epoch, error)) ||
        (rc = tell_history(source, index, error)) || (rc = read_label(source, index, error)) ||
        epoch != stream->header.epoch)
        return rc;

    struct swl_markers_header before = stream->header;
    bool quiet = before.launch && before.drained_ns != source->seen_by.ns;
    if (lane->status.launch != before.launch && !lane->status_torn &&
        (rc = swl_decode_reopened(&lane->decoder, &lane->status, quiet, error)) < 0)
        return rc;
    before = stream->header;
    describe(lane, &stream->header);
    stream->header.dropped_ticks = swl_widen_later(source, index, stream->header.dropped_ticks);
    stream->changed |= memcmp(&before, &stream->header, sizeof before) != 0;
    if (stream->header.lost != before.lost || stream->header.lost_args != before.lost_args) {
        stream->header.drained_ns = source->seen_by.ns;
        source->busy = true;
        if (swl_cursors_write_tail(source, index))
            return SWL_REGION_GONE;
    }
    return swl_evidence_answer(source, index, error);
}
