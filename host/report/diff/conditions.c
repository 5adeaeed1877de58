#include "report/diff/conditions.h"

#include "base/order.h"
#include "capture/format.h"
#include "report/place.h"

static int lowest_first(const void *a, const void *b)
{
    return SWL_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Sorted and without repeats, so that equal selections are equal JSON. */
static json_t *lanes_json(const struct swl_selection *selection)
{
    uint32_t *lanes = calloc(selection->lane_count + 1, sizeof *lanes);
    if (!lanes)
        return NULL;
    for (size_t i = 0; i < selection->lane_count; i++)
        lanes[i] = selection->lanes[i];
    qsort(lanes, selection->lane_count, sizeof *lanes, lowest_first);
    json_t *list = json_array();
    for (size_t i = 0; i < selection->lane_count; i++)
        if (!i || lanes[i] != lanes[i - 1])
            list = swl_json_append(list, json_integer(lanes[i]));
    free(lanes);
    return list;
}

static json_t *ranges_json(struct swl_ranges ranges)
{
    json_t *list = ranges.count ? json_array() : NULL;
    for (size_t i = 0; i < ranges.count; i++)
        list = swl_json_append(list, json_pack("[II]", (json_int_t)ranges.items[i].first,
                                               (json_int_t)ranges.items[i].last));
    return list;
}

static json_t *steps_json(const struct swl_selection *selection)
{
    if (!selection->has_steps)
        return NULL;
    return json_pack("[oo]", swl_json_u64(selection->first_step),
                     selection->end_step == UINT64_MAX ? json_null()
                                                       : swl_json_u64(selection->end_step));
}

static json_t *given_json(const char *text)
{
    return text ? swl_json_bytes(text) : NULL;
}

/* Members after the first four are there only if they select, as in a baseline saved without them.
 */
json_t *swl_selection_json(const struct swl_selection *selection)
{
    /* clang-format off */
    return json_pack("{so so so so so* so* so* so* so* so* ss*}",
        "from_ns", swl_json_integer_if(selection->has_from, selection->from_ns),
        "to_ns", swl_json_integer_if(selection->has_to, selection->to_ns),
        "lanes", lanes_json(selection),
        "name", swl_json_bytes(selection->name_glob),
        "category", given_json(selection->category_glob),
        "ranks", ranges_json(selection->ranks),
        "devices", ranges_json(selection->devices),
        "step", given_json(selection->has_steps ? selection->step : NULL),
        "steps", steps_json(selection),
        "by", given_json(selection->by),
        "unit", selection->cycles ? "cycles" : NULL);
    /* clang-format on */
}

static json_t *add_doubts_of_rank(json_t *doubts, const struct swl_timeline_rank *rank)
{
    if (rank->complete && rank->end.job_status > 0) {
        struct swl_phrase doubt =
            swl_phrase("%s: the job failed with status %d", rank->path, rank->end.job_status);
        doubts = swl_json_append(doubts, swl_json_bytes(doubt.text));
    }
    for (size_t i = 0; i < rank->device_count; i++) {
        if (rank->devices[i].vanished) {
            struct swl_phrase doubt =
                swl_phrase("%s: device %u vanished", rank->path, rank->devices[i].meta.device);
            doubts = swl_json_append(doubts, swl_json_bytes(doubt.text));
        }
    }
    return doubts;
}

/* Loss is no doubt about the whole run: it is charged to the names that it may have hit. */
static json_t *doubts_json(const struct swl_timeline *timeline)
{
    json_t *doubts = json_array();
    for (size_t i = 0; i < timeline->rank_count; i++)
        doubts = add_doubts_of_rank(doubts, &timeline->ranks[i]);
    for (size_t i = 0; i < timeline->finding_count; i++) {
        const struct swl_finding *finding = &timeline->findings[i];
        if (finding->kind != SWL_FINDING_LOSS && finding->kind != SWL_FINDING_NOTE)
            doubts = swl_json_append(doubts, swl_json_bytes(finding->text));
    }
    return doubts;
}

json_t *swl_conditions_json(const struct swl_summary *summary)
{
    const struct swl_timeline *timeline = summary->timeline;
    const struct swl_capture_meta *meta = &timeline->ranks[0].meta;
    size_t batched = 0;
    int64_t step_ns = 1;
    for (size_t i = 0; i < summary->lanes.count; i++) {
        const struct swl_timeline_lane *lane = summary->lanes.items[i].lane;
        batched += (lane->flags & SWL_LANE_BATCHED) != 0;
        for (size_t t = 0; t < lane->track_count; t++)
            step_ns = SWL_MAX(step_ns, swl_step_ns(&lane->tracks[t]));
    }
    const char *publishing = !batched                          ? "eager"
                             : batched == summary->lanes.count ? "batched"
                                                               : "mixed";
    return json_pack("{so so ss sb sI so so}", "labels",
                     meta->labels ? json_deep_copy(meta->labels) : json_object(), "categories",
                     swl_json_bytes(meta->categories), "publishing", publishing, "blocked",
                     summary->combined.time.blocked_ns > 0, "step_ns", (json_int_t)step_ns,
                     "selection", swl_selection_json(&timeline->selection), "doubts",
                     doubts_json(timeline));
}
