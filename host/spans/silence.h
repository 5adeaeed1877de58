/* Since when a lane has been silent. The recorder and `status` both ask here. */
#ifndef SWL_SPANS_SILENCE_H
#define SWL_SPANS_SILENCE_H

#include "capture/format.h"

#define SWL_NOT_SILENT INT64_MAX

struct swl_lane_signs {
    uint32_t flags;       /* SWL_LANE_* */
    bool inside;          /* a span is open, be it one whose begin was dropped */
    bool epoch_is_latest; /* the device was not reset since */
    bool device_finished;
    int64_t drained_ns, epoch_seen_ns;
};

/* On the host's clock; SWL_NOT_SILENT for a lane of which no more markers are expected. */
static inline int64_t swl_silent_since_ns(struct swl_lane_signs signs)
{
    if (!(signs.flags & SWL_LANE_OPEN) || !signs.epoch_is_latest ||
        (signs.device_finished && !signs.inside))
        return SWL_NOT_SILENT;
    return signs.drained_ns > signs.epoch_seen_ns ? signs.drained_ns : signs.epoch_seen_ns;
}

/* The same, but only within a span. Whether a long stall is a hang is for `status` to judge. */
static inline int64_t swl_stalled_since_ns(struct swl_lane_signs signs)
{
    return signs.inside ? swl_silent_since_ns(signs) : SWL_NOT_SILENT;
}

#endif
