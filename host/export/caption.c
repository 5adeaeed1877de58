#include "export/caption.h"

#include "base/quantity.h"
#include "base/text.h"
#include "clock/clock.h"
#include "export/label_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t swl_round_bound(int64_t error_ns)
{
    int64_t unit = 1;
    while (error_ns / unit >= 100)
        unit *= 10;
    return (error_ns + unit - 1) / unit * unit;
}

struct swl_shown swl_show_bound(int64_t error_ns)
{
    return swl_show_ns(swl_round_bound(error_ns));
}

static bool has_joined_hosts(const struct swl_timeline *timeline)
{
    for (size_t i = 0; i < timeline->rank_count; i++) {
        if (timeline->ranks[i].join_error_ns > 0)
            return true;
    }
    return false;
}

char *swl_caption_axis(const struct swl_chart *chart)
{
    if (!chart->axis)
        return strdup("No common axis: each group is on a clock of its own");
    return swl_text_format("Host clock %s%s%s", chart->axis,
                           has_joined_hosts(chart->timeline) ? "; hosts joined by a barrier" : "",
                           chart->timeline->assumed_one_host ? "; one host assumed" : "");
}

char *swl_caption_assumptions(const struct swl_chart *chart)
{
    return swl_text_format(
        "Bounds assume that a counter's rate stays within %d ppm of some constant between the "
        "changes that were found. A difference within them is unresolved. Times of an unplaced "
        "group compare with nothing outside it.%s",
        SWL_CLOCK_WANDER_PPM,
        chart->timeline->assumed_one_host ? " For want of a boot ID, one host is assumed." : "");
}

/* Without a number, a rank goes by its file's name, which may be any bytes. */
static char *name_rank(const struct swl_timeline_rank *rank)
{
    if (rank->meta.rank >= 0)
        return swl_text_format("rank %d", rank->meta.rank);
    const char *file = basename(rank->path);
    return *file ? swl_text_valid(file, strlen(file)) : strdup("capture");
}

char *swl_caption_rank(const struct swl_chart *chart, const struct swl_timeline_rank *rank)
{
    const char *host = rank->meta.host_name;
    char joined[64] = "";
    if (rank->meta.stated_times)
        strcpy(joined, " (imported; no bound is known)");
    else if (rank->join_error_ns > 0)
        snprintf(joined, sizeof joined, " (joined to ±%s)",
                 swl_show_bound(rank->join_error_ns).text);
    char *name = name_rank(rank), *caption = NULL;
    if (name)
        caption = swl_text_format("%s%s%s%s%s", name, host ? " on " : "", host ? host : "", joined,
                                  chart->timeline->assumed_one_host ? " (one host assumed)" : "");
    free(name);
    return caption;
}

char *swl_caption_group(const struct swl_group *group)
{
    const struct swl_device_meta *device = &group->device->meta;
    const char *name = device->name ? device->name : "unnamed";
    char bound[64] = "";
    if (group->unplaced)
        return swl_text_format("device %u, epoch %u (unplaced, starts at 0): %s", device->device,
                               group->unplaced->meta.epoch, name);
    if (group->error_ns > 0 && !group->device->rank->meta.stated_times)
        snprintf(bound, sizeof bound, " (error bound ±%s)", swl_show_bound(group->error_ns).text);
    if (device->host_clock)
        return swl_text_format("host spans%s", bound);
    return swl_text_format("device %u%s: %s", device->device, bound, name);
}

/* Always with the number: viewers merge tracks of one name, and --lane takes it. */
char *swl_caption_lane(const struct swl_timeline_lane *lane)
{
    char numbered[32];
    snprintf(numbered, sizeof numbered, "lane %u", lane->meta.lane);
    if (!*lane->meta.name || !strcmp(lane->meta.name, numbered))
        return strdup(numbered);
    return swl_text_format("%s: %s", numbered, lane->meta.name);
}

char *swl_caption_hole(const struct swl_hole *hole)
{
    static const char *const causes[] = {
        [SWL_HOLE_DROPPED] = "ring full",
        [SWL_HOLE_CORRUPT] = "ring corrupt",
        [SWL_HOLE_DAMAGED] = "capture damaged",
    };
    if (!hole->counted)
        return swl_text_format("lost markers, uncounted (%s)", causes[hole->cause]);
    return swl_text_format("lost %s marker%s (%s)", swl_show_count(hole->markers).text,
                           swl_plural(hole->markers), causes[hole->cause]);
}

char *swl_caption_argument(const struct swl_label *label)
{
    bool taken = !strcmp(label->text, "task") || !strcmp(label->text, "state");
    return swl_text_format("%s%s", label->text, taken ? "_argument" : "");
}
