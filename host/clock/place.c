/* Reads a solved clock: the linear piece around a count, and the way back from a time. */
#include "clock/solver.h"

/* Beyond the facts, pieces double in length from this, so that their errors round finely. */
#define FIRST_OUTER_TICKS 1024
/* The estimate and the error are each rounded at a piece's ends and again inside it. */
#define ROUNDING_NS 3

/* The counts around one for which all that is known so far is linear. */
struct piece {
    int64_t first_ticks, last_ticks;
};

/* One side's limit throughout a piece. */
struct limit {
    struct swl_point from;
    struct swl_slopes slopes;
};

static void narrow(struct piece *piece, int64_t first_ticks, int64_t last_ticks)
{
    piece->first_ticks = SWL_MAX(piece->first_ticks, first_ticks);
    piece->last_ticks = SWL_MIN(piece->last_ticks, last_ticks);
}

static const struct swl_stretch *find_stretch(const struct swl_clock *clock, int64_t ticks,
                                              struct piece *piece)
{
    const struct swl_stretch *stretches = clock->stretches.items;
    size_t low = 0, high = clock->stretches.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(stretches[middle].first_ticks <= ticks ? &low : &high) = middle;
    }
    narrow(piece, stretches[low].first_ticks,
           high < clock->stretches.count ? stretches[high].first_ticks - 1 : INT64_MAX);
    return &stretches[low];
}

static const struct swl_knot *find_knot(const struct swl_clock *clock, int64_t ticks,
                                        struct piece *piece)
{
    const struct swl_knot *knots = clock->knots.items;
    size_t low = 0, high = clock->knots.count - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(knots[middle].at.ticks <= ticks ? &low : &high) = middle;
    }
    narrow(piece, knots[low].at.ticks, knots[high].at.ticks - 1);
    return &knots[low];
}

/* The nearest point that limits a count by order alone, or NULL. */
static const struct swl_point *neighbour(struct swl_corridor all, int64_t ticks, enum swl_side side,
                                         struct piece *piece)
{
    const struct swl_point *points = side == SWL_UPPER ? all.uppers : all.lowers;
    size_t count = side == SWL_UPPER ? all.upper_count : all.lower_count;
    int64_t shift = side == SWL_LOWER;
    size_t next = swl_points_below(points, count, ticks + shift);
    narrow(piece, next ? points[next - 1].ticks + 1 - shift : INT64_MIN,
           next < count ? points[next].ticks - shift : INT64_MAX);
    if (side == SWL_LOWER)
        return next ? &points[next - 1] : NULL;
    return next < count ? &points[next] : NULL;
}

/* By order alone. Before all facts there is the host's boot; after them, the last drain. */
static int64_t zone_limit_ns(const struct swl_clock *clock, int64_t ticks, enum swl_side side,
                             struct piece *piece)
{
    const struct swl_point *point = neighbour(swl_clock_corridor(clock), ticks, side, piece);
    if (point || side == SWL_LOWER)
        return point ? point->ns : 0;
    int64_t drained_ticks = clock->greatest_ticks + clock->step_ticks;
    bool drained = ticks <= drained_ticks;
    narrow(piece, drained ? INT64_MIN : drained_ticks + 1, drained ? drained_ticks : INT64_MAX);
    return drained ? clock->covered.last_ns + 1 : SWL_CLOCK_MAX;
}

static struct swl_point outermost(struct swl_point point, int64_t ticks, struct piece *piece)
{
    int64_t distance = ticks < point.ticks ? point.ticks - ticks : ticks - point.ticks;
    int64_t near = 0, far = FIRST_OUTER_TICKS;
    for (; far <= distance; far *= 2)
        near = far;
    if (ticks < point.ticks)
        narrow(piece, point.ticks - far + 1, point.ticks - SWL_MAX(near, 1));
    else
        narrow(piece, point.ticks + near, point.ticks + far - 1);
    return point;
}

/* Of a count's two neighbours, the one that limits it more tightly. */
static struct swl_point binding_point(const struct swl_stretch *segment, int64_t ticks,
                                      enum swl_side side, struct piece *piece)
{
    const struct swl_corridor *all = &segment->corridor;
    const struct swl_point *points = side == SWL_UPPER ? all->uppers : all->lowers;
    size_t count = side == SWL_UPPER ? all->upper_count : all->lower_count;
    size_t next = swl_points_below(points, count, ticks + 1);
    if (next == 0 || next == count)
        return outermost(points[next ? count - 1 : 0], ticks, piece);

    struct swl_point left = points[next - 1], right = points[next];
    int64_t lead_ns = side * (swl_implied_ns(right, &segment->slopes, left.ticks, side) - left.ns);
    swl_slope lead_ticks =
        ((swl_slope)SWL_MAX(lead_ns, 0) << 64) / (segment->slopes.most - segment->slopes.least);
    int64_t turn = left.ticks + (int64_t)SWL_MIN(lead_ticks, (swl_slope)(right.ticks - left.ticks));
    narrow(piece, left.ticks, right.ticks - 1);
    narrow(piece, ticks <= turn ? INT64_MIN : turn + 1, ticks <= turn ? turn : INT64_MAX);
    return ticks <= turn ? left : right;
}

/* A stamp can have been made at any phase of its step, so its upper limit is a step further on. */
static struct limit find_limit(const struct swl_clock *clock, int64_t ticks, enum swl_side side,
                               struct piece *piece)
{
    int64_t shift = side == SWL_UPPER ? clock->step_ticks : 0, phase = ticks + shift;
    struct piece phases = { piece->first_ticks + shift, piece->last_ticks + shift };
    const struct swl_stretch *stretch = find_stretch(clock, phase, &phases);
    struct limit limit = { 0 };
    const struct swl_point *near =
        stretch->pauses ? neighbour(stretch->corridor, phase, side, &phases) : NULL;
    if (near)
        limit = (struct limit){ *near, { stretch->fastest, stretch->fastest } };
    else if (stretch->is_zone || stretch->pauses)
        limit.from.ns = zone_limit_ns(clock, phase, side, &phases);
    else
        limit = (struct limit){ binding_point(stretch, phase, side, &phases), stretch->slopes };
    limit.from.ticks -= shift;
    *piece = (struct piece){ phases.first_ticks - shift, phases.last_ticks - shift };
    return limit;
}

int64_t swl_clock_limit_ns(const struct swl_clock *clock, int64_t ticks, enum swl_side side)
{
    struct piece piece = { ticks, ticks };
    struct limit limit = find_limit(clock, ticks, side, &piece);
    return swl_implied_ns(limit.from, &limit.slopes, ticks, side);
}

static int64_t error_at(const struct swl_knot *knot, const struct limit *lower,
                        const struct limit *upper, int64_t ticks)
{
    int64_t ns = swl_line_at(knot->at, knot->slope, ticks, SWL_LOWER);
    int64_t below_ns = ns - swl_implied_ns(lower->from, &lower->slopes, ticks, SWL_LOWER);
    int64_t above_ns = swl_implied_ns(upper->from, &upper->slopes, ticks, SWL_UPPER) - ns;
    return SWL_MIN(SWL_MAX(SWL_MAX(below_ns, above_ns), 0) + ROUNDING_NS, SWL_CLOCK_MAX);
}

/* The greater of two linear distances lies below its chord. */
static void set_error(struct swl_clock_cursor *cursor, int64_t first_ns, int64_t last_ns)
{
    int64_t run = SWL_MAX((int64_t)cursor->length_ticks - 1, 1), rise = last_ns - first_ns;
    __int128 slope = (__int128)rise * ((int64_t)1 << 32) / run + (rise > 0);
    bool linear = SWL_MAX(first_ns, last_ns) < SWL_CLOCK_MAX / 2 && slope == (int64_t)slope;
    cursor->error_ns = linear ? first_ns : SWL_MAX(first_ns, last_ns);
    cursor->error_slope = linear ? (int64_t)slope : 0;
}

void swl_clock_keep_ticks(struct swl_clock *clock)
{
    clock->keeps_ticks = true;
}

struct swl_count swl_clock_seek(const struct swl_clock *clock, struct swl_clock_cursor *cursor,
                                struct swl_count at)
{
    if (clock->keeps_ticks) {
        *cursor = (struct swl_clock_cursor){ -SWL_CLOCK_MAX,
                                             2 * SWL_CLOCK_MAX + 1,
                                             .knot_ticks = -SWL_CLOCK_MAX,
                                             .knot_ns = -SWL_CLOCK_MAX,
                                             .whole_ns = 1,
                                             .error_ns = -1 };
        return (struct swl_count){ swl_saturate(at.ticks) };
    }
    const struct swl_knot *knots = clock->knots.items;
    struct piece piece = { knots[0].at.ticks, knots[clock->knots.count - 1].at.ticks - 1 };
    at.ticks = SWL_MAX(piece.first_ticks, SWL_MIN(at.ticks, piece.last_ticks));
    const struct swl_knot *knot = find_knot(clock, at.ticks, &piece);
    struct limit lower = { 0 }, upper = { 0 };
    if (clock->report.placed) {
        lower = find_limit(clock, at.ticks, SWL_LOWER, &piece);
        upper = find_limit(clock, at.ticks, SWL_UPPER, &piece);
    }
    *cursor = (struct swl_clock_cursor){
        .first_ticks = piece.first_ticks,
        .length_ticks = (uint64_t)(piece.last_ticks - piece.first_ticks) + 1,
        .knot_ticks = knot->at.ticks,
        .knot_ns = knot->at.ns,
        .whole_ns = (uint64_t)(knot->slope >> 64),
        .fraction_ns = (uint64_t)knot->slope,
        .error_ns = -1,
    };
    if (clock->report.placed)
        set_error(cursor, error_at(knot, &lower, &upper, piece.first_ticks),
                  error_at(knot, &lower, &upper, piece.last_ticks));
    return at;
}

struct swl_count swl_clock_count(const struct swl_clock *clock, struct swl_device_time stamp)
{
    int spare_bits = __builtin_clzll(clock->mask);
    int64_t ticks = (int64_t)((stamp.ticks - clock->origin) << spare_bits) >> spare_bits;
    return (struct swl_count){ swl_saturate(ticks) };
}

struct swl_count swl_clock_count_at(const struct swl_clock *clock, int64_t ns)
{
    const struct swl_knot *knots = clock->knots.items;
    size_t low = 0, high = clock->knots.count - 1;
    if (ns <= knots[low].at.ns || ns > knots[high].at.ns)
        return (struct swl_count){ knots[ns <= knots[low].at.ns ? low : high].at.ticks };
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(knots[middle].at.ns < ns ? &low : &high) = middle;
    }
    swl_slope slope = SWL_MAX(knots[low].slope, 1);
    swl_slope run = (((swl_slope)(ns - knots[low].at.ns) << 64) + slope - 1) / slope;
    swl_slope length = (swl_slope)(knots[high].at.ticks - knots[low].at.ticks);
    return (struct swl_count){ knots[low].at.ticks + (int64_t)SWL_MIN(run, length) };
}
