#include "report/place.h"

#include "base/array.h"
#include "report/summary/tally.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct swl_phrase swl_phrase(const char *format, ...)
{
    struct swl_phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof phrase.text) {
        char *cut = phrase.text + sizeof phrase.text - sizeof "...";
        while (cut > phrase.text && (*cut & 0xc0) == 0x80)
            cut--;
        memcpy(cut, "...", sizeof "...");
    }
    return phrase;
}

struct swl_phrase swl_rank_phrase(const struct swl_timeline_rank *rank)
{
    return rank->meta.rank < 0 ? swl_phrase("%s", rank->path)
                               : swl_phrase("rank %" PRId32, rank->meta.rank);
}

struct swl_phrase swl_device_phrase(const struct swl_timeline *timeline,
                                    const struct swl_timeline_device *device)
{
    if (timeline->rank_count == 1)
        return swl_phrase("device %" PRIu32, device->meta.device);
    if (device->rank->device_count == 1)
        return swl_rank_phrase(device->rank);
    return swl_phrase("%s, device %" PRIu32, swl_rank_phrase(device->rank).text,
                      device->meta.device);
}

struct swl_phrase swl_lane_phrase(const struct swl_timeline *timeline,
                                  const struct swl_timeline_lane *lane)
{
    if (timeline->rank_count == 1 && lane->device->rank->device_count == 1)
        return swl_phrase("lane %" PRIu32, lane->meta.lane);
    return swl_phrase("lane %" PRIu32 " of %s", lane->meta.lane,
                      swl_device_phrase(timeline, lane->device).text);
}

struct swl_phrase swl_span_phrase(const struct swl_span_id *span)
{
    struct swl_phrase name = swl_phrase("%s", span->label->text);
    char task[24] = "";
    if (span->has_task)
        snprintf(task, sizeof task, " #%" PRIu64, span->task);
    /* Too long a name gives way to the id. */
    size_t length = SWL_MIN(strlen(name.text), sizeof name.text - sizeof task);
    while ((name.text[length] & 0xc0) == 0x80)
        length--;
    return swl_phrase("%.*s%s%s", (int)length, name.text, name.text[length] ? "..." : "", task);
}

bool swl_shares_clock(const struct swl_track *track)
{
    return track->placed || !track->epoch->meta.counter.per_lane;
}

const void *swl_counter_of(const struct swl_track *track)
{
    return track->epoch->meta.counter.per_lane ? (const void *)track : track->epoch;
}

static bool same_counter(const struct swl_track *one, const struct swl_track *other)
{
    return swl_counter_of(one) == swl_counter_of(other);
}

bool swl_comparable(const struct swl_track *one, const struct swl_track *other)
{
    if (one->placed && other->placed)
        return !strcmp(one->clock, other->clock);
    return same_counter(one, other);
}

int64_t swl_step_ns(const struct swl_track *track)
{
    double ticks = SWL_MAX(track->epoch->meta.counter.step_ticks, 1u);
    return track->declared_hz ? llround(ceil(ticks * 1e9 / (double)track->declared_hz)) : 1;
}

/* Where one counter made both stamps, their place on the axis does not matter. */
int64_t swl_difference_bound_ns(const struct swl_track *one, int64_t one_error_ns,
                                const struct swl_track *other, int64_t other_error_ns)
{
    if (same_counter(one, other))
        return swl_step_ns(one);
    int64_t bound_ns = SWL_MAX(one_error_ns, 0);
    swl_add(&bound_ns, SWL_MAX(other_error_ns, 0));
    return bound_ns;
}

json_t *swl_json_rank(const struct swl_timeline_rank *rank)
{
    return json_pack("{sI so}", "capture", (json_int_t)rank->index, "rank",
                     swl_json_integer_if(rank->meta.rank >= 0, rank->meta.rank));
}

json_t *swl_json_device(const struct swl_timeline_device *device)
{
    return swl_json_join(swl_json_rank(device->rank),
                         json_pack("{sI}", "device", (json_int_t)device->meta.device));
}

json_t *swl_json_lane(const struct swl_timeline_lane *lane)
{
    return swl_json_join(swl_json_device(lane->device),
                         json_pack("{sI}", "lane", (json_int_t)lane->meta.lane));
}

json_t *swl_json_capture(const struct swl_timeline_rank *rank)
{
    return swl_json_join(swl_json_rank(rank),
                         json_pack("{so so}", "path", swl_json_bytes(rank->path), "host",
                                   swl_json_bytes(rank->meta.host_name)));
}

json_t *swl_json_span(const struct swl_span_id *span)
{
    return json_pack("{ss ss so}", "category", span->label->category, "name", span->label->text,
                     "task", span->has_task ? swl_json_u64(span->task) : json_null());
}
