/* Tells the user, when a recording ends, what a device could not keep and how to keep it. */
#include "base/quantity.h"
#include "capture/loss.h"
#include "record/source.h"

#include <stdio.h>

static uint64_t lost_on(const struct swl_source_state *source, size_t lane)
{
    return source->lanes.items[lane].decoder.stream.header.lost;
}

static void warn_of_markers(const struct swl_source_state *source)
{
    size_t worst = 0, lossy = 0;
    uint64_t lost = 0;
    char others[96] = "";
    for (size_t lane = 0; lane < source->lanes.count; lane++) {
        lossy += lost_on(source, lane) > 0;
        lost += lost_on(source, lane);
        worst = lost_on(source, lane) > lost_on(source, worst) ? lane : worst;
    }
    if (!lossy)
        return;
    const struct swl_markers_header *totals = &source->lanes.items[worst].decoder.stream.header;
    if (source->lanes.items[worst].laps.lapped) {
        swl_warn(&source->session->warner,
                 "%s: %zu lane%s overwrote markers before they were copied, %s at least; use a "
                 "ring larger than %s",
                 source->transport->name, lossy, lossy > 1 ? "s" : "", swl_show_count(lost).text,
                 swl_show_bytes(source->geometry.ring_bytes).text);
        return;
    }
    if (lossy > 1)
        snprintf(others, sizeof others, ", and %zu more lane%s lost %s", lossy - 1,
                 lossy > 2 ? "s" : "", swl_show_count(lost - totals->lost).text);
    swl_warn(&source->session->warner,
             "%s: lane %zu " SWL_LOST_MARKERS "%s; use a ring larger than %s, %s",
             source->transport->name, worst, swl_show_count(totals->lost).text,
             swl_show_count(totals->kept + totals->lost).text, others,
             swl_show_bytes(source->geometry.ring_bytes).text,
             source->session->block ? "or start the runner before the device" : SWL_LOST_ADVICE);
}

static void warn_of_corruption(const struct swl_source_state *source)
{
    for (size_t lane = 0; lane < source->lanes.count; lane++) {
        if (source->lanes.items[lane].decoder.stream.header.flags & SWL_LANE_UNCOUNTED &&
            !source->lanes.items[lane].laps.lapped) {
            swl_warn(&source->session->warner, "%s: lane %zu " SWL_LOST_UNCOUNTED,
                     source->transport->name, lane);
            return;
        }
    }
}

void swl_losses_warn(const struct swl_source_state *source)
{
    const struct swl_epoch *epoch = swl_epochs_current(&source->epochs);
    const struct swl_warner *warner = &source->session->warner;
    const char *name = source->transport->name;
    if (source->session->look_only)
        return;
    warn_of_markers(source);
    warn_of_corruption(source);
    if (source->epochs.all.count && source->epochs.all.items->meta.handover)
        swl_warn(warner, "%s: this runner joined late, and an earlier one drained what came before",
                 name);
    if (epoch && epoch->meta.untraced)
        swl_warn(warner,
                 "%s: %u %s found no free lane and went untraced; give more than %slanes=%u", name,
                 epoch->meta.untraced, source->host_clock ? "threads" : "contexts",
                 source->host_clock ? "-d host:" : "", source->geometry.lane_count);
    for (uint32_t table = 0; table < SWL_MAX_TABLES; table++)
        if (source->tables[table].slot.missing)
            swl_warn(warner,
                     "%s: name table %u is full, and %u names read as placeholders; make it larger "
                     "than %s (names=), and keep to %u names",
                     name, table, source->tables[table].slot.missing,
                     swl_show_bytes(source->geometry.table_bytes).text, SWL_MAX_NAMES);
}
