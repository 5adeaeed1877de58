#include "record/post_mortem.h"

#include "base/quantity.h"
#include "record/source.h"
#include "swl_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

static int tell(const struct swl_source_state *source, enum swl_meta_kind kind, const char *text,
                struct swl_error *error)
{
    return swl_writer_meta(swl_source_writer(source), swl_text_meta_json(kind, text), error);
}

/* With a wrong head, the newest block would seem to be followed by the oldest. */
static bool is_sound(struct swl_source_state *source, uint32_t index)
{
    static const struct swl_lane_label unlabelled;
    const struct swl_status_slot *status = &source->lanes.items[index].status;
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_lane_label label;
    if (status->launch)
        return (status->context & 0x7fff) == SWL_RECORD_CONTEXT &&
               SWL_CONTEXT_TABLE(status->context) < geometry->table_count &&
               !(status->head & SWL_HEAD_FLAGS & ~SWL_HEAD_MORE);
    return !status->head &&
           !swl_source_read(source, geometry->labels_offset + index * geometry->slot_bytes, &label,
                            sizeof label) &&
           !memcmp(&label, &unlabelled, sizeof label);
}

/* A crash may have come in the middle of a change, which leaves each word whole. */
static int take_status(struct swl_source_state *source, uint32_t index, struct swl_error *error)
{
    struct swl_source_lane *lane = &source->lanes.items[index];
    char text[160];
    lane->status = lane->pending =
        *(struct swl_status_slot *)swl_source_slot(source, swl_source_status_at(source, index));
    lane->head = lane->status.head;
    lane->history_read = true;
    lane->decoder.position = 0;
    source->due.items[index] = index;
    source->due.count = index + 1;
    if (is_sound(source, index))
        return 0;
    lane->status = lane->pending = (struct swl_status_slot){ 0 };
    lane->head = 0;
    snprintf(text, sizeof text,
             "%s has lost lane %" PRIu32 ", since what tells where its ring ends is overwritten",
             source->transport->name, index);
    return tell(source, SWL_META_DAMAGE, text, error);
}

static int tell_assumption(const struct swl_source_state *source, struct swl_error *error)
{
    const struct swl_device_slot *device = &source->device;
    uint64_t hz = swl_epochs_current(&source->epochs)->meta.counter.declared_hz;
    double period_ns = hz ? (double)(UINT64_C(1) << device->counter_bits) / (double)hz * 1e9 : 0;
    bool shared = source->lanes.count > 1 && !(device->counter_flags & SWL_COUNTER_PER_LANE);
    char period[48] = "", text[384];
    if (hz && period_ns < 1e18)
        snprintf(period, sizeof period, " (%s)", swl_show_time((int64_t)period_ns).text);
    snprintf(text, sizeof text,
             "%s has a %" PRIu32 "-bit counter, so times assume that a lane's markers are less "
             "than one period%s apart%s",
             source->transport->name, device->counter_bits, period,
             shared ? ", and that the lanes began within half of one, or, where their beginnings "
                      "are overwritten, ended so"
                    : "");
    return tell(source, SWL_META_NOTE, text, error);
}

/* After a watchdog's reset, what a reader looks for is in an epoch that `status` does not show. */
static int tell_of_resets(const struct swl_source_state *source, struct swl_error *error)
{
    char text[256];
    snprintf(text, sizeof text,
             "%s has been through a reset; `status` shows what came after the last, and in an "
             "export the partial spans that end an earlier epoch show where it was before",
             source->transport->name);
    return source->epochs.all.count > 1 ? tell(source, SWL_META_NOTE, text, error) : 0;
}

/* An instance follows from what the device wrote, so two readings of a dump have one clock. */
static int take_epochs(struct swl_source_state *source, struct swl_error *error)
{
    const struct swl_region_header *geometry = &source->geometry;
    struct swl_device_slot widened = source->device;
    widened.counter_bits = 64;
    int rc = swl_epochs_add(&source->epochs, source->number, &widened,
                            1 + swl_cursors_epochs_behind(source), error);
    uint64_t hash = XXH3_64bits(source->slots, geometry->labels_offset - geometry->host_offset);
    for (uint32_t i = 0; rc == 0 && i < source->epochs.all.count; i++) {
        struct swl_epoch *epoch = &source->epochs.all.items[i];
        snprintf(epoch->instance, sizeof epoch->instance, "counter:%016" PRIx64 "%08x%08x", hash,
                 source->number, i);
        epoch->meta.seen.ns = 0;
        epoch->meta.untraced = epoch->on_device == widened.epoch ? widened.untraced : 0;
    }
    return rc < 0 ? rc : swl_epochs_write(&source->epochs, 0, swl_source_writer(source), error);
}

static int write_lanes(struct swl_source_state *source, struct swl_end_meta *totals,
                       struct swl_error *error)
{
    struct swl_device_end_meta end = { .device = source->number };
    struct swl_writer *writer = swl_source_writer(source);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < source->lanes.count; i++) {
        struct swl_source_lane *lane = &source->lanes.items[i];
        const struct swl_markers_header *header = &lane->decoder.stream.header;
        rc = lane->decoder.in_epoch ? swl_stream_write(&lane->decoder.stream, writer, error) : 0;
        totals->kept += header->kept;
        totals->lost += header->lost;
        totals->exact &=
            !lane->laps.evicted && !(header->flags & (SWL_LANE_UNPUBLISHED | SWL_LANE_UNCOUNTED));
    }
    bool finished = source->device.finished_epoch == source->device.epoch;
    return rc == 0 && finished ? swl_writer_meta(writer, swl_device_end_meta_json(&end), error)
                               : rc;
}

static int read_region(struct swl_source_state *source, struct swl_end_meta *totals,
                       struct swl_error *error)
{
    int rc = swl_attach_try(source, error);
    if (rc == 0 && (!source->attached || source->device.counter_bits > 64))
        return SWL_REGION_GONE;
    source->seen_from.ns = 0;
    for (uint32_t i = 0; rc == 0 && i < source->lanes.count; i++)
        rc = take_status(source, i, error);
    if (rc != 0 || (rc = swl_follow_write_device(source, error)) ||
        (rc = take_epochs(source, error)) || (rc = tell_of_resets(source, error)) ||
        (rc = swl_tables_read(source, error)))
        return rc;
    if (source->device.counter_bits < 64 &&
        ((rc = tell_assumption(source, error)) || (rc = swl_widen_survey(source, error))))
        return rc;
    return (rc = swl_lanes_drain(source, error)) ? rc : write_lanes(source, totals, error);
}

int swl_post_mortem(struct swl_transport *transport, uint32_t device, struct swl_writer *writer,
                    struct swl_end_meta *totals, struct swl_error *error)
{
    struct swl_session session = { .parts.writer = writer,
                                   .look_only = true,
                                   .copy = malloc(SWL_COPY_BYTES),
                                   .lane_bytes = SWL_CHUNK_BYTES,
                                   .chunk_bytes = SWL_CHUNK_BYTES };
    struct swl_source_state *source = session.copy ? calloc(1, sizeof *source) : NULL;
    int rc = 0;
    if (source) {
        *source = (struct swl_source_state){ .session = &session,
                                             .transport = transport,
                                             .number = device };
        if ((rc = read_region(source, totals, error)) == SWL_REGION_GONE)
            rc = swl_fail(error, SWL_ERROR_SYSTEM,
                          "%s changed or failed while it was read; read a copy of the file",
                          transport->name);
        swl_source_close(source);
    } else {
        swl_transport_close(transport);
        rc = swl_fail_memory(error);
    }
    free(session.copy);
    return rc;
}
