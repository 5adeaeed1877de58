/* Says, a sentence each, why a timeline may not be the whole truth. */
#include "base/quantity.h"
#include "capture/loss.h"
#include "timeline/doubts/clocks.h"
#include "timeline/doubts/findings.h"
#include "timeline/doubts/piles.h"

#include <inttypes.h>

static bool is_of_gpu(const struct swl_timeline_lane *lane)
{
    return lane->device->epoch_count && lane->device->epochs->meta.of_gpu;
}

static const char *remedy_for_loss(const struct swl_timeline_lane *lane)
{
    if (is_of_gpu(lane))
        return "raise the kernel's `markers`, and see that every end has its begin";
    return lane->device->rank->meta.block
               ? "use a larger ring, or start the runner before the device and keep it running"
               : "use a larger ring, " SWL_LOST_ADVICE;
}

static void doubt_lane(struct swl_model *model, const struct swl_timeline_lane *lane)
{
    const struct swl_marker_totals *markers = &lane->markers;
    uint32_t flags = 0;
    for (size_t i = 0; i < lane->track_count; i++)
        flags |= model->trails[lane->tracks[i].index].survey.flags;
    if (lane->meta.history.lapped)
        swl_find_in_lane(model, SWL_FINDING_LOSS, lane,
                         "overwrote markers before the runner had copied them, %s at least; use a "
                         "larger ring, record fewer --categories, or give full=drop and --block",
                         swl_show_count(markers->lost).text);
    else if (markers->lost && !swl_piles_explain(model, lane))
        swl_find_in_lane(model, SWL_FINDING_LOSS, lane, SWL_LOST_MARKERS "; %s",
                         swl_show_count(markers->lost).text,
                         swl_show_count(markers->lost + markers->kept + markers->evicted).text,
                         remedy_for_loss(lane));
    if (!markers->lost && markers->lost_args)
        swl_find_in_lane(model, SWL_FINDING_LOSS, lane, "lost %s argument%s; %s",
                         swl_show_count(markers->lost_args).text, swl_plural(markers->lost_args),
                         remedy_for_loss(lane));
    if (flags & SWL_LANE_UNCOUNTED && is_of_gpu(lane))
        swl_find_in_lane(model, SWL_FINDING_LOSS, lane,
                         "lost an unknown number of markers, in a full slot that was never closed "
                         "or whose count ran out; call swl_gpu_close(), or mark less often");
    else if (flags & SWL_LANE_UNCOUNTED && !lane->meta.history.lapped)
        swl_find_in_lane(model, SWL_FINDING_LOSS, lane, SWL_LOST_UNCOUNTED);
    if (lane->flags & SWL_LANE_UNPUBLISHED && lane->device->rank->complete)
        swl_find_in_lane(model, SWL_FINDING_NOTE, lane,
                         "may have written markers that it never published, so its totals are "
                         "lower bounds; flush or close a batched lane, or publish eagerly");
}

static bool has_unplaced_stamps(const struct swl_model *model,
                                const struct swl_timeline_device *device)
{
    for (const struct swl_timeline_lane *lane = device->lanes;
         lane < device->lanes + device->lane_count; lane++)
        for (size_t i = 0; i < lane->track_count; i++)
            if (!lane->tracks[i].placed && model->trails[lane->tracks[i].index].survey.stamped)
                return true;
    return false;
}

static void doubt_handover(struct swl_model *model, const struct swl_timeline_epoch *epoch)
{
    if (epoch->meta.handover == SWL_HANDOVER_CLEAN)
        swl_find_in_device(
            model, SWL_FINDING_NOTE, epoch->device,
            "has a runner that joined late; what came before is in the capture of an earlier one. "
            "If the region is in a dump, name that file to a reader instead of recording it");
    if (epoch->meta.handover == SWL_HANDOVER_BROKEN)
        swl_find_in_device(
            model, SWL_FINDING_LOSS, epoch->device,
            "has a runner that joined late, after one that was killed or failed, so "
            "an unknown number of markers may be in neither capture; stop a runner with SIGTERM");
}

static void doubt_device(struct swl_model *model, const struct swl_timeline_device *device,
                         const struct swl_catalog_device *listed)
{
    for (size_t i = 0; i < device->lane_count; i++)
        doubt_lane(model, &device->lanes[i]);
    for (size_t i = 0; i < device->epoch_count; i++) {
        const struct swl_timeline_epoch *epoch = &device->epochs[i];
        swl_doubt_clocks(model, epoch);
        doubt_handover(model, epoch);
        if (epoch->meta.untraced_blocks)
            swl_find_in_device(model, SWL_FINDING_LOSS, device,
                               "ran %s block%s, or groups of warps, untraced: outside a sample or "
                               "the declared grid, or in a launch that was not read; raise the "
                               "kernel's `buffer_bytes`, or declare its whole grid",
                               swl_show_count(epoch->meta.untraced_blocks).text,
                               swl_plural(epoch->meta.untraced_blocks));
        else if (epoch->meta.untraced)
            swl_find_in_device(model, SWL_FINDING_LOSS, device,
                               "had %" PRIu32 " context%s that found no free lane and went "
                               "untraced; give it more lanes%s",
                               epoch->meta.untraced, swl_plural(epoch->meta.untraced),
                               device->meta.host_clock ? ", with -d host:lanes=" : "");
    }
    if (device->vanished)
        swl_find_in_device(
            model, SWL_FINDING_LOSS, device,
            "vanished while it was recorded (%s), and what it had not handed over is "
            "gone; look at the kernel's log",
            listed->end.detail ? listed->end.detail : "no cause is known");
    if (listed->missing_names)
        swl_find_in_device(model, SWL_FINDING_NOTE, device,
                           "has a full name table, and %" PRIu32
                           " names read as placeholders; make the table larger (names=)",
                           listed->missing_names);
    if (!device->lane_count && !device->meta.host_clock)
        swl_find_in_device(model, SWL_FINDING_NOTE, device,
                           "(%s) was never written to; see that the firmware ran, and uses that "
                           "region",
                           device->meta.name);
    if (has_unplaced_stamps(model, device) && !model->shown.selection.cycles)
        swl_find_in_device(
            model, SWL_FINDING_NOTE, device,
            "is unplaced: nothing bounds when its ticks happened, so its times start "
            "at zero and compare with no other clock's");
}

void swl_doubts_gather(struct swl_model *model)
{
    for (size_t i = 0; i < model->shown.rank_count; i++) {
        const struct swl_timeline_rank *rank = &model->ranks[i];
        const struct swl_catalog *catalog = model->sources.items[i].catalog;
        for (size_t j = 0; j < catalog->damage.count; j++)
            swl_find(model, SWL_FINDING_DAMAGE, "%s: %s", rank->path, catalog->damage.items[j]);
        for (size_t j = 0; j < catalog->notes.count; j++)
            swl_find(model, SWL_FINDING_NOTE, "%s: %s", rank->path, catalog->notes.items[j]);
        if (!rank->complete)
            swl_find(model, SWL_FINDING_INCOMPLETE,
                     "%s has no final chunk, so its end may be missing: its runner is still at "
                     "work, or was killed, or the file was cut short",
                     rank->path);
        for (size_t j = 0; j < rank->device_count; j++)
            doubt_device(model, &rank->devices[j], &catalog->devices.items[j]);
    }
}

void swl_doubts_after_walk(struct swl_model *model)
{
    for (size_t i = 0; i < model->epoch_count; i++)
        swl_doubt_stamps(model, &model->epochs[i]);
}
