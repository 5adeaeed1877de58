#include "report/causes/json.h"

#include "base/text.h"
#include "report/causes/evidence.h"
#include "report/info/inventory.h"
#include "report/place.h"
#include "swl_region.h"

#include <math.h>

static json_t *where_json(const struct swl_where *where)
{
    const struct swl_timeline_rank *rank = where->rank;
    /* clang-format off */
    return json_pack("{so so so so}",
        "capture", rank ? json_integer((json_int_t)rank->index) : json_null(),
        "rank", rank && rank->meta.rank >= 0 ? json_integer(rank->meta.rank) : json_null(),
        "device", where->device ? json_integer(where->device->meta.device) : json_null(),
        "lane", where->lane ? json_integer(where->lane->meta.lane) : json_null());
    /* clang-format on */
}

static json_t *cause_json(const struct swl_diagnosis *diagnosis, const struct swl_cause *cause)
{
    int64_t from_ns = 0, to_ns = 0;
    bool has_window = swl_evidence_window(diagnosis->summary->timeline, cause, &from_ns, &to_ns);
    /* clang-format off */
    return json_pack("{ss so ss? sI so so so so so}",
        "code", swl_cause_code_word(cause->code),
        "where", where_json(&cause->where),
        "name", cause->label ? cause->label->text : NULL,
        "cost_ns", (json_int_t)cause->cost_ns,
        "since_step", cause->since ? swl_json_u64(cause->since->number) : json_null(),
        "sentence", swl_json_bytes(cause->sentence),
        "evidence", swl_json_bytes(swl_evidence_command(diagnosis, cause).text),
        "from_ns", swl_json_integer_if(has_window, from_ns),
        "to_ns", swl_json_integer_if(has_window, to_ns));
    /* clang-format on */
}

static json_t *slow_step_json(const struct swl_steps *steps, const struct swl_slow_step *slow)
{
    const struct swl_run_step *step = &steps->all.items[slow->step];
    /* clang-format off */
    return json_pack("{so sI ss? so so}",
        "step", swl_json_u64(step->number),
        "duration_ns", (json_int_t)step->longest_ns,
        "name", slow->label ? slow->label->text : NULL,
        "extra_ns", swl_json_integer_if(slow->label, slow->extra_ns),
        "where", slow->lane ? swl_json_lane(slow->lane) : json_null());
    /* clang-format on */
}

static json_t *steps_json(const struct swl_steps *steps)
{
    if (!steps->all.count)
        return json_null();
    json_t *slowest = json_array();
    for (size_t i = 0; i < steps->slowest_count; i++)
        slowest = swl_json_append(slowest, slow_step_json(steps, &steps->slowest[i]));
    /* clang-format off */
    return json_pack("{ss sI sI sI so sb}",
        "name", steps->name,
        "count", (json_int_t)steps->all.count,
        "median_ns", (json_int_t)steps->median_ns,
        "p99_ns", (json_int_t)steps->p99_ns,
        "slowest", slowest,
        "cut_short", steps->cut_short);
    /* clang-format on */
}

static json_t *idle_json(const struct swl_idle_parts *idle, bool known)
{
    /* clang-format off */
    return json_pack("{so so so so so}",
        "idle_for_host_ns", swl_json_integer_if(known, idle->ns[SWL_OWNER_HOST]),
        "idle_for_scheduler_ns", swl_json_integer_if(known, idle->ns[SWL_OWNER_SCHEDULER]),
        "idle_for_input_ns", swl_json_integer_if(known, idle->ns[SWL_OWNER_INPUT]),
        "idle_for_transfer_ns", swl_json_integer_if(known, idle->ns[SWL_OWNER_TRANSFER]),
        "idle_unexplained_ns", swl_json_integer_if(known, idle->unexplained_ns));
    /* clang-format on */
}

static json_t *kind_json(const struct swl_kind_time *kind, bool has_idle)
{
    /* clang-format off */
    json_t *row = json_pack("{ss so sI sI sI sI sI so}",
        "role", swl_role_word(kind->kind->role),
        "kind", swl_json_bytes(kind->kind->name),
        "lane_count", (json_int_t)kind->lane_count,
        "elapsed_ns", (json_int_t)kind->time.elapsed_ns,
        "busy_ns", (json_int_t)kind->time.busy_ns,
        "idle_ns", (json_int_t)kind->time.idle_ns,
        "waiting_ns", (json_int_t)kind->wait_ns,
        "utilisation", swl_json_number((double)kind->time.busy_ns / (double)kind->time.elapsed_ns));
    /* clang-format on */
    return swl_json_join(row, idle_json(&kind->idle, has_idle && kind->kind->role == SWL_WORKER));
}

static json_t *device_time_json(const struct swl_device_use *time)
{
    bool known = !time->out_of_order;
    /* clang-format off */
    json_t *row = json_pack("{so so so so so so sI so so so}",
        "extent_ns", swl_json_integer_if(known, time->extent_ns),
        "busy_ns", swl_json_integer_if(known, time->busy_ns),
        "communication_ns", swl_json_integer_if(known, time->communication.ns),
        "communication_hidden_ns", swl_json_integer_if(known, time->communication.hidden_ns),
        "transfer_ns", swl_json_integer_if(known, time->transfer.ns),
        "transfer_hidden_ns", swl_json_integer_if(known, time->transfer.hidden_ns),
        "launches", (json_int_t)time->launches,
        "launch_latency_median_ns", swl_json_integer_if(time->launches, time->latency_median_ns),
        "launch_latency_p99_ns", swl_json_integer_if(time->launches, time->latency_p99_ns),
        "launch_latency_max_ns", swl_json_integer_if(time->launches, time->latency_max_ns));
    /* clang-format on */
    row = swl_json_join(swl_json_device(time->device), row);
    return swl_json_join(row, idle_json(&time->idle, true));
}

static void write_values(const struct swl_values *values, bool arguments,
                         struct swl_document *document)
{
    swl_document_list(document, arguments ? "arguments" : "counters");
    for (size_t i = 0; i < values->rows.count; i++) {
        const struct swl_value_row *row = &values->rows.items[i];
        const struct swl_label *named = row->owner ?: row->label;
        if ((row->owner != NULL) != arguments)
            continue;
        /* clang-format off */
        swl_document_row(document, json_pack("{ss ss ss* ss* sI sI sI so so*}",
            "category", named->category,
            "name", named->text,
            "by", named->by,
            "argument", arguments ? row->label->text : NULL,
            "count", (json_int_t)row->values.count,
            "min", (json_int_t)row->values.least,
            "max", (json_int_t)row->values.most,
            "mean", swl_json_number(swl_value_mean(row)),
            "sum", arguments ? (fabs(row->values.sum) < 0x1p53 ? json_integer(llround(row->values.sum)) : json_real(row->values.sum)) : NULL));
        /* clang-format on */
    }
}

static json_t *lag_json(const struct swl_lag *lag)
{
    static const char *const verdicts[] = {
        [SWL_LAG_EVEN] = "even",
        [SWL_LAG_UNRESOLVED] = "unresolved",
        [SWL_LAG_INCOMPARABLE] = "incomparable",
        [SWL_LAG_HIDDEN] = "hidden_by_loss",
        [SWL_LAG_SLOWER] = "slower",
        [SWL_LAG_LAGS] = "lags",
    };
    static const char *const reasons[] = {
        [SWL_REASON_STARTED_LATE] = "started_late", [SWL_REASON_MORE_TASKS] = "more_tasks",
        [SWL_REASON_SLOWER_TASKS] = "slower_tasks", [SWL_REASON_GAPS] = "gaps",
        [SWL_REASON_OPEN_TASK] = "open_task",
    };
    const struct swl_peer *peer = lag->peer;
    const struct swl_timeline_lane *lane =
        (lag->cause ? lag->cause->where.lane : NULL) ?: peer->last->lane;
    bool has_ends = !isnan(peer->lag_ns) && lag->verdict != SWL_LAG_SLOWER;
    /* clang-format off */
    return json_pack("{ss ss ss? so so so sb so}",
        "among", lag->among_devices ? "devices" : "lanes",
        "verdict", verdicts[lag->verdict],
        "reason", reasons[lag->reason],
        "where", lag->verdict >= SWL_LAG_SLOWER ? swl_json_lane(lane) : json_null(),
        "lag_ns", has_ends ? json_integer(llround(peer->lag_ns)) : json_null(),
        "bound_ns", has_ends ? json_integer(llround(peer->bound_ns)) : json_null(),
        "loss", lag->lossy != NULL,
        "sentence", swl_json_bytes(lag->sentence));
    /* clang-format on */
}

void swl_diagnosis_write_json(const struct swl_diagnosis *diagnosis, struct swl_document *document)
{
    swl_document_list(document, "kinds");
    for (size_t i = 0; i < diagnosis->kinds.count; i++)
        swl_document_row(document, kind_json(&diagnosis->kinds.items[i], diagnosis->idle.lanes));
    swl_document_list(document, "device_time");
    for (size_t i = 0; i < diagnosis->idle.devices.count; i++)
        swl_document_row(document, device_time_json(&diagnosis->idle.devices.items[i]));
    write_values(&diagnosis->usage.values, false, document);
    write_values(&diagnosis->usage.values, true, document);
    swl_document_member(document, "steps", steps_json(&diagnosis->usage.steps));
    swl_document_member(document, "preemption", swl_preemption_json(&diagnosis->preemption));
    swl_document_member(document, "run_ns", json_integer(diagnosis->causes.run_ns));
    swl_document_list(document, "causes");
    for (size_t i = 0; i < diagnosis->causes.all.count; i++)
        swl_document_row(document, cause_json(diagnosis, &diagnosis->causes.all.items[i]));
    swl_document_list(document, "lags");
    for (size_t i = 0; i < SWL_COUNT(diagnosis->lags); i++)
        if (diagnosis->lags[i].verdict != SWL_LAG_NONE)
            swl_document_row(document, lag_json(&diagnosis->lags[i]));
    swl_document_member(document, "finding", swl_json_bytes(diagnosis->finding));
}
