/* Follows a device from one epoch to the next. */
#include "record/source.h"

/* More resets than this between two polls are likelier a stray write, and count as one. */
#define MAX_EPOCH_STEP 64

int swl_follow_write_device(struct swl_source_state *source, struct swl_error *error)
{
    struct swl_device_meta meta = { source->number, source->transport->name, source->host_clock };
    return swl_writer_meta(swl_source_writer(source), swl_device_meta_json(&meta), error);
}

/*
 * Says whether the first epoch's start went to an earlier runner. That is no matter if nothing more
 * came of it, as when a job leaves its region to the next. Returns the first epoch to be written.
 */
static size_t tell_handover(struct swl_source_state *source, size_t first_new)
{
    struct swl_epoch *oldest = source->epochs.all.items;
    if (!first_new && oldest->on_device <= source->handed_epoch)
        oldest->meta.handover = source->handover;
    for (size_t i = 0; oldest->meta.handover && i < source->lanes.count; i++) {
        const struct swl_source_lane *lane = &source->lanes.items[i];
        source->handed_markers |= first_new ? lane->decoder.stream.header.kept != 0
                                            : swl_source_head(lane) != lane->decoder.position;
    }
    if (!first_new || !oldest->meta.handover || source->handed_markers)
        return first_new;
    oldest->meta.handover = SWL_HANDOVER_NONE;
    return 0;
}

static int begin_epochs(struct swl_source_state *source, struct swl_error *error)
{
    const struct swl_epoch *current = swl_epochs_current(&source->epochs);
    size_t first = source->epochs.all.count;
    int rc;
    /* Copied again, after its epoch. Pairs with the release in swl_device_start(). */
    struct swl_device_slot device;
    uint32_t at = source->geometry.device_offset;
    /* The rate may be a later epoch's; then a later copy says so. Pairs with describe(). */
    if (swl_source_read(source, at, &device, sizeof device) ||
        swl_source_read(source, at + offsetof(struct swl_device_slot, counter_epoch),
                        &device.counter_epoch, 4))
        return SWL_REGION_GONE;
    device.epoch = source->device.epoch;
    uint32_t count =
        current ? device.epoch - current->on_device : 1 + swl_cursors_epochs_behind(source);
    if (current && count > MAX_EPOCH_STEP)
        count = 1;
    if ((rc = swl_evidence_write(source, false, error)) < 0 ||
        (!first && source->host_clock && (rc = swl_follow_write_device(source, error)) < 0) ||
        (rc = swl_epochs_add(&source->epochs, source->number, &device, count, error)) < 0)
        return rc;
    if (!first && source->session->block && !swl_halves(device.counter_hz))
        swl_warn(&source->session->warner,
                 "%s declares no rate, so under --block a lane waits up to 2^32 ticks for a runner "
                 "that has died; give `hz` to swl_device_start()",
                 source->transport->name);
    if (!first && source->session->block && swl_source_overwrites(source))
        swl_warn(
            &source->session->warner,
            "%s overwrites a full ring, so --block makes no lane wait; format it with full=drop",
            source->transport->name);
    swl_evidence_forget(source);
    swl_source_unsettle(source);
    source->dormant = source->gone = source->vanished = false;
    source->finish_seen = source->finished = false;
    if ((rc = swl_epochs_write(&source->epochs, tell_handover(source, first),
                               swl_source_writer(source), error)) < 0)
        return rc;
    return swl_attach_set_patience(source);
}

int swl_follow_device(struct swl_source_state *source, const struct swl_device_slot *slot,
                      struct swl_error *error)
{
    struct swl_epoch *current = swl_epochs_current(&source->epochs);
    bool moved = slot->epoch != source->device.epoch ||
                 slot->finished_epoch != source->device.finished_epoch;
    if (!slot->epoch || slot->epoch == UINT32_MAX)
        return 0;
    source->device = *slot;
    if (source->dormant && !moved && !swl_cursors_have_news(source))
        return 0;
    if (!current || current->on_device != slot->epoch)
        return begin_epochs(source, error);
    current->meta.untraced = slot->untraced;
    return 0;
}

static int read_both_slots(const struct swl_source_state *source, struct swl_device_slot *device,
                           struct swl_runner_slot *runner)
{
    return swl_source_read(source, source->geometry.device_offset, device, sizeof *device)
               ?: swl_source_read(source, source->geometry.host_offset, runner, sizeof *runner);
}

/* After a copy: whether swl_follow_confirm() would find nothing that bears on it. Changes nothing.
 */
bool swl_follow_is_steady(const struct swl_source_state *source)
{
    struct swl_device_slot device;
    struct swl_runner_slot runner;
    return !read_both_slots(source, &device, &runner) &&
           !memcmp(runner.cookie, source->cookie, sizeof source->cookie) &&
           device.epoch == swl_epochs_current(&source->epochs)->on_device;
}

/* After a copy: whether it came from the region that was attached, and of which epochs it can be.
 */
int swl_follow_confirm(struct swl_source_state *source, struct swl_error *error)
{
    struct swl_device_slot device;
    struct swl_runner_slot runner;
    if (read_both_slots(source, &device, &runner) || swl_attach_check(source, &runner))
        return SWL_REGION_GONE;
    return swl_follow_device(source, &device, error);
}
