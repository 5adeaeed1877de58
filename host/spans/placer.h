/* Turns one track's raw ticks, in their order, into times that never run backwards. */
#ifndef SWL_SPANS_PLACER_H
#define SWL_SPANS_PLACER_H

#include "capture/format.h"
#include "clock/join.h"
#include "spans/pairing.h"

/* The way from a track's ticks to its times. */
struct swl_scale {
    const struct swl_clock *clock; /* NULL = the ticks are the host's nanoseconds */
    const struct swl_join *join;   /* NULL = its host is the axis, or it is unplaced */
    int64_t shift_ns;              /* starts an unplaced clock at zero */
    bool wraps;
};

struct swl_placed {
    struct swl_stamp at;
    bool ambiguous;
};

/* Stamps were published between these times. */
struct swl_window {
    struct swl_host_time after, by;
    bool known;
};

struct swl_placer {
    struct swl_placed last;
    /* Raw ticks from the last stamp up to `line_end` lie on one line, whose knot is in raw ticks.
     */
    uint64_t line_start, line_end;
    struct swl_clock_cursor line;
    struct swl_error_line error_line;
    struct swl_count count; /* of `line_start` as it was recorded, before any levelling */
    struct swl_scale scale;
    struct swl_clock_cursor cursor, join_cursor;
    struct swl_unwrapper unwrapper;
    struct swl_window window, last_window; /* of the stamps to come, and of the last */
    bool has_count;
    uint64_t steps_back, ambiguous_stamps;
};

/* No time will be earlier than `floor_ns`. */
void swl_placer_start(struct swl_placer *placer, const struct swl_scale *scale, int64_t floor_ns);

/* The stamps that follow were published between these host times. */
void swl_placer_window(struct swl_placer *placer, int64_t after_ns, int64_t by_ns);

/* Goes back to the last stamp's window. One that no stamp followed may be many wraps later. */
void swl_placer_rewind(struct swl_placer *placer);

/* Leaves the result in `last`. */
void swl_placer_next(struct swl_placer *placer, uint64_t ticks);

/* As swl_cursor_ns() has it, in ticks that may wrap. */
SWL_HOT int64_t swl_placer_line_ns(const struct swl_placer *placer, uint64_t ticks)
{
    const struct swl_clock_cursor *line = &placer->line;
    uint64_t run = ticks - (uint64_t)line->knot_ticks;
    return line->knot_ns + (int64_t)(run * line->whole_ns +
                                     (uint64_t)((unsigned __int128)run * line->fraction_ns >> 64));
}

/* A stamp of the current window that is out of the order, and leaves it alone. */
struct swl_placed swl_placer_recall(const struct swl_placer *placer, uint64_t ticks);

/* Likewise the dropped begin that a track's last chunk tells of. */
struct swl_placed swl_placer_dropped(const struct swl_placer *placer,
                                     const struct swl_markers_header *last);

/* Stamps are missing here. The order goes on from `latest`, if that is later than `last`. */
void swl_placer_resume(struct swl_placer *placer, const struct swl_placed *latest);

/* Moves a stamp that is earlier than `floor_ns` up to it, and its bound with it. */
void swl_stamp_level(struct swl_stamp *stamp, int64_t floor_ns);

static inline struct swl_stamp swl_later_stamp(struct swl_stamp one, struct swl_stamp other)
{
    return other.ns > one.ns ? other : one;
}

/* A time of a placed track's own host, on the axis. */
int64_t swl_scale_host_ns(const struct swl_scale *scale, struct swl_host_time time);

/* Files can claim any time. Within these limits, sums of a few cannot overflow. */
static inline int64_t swl_sane_ns(int64_t ns)
{
    return ns < -SWL_CLOCK_MAX ? -SWL_CLOCK_MAX : ns > SWL_CLOCK_MAX ? SWL_CLOCK_MAX : ns;
}

#endif
