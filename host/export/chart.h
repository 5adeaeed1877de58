/*
 * How every format that draws arranges a timeline: groups of strips, and their order.
 * A chart's times count from the start of the timeline, where each unplaced group starts too.
 */
#ifndef SWL_EXPORT_CHART_H
#define SWL_EXPORT_CHART_H

#include "base/array.h"
#include "export/levels.h"
#include "timeline/timeline.h"

/* All of a device that is on the axis, or all of one of its epochs that is not. */
struct swl_group {
    uint32_t index; /* in the order of ranks; within one, host spans come first */
    const struct swl_timeline_device *device;
    const struct swl_timeline_epoch *unplaced;
    int64_t zero_ns;  /* the time of its tracks at which the chart starts */
    int64_t error_ns; /* the largest bound of the spans so far; -1 before the first */
};

/* A lane as it is drawn: its tracks share a strip while they follow one another in one group. */
struct swl_strip {
    uint32_t index; /* in the order of groups, then of lanes */
    struct swl_group *group;
    const struct swl_timeline_lane *lane;
    struct swl_levels levels; /* of its overlapping spans */
};

struct swl_chart {
    const struct swl_timeline *timeline;
    int64_t base_ns;  /* its start, on the axis */
    int64_t wall_ns;  /* its start in Unix time; 0 if that is not known */
    const char *axis; /* NULL if nothing is placed */
    SWL_ARRAY(struct swl_group) groups;
    SWL_ARRAY(struct swl_strip) strips;
    uint32_t *strip_of_track;
    int64_t first_ns, last_ns; /* of all that was given to swl_chart_cover() */
};

/* False when memory is out. Free it either way. */
bool swl_chart_init(struct swl_chart *chart, const struct swl_timeline *timeline);
void swl_chart_free(struct swl_chart *chart);

static inline struct swl_strip *swl_chart_strip(const struct swl_chart *chart,
                                                const struct swl_track *track)
{
    return &chart->strips.items[chart->strip_of_track[track->index]];
}

static inline int64_t swl_strip_time(const struct swl_strip *strip, int64_t track_ns)
{
    return SWL_MAX(track_ns - strip->group->zero_ns, 0);
}

static inline void swl_chart_cover(struct swl_chart *chart, int64_t begin_ns, int64_t end_ns)
{
    chart->first_ns = SWL_MIN(chart->first_ns, begin_ns);
    chart->last_ns = SWL_MAX(chart->last_ns, end_ns);
}

/* What was covered, within the selected window. False if that is nothing. */
bool swl_chart_extent(const struct swl_chart *chart, int64_t *from_ns, int64_t *to_ns);

/* What to call the reset that ended this track, at its until_ns; NULL if none is in the window. */
const char *swl_chart_reset(const struct swl_chart *chart, const struct swl_track *track);

#endif
