/* The status report, as schema/status.json has it. */
#include "report/info/inventory.h"
#include "report/place.h"
#include "report/status/judge.h"

static json_t *wall_json(int64_t wall_ns)
{
    return wall_ns ? swl_json_i64(wall_ns) : json_null();
}

static json_t *open_json(const struct swl_open_span *open, bool in_cycles)
{
    /* clang-format off */
    return swl_json_join(swl_json_span(&open->id), json_pack("{sI sb so so* so}",
        "depth", (json_int_t)open->depth,
        "keyed", open->keyed,
        "age_ns", swl_json_integer_if(open->age_ns >= 0, open->age_ns),
        "age_cycles", in_cycles ? swl_json_integer_if(open->age_cycles >= 0, open->age_cycles) : NULL,
        "began_wall_ns", wall_json(open->wall_ns)));
    /* clang-format on */
}

static json_t *lane_json(const struct swl_timeline_lane *lane, const struct swl_lane_status *status,
                         bool in_cycles)
{
    json_t *doubtful = json_array();
    for (size_t i = 0; i < status->open.count; i++)
        if (!status->open.items[i].certain)
            doubtful = swl_json_append(doubtful, open_json(&status->open.items[i], in_cycles));
    /* clang-format off */
    return swl_json_join(swl_json_lane(lane), json_pack("{so ss sb so so so sI sI}",
        "name", swl_json_bytes(lane->meta.name),
        "state", swl_lane_condition_word(status->condition),
        "waits", status->waits,
        "silent_ns", swl_json_integer_if(status->silent_ns >= 0, status->silent_ns),
        "last_finished", status->last.track ? swl_json_span(&status->last) : json_null(),
        "last_known_open", doubtful,
        "unknown_open", (json_int_t)status->unknown_begins,
        "lost", (json_int_t)SWL_MIN(lane->markers.lost, (uint64_t)INT64_MAX)));
    /* clang-format on */
}

static json_t *rank_json(const struct swl_rank_status *status, size_t group)
{
    static const char *const runners[] = { "dead", "live", "finished" };
    const struct swl_timeline_rank *rank = status->rank;
    /* clang-format off */
    return swl_json_join(swl_json_capture(rank), json_pack("{sI ss so}",
        "group", (json_int_t)group,
        "runner", runners[status->runner],
        "as_of_wall_ns", wall_json(rank->wall_offset_ns ? rank->last.ns + rank->wall_offset_ns : 0)));
    /* clang-format on */
}

static json_t *places_json(const struct swl_verdict_place *places, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const struct swl_verdict_place *place = &places[i];
        list = swl_json_append(list, place->lane
                                         ? swl_json_lane(place->lane)
                                         : swl_json_join(swl_json_rank(place->rank),
                                                         json_pack("{sn sn}", "device", "lane")));
    }
    return list;
}

json_t *swl_verdict_json(const struct swl_verdict *verdict)
{
    /* clang-format off */
    return json_pack("{ss so so so}",
        "state", swl_verdict_word(verdict->state),
        "culprits", places_json(verdict->culprits.items, verdict->culprits.count),
        "waiting", places_json(verdict->waiting.items, verdict->waiting.count),
        "sentence", swl_json_bytes(verdict->sentence));
    /* clang-format on */
}

void swl_judgement_write_json(const struct swl_judgement *judgement, struct swl_output *output)
{
    const struct swl_status *status = &judgement->status;
    const struct swl_timeline *timeline = status->timeline;
    struct swl_document document = { .output = output };
    swl_document_member(&document, "verdict", swl_verdict_json(&judgement->verdict));
    swl_document_list(&document, "open");
    for (size_t i = 0; i < timeline->lane_count; i++)
        for (size_t j = 0; j < status->lanes[i].open.count; j++)
            if (status->lanes[i].open.items[j].certain)
                swl_document_row(&document, swl_json_join(swl_json_lane(&timeline->lanes[i]),
                                                          open_json(&status->lanes[i].open.items[j],
                                                                    status->options.in_cycles)));
    swl_document_list(&document, "ranks");
    for (size_t i = 0, group = 0; i < timeline->rank_count; i++) {
        group += i && status->ranks[i].group_first != status->ranks[i - 1].group_first;
        swl_document_row(&document, rank_json(&status->ranks[i], group));
    }
    swl_document_list(&document, "lanes");
    for (size_t i = 0; i < timeline->lane_count; i++)
        swl_document_row(&document, lane_json(&timeline->lanes[i], &status->lanes[i],
                                              status->options.in_cycles));
    swl_document_member(&document, "missing_ranks", swl_missing_ranks_json(timeline));
    swl_document_member(&document, "findings", swl_findings_json(timeline));
    swl_document_end(&document);
}
