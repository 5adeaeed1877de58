/*
 * What a launch is. It belongs to the first span of its task that it can have come before. An
 * export finds that span ahead of its walk (launches.h); the summary finds it as spans stream by.
 */
#ifndef SWL_TIMELINE_LINKS_LAUNCH_H
#define SWL_TIMELINE_LINKS_LAUNCH_H

#include "swl_region.h"
#include "timeline/timeline.h"

#define SWL_LAUNCH_ARGUMENT "launch"
#define SWL_LAUNCH_DEVICE_ARGUMENT "device"

struct swl_launched {
    const struct swl_label *label; /* the argument's */
    const struct swl_timeline_device *device;
    uint64_t task;
};

/* False if the span launches nothing, or on a device that its rank lacks. */
static inline bool swl_find_launched(const struct swl_span *span, struct swl_launched *out)
{
    const struct swl_timeline_lane *lane = span->track->lane;
    const struct swl_argument *task = swl_argument_named(span, SWL_LAUNCH_ARGUMENT);
    if (!task || !span->has_begin || lane->meta.role != SWL_HOST_THREAD)
        return false;
    const struct swl_argument *number = swl_argument_named(span, SWL_LAUNCH_DEVICE_ARGUMENT);
    const struct swl_timeline_rank *rank = lane->device->rank;
    for (size_t i = 0; i < rank->device_count; i++) {
        *out = (struct swl_launched){ task->label, &rank->devices[i], (uint64_t)task->value };
        if (out->device->meta.device == (number ? number->value : 0))
            return true;
    }
    return false;
}

/* Whether its spans can be what is launched. */
static inline bool swl_runs_tasks(const struct swl_timeline_lane *lane)
{
    return lane->meta.role == SWL_WORKER || lane->meta.role == SWL_TRANSFER;
}

#endif
