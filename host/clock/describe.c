/* Tells what the solver found, in host times and hertz. */
#include "clock/solver.h"

#include <stdlib.h>

#define ERROR_SAMPLES 255

/* Where a count is placed, but within the time that the facts cover. */
static struct swl_host_time covered_time(const struct swl_clock *clock, int64_t ticks)
{
    struct swl_clock_cursor cursor = { 0 };
    int64_t ns = swl_clock_place(clock, &cursor, (struct swl_count){ ticks }).ns;
    return (struct swl_host_time){ SWL_MAX(clock->covered.first_ns,
                                           SWL_MIN(ns, clock->covered.last_ns)) };
}

/* Facts that limit the rate on one side only have not measured it. */
static double measured_hz(const struct swl_stretch *stretch)
{
    struct swl_slopes means = stretch->means;
    bool measured = means.least && means.most < SWL_SLOPE_UNLIMITED;
    return measured ? swl_slope_hz(means.least / 2 + means.most / 2) : 0;
}

static bool describe_stretch(struct swl_clock *clock, size_t index)
{
    const struct swl_stretch *stretch = &clock->stretches.items[index];
    bool is_last = index + 1 == clock->stretches.count;
    struct swl_host_time begin = covered_time(clock, stretch->first_ticks);
    struct swl_host_time end = covered_time(clock, is_last ? INT64_MAX : stretch[1].first_ticks);
    if (stretch->is_zone) {
        struct swl_clock_change *change = swl_array_push(&clock->changes);
        if (change)
            *change = (struct swl_clock_change){ begin, end, index ? measured_hz(stretch - 1) : 0,
                                                 is_last ? 0 : measured_hz(stretch + 1),
                                                 stretch->stepped_back };
        return change;
    }
    clock->report.may_sleep |= stretch->may_sleep;
    struct swl_clock_segment *segment = swl_array_push(&clock->segments);
    if (segment)
        *segment = (struct swl_clock_segment){ begin, end, measured_hz(stretch),
                                               swl_slope_hz(stretch->slopes.most),
                                               swl_slope_hz(stretch->slopes.least) };
    return segment;
}

static void describe_rate(struct swl_clock *clock)
{
    const struct swl_clock_segment *longest = clock->segments.items;
    for (size_t i = 1; i < clock->segments.count; i++) {
        const struct swl_clock_segment *segment = &clock->segments.items[i];
        if (segment->end.ns - segment->begin.ns > longest->end.ns - longest->begin.ns)
            longest = segment;
    }
    double declared_hz = (double)clock->declared_hz, far = SWL_CLOCK_FAR_PPM / 1e6;
    clock->report.measured_hz = longest->measured_hz;
    clock->report.least_hz = longest->least_hz;
    clock->report.most_hz = longest->most_hz;
    clock->report.far_from_declared =
        clock->declared_hz &&
        (longest->least_hz > declared_hz * (1 + far) ||
         (longest->most_hz > 0 && longest->most_hz < declared_hz * (1 - far)));
}

bool swl_clock_describe(struct swl_clock *clock)
{
    for (size_t i = 0; clock->report.placed && !clock->uncounted && i < clock->stretches.count; i++)
        if (!describe_stretch(clock, i))
            return false;
    if (clock->segments.count)
        describe_rate(clock);
    clock->report.segments = clock->segments.items;
    clock->report.segment_count = clock->segments.count;
    clock->report.changes = clock->changes.items;
    clock->report.change_count = clock->changes.count;
    return true;
}

static int compare_errors(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

struct swl_host_range swl_clock_covered(const struct swl_clock *clock)
{
    return (struct swl_host_range){ clock->covered.first_ns,
                                    covered_time(clock, clock->greatest_ticks).ns };
}

int64_t swl_clock_median_error_ns(const struct swl_clock *clock, struct swl_host_range range)
{
    struct swl_clock_cursor cursor = { 0 };
    int64_t errors_ns[ERROR_SAMPLES];
    int64_t apart_ns = (range.last_ns - range.first_ns) / (ERROR_SAMPLES + 1);
    for (int i = 0; i < ERROR_SAMPLES; i++) {
        struct swl_count at = swl_clock_count_at(clock, range.first_ns + (i + 1) * apart_ns);
        errors_ns[i] = swl_clock_place(clock, &cursor, at).error_ns;
    }
    qsort(errors_ns, ERROR_SAMPLES, sizeof *errors_ns, compare_errors);
    return errors_ns[ERROR_SAMPLES / 2];
}

/* Within a piece the error is linear, so it is greatest at an end. */
int64_t swl_clock_max_error_ns(const struct swl_clock *clock, struct swl_host_range range)
{
    struct swl_clock_cursor cursor = { 0 };
    struct swl_count at = swl_clock_count_at(clock, range.first_ns);
    int64_t last_ticks = swl_clock_count_at(clock, range.last_ns).ticks, most_ns = -1;
    for (at.ticks = SWL_MIN(at.ticks, last_ticks);
         clock->report.placed && at.ticks <= last_ticks;) {
        int64_t first_ns = swl_clock_place(clock, &cursor, at).error_ns;
        int64_t end_ticks = cursor.first_ticks + (int64_t)cursor.length_ticks;
        at.ticks = end_ticks > at.ticks ? SWL_MIN(end_ticks - 1, last_ticks) : last_ticks;
        int64_t last_ns = swl_clock_place(clock, &cursor, at).error_ns;
        most_ns = SWL_MAX(most_ns, SWL_MAX(first_ns, last_ns));
        at.ticks++;
    }
    return most_ns;
}
