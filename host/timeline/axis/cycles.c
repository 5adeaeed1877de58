#include "timeline/axis/cycles.h"

#include "base/quantity.h"
#include "timeline/doubts/findings.h"

static int require_counters(const struct swl_timeline *timeline, struct swl_error *error)
{
    for (size_t i = 0; i < timeline->rank_count; i++) {
        const struct swl_timeline_rank *rank = &timeline->ranks[i];
        bool counts = false;
        for (size_t j = 0; j < rank->device_count; j++)
            counts |= !rank->devices[j].meta.host_clock;
        if (!counts || rank->meta.stated_times)
            return swl_fail(error, SWL_ERROR_REFUSED,
                            "%s holds times, and no device's ticks; leave out --unit", rank->path);
    }
    return 0;
}

static void note_unlike_counters(struct swl_model *model)
{
    uint64_t first_hz = 0;
    for (size_t i = 0; i < model->shown.track_count; i++) {
        const struct swl_track *track = &model->tracks[i];
        uint64_t hz = track->lane->selected ? track->epoch->meta.counter.declared_hz : 0;
        if (track->lane->device->meta.host_clock && track->lane->markers.kept)
            swl_find(model, SWL_FINDING_NOTE,
                     "the host's spans have no cycles, and are left out; they show without --unit");
        if (hz && first_hz && hz != first_hz)
            swl_find(
                model, SWL_FINDING_NOTE,
                "cycles of %s and of %s are counted together; choose one counter with --device",
                swl_show_hz((double)first_hz).text, swl_show_hz((double)hz).text);
        first_hz = first_hz ? first_hz : hz;
    }
}

int swl_cycles_check(struct swl_model *model, struct swl_error *error)
{
    const struct swl_selection *selection = &model->shown.selection;
    if (!selection->cycles)
        return 0;
    if (selection->has_from || selection->has_to)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "--from and --to are times, and --unit cycles has none; select with "
                        "--steps, or leave out --unit");
    note_unlike_counters(model);
    return require_counters(&model->shown, error);
}
