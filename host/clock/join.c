#include "clock/join.h"

#include "clock/solver.h"

#include <stdlib.h>

/* The own host's clock is a counter like any other, and barriers are its facts. */
struct swl_join {
    struct swl_clock *clock; /* NULL if it only shifts */
    int64_t shift_ns;
};

static int64_t earliest_ns(struct swl_placement placement)
{
    return placement.ns - SWL_MAX(placement.error_ns, 0);
}

static int64_t latest_ns(struct swl_placement placement)
{
    return placement.ns + SWL_MAX(placement.error_ns, 0);
}

static int add_meeting(struct swl_clock *clock, const struct swl_meeting *meeting,
                       struct swl_error *error)
{
    const struct swl_fact facts[] = {
        { .at = { (uint64_t)earliest_ns(meeting->own.enter) },
          .after = { SWL_HOST_NEVER },
          .by = { latest_ns(meeting->axis.leave) } },
        { .at = { (uint64_t)latest_ns(meeting->own.leave) },
          .after = { earliest_ns(meeting->axis.enter) },
          .by = { SWL_HOST_FOREVER } },
    };
    return swl_clock_add(clock, facts, SWL_COUNT(facts), error);
}

static int solve(struct swl_join *join, const struct swl_meeting *meetings, size_t count,
                 struct swl_error *error)
{
    static const struct swl_counter_info host = { .declared_hz = 1000000000, .bits = 64 };
    int rc = swl_clock_open(&host, &join->clock, error);
    if (rc < 0)
        return rc;
    join->clock->expected =
        (struct swl_slopes){ swl_slope_of(1000000, 1000000 + SWL_JOIN_DRIFT_PPM, SWL_LOWER),
                             swl_slope_of(1000000, 1000000 - SWL_JOIN_DRIFT_PPM, SWL_UPPER) };
    for (size_t i = 0; i < count; i++)
        if ((rc = add_meeting(join->clock, &meetings[i], error)) < 0)
            return rc;
    return swl_clock_solve(join->clock, (struct swl_device_time){ 0 }, error);
}

int swl_join_open(const struct swl_meeting *meetings, size_t count, struct swl_join **out,
                  struct swl_error *error)
{
    struct swl_join *join = calloc(1, sizeof *join);
    int rc = join ? solve(join, meetings, count, error) : swl_fail_memory(error);
    if (rc < 0)
        swl_join_close(join);
    else
        *out = join;
    return rc;
}

struct swl_join *swl_join_open_shift(int64_t shift_ns)
{
    struct swl_join *join = calloc(1, sizeof *join);
    if (join)
        join->shift_ns = shift_ns;
    return join;
}

const struct swl_clock *swl_join_clock(const struct swl_join *join)
{
    return join->clock;
}

const struct swl_clock_report *swl_join_report(const struct swl_join *join)
{
    return swl_clock_report(join->clock);
}

static struct swl_placement move(const struct swl_join *join, struct swl_clock_cursor *cursor,
                                 int64_t own_ns)
{
    struct swl_count at = { (int64_t)((uint64_t)own_ns - join->clock->origin) };
    return swl_clock_place(join->clock, cursor, at);
}

struct swl_placement swl_join_place(const struct swl_join *join, struct swl_clock_cursor *cursor,
                                    struct swl_placement own)
{
    if (!join->clock)
        return (struct swl_placement){ swl_saturate(own.ns + join->shift_ns), own.error_ns };
    int64_t first_ns = earliest_ns(move(join, cursor, earliest_ns(own)));
    int64_t ns = move(join, cursor, own.ns).ns;
    int64_t last_ns = latest_ns(move(join, cursor, latest_ns(own)));
    return (struct swl_placement){ ns, swl_saturate(SWL_MAX(ns - first_ns, last_ns - ns)) };
}

void swl_join_close(struct swl_join *join)
{
    if (join)
        swl_clock_close(join->clock);
    free(join);
}
