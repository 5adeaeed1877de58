/* Maps one host's clock onto another's, by barriers: nobody leaves before everybody has entered. */
#ifndef SWL_CLOCK_JOIN_H
#define SWL_CLOCK_JOIN_H

#include "clock/clock.h"

/* Until barriers show otherwise, two hosts' clocks are taken to run within this of each other. */
#define SWL_JOIN_DRIFT_PPM 1000

/*
 * One host's part in one barrier, on its own clock. Where it has several ranks, the one that
 * entered last and the one that left first give the tightest join, but any of them is true.
 */
struct swl_barrier_pass {
    struct swl_placement enter, leave;
};

struct swl_meeting {
    struct swl_barrier_pass own;  /* the host that is to be mapped */
    struct swl_barrier_pass axis; /* the host whose clock is the axis */
};

struct swl_join;

/* Meetings may come in any order, and one is enough. Fails only for want of memory. */
int swl_join_open(const struct swl_meeting *meetings, size_t count, struct swl_join **out,
                  struct swl_error *error);

/* One that adds a constant and no error, and has no clock. NULL when memory is out. */
struct swl_join *swl_join_open_shift(int64_t shift_ns);

/*
 * The own host's clock, read as a counter that declares 1 GHz. If it is not `placed`, the join is
 * of no use; if it has changes or rejected facts, the spans may be no barrier.
 */
const struct swl_clock_report *swl_join_report(const struct swl_join *join);

/* That clock itself, for swl_clock_median_error_ns() and the like. */
const struct swl_clock *swl_join_clock(const struct swl_join *join);

/* Moves a time onto the axis, keeping order, and adds the join's error to its own. */
struct swl_placement swl_join_place(const struct swl_join *join, struct swl_clock_cursor *cursor,
                                    struct swl_placement own);

void swl_join_close(struct swl_join *join);

#endif
