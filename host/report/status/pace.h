/* How fast and how busy a lane has lately been: since the first span that is read of it ended. */
#ifndef SWL_REPORT_STATUS_PACE_H
#define SWL_REPORT_STATUS_PACE_H

#include "timeline/event.h"

/* Both are NAN if unknown. */
struct swl_lane_pace {
    double spans_per_s;
    double busy_share; /* in spans that are not declared waits */
};

/* Zeroed, it is ready. */
struct swl_pace_meter {
    const struct swl_track *track;
    int64_t from_ns, keyed_until_ns;
    int64_t nested_ns, keyed_ns, waiting_ns;
    uint64_t spans;
};

void swl_pace_meter_add(struct swl_pace_meter *meter, const struct swl_span *span, bool waits);

/* `silent_ns` have passed since the lane's last marker. */
struct swl_lane_pace swl_pace_meter_read(const struct swl_pace_meter *meter, int64_t silent_ns);

#endif
