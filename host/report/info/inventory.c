#include "report/info/inventory.h"

#include "base/array.h"
#include "capture/format.h"
#include "clock/clock.h"
#include "report/place.h"

#include <inttypes.h>

int swl_read_through(struct swl_timeline *timeline, struct swl_error *error)
{
    return swl_timeline_share(timeline, &(struct swl_sharer){ 0 }, error);
}

size_t swl_doubt_count(const struct swl_timeline *timeline)
{
    size_t count = 0;
    for (size_t i = 0; i < timeline->finding_count; i++)
        count += timeline->findings[i].kind != SWL_FINDING_NOTE;
    return count;
}

static const char *finding_word(enum swl_finding_kind kind)
{
    static const char *const words[] = {
        [SWL_FINDING_LOSS] = "loss",
        [SWL_FINDING_DAMAGE] = "damage",
        [SWL_FINDING_INCOMPLETE] = "incomplete",
        [SWL_FINDING_CLOCK] = "clock",
        [SWL_FINDING_UNREADABLE] = "unreadable",
        [SWL_FINDING_MISSING_RANK] = "missing_rank",
        [SWL_FINDING_FOREIGN] = "foreign",
        [SWL_FINDING_NOTE] = "note",
    };
    return words[kind];
}

const char *swl_role_word(uint32_t role)
{
    static const char *const words[] = { "worker",   "scheduler",   "interrupt",
                                         "transfer", "host_thread", "annotation" };
    return words[role < SWL_COUNT(words) ? role : 0];
}

const char *swl_cause_word(enum swl_epoch_cause cause)
{
    return cause == SWL_EPOCH_RESET ? "reset" : cause == SWL_EPOCH_WIPE ? "wipe" : "first";
}

static json_int_t count_of(uint64_t count)
{
    return (json_int_t)SWL_MIN(count, (uint64_t)INT64_MAX);
}

static json_t *rate_json(double hz)
{
    return hz > 0 ? swl_json_number(hz) : json_null();
}

static json_t *markers_json(const struct swl_marker_totals *markers)
{
    /* clang-format off */
    return json_pack("{sI sI sI sI sI sb}",
        "emitted", count_of(markers->kept + markers->lost + markers->evicted),
        "kept", count_of(markers->kept),
        "lost", count_of(markers->lost),
        "evicted", count_of(markers->evicted),
        "lost_arguments", count_of(markers->lost_args),
        "exact", markers->exact);
    /* clang-format on */
}

static json_t *stretch_json(struct swl_host_time begin, struct swl_host_time end)
{
    return json_pack("{so so}", "begin_ns", swl_json_i64(begin.ns), "end_ns", swl_json_i64(end.ns));
}

static json_t *segments_json(const struct swl_clock_report *report)
{
    json_t *list = json_array();
    for (size_t i = 0; i < report->segment_count; i++) {
        const struct swl_clock_segment *segment = &report->segments[i];
        json_t *rates =
            json_pack("{so so so}", "measured_hz", rate_json(segment->measured_hz), "least_hz",
                      rate_json(segment->least_hz), "most_hz", rate_json(segment->most_hz));
        list =
            swl_json_append(list, swl_json_join(stretch_json(segment->begin, segment->end), rates));
    }
    return list;
}

static json_t *changes_json(const struct swl_clock_report *report)
{
    json_t *list = json_array();
    for (size_t i = 0; i < report->change_count; i++) {
        const struct swl_clock_change *change = &report->changes[i];
        json_t *rates =
            json_pack("{so so sb}", "before_hz", rate_json(change->before_hz), "after_hz",
                      rate_json(change->after_hz), "stepped_back", change->stepped_back);
        list =
            swl_json_append(list, swl_json_join(stretch_json(change->begin, change->end), rates));
    }
    return list;
}

/* Without a clock, the ticks are the host's own nanoseconds. */
static json_t *solution_json(const struct swl_timeline_epoch *epoch, size_t index)
{
    const struct swl_clock *clock = index < epoch->clock_count ? epoch->clocks[index] : NULL;
    struct swl_host_range range =
        clock ? swl_timeline_stamped(epoch, index) : (struct swl_host_range){ 0 };
    static const struct swl_clock_report host = { .placed = true, .measured_hz = 1e9 };
    const struct swl_clock_report *report = clock ? swl_clock_report(clock) : &host;
    bool bounded = report->placed && !epoch->device->rank->meta.stated_times;
    /* clang-format off */
    return json_pack("{sb so so so sI so so}",
        "placed", report->placed,
        "measured_hz", rate_json(report->measured_hz),
        "error_ns", swl_json_integer_if(bounded, clock ? swl_clock_median_error_ns(clock, range) : 0),
        "max_error_ns", swl_json_integer_if(bounded, clock ? swl_clock_max_error_ns(clock, range) : 0),
        "facts", count_of(report->facts),
        "segments", segments_json(report),
        "changes", changes_json(report));
    /* clang-format on */
}

static json_t *lane_counters_json(const struct swl_timeline_epoch *epoch)
{
    json_t *list = json_array();
    for (size_t i = 0; epoch->meta.counter.per_lane && i < epoch->clock_count; i++) {
        uint32_t lane = epoch->device->lanes[i].meta.lane;
        if (!epoch->clocks[i])
            continue;
        json_t *row = json_pack("{sI so}", "lane", (json_int_t)lane, "instance",
                                json_sprintf("%s/%" PRIu32, epoch->meta.instance, lane));
        list = swl_json_append(list, swl_json_join(row, solution_json(epoch, i)));
    }
    return list;
}

static json_t *epoch_json(const struct swl_timeline_epoch *epoch)
{
    size_t first = 0;
    while (first < epoch->clock_count && !epoch->clocks[first])
        first++;
    json_t *row = solution_json(epoch, first);
    bool counts_ns = epoch->device->meta.host_clock || epoch->device->rank->meta.stated_times;
    if (first == epoch->clock_count && !counts_ns)
        row = swl_json_join(row, json_pack("{sb sn sn sn}", "placed", false, "measured_hz",
                                           "error_ns", "max_error_ns"));
    /* clang-format off */
    return swl_json_join(swl_json_join(json_pack("{sI so ss sI sI sI}",
        "epoch", (json_int_t)epoch->meta.epoch,
        "instance", swl_json_bytes(counts_ns ? epoch->device->rank->axis : epoch->meta.instance),
        "began_with", swl_cause_word(epoch->meta.cause),
        "declared_hz", count_of(epoch->meta.counter.declared_hz),
        "steps_back", count_of(epoch->steps_back),
        "ambiguous_stamps", count_of(epoch->ambiguous_stamps)), row),
        json_pack("{so}", "lane_counters", lane_counters_json(epoch)));
    /* clang-format on */
}

static json_t *lane_json(const struct swl_timeline_lane *lane)
{
    /* clang-format off */
    return json_pack("{sI so ss ss sI so}",
        "lane", (json_int_t)lane->meta.lane,
        "name", swl_json_bytes(lane->meta.name),
        "role", swl_role_word(lane->meta.role),
        "publishing", lane->flags & SWL_LANE_BATCHED ? "batched" : "eager",
        "launches", (json_int_t)lane->launch,
        "markers", markers_json(&lane->markers));
    /* clang-format on */
}

static json_t *device_json(const struct swl_timeline_device *device)
{
    struct swl_counter_info counter = { 0 };
    json_t *epochs = json_array(), *lanes = json_array();
    for (size_t i = 0; i < device->epoch_count; i++) {
        epochs = swl_json_append(epochs, epoch_json(&device->epochs[i]));
        counter = device->epochs[i].meta.counter;
    }
    for (size_t i = 0; i < device->lane_count; i++)
        lanes = swl_json_append(lanes, lane_json(&device->lanes[i]));
    /* clang-format off */
    return json_pack("{sI so sb sb s{ss sI sI sI sb} so so}",
        "device", (json_int_t)device->meta.device,
        "name", swl_json_bytes(device->meta.name),
        "finished", device->finished,
        "vanished", device->vanished,
        "clock",
            "kind", device->meta.host_clock ? SWL_HOST_CLOCK_KIND : SWL_DEVICE_CLOCK_KIND,
            "declared_hz", count_of(counter.declared_hz),
            "bits", (json_int_t)(counter.bits ? counter.bits : 64),
            "step_ticks", (json_int_t)SWL_MAX(counter.step_ticks, 1u),
            "per_lane", counter.per_lane,
        "epochs", epochs,
        "lanes", lanes);
    /* clang-format on */
}

static json_t *host_json(const struct swl_timeline_rank *rank)
{
    /* clang-format off */
    return json_pack("{so s{ss ss* so so}}",
        "name", swl_json_bytes(rank->meta.host_name),
        "clock",
            "kind", SWL_HOST_CLOCK_KIND,
            "instance", rank->meta.host_instance,
            "time_namespace_offset_ns", swl_json_i64(rank->meta.time_namespace_offset_ns),
            "wall_offset_ns", rank->wall_offset_ns ? swl_json_i64(rank->wall_offset_ns) : json_null());
    /* clang-format on */
}

json_t *swl_findings_json(const struct swl_timeline *timeline)
{
    json_t *list = json_array();
    for (size_t i = 0; i < timeline->finding_count; i++)
        list = swl_json_append(list, json_pack("{ss so}", "kind",
                                               finding_word(timeline->findings[i].kind), "text",
                                               swl_json_bytes(timeline->findings[i].text)));
    return list;
}

json_t *swl_missing_ranks_json(const struct swl_timeline *timeline)
{
    json_t *list = json_array();
    for (size_t i = 0; i < timeline->missing_rank_count; i++)
        list = swl_json_append(list, json_integer(timeline->missing_ranks[i]));
    return list;
}

json_t *swl_info_json(const struct swl_timeline *timeline)
{
    const struct swl_timeline_rank *rank = timeline->ranks;
    const struct swl_capture_meta *meta = &rank->meta;
    json_t *devices = json_array();
    for (size_t i = 0; i < rank->device_count; i++)
        devices = swl_json_append(devices, device_json(&rank->devices[i]));
    /* clang-format off */
    return json_pack("{so so so sb so so so so so so so so so so so so}",
        "path", swl_json_bytes(rank->path),
        "id", swl_json_bytes(meta->id),
        "producer", swl_json_bytes(meta->producer),
        "complete", rank->complete,
        "end_reason", swl_json_bytes(rank->complete ? rank->end.reason : NULL),
        "job_status", swl_json_integer_if(rank->complete && rank->end.job_status >= 0,
                                          rank->end.job_status),
        "rank", swl_json_integer_if(meta->rank >= 0, meta->rank),
        "world_size", swl_json_integer_if(meta->world_size >= 0, meta->world_size),
        "run_id", swl_json_bytes(meta->run_id),
        "labels", meta->labels ? json_deep_copy(meta->labels) : json_object(),
        "categories", swl_json_bytes(meta->categories),
        "trigger", swl_json_bytes(meta->trigger),
        "host", host_json(rank),
        "markers", markers_json(&rank->markers),
        "devices", devices,
        "findings", swl_findings_json(timeline));
    /* clang-format on */
}

json_t *swl_check_json(const struct swl_timeline *timeline)
{
    json_t *ranks = json_array();
    for (const struct swl_timeline_rank *rank = timeline->ranks;
         rank < timeline->ranks + timeline->rank_count; rank++) {
        json_t *state = json_pack("{sb so}", "complete", rank->complete, "markers",
                                  markers_json(&rank->markers));
        ranks = swl_json_append(ranks, swl_json_join(swl_json_capture(rank), state));
    }
    return json_pack("{sb so so so so}", "trustworthy", !swl_doubt_count(timeline), "markers",
                     markers_json(&timeline->markers), "ranks", ranks, "missing_ranks",
                     swl_missing_ranks_json(timeline), "findings", swl_findings_json(timeline));
}
