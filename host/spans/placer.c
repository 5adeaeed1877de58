#include "spans/placer.h"

/* Small enough that no file holds so many such steps as to overflow a count. */
#define PLAIN_TICKS ((uint64_t)1 << 26)

static bool is_placed(const struct swl_scale *scale)
{
    return !scale->clock || swl_clock_report(scale->clock)->placed;
}

static void apply_window(struct swl_placer *placer)
{
    const struct swl_window *window = &placer->window;
    if (placer->scale.wraps && window->known)
        swl_unwrapper_window(&placer->unwrapper, placer->scale.clock, window->after, window->by);
}

static void restart_unwrapper(struct swl_placer *placer)
{
    if (placer->scale.wraps)
        swl_unwrapper_start(&placer->unwrapper, placer->scale.clock);
    apply_window(placer);
}

void swl_placer_start(struct swl_placer *placer, const struct swl_scale *scale, int64_t floor_ns)
{
    *placer = (struct swl_placer){
        .scale = *scale,
        .last.at = { .ns = floor_ns, .error_ns = is_placed(scale) ? 0 : -1 },
    };
    restart_unwrapper(placer);
}

void swl_placer_window(struct swl_placer *placer, int64_t after_ns, int64_t by_ns)
{
    placer->window = (struct swl_window){ { swl_sane_ns(after_ns) }, { swl_sane_ns(by_ns) }, true };
    apply_window(placer);
    if (placer->scale.wraps)
        placer->line_end = placer->last.at.ticks;
}

void swl_placer_rewind(struct swl_placer *placer)
{
    placer->window = placer->last_window;
    swl_placer_resume(placer, &placer->last);
}

/* On the own host's clock. Returns whether the count is sure. */
static bool locate(struct swl_placer *placer, uint64_t ticks, struct swl_placement *placed)
{
    const struct swl_clock *clock = placer->scale.clock;
    struct swl_device_time stamp = { ticks };
    bool sure = true;
    if (!clock) {
        placer->count.ticks = swl_sane_ns((int64_t)ticks);
        *placed = (struct swl_placement){ placer->count.ticks, 0 };
        return true;
    }
    if (placer->scale.wraps)
        sure = swl_unwrap(&placer->unwrapper, clock, stamp, &placer->count);
    else
        placer->count = swl_clock_count(clock, stamp);
    *placed = swl_clock_place(clock, &placer->cursor, placer->count);
    if (!sure && placed->error_ns >= 0)
        placed->error_ns = swl_unwrapper_doubt_ns(&placer->unwrapper, clock, placed->ns);
    return sure;
}

static struct swl_placed place(struct swl_placer *placer, uint64_t ticks)
{
    struct swl_placement placed;
    bool sure = locate(placer, ticks, &placed);
    if (placer->scale.join)
        placed = swl_join_place(placer->scale.join, &placer->join_cursor, placed);
    return (struct swl_placed){
        { ticks, .ns = placed.ns + placer->scale.shift_ns, placed.error_ns }, !sure
    };
}

void swl_stamp_level(struct swl_stamp *stamp, int64_t floor_ns)
{
    if (stamp->ns >= floor_ns)
        return;
    if (stamp->error_ns >= 0)
        stamp->error_ns = swl_sane_ns(stamp->error_ns + (floor_ns - stamp->ns));
    stamp->ns = floor_ns;
}

/* Restates the clock's piece in raw ticks, from the last stamp on. */
static void follow_line(struct swl_placer *placer)
{
    static const struct swl_clock_cursor host = { .length_ticks = SWL_CLOCK_MAX, .whole_ns = 1 };
    const struct swl_clock_cursor *cursor = placer->scale.clock ? &placer->cursor : &host;
    uint64_t ticks = placer->last.at.ticks, to_raw = ticks - (uint64_t)placer->count.ticks;
    uint64_t offset = (uint64_t)placer->count.ticks - (uint64_t)cursor->first_ticks;
    if (offset >= cursor->length_ticks)
        return;
    placer->line = *cursor;
    placer->error_line = (struct swl_error_line){ (uint64_t)cursor->first_ticks + to_raw,
                                                  cursor->error_ns, cursor->error_slope };
    placer->line.knot_ticks = (int64_t)((uint64_t)cursor->knot_ticks + to_raw);
    placer->line.knot_ns += placer->scale.shift_ns;
    uint64_t reach = placer->scale.wraps ? swl_unwrapper_reach(&placer->unwrapper) : PLAIN_TICKS;
    placer->line_end = ticks + SWL_MIN(cursor->length_ticks - offset, SWL_MIN(reach, PLAIN_TICKS));
}

static void leave_line(struct swl_placer *placer)
{
    placer->line_end = placer->line_start = placer->last.at.ticks;
}

static void step(struct swl_placer *placer, uint64_t ticks)
{
    int64_t before = placer->count.ticks + (int64_t)(placer->last.at.ticks - placer->line_start);
    struct swl_placed stamp = place(placer, ticks);
    bool in_order = stamp.at.ns >= placer->last.at.ns;
    placer->steps_back += placer->has_count && placer->count.ticks < before && !stamp.ambiguous &&
                          !placer->last.ambiguous;
    placer->ambiguous_stamps += stamp.ambiguous;
    placer->has_count = true;
    swl_stamp_level(&stamp.at, placer->last.at.ns);
    placer->last = stamp;
    placer->last_window = placer->window;
    leave_line(placer);
    if (in_order && !placer->scale.join)
        follow_line(placer);
}

void swl_placer_next(struct swl_placer *placer, uint64_t ticks)
{
    struct swl_count count;
    if (ticks - placer->last.at.ticks >= placer->line_end - placer->last.at.ticks) {
        step(placer, ticks);
        return;
    }
    placer->last.at = (struct swl_stamp){ ticks, .ns = swl_placer_line_ns(placer, ticks),
                                          swl_error_line_at(&placer->error_line, ticks) };
    if (placer->scale.wraps) /* it must know of the stamp, for those beyond the line */
        swl_unwrap(&placer->unwrapper, placer->scale.clock, (struct swl_device_time){ ticks },
                   &count);
}

struct swl_placed swl_placer_recall(const struct swl_placer *placer, uint64_t ticks)
{
    struct swl_placer aside = *placer;
    restart_unwrapper(&aside);
    return place(&aside, ticks);
}

struct swl_placed swl_placer_dropped(const struct swl_placer *placer,
                                     const struct swl_markers_header *last)
{
    struct swl_placer aside = *placer;
    swl_placer_rewind(&aside);
    swl_placer_window(&aside, aside.window.after.ns, last->drained_ns);
    return place(&aside, last->dropped_ticks);
}

void swl_placer_resume(struct swl_placer *placer, const struct swl_placed *latest)
{
    if (latest->at.ns >= placer->last.at.ns)
        placer->last = *latest;
    placer->last_window = placer->window;
    placer->has_count = false;
    leave_line(placer);
    /* Without facts, the stamps before are all that tells one wrap from another. */
    if (is_placed(&placer->scale))
        restart_unwrapper(placer);
}

int64_t swl_scale_host_ns(const struct swl_scale *scale, struct swl_host_time time)
{
    struct swl_clock_cursor cursor = { 0 };
    struct swl_placement own = { swl_sane_ns(time.ns), 0 };
    return scale->join ? swl_join_place(scale->join, &cursor, own).ns : own.ns;
}
