/* One poll of one device, and what the capture is told of the device as a whole. */
#include "record/source.h"

#include "base/host_clock.h"

#include <stdio.h>
#include <stdlib.h>

/* One copy of all that the device writes. Pairs with the release in swl_lane_publish(). */
static int read_slots(struct swl_source_state *source)
{
    const struct swl_region_header *geometry = &source->geometry;
    source->unseen_since = source->seen_from;
    source->seen_from = swl_host_now();
    if (swl_source_read(source, geometry->device_offset,
                        swl_source_slot(source, geometry->device_offset),
                        geometry->labels_offset - geometry->device_offset) ||
        swl_status_read_all(source))
        return SWL_REGION_GONE;
    source->seen_by = swl_host_now();
    return swl_attach_check(source, swl_source_slot(source, geometry->host_offset));
}

static int poll_attached(struct swl_source_state *source, struct swl_error *error)
{
    const struct swl_device_slot *device = swl_source_slot(source, source->geometry.device_offset);
    bool finish_was_seen = source->finish_seen;
    int rc;
    if ((rc = swl_evidence_ping(source)) || (rc = read_slots(source)) ||
        (rc = swl_follow_device(source, device, error)))
        return rc;
    if (!swl_epochs_current(&source->epochs))
        return 0;
    if ((rc = swl_tables_read(source, error)) || (rc = swl_lanes_drain(source, error)) ||
        (rc = swl_evidence_sample(source, error)))
        return rc;
    /* Only a drain that began after the device had finished is sure to have got everything. */
    source->finished = finish_was_seen && source->finish_seen;
    source->finish_seen = source->device.finished_epoch == source->device.epoch;
    return 0;
}

/* What the open lanes wrote since the last poll is gone, and so are their counts of it. */
static void doubt_open_lanes(struct swl_source_state *source)
{
    for (size_t i = 0; i < source->lanes.count; i++) {
        struct swl_decoder *decoder = &source->lanes.items[i].decoder;
        if (decoder->in_epoch && decoder->stream.header.flags & SWL_LANE_OPEN) {
            decoder->stream.header.flags |= SWL_LANE_UNCOUNTED;
            decoder->stream.changed = true;
        }
    }
}

/* Whether it was a wipe or the device's end shows only in what follows. */
static int lose_region(struct swl_source_state *source, struct swl_error *error)
{
    int rc = swl_evidence_write(source, false, error);
    swl_evidence_forget(source);
    swl_tables_forget(source);
    if (swl_epochs_current(&source->epochs) && !source->finished) {
        doubt_open_lanes(source);
        source->gone = true;
        source->waiting_since = swl_host_now();
    }
    swl_error_set(&source->absence, SWL_ERROR_FORMAT,
                  "%s: its memory was wiped, and no collector has started since",
                  source->transport->name);
    source->epochs.since_wipe = source->epochs.all.count;
    source->attached = source->dormant = source->finish_seen = false;
    return rc;
}

int swl_source_poll(struct swl_source_state *source, struct swl_error *error)
{
    source->busy = false;
    source->fullest_permille = 0;
    int rc = swl_attach_try(source, error);
    if (rc == 0 && source->attached)
        rc = poll_attached(source, error);
    if (source->transport->rest)
        source->transport->rest(source->transport);
    if (rc == SWL_REGION_GONE)
        return lose_region(source, error);
    if (rc == 0 && source->dormant && !source->absence_told && !source->owns_memory) {
        source->absence_told = true;
        swl_warn(&source->session->warner,
                 "%s: an earlier recording has all that the region holds; waiting for more. "
                 "If it is in a dump, name that file to a reader instead of recording it",
                 source->transport->name);
    }
    return rc;
}

static int write_lanes(struct swl_source_state *source, bool introducing, struct swl_error *error)
{
    int rc = 0;
    for (uint32_t i = 0; rc == 0 && i < source->lanes.count; i++) {
        struct swl_decoder *decoder = &source->lanes.items[i].decoder;
        if (!decoder->in_epoch)
            continue;
        decoder->stream.changed |= introducing;
        if ((rc = swl_stream_write(&decoder->stream, swl_source_writer(source), error)) == 0)
            rc = introducing ? swl_status_write_label(source, i, error)
                             : swl_parts_tend(&source->session->parts, error);
    }
    return rc;
}

/* The oldest epoch that a lane is still in. */
static size_t first_needed_epoch(const struct swl_source_state *source)
{
    size_t first = source->epochs.all.count ? source->epochs.all.count - 1 : 0;
    for (size_t i = 0; i < source->lanes.count; i++)
        if (source->lanes.items[i].decoder.in_epoch)
            first = SWL_MIN(first, source->lanes.items[i].decoder.stream.header.epoch);
    return first;
}

int swl_source_introduce(struct swl_source_state *source, struct swl_error *error)
{
    int rc;
    source->vanishing_written = false;
    if (source->host_clock && !source->epochs.all.count)
        return 0;
    if ((rc = swl_follow_write_device(source, error)) < 0 ||
        (rc = swl_epochs_write(&source->epochs, first_needed_epoch(source),
                               swl_source_writer(source), error)) < 0 ||
        (rc = swl_tables_restate(source, error)) < 0 ||
        (rc = swl_evidence_write(source, true, error)) < 0)
        return rc;
    return write_lanes(source, true, error);
}

static int write_end(struct swl_source_state *source, struct swl_error *error)
{
    struct swl_device_end_meta end = { source->number, source->gone,
                                       source->gone ? source->absence.message : NULL };
    return swl_writer_meta(swl_source_writer(source), swl_device_end_meta_json(&end), error);
}

int swl_source_flush(struct swl_source_state *source, struct swl_error *error)
{
    int rc = swl_evidence_write(source, false, error);
    if (rc == 0)
        rc = write_lanes(source, false, error);
    /* Not only at the end: a job whose device is gone may never end. */
    if (rc == 0 && source->vanished && source->gone && !source->vanishing_written)
        rc = write_end(source, error);
    source->vanishing_written = source->vanished;
    return rc;
}

static int tell_of_halts(const struct swl_source_state *source, struct swl_error *error)
{
    static const char text[] =
        "its GDB server reads only a halted target, so it was halted for every drain. Times are "
        "the device's own, at its declared rate; a counter that runs on in a halt adds the halts "
        "to the spans around them";
    char note[sizeof text + 32];
    if (!source->transport->halts || !source->epochs.all.count)
        return 0;
    snprintf(note, sizeof note, "device %u: %s", source->number, text);
    if (!source->session->look_only)
        swl_warn(&source->session->warner, "%s: %s", source->transport->name, text);
    return swl_writer_meta(swl_source_writer(source), swl_text_meta_json(SWL_META_NOTE, note),
                           error);
}

int swl_source_finish(struct swl_source_state *source, struct swl_error *error)
{
    const struct swl_epoch *current = swl_epochs_current(&source->epochs);
    const struct swl_warner *warner = &source->session->warner;
    int rc;
    if (source->gone && !source->vanished)
        swl_warn(warner, "the device has vanished: %s", source->absence.message);
    source->vanished = source->gone;
    if (!source->epochs.all.count && !source->host_clock && source->attached)
        swl_warn(warner,
                 "%s: nobody wrote to the region; does the producer call swl_device_start()?",
                 source->transport->name);
    else if (!source->epochs.all.count && !source->host_clock)
        swl_warn(warner, "nobody wrote a region: %s", source->absence.message);
    if ((rc = tell_of_halts(source, error)) < 0 ||
        (rc = swl_evidence_release(source, swl_host_now(), error)) < 0 ||
        (rc = swl_source_flush(source, error)) < 0)
        return rc;
    if (current && current->meta.untraced &&
        (rc = swl_epochs_write(&source->epochs, current->meta.epoch, swl_source_writer(source),
                               error)) < 0)
        return rc;
    return source->finish_seen || source->finished || source->gone ? write_end(source, error) : 0;
}

void swl_source_close(struct swl_source_state *source)
{
    swl_attach_let_go(source);
    swl_evidence_forget(source);
    swl_tables_forget(source);
    for (size_t i = 0; i < source->lanes.count; i++) {
        swl_stream_free(&source->lanes.items[i].decoder.stream);
        free(source->lanes.items[i].widening.stretches);
    }
    free(source->lanes.items);
    free(source->settled.items);
    free(source->due.items);
    free(source->epochs.all.items);
    free(source->evidence.held.items);
    free(source->slots);
    swl_transport_close(source->transport);
    free(source);
}
