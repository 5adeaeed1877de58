/* The diff as schema/diff.json describes it. */
#include "report/diff/diff.h"
#include "json/writer.h"

#include <math.h>

static json_t *whole_ns(double ns)
{
    return fabs(ns) < 9e18 ? json_integer(llround(ns)) : json_null();
}

static json_t *side_json(const struct swl_change_side *side)
{
    /* clang-format off */
    return json_pack("{so sI sI sI sb}",
        "value_ns", whole_ns(side->ns),
        "runs", (json_int_t)side->readings.count,
        "count", (json_int_t)side->count,
        "unfinished", (json_int_t)side->unfinished,
        "loss", side->lossy);
    /* clang-format on */
}

static json_t *change_json(const struct swl_change *change, bool gated)
{
    const struct swl_change *shown = swl_change_shown(change);
    /* clang-format off */
    return json_pack("{ss ss ss* ss sb so so so so sI so so}",
        "category", change->name.category,
        "name", change->name.text,
        "by", change->name.by,
        "verdict", swl_change_words[change->verdict],
        "doubtful", swl_change_is_doubtful(change, gated),
        "rank", swl_json_integer_if(change->decisive, shown->place.rank),
        "device", swl_json_integer_if(change->decisive, shown->place.device),
        "change_percent", swl_json_number(100 * shown->fraction),
        "noise_ns", whole_ns(shown->noise_ns),
        "pairs", (json_int_t)shown->pairs,
        "old", side_json(&shown->sides[SWL_OLD]),
        "new", side_json(&shown->sides[SWL_NEW]));
    /* clang-format on */
}

void swl_diff_write_json(const struct swl_diff *diff, struct swl_output *output)
{
    static const char *const outcomes[] = { [SWL_DIFF_FINE] = "fine",
                                            [SWL_DIFF_CANNOT_TELL] = "cannot_tell",
                                            [SWL_DIFF_SLOWER] = "slower" };
    struct swl_document document = { .output = output };
    swl_document_member(&document, "outcome", json_string(outcomes[diff->outcome]));
    swl_document_member(&document, "metric", json_string(swl_metric_words[diff->rules.metric]));
    swl_document_member(&document, "fail_above_percent",
                        swl_json_number(diff->gated ? 100 * diff->rules.threshold : NAN));
    swl_document_member(&document, "floor_ns", json_integer(diff->rules.floor_ns));
    if (diff->reading.selection.cycles)
        swl_document_member(&document, "unit", json_string("cycles"));
    swl_document_member(&document, "old_runs", json_integer((json_int_t)diff->runs[SWL_OLD]));
    swl_document_member(&document, "new_runs", json_integer((json_int_t)diff->runs[SWL_NEW]));
    swl_document_list(&document, "names");
    for (size_t i = 0; i < diff->changes.count; i++)
        swl_document_row(&document, change_json(&diff->changes.items[i], diff->gated));
    swl_document_list(&document, "doubts");
    for (size_t i = 0; i < json_array_size(diff->doubts); i++)
        swl_document_row(&document, json_incref(json_array_get(diff->doubts, i)));
    swl_document_list(&document, "warnings");
    for (void *at = json_object_iter(diff->warnings); at;
         at = json_object_iter_next(diff->warnings, at))
        swl_document_row(&document, json_string(json_object_iter_key(at)));
    swl_document_end(&document);
}
