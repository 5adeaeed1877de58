#include "report/status/pace.h"

#include <math.h>

static int64_t length_since(int64_t from_ns, const struct swl_span *span)
{
    return SWL_MAX(span->end.ns - SWL_MAX(span->begin.ns, from_ns), 0);
}

void swl_pace_meter_add(struct swl_pace_meter *meter, const struct swl_span *span, bool waits)
{
    bool finished = span->state != SWL_SPAN_OPEN;
    if (span->kind == SWL_SPAN_INSTANT || !span->track->timed)
        return;
    if (meter->track != span->track) {
        int64_t from_ns = finished ? span->end.ns : span->begin.ns;
        *meter = (struct swl_pace_meter){ span->track, from_ns, from_ns, .spans = 0 };
    } else {
        meter->spans += finished;
    }
    if (span->kind == SWL_SPAN_KEYED) {
        meter->keyed_ns += waits ? 0 : length_since(meter->keyed_until_ns, span);
        meter->keyed_until_ns = SWL_MAX(meter->keyed_until_ns, span->end.ns);
        return;
    }
    meter->nested_ns += span->depth ? 0 : length_since(meter->from_ns, span);
    if (waits || span->kind == SWL_SPAN_WAIT)
        meter->waiting_ns += length_since(meter->from_ns, span);
}

struct swl_lane_pace swl_pace_meter_read(const struct swl_pace_meter *meter, int64_t silent_ns)
{
    const struct swl_track *track = meter->track;
    double until_ns =
        track ? fmax((double)track->until_ns, (double)track->end_ns + (double)silent_ns) : 0;
    double elapsed_ns = until_ns - (double)meter->from_ns;
    if (elapsed_ns <= 0)
        return (struct swl_lane_pace){ NAN, NAN };
    int64_t busy_ns = meter->nested_ns ? meter->nested_ns - meter->waiting_ns : meter->keyed_ns;
    return (struct swl_lane_pace){ (double)meter->spans * 1e9 / elapsed_ns,
                                   fmin(fmax((double)busy_ns / elapsed_ns, 0), 1) };
}
