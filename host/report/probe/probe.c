#include "report/probe/probe.h"

#include "base/array.h"
#include "base/quantity.h"
#include "clock/clock.h"
#include "report/place.h"
#include "report/probe/self_test.h"

#include <inttypes.h>
#include <math.h>

struct evidence {
    struct swl_self_test test;
    struct swl_counter_info counter;
    const struct swl_clock_report *clock; /* of the first counter */
};

#define VERDICT(kind, figure, ...)                                  \
    (struct swl_probe_check)                                        \
    {                                                               \
        .result = SWL_PROBE_##kind, figure, swl_phrase(__VA_ARGS__) \
    }
#define UNTESTED VERDICT(UNKNOWN, NAN, "needs the self-test")

static struct swl_probe_check check_data(const struct evidence *found)
{
    const struct swl_self_test *test = &found->test;
    uint64_t wrong = test->wrong_patterns + test->corrupt_stretches;
    if (!test->epoch)
        return VERDICT(FAULT, NAN,
                       "no device started in the region. Check offset=; if the firmware runs, its "
                       "stores do not reach memory: mend swl_port_write_back()");
    if (wrong)
        return VERDICT(FAULT, (double)wrong,
                       "stale or torn: %" PRIu64 " of %" PRIu64 " patterns were wrong and %" PRIu64
                       " stretches held no records; mend swl_port_write_back() and "
                       "swl_port_release()",
                       test->wrong_patterns, test->patterns, test->corrupt_stretches);
    return test->patterns ? VERDICT(OK, 0, "%s patterns arrived whole and in order",
                                    swl_show_count(test->patterns).text)
                          : UNTESTED;
}

static struct swl_probe_check check_ping(const struct evidence *found)
{
    int64_t ns = found->clock->round_trip_ns;
    if (ns)
        return VERDICT(OK, (double)ns, "%s at best", swl_show_ns(ns).text);
    if (!found->test.epoch || found->test.epoch->device->finished)
        return VERDICT(UNKNOWN, NAN, "no device was running");
    return VERDICT(FAULT, NAN,
                   "none was answered. If the self-test runs, the lanes read stale memory or their "
                   "answers stay in a cache: mend swl_port_invalidate() and swl_port_write_back()");
}

static bool wraps_early(const struct evidence *found, int width)
{
    const struct swl_selftest_tally *tally = &found->test.tally;
    return width && width < (int)found->counter.bits && tally->steps_back < tally->reads / 4 &&
           tally->farthest_back_ticks >> (width - 1);
}

static int width_seen(const struct evidence *found)
{
    return found->test.tally.bits_seen ? 64 - __builtin_clzll(found->test.tally.bits_seen) : 0;
}

static struct swl_probe_check check_width(const struct evidence *found)
{
    int width = width_seen(found), declared = (int)found->counter.bits;
    if (!found->test.tally.reads)
        return UNTESTED;
    if (width > declared)
        return VERDICT(FAULT, width,
                       "the counter has at least %d bits, and %d are declared; correct "
                       "SWL_PORT_COUNTER_BITS, or `bits` in swl_device_start()",
                       width, declared);
    if (wraps_early(found, width))
        return VERDICT(FAULT, width,
                       "the counter wraps at %d bits, and %d are declared; correct "
                       "SWL_PORT_COUNTER_BITS, or `bits` in swl_device_start()",
                       width, declared);
    return VERDICT(OK, width, "%d of the declared %d bits were seen in use", width, declared);
}

static struct swl_probe_check check_order(const struct evidence *found)
{
    const struct swl_selftest_tally *tally = &found->test.tally;
    if (!tally->reads)
        return UNTESTED;
    if (tally->steps_back > (tally->reads - tally->repeats) / 2)
        return VERDICT(FAULT, (double)tally->steps_back,
                       "the counter counts down; have swl_port_counter() return its complement");
    if (tally->steps_back)
        return VERDICT(FAULT, (double)tally->steps_back,
                       "the counter stepped back %s times, by up to %s ticks; read its halves "
                       "together, in order, and on one core",
                       swl_show_count(tally->steps_back).text,
                       swl_show_count(tally->farthest_back_ticks).text);
    return VERDICT(OK, 0, "no step back in %s readings", swl_show_count(tally->reads).text);
}

/* The least advance is the counter's step only if readings often come quicker than it. */
static struct swl_probe_check check_step(const struct evidence *found)
{
    const struct swl_selftest_tally *tally = &found->test.tally;
    uint64_t step = tally->least_step_ticks, declared = SWL_MAX(found->counter.step_ticks, 1u);
    if (!tally->reads)
        return UNTESTED;
    if (!step && !tally->steps_back)
        return VERDICT(FAULT, NAN, "the counter stands still; enable it before the collector");
    if (!step)
        return VERDICT(UNKNOWN, NAN, "the counter never advanced");
    if (step > declared && tally->repeats > tally->reads / 16)
        return VERDICT(FAULT, (double)step,
                       "the counter moves %" PRIu64 " ticks at once, and %" PRIu64
                       " is declared; give `step_ticks` to swl_device_start()",
                       step, declared);
    return VERDICT(OK, (double)step, "at most %" PRIu64 " tick%s", step, swl_plural(step));
}

static struct swl_probe_check check_rate(const struct evidence *found)
{
    double hz = found->clock->measured_hz, declared = (double)found->counter.declared_hz;
    if (found->clock->change_count || found->clock->rejected_facts)
        return VERDICT(FAULT, hz > 0 ? hz : NAN,
                       "the counter's rate is not steady; use one that neither scales with the "
                       "core's clock nor stops when it sleeps");
    if (hz == 0)
        return VERDICT(UNKNOWN, NAN, "too few answers came to measure it");
    if (declared == 0)
        return VERDICT(OK, hz, "%s; none is declared", swl_show_hz(hz).text);
    bool far = found->clock->far_from_declared;
    struct swl_probe_check check =
        VERDICT(OK, hz, "%s, %+.0f ppm from the declared %s%s", swl_show_hz(hz).text,
                (hz / declared - 1) * 1e6, swl_show_hz(declared).text,
                far ? "; correct `hz` in swl_device_start()" : "");
    check.result = far ? SWL_PROBE_FAULT : SWL_PROBE_OK;
    return check;
}

static struct swl_probe_check check_offset(const struct evidence *found)
{
    const struct swl_self_test *test = &found->test;
    int64_t least = test->least_offset_ticks, most = test->most_offset_ticks;
    int64_t step = SWL_MAX(found->counter.step_ticks, 1u);
    if (!test->has_offset || least > most)
        return VERDICT(UNKNOWN, NAN, "needs the self-test on two lanes, and a sound counter");
    double middle = (double)least / 2 + (double)most / 2;
    if ((least > step || most < -step) && !found->counter.per_lane)
        return VERDICT(FAULT, middle,
                       "lane %" PRIu32 " is %" PRId64 " to %" PRId64
                       " ticks ahead of the first; give SWL_COUNTER_PER_LANE to swl_device_start()",
                       test->offset_lane, least, most);
    return VERDICT(OK, middle, "%" PRId64 " to %" PRId64 " ticks, on lane %" PRIu32, least, most,
                   test->offset_lane);
}

static struct swl_probe_check cost(const struct evidence *found, int64_t burst_ticks)
{
    double ticks = (double)burst_ticks / SWL_SELFTEST_BURST_MARKERS, hz = found->clock->measured_hz;
    return VERDICT(OK, ticks, "%.2f ticks%s", ticks,
                   hz > 0 ? swl_phrase(", or %.1f ns", ticks * 1e9 / hz).text : "");
}

static struct swl_probe_check check_marker(const struct evidence *found)
{
    return found->test.batched_ticks < 0 ? UNTESTED : cost(found, found->test.batched_ticks);
}

static struct swl_probe_check check_publish(const struct evidence *found)
{
    const struct swl_self_test *test = &found->test;
    return test->batched_ticks < 0 || test->eager_ticks < 0
               ? UNTESTED
               : cost(found, SWL_MAX(test->eager_ticks - test->batched_ticks, 0));
}

static const struct {
    const char *name, *unit;
    struct swl_probe_check (*judge)(const struct evidence *found);
} checks[SWL_PROBE_CHECKS] = {
    { "data", "errors", check_data },      { "ping", "ns", check_ping },
    { "width", "bits", check_width },      { "order", "steps back", check_order },
    { "step", "ticks", check_step },       { "offset", "ticks", check_offset },
    { "rate", "Hz", check_rate },          { "marker", "ticks", check_marker },
    { "publish", "ticks", check_publish },
};

int swl_probe_judge(struct swl_timeline *timeline, struct swl_probe *probe, struct swl_error *error)
{
    static const struct swl_clock_report no_clock;
    struct evidence found = { .clock = &no_clock };
    int rc = swl_self_test_read(timeline, &found.test, error);
    if (rc < 0)
        return rc;
    const struct swl_timeline_epoch *epoch = found.test.epoch;
    if (epoch)
        found.counter = epoch->meta.counter;
    for (size_t i = 0; epoch && i < epoch->clock_count && found.clock == &no_clock; i++)
        found.clock = epoch->clocks[i] ? swl_clock_report(epoch->clocks[i]) : &no_clock;
    *probe = (struct swl_probe){ .self_tested = found.test.ran };
    for (size_t i = 0; i < SWL_PROBE_CHECKS; i++) {
        probe->checks[i] = checks[i].judge(&found);
        /* Each check relies on those before it, so only the first fault names a cause. */
        if (probe->faulty && probe->checks[i].result == SWL_PROBE_FAULT)
            probe->checks[i] = VERDICT(UNKNOWN, NAN, "the fault above spoils this check");
        probe->checks[i].name = checks[i].name;
        probe->checks[i].unit = checks[i].unit;
        probe->faulty |= probe->checks[i].result == SWL_PROBE_FAULT;
    }
    return 0;
}

const char *swl_probe_result_word(enum swl_probe_result result)
{
    static const char *const words[] = { "unknown", "ok", "fault" };
    return words[result];
}

json_t *swl_probe_json(const struct swl_probe *probe)
{
    json_t *list = json_array();
    for (const struct swl_probe_check *check = probe->checks;
         check < probe->checks + SWL_PROBE_CHECKS; check++)
        list = swl_json_append(list, json_pack("{ss ss so ss ss}", "check", check->name, "result",
                                               swl_probe_result_word(check->result), "value",
                                               swl_json_number(check->value), "unit", check->unit,
                                               "text", check->sentence.text));
    return json_pack("{sb sb so}", "faulty", probe->faulty, "self_tested", probe->self_tested,
                     "checks", list);
}
