/* The inside of a clock, and the solver's stages in their order. Each is false without memory. */
#ifndef SWL_CLOCK_SOLVER_H
#define SWL_CLOCK_SOLVER_H

#include "clock/point.h"

/* A fact whose count or time lies beyond this is wild. */
#define SWL_FACT_REACH (SWL_CLOCK_MAX / 2)

/* Nothing tells how often the counter wrapped between these times. */
struct swl_blind_gap {
    int64_t first_ns, last_ns;
    int64_t resumed_ticks; /* the first count after it */
};

/* Counts, both ends included, that are bounded by order alone. */
struct swl_zone {
    int64_t first_ticks, last_ticks;
    bool stepped_back;
};

/* A segment or a zone. It lasts until the next one; together they cover every count. */
struct swl_stretch {
    int64_t first_ticks;
    bool is_zone, stepped_back;
    struct swl_corridor corridor;    /* of a segment: its points */
    struct swl_slopes means, slopes; /* of a segment: see scan.h */
    bool may_sleep;                  /* as the report has it */
    bool pauses;                     /* then `fastest` alone, not `slopes`, bounds its ticks */
    swl_slope fastest;
};

/* The estimate runs on from here, until the next knot. */
struct swl_knot {
    struct swl_point at;
    swl_slope slope;
};

struct swl_clock {
    struct swl_counter_info counter;
    uint64_t declared_hz, mask;
    int64_t step_ticks;
    struct swl_slopes expected; /* known beforehand, and believed while the facts allow */

    uint64_t origin;               /* the raw reading whose count is 0 */
    struct swl_fact first_fact;    /* as it was added */
    struct swl_host_range covered; /* by the facts */
    int64_t greatest_ticks;        /* of any fact */
    size_t asked_facts;            /* taken at a moment that the host chose */

    SWL_ARRAY(struct swl_fact) wrapped; /* a narrow counter's facts, until they are unwrapped */
    struct swl_points sightings;        /* upper points that came alone, until they are checked */
    struct swl_points uppers, lowers;

    SWL_ARRAY(struct swl_blind_gap) blind; /* in order */
    const struct swl_point *watched;       /* up to this upper point, facts lie close together */
    bool uncounted;                        /* all is blind, and the rate is made up */
    SWL_ARRAY(struct swl_zone) zones;
    SWL_ARRAY(struct swl_stretch) stretches;
    SWL_ARRAY(struct swl_knot) knots; /* the first and the last are the ends of all counts */

    SWL_ARRAY(struct swl_clock_segment) segments;
    SWL_ARRAY(struct swl_clock_change) changes;
    struct swl_clock_report report;
    bool keeps_ticks; /* see swl_clock_keep_ticks() */
};

static inline struct swl_corridor swl_clock_corridor(const struct swl_clock *clock)
{
    return (struct swl_corridor){ clock->uppers.items, clock->lowers.items, clock->uppers.count,
                                  clock->lowers.count };
}

/* 0 if no rate is declared. */
static inline swl_slope swl_clock_declared_slope(const struct swl_clock *clock)
{
    return clock->declared_hz ? swl_slope_of(1000000000, (int64_t)clock->declared_hz, SWL_UPPER)
                              : 0;
}

/* A counter of unknown rate is taken to be no faster than this. */
static inline double swl_clock_fastest_ticks_per_ns(const struct swl_clock *clock)
{
    return SWL_MAX(SWL_CLOCK_FASTEST_HZ, 2 * (double)clock->declared_hz) / 1e9;
}

/* wraps.c: gives a narrow counter's facts their counts, and hands them to the next stage. */
bool swl_clock_unwrap_facts(struct swl_clock *clock);

/* order.c: makes a fact's points; then sorts all, and takes out those that contradict order. */
bool swl_clock_add_points(struct swl_clock *clock, const struct swl_fact *fact, int64_t ticks);
bool swl_clock_order_points(struct swl_clock *clock);
/* Sorts the zones, and makes one of those that touch. */
void swl_clock_merge_zones(struct swl_clock *clock);

/* steadiness.c: sets what bounds a fitted segment's ticks. False if it is no segment at all. */
bool swl_clock_vet_segment(const struct swl_clock *clock, struct swl_stretch *segment);

/* segments.c: makes the stretches; then moves each point to the limit that all of them imply. */
bool swl_clock_find_segments(struct swl_clock *clock);
void swl_clock_tighten(struct swl_clock *clock);

/* estimate.c: makes the knots. */
bool swl_clock_estimate(struct swl_clock *clock);

/* unwrapper.c: sets `watched`. */
void swl_clock_find_watched(struct swl_clock *clock);

/* describe.c: fills in the report. */
bool swl_clock_describe(struct swl_clock *clock);

/* place.c: how early, or how late, a stamp with this count can have been made. */
int64_t swl_clock_limit_ns(const struct swl_clock *clock, int64_t ticks, enum swl_side side);

#endif
