#include "report/summary/json.h"

#include "report/causes/json.h"
#include "report/diff/conditions.h"
#include "json/writer.h"

#include <math.h>

static json_t *bounded(int64_t value)
{
    return swl_json_integer_if(value != SWL_UNBOUNDED, value);
}

static json_t *range_json(const struct swl_quantile *quantile)
{
    return json_pack("[Io]", (json_int_t)quantile->low_ns, bounded(quantile->high_ns));
}

json_t *swl_figures_json(const struct swl_figures *figures, int64_t elapsed_ns)
{
    const struct swl_sums *sums = &figures->sums;
    /* clang-format off */
    return json_pack("{sI sI sI so sI sI sI so so sI sI so sI so so}",
        "count", (json_int_t)figures->count,
        "total_ns", (json_int_t)sums->total_ns,
        "self_ns", (json_int_t)sums->self_ns,
        "self_share_of_elapsed", swl_json_number((double)sums->self_ns / (double)elapsed_ns),
        "median_ns", (json_int_t)figures->median.ns,
        "p99_ns", (json_int_t)figures->p99.ns,
        "max_ns", (json_int_t)figures->max_ns,
        "flops_per_s", swl_json_number(swl_work_rate(sums->flops)),
        "bytes_per_s", swl_json_number(swl_work_rate(sums->bytes)),
        "overlapping", (json_int_t)sums->overlapping,
        "unfinished", (json_int_t)sums->unfinished,
        "lost_at_most", bounded(sums->lost_at_most),
        "deviation_ns", (json_int_t)figures->deviation_ns,
        "median_range_ns", range_json(&figures->median),
        "p99_range_ns", range_json(&figures->p99));
    /* clang-format on */
}

/* A whole number that is not negative, however a tool has spelled it; or null for no bound. */
static bool read_amount(const json_t *value, bool may_be_null, int64_t *amount)
{
    double number = json_number_value(value);
    if (json_is_null(value))
        *amount = SWL_UNBOUNDED;
    else if (json_is_integer(value))
        *amount = json_integer_value(value);
    else
        *amount = json_is_real(value) && fabs(number) < 9e18 ? llround(number) : -1;
    return *amount >= 0 && (may_be_null || !json_is_null(value));
}

const char *swl_figures_read(const json_t *row, struct swl_figures *figures)
{
    int64_t count, unfinished;
    const struct {
        const char *key;
        int64_t *amount, *high;
    } fields[] = {
        { "count", &count, NULL },
        { "total_ns", &figures->sums.total_ns, NULL },
        { "self_ns", &figures->sums.self_ns, NULL },
        { "median_ns", &figures->median.ns, NULL },
        { "p99_ns", &figures->p99.ns, NULL },
        { "max_ns", &figures->max_ns, NULL },
        { "unfinished", &unfinished, NULL },
        { "lost_at_most", &figures->sums.lost_at_most, NULL },
        { "deviation_ns", &figures->deviation_ns, NULL },
        { "median_range_ns", &figures->median.low_ns, &figures->median.high_ns },
        { "p99_range_ns", &figures->p99.low_ns, &figures->p99.high_ns },
    };
    for (size_t i = 0; i < SWL_COUNT(fields); i++) {
        const json_t *value = json_object_get(row, fields[i].key);
        if (fields[i].high && !read_amount(json_array_get(value, 1), true, fields[i].high))
            return fields[i].key;
        if (!read_amount(fields[i].high ? json_array_get(value, 0) : value,
                         fields[i].amount == &figures->sums.lost_at_most, fields[i].amount))
            return fields[i].key;
    }
    figures->count = (uint64_t)count;
    figures->sums.unfinished = (uint64_t)unfinished;
    return NULL;
}

static void write_rows(struct swl_document *document, const struct swl_breakdown *breakdown,
                       bool names)
{
    const struct swl_row *rows = names ? breakdown->names.items : breakdown->categories.items;
    for (size_t i = 0; i < (names ? breakdown->names.count : breakdown->categories.count); i++) {
        json_t *row = breakdown->device ? swl_json_device(breakdown->device) : json_object();
        row = swl_json_join(row, json_pack("{ss ss* ss*}", "category", rows[i].label->category,
                                           "name", names ? rows[i].label->text : NULL, "by",
                                           names ? rows[i].label->by : NULL));
        if (names && !breakdown->device)
            row = swl_json_join(row, json_pack("{so so}", "joint_flops_per_s",
                                               swl_json_number(rows[i].figures.joint_flops_per_s),
                                               "joint_bytes_per_s",
                                               swl_json_number(rows[i].figures.joint_bytes_per_s)));
        swl_document_row(
            document,
            swl_json_join(row, swl_figures_json(&rows[i].figures, breakdown->time.elapsed_ns)));
    }
}

static json_t *time_json(const struct swl_lane_time *time, uint64_t lost)
{
    int64_t other_ns = time->elapsed_ns;
    const int64_t parts[] = { time->busy_ns, time->idle_ns, time->unfinished_ns, time->blocked_ns,
                              time->unknown_ns };
    for (size_t i = 0; i < SWL_COUNT(parts); i++)
        other_ns -= SWL_MIN(parts[i], other_ns);
    /* clang-format off */
    return json_pack("{sI sI sI sI sI sI sI sI}",
        "elapsed_ns", (json_int_t)time->elapsed_ns,
        "busy_ns", (json_int_t)time->busy_ns,
        "idle_ns", (json_int_t)time->idle_ns,
        "unfinished_ns", (json_int_t)time->unfinished_ns,
        "blocked_ns", (json_int_t)time->blocked_ns,
        "unknown_ns", (json_int_t)time->unknown_ns,
        "other_ns", (json_int_t)other_ns,
        "lost", (json_int_t)SWL_MIN(lost, (uint64_t)INT64_MAX));
    /* clang-format on */
}

static json_t *totals_json(const struct swl_breakdown *breakdown)
{
    return swl_json_join(json_pack("{sI}", "lane_count", (json_int_t)breakdown->lane_count),
                         time_json(&breakdown->time, breakdown->lost));
}

static json_t *lane_json(const struct swl_lane_summary *lane, const struct swl_usage *usage)
{
    const struct swl_track *track = lane->track;
    /* clang-format off */
    json_t *rest = json_pack("{sb so sI sI sI sI so so so}",
        "lost_uncounted", lane->lost_uncounted,
        "lane_name", swl_json_bytes(lane->lane->meta.name),
        "spans", (json_int_t)lane->spans,
        "tasks", (json_int_t)lane->tasks.count,
        "waiting_ns", (json_int_t)usage->lanes[lane->lane->index].wait_ns,
        "in_flight_ns", (json_int_t)lane->in_flight_ns,
        "clock", swl_json_bytes(track ? track->clock : NULL),
        "first_start_ns", track ? json_integer(lane->first_ns - lane->origin_ns) : json_null(),
        "last_end_ns", track ? json_integer(lane->last_ns - lane->origin_ns) : json_null());
    /* clang-format on */
    json_t *row = swl_json_join(swl_json_lane(lane->lane), time_json(&lane->time, lane->lost));
    return swl_json_join(row, rest);
}

static json_t *with_wait(json_t *row, const struct swl_wait *wait)
{
    /* clang-format off */
    return swl_json_join(row, json_pack("{sI sI sI sI sI}",
        "wait_ns", (json_int_t)swl_wait_ns(wait),
        "for_input_ns", (json_int_t)wait->input_ns,
        "for_dispatch_ns", (json_int_t)wait->dispatch_ns,
        "for_lane_ns", (json_int_t)wait->lane_ns,
        "idle_ns", (json_int_t)wait->idle_ns));
    /* clang-format on */
}

static json_t *wait_row_json(const struct swl_wait_row *row)
{
    /* clang-format off */
    return with_wait(json_pack("{ss ss sI sI sI sI sI sI}",
        "category", row->label->category,
        "name", row->label->text,
        "count", (json_int_t)row->count,
        "dispatched", (json_int_t)row->dispatched,
        "unresolved", (json_int_t)row->unresolved,
        "median_ns", (json_int_t)row->median_ns,
        "p99_ns", (json_int_t)row->p99_ns,
        "max_ns", (json_int_t)row->max_ns), &row->sum);
    /* clang-format on */
}

static json_t *task_json(const struct swl_span_id *task)
{
    return task->track ? swl_json_join(swl_json_lane(task->track->lane), swl_json_span(task))
                       : json_null();
}

static void write_waits(struct swl_document *document, const struct swl_waits *waits)
{
    swl_document_list(document, "waits");
    for (size_t i = 0; i < waits->names.count; i++)
        swl_document_row(document, wait_row_json(&waits->names.items[i]));
    swl_document_list(document, "latest_starts");
    for (size_t i = 0; i < waits->latest_count; i++) {
        const struct swl_late_start *late = &waits->latest[i];
        swl_document_row(document,
                         swl_json_join(with_wait(task_json(&late->task), &late->wait),
                                       json_pack("{so}", "input", task_json(&late->input))));
    }
    swl_document_member(document, "unmatched", json_integer((json_int_t)waits->unmatched));
    if (waits->has_path)
        swl_document_list(document, "critical_path");
    for (size_t i = 0; i < waits->path.count; i++) {
        const struct swl_step *step = &waits->path.items[i];
        swl_document_row(document,
                         swl_json_join(with_wait(task_json(&step->task), &step->wait),
                                       json_pack("{sI}", "work_ns", (json_int_t)step->work_ns)));
    }
}

static void write_devices(struct swl_document *document, const struct swl_summary *summary,
                          const struct swl_usage *usage)
{
    const struct swl_breakdown *devices = summary->devices.items;
    swl_document_list(document, "ranks");
    for (size_t i = 0; i < summary->timeline->rank_count; i++)
        swl_document_row(document, swl_json_capture(&summary->timeline->ranks[i]));
    swl_document_list(document, "devices");
    for (size_t i = 0; i < summary->devices.count; i++)
        swl_document_row(
            document, swl_json_join(swl_json_device(devices[i].device), totals_json(&devices[i])));
    swl_document_list(document, "device_categories");
    for (size_t i = 0; i < summary->devices.count; i++)
        write_rows(document, &devices[i], false);
    swl_document_list(document, "device_names");
    for (size_t i = 0; i < summary->devices.count; i++)
        write_rows(document, &devices[i], true);
    swl_document_list(document, "lanes");
    for (size_t i = 0; i < summary->lanes.count; i++)
        swl_document_row(document, lane_json(&summary->lanes.items[i], usage));
}

void swl_summary_write_json(const struct swl_diagnosis *diagnosis, const struct swl_waits *waits,
                            json_t *for_diff, struct swl_output *output)
{
    const struct swl_summary *summary = diagnosis->summary;
    struct swl_document document = { .output = output };
    swl_document_member(&document, "format", json_string(SWL_SUMMARY_FORMAT));
    swl_document_member(&document, "version", json_integer(SWL_SUMMARY_VERSION));
    swl_document_member(&document, "conditions", swl_conditions_json(summary));
    swl_document_member(&document, "quantile_error", json_real(SWL_QUANTILE_ERROR));
    write_devices(&document, summary, &diagnosis->usage);
    swl_document_member(&document, "combined", totals_json(&summary->combined));
    swl_document_list(&document, "categories");
    write_rows(&document, &summary->combined, false);
    swl_document_list(&document, "names");
    write_rows(&document, &summary->combined, true);
    write_waits(&document, waits);
    swl_diagnosis_write_json(diagnosis, &document);
    swl_document_member(&document, "for_diff", json_incref(for_diff));
    swl_document_end(&document);
}
