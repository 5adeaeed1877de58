/* Finds how far a corridor's points agree with one rate, in time linear in those it takes. */
#ifndef SWL_CLOCK_SCAN_H
#define SWL_CLOCK_SCAN_H

#include "clock/point.h"

enum swl_direction {
    SWL_BACKWARD = -1,
    SWL_FORWARD = 1,
};

struct swl_fact_scan {
    enum swl_direction direction;
    bool wanders;             /* by SWL_CLOCK_WANDER_PPM; else the points must admit a line */
    struct swl_corridor rest; /* what is still to be taken; its points do not contradict order */

    /* What the latest step took. */
    struct swl_corridor taken;
    int64_t first_ticks, last_ticks; /* in the scan's direction */
    int64_t stop_ticks;              /* of the point that contradicts them, if any is left */
    /* The mean slope was at least `least` somewhere, and at most `most` somewhere. */
    struct swl_slopes means;

    struct swl_points hulls[2]; /* room to work in */
};

static inline bool swl_scan_done(const struct swl_fact_scan *scan)
{
    return !scan->rest.upper_count && !scan->rest.lower_count;
}

/* Takes points until one contradicts those before it. False when memory is out. */
bool swl_scan_step(struct swl_fact_scan *scan);

/* Every slope that a wandering rate with these means can have had. */
struct swl_slopes swl_slopes_with_wander(struct swl_slopes means);

void swl_scan_free(struct swl_fact_scan *scan);

#endif
