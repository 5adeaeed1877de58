/*
 * One instance of a counter, and what its facts say of when each tick happened. Pure: no I/O.
 *
 * Open a clock, add its facts, solve it; from then on it is read-only. A raw stamp becomes a count
 * through a lane's unwrapper, and a count becomes a time through a cursor.
 */
#ifndef SWL_CLOCK_CLOCK_H
#define SWL_CLOCK_CLOCK_H

#include "base/error.h"
#include "clock/faults.h"
#include "clock/time.h"

#include <stddef.h>

/* The one assumption: within a segment, the rate stays this close to some constant. */
#define SWL_CLOCK_WANDER_PPM 50
/* A measured rate that is provably further than this from the declared one deserves a warning. */
#define SWL_CLOCK_FAR_PPM 1000
/* Counting a narrow counter's wraps assumes no higher rate than this, or twice the declared. */
#define SWL_CLOCK_FASTEST_HZ 1e10
/* Counts, times and errors saturate here, so that sums of a few cannot overflow. */
#define SWL_CLOCK_MAX ((int64_t)1 << 60)

struct swl_clock;

/* Ticks since the clock's origin, with the wraps taken out. Of use with that clock alone. */
struct swl_count {
    int64_t ticks;
};

/* On the host clock. If the clock is unplaced: from its first stamp, with an error of -1. */
struct swl_placement {
    int64_t ns;       /* the best estimate; a greater count never has a smaller one */
    int64_t error_ns; /* the truth is no further away */
};

/* A stretch over which the facts agree with one rate. Its times are estimates. */
struct swl_clock_segment {
    struct swl_host_time begin, end;
    double measured_hz;       /* 0 if the facts limit it on one side only */
    double least_hz, most_hz; /* the rate never left these; most_hz is 0 if the facts set none */
};

/* Somewhere in here the rate changed or the counter paused. Ticks inside are bounded by order. */
struct swl_clock_change {
    struct swl_host_time begin, end;
    double before_hz, after_hz; /* 0 where no segment lies on that side */
    bool stepped_back;          /* the facts contradict even the order of ticks */
};

struct swl_clock_report {
    bool placed;
    bool timed; /* placed, or it has a declared rate. If not, every `ns` is 0 */
    bool wraps; /* it is narrow enough that its stamps need their windows */
    uint64_t facts;
    uint64_t rejected_facts;  /* wild ones, which contradict many others */
    int64_t round_trip_ns;    /* the least time between the two limits of one fact; 0 if none */
    double measured_hz;       /* of the longest segment; 0 if unknown */
    double least_hz, most_hz; /* likewise of that segment */
    bool far_from_declared;   /* by more than SWL_CLOCK_FAR_PPM, in the longest segment */
    bool may_sleep;           /* slower than declared, and no fact rules out that it stops */
    uint64_t contradictions;  /* how often the facts broke with the rate before them */
    struct swl_counter_faults faults;
    const struct swl_clock_segment *segments;
    size_t segment_count;
    const struct swl_clock_change *changes;
    size_t change_count;
};

int swl_clock_open(const struct swl_counter_info *counter, struct swl_clock **out,
                   struct swl_error *error);

/*
 * Facts may come in any order, and more than once. The clock copies what it needs. Those of one
 * call are checked together for the report's `faults`.
 */
int swl_clock_add(struct swl_clock *clock, const struct swl_fact *facts, size_t count,
                  struct swl_error *error);

/* Fails only for want of memory. If the clock stays unplaced, `first_stamp` is its time zero. */
int swl_clock_solve(struct swl_clock *clock, struct swl_device_time first_stamp,
                    struct swl_error *error);

/* From now on each count is placed at itself, with no bound. The facts still count its wraps. */
void swl_clock_keep_ticks(struct swl_clock *clock);

/* Lives as long as the clock. */
const struct swl_clock_report *swl_clock_report(const struct swl_clock *clock);

/* From the first host time that a fact names to where the last fact's tick is placed. */
struct swl_host_range swl_clock_covered(const struct swl_clock *clock);

/* Of the ticks placed in that range; -1 if unplaced. The second takes as long as solving did. */
int64_t swl_clock_median_error_ns(const struct swl_clock *clock, struct swl_host_range range);
int64_t swl_clock_max_error_ns(const struct swl_clock *clock, struct swl_host_range range);

void swl_clock_close(struct swl_clock *clock);

/* One linear piece of a clock. Zeroed, it holds none. Results do not depend on what it held. */
struct swl_clock_cursor {
    int64_t first_ticks;
    uint64_t length_ticks;
    int64_t knot_ticks, knot_ns;
    uint64_t whole_ns, fraction_ns; /* of one tick; the fraction is in units of 2^-64 */
    int64_t error_ns, error_slope;  /* at first_ticks, and per tick in units of 2^-32 ns */
};

/* The slow path of swl_clock_place(). Returns `at`, saturated. */
struct swl_count swl_clock_seek(const struct swl_clock *clock, struct swl_clock_cursor *cursor,
                                struct swl_count at);

/* These two are for a count on the cursor's piece. */
static inline int64_t swl_cursor_ns(const struct swl_clock_cursor *cursor, struct swl_count at)
{
    uint64_t run = (uint64_t)(at.ticks - cursor->knot_ticks);
    uint64_t rise =
        run * cursor->whole_ns + (uint64_t)(((unsigned __int128)run * cursor->fraction_ns) >> 64);
    return cursor->knot_ns + (int64_t)rise;
}

static inline int64_t swl_cursor_error_ns(const struct swl_clock_cursor *cursor,
                                          struct swl_count at)
{
    return cursor->error_ns +
           (int64_t)((__int128)(at.ticks - cursor->first_ticks) * cursor->error_slope >> 32);
}

static inline struct swl_placement
swl_clock_place(const struct swl_clock *clock, struct swl_clock_cursor *cursor, struct swl_count at)
{
    if (__builtin_expect((uint64_t)at.ticks - (uint64_t)cursor->first_ticks >= cursor->length_ticks,
                         0))
        at = swl_clock_seek(clock, cursor, at);
    return (struct swl_placement){ swl_cursor_ns(cursor, at), swl_cursor_error_ns(cursor, at) };
}

/* The least count that is placed at `ns` or later: all below it are placed earlier. */
struct swl_count swl_clock_count_at(const struct swl_clock *clock, int64_t ns);

/* A stamp's count, on a clock whose report does not say `wraps`. */
struct swl_count swl_clock_count(const struct swl_clock *clock, struct swl_device_time stamp);

/*
 * Of a clock that `wraps`: whether, from its first fact until then, a stamp's window alone tells
 * its wrap. If not, the stamps before it have a say.
 */
bool swl_clock_is_watched(const struct swl_clock *clock, struct swl_host_time until);

/* Turns one lane's stamps, taken in their order, into counts. The fields are private. */
struct swl_unwrapper {
    uint64_t origin, mask;
    int64_t least_ticks, most_ticks; /* the next stamp lies within these */
    int64_t slack_ticks;             /* how far a stamp may step back */
    int64_t last_ticks;
    bool has_last;
    bool sure;            /* if just one wrap fits the limits, it is right */
    bool blind;           /* the facts do not tell how often the counter wrapped in this window */
    int64_t known_ticks;  /* nor how a count below this one relates to those in the window */
    int64_t likely_ticks; /* the least count, had publishing taken no time */
    struct swl_host_time after, by;
    struct swl_host_time last_after; /* of the last stamp's window */
};

void swl_unwrapper_start(struct swl_unwrapper *unwrapper, const struct swl_clock *clock);

/* The stamps that follow were published between these times; `after` may be 0, the host's boot. */
void swl_unwrapper_window(struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                          struct swl_host_time after, struct swl_host_time by);

/* The slow path of swl_unwrap(). */
bool swl_unwrapper_guess(struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                         struct swl_device_time stamp, struct swl_count *out);

/*
 * Serves counters of any width. False if the stamp is ambiguous: then `out` is the likeliest count.
 * A count below the previous one is a step back, which the caller counts and levels.
 */
static inline bool swl_unwrap(struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                              struct swl_device_time stamp, struct swl_count *out)
{
    uint64_t least = (uint64_t)unwrapper->least_ticks;
    uint64_t room = (uint64_t)unwrapper->most_ticks - least;
    uint64_t offset = (stamp.ticks - unwrapper->origin - least) & unwrapper->mask;
    if (__builtin_expect(!unwrapper->sure || offset > room || room - offset > unwrapper->mask, 0))
        return swl_unwrapper_guess(unwrapper, clock, stamp, out);
    out->ticks = unwrapper->last_ticks = (int64_t)(least + offset);
    unwrapper->has_last = true;
    if ((int64_t)offset > unwrapper->slack_ticks)
        unwrapper->least_ticks = out->ticks - unwrapper->slack_ticks;
    return true;
}

/* Stamps less than so many ticks after the last are sure, and count on from it. May be 0. */
static inline uint64_t swl_unwrapper_reach(const struct swl_unwrapper *unwrapper)
{
    uint64_t behind = (uint64_t)unwrapper->last_ticks - (uint64_t)unwrapper->least_ticks;
    uint64_t ahead = (uint64_t)unwrapper->most_ticks - (uint64_t)unwrapper->last_ticks;
    if (!unwrapper->sure || behind > unwrapper->mask || ahead > unwrapper->mask)
        return 0;
    return ahead < unwrapper->mask - behind ? ahead : unwrapper->mask - behind;
}

/* The error of an ambiguous stamp that was placed at `ns`: it covers the stamp's whole window. */
int64_t swl_unwrapper_doubt_ns(const struct swl_unwrapper *unwrapper, const struct swl_clock *clock,
                               int64_t ns);

#endif
