#include "report/place.h"
#include "report/preemption/preemption.h"

static json_t *holder_json(const struct swl_holder *holder)
{
    static const char *const kinds[] = {
        [SWL_HOLDER_NONE] = "none",
        [SWL_HOLDER_THREAD] = "thread",
        [SWL_HOLDER_INTERRUPT] = "interrupt",
        [SWL_HOLDER_UNKNOWN] = "unknown",
    };
    return json_pack("{ss so so}", "kind", kinds[holder->kind], "name",
                     swl_json_bytes(holder->name), "lane",
                     swl_json_integer_if(holder->lane, holder->lane ? holder->lane->meta.lane : 0));
}

/* clang-format off */
static json_t *share_json(const struct swl_share *share)
{
    return swl_json_join(swl_json_device(share->device), json_pack("{sI so sI sI so}",
        "core", (json_int_t)share->core,
        "holder", holder_json(&share->holder),
        "turns", (json_int_t)share->turns,
        "on_core_ns", (json_int_t)share->on_core_ns,
        "share", swl_json_number((double)share->on_core_ns / (double)share->core_ns)));
}

static json_t *taking_json(const struct swl_taking *taking)
{
    return swl_json_join(swl_json_lane(taking->victim), json_pack("{so so sI sI}",
        "lane_name", swl_json_bytes(taking->victim->meta.name),
        "by", holder_json(&taking->by),
        "count", (json_int_t)taking->count,
        "taken_ns", (json_int_t)taking->ns));
}

static json_t *name_json(const struct swl_name_on_core *name)
{
    return json_pack("{ss ss sI sI sI sI sI}",
        "category", name->label->category,
        "name", name->label->text,
        "count", (json_int_t)name->count,
        "preempted", (json_int_t)name->preempted,
        "length_ns", (json_int_t)name->length_ns,
        "on_core_ns", (json_int_t)name->on_core_ns,
        "max_off_core_ns", (json_int_t)name->most_off_core_ns);
}
/* clang-format on */

json_t *swl_preemption_json(const struct swl_preemption *preemption)
{
    if (!preemption->shares.count)
        return json_null();
    json_t *shares = json_array(), *takings = json_array(), *names = json_array();
    for (size_t i = 0; i < preemption->shares.count; i++)
        shares = swl_json_append(shares, share_json(&preemption->shares.items[i]));
    for (size_t i = 0; i < preemption->takings.count; i++)
        takings = swl_json_append(takings, taking_json(&preemption->takings.items[i]));
    for (size_t i = 0; i < preemption->names.count; i++)
        names = swl_json_append(names, name_json(&preemption->names.items[i]));
    return json_pack("{so so so}", "shares", shares, "preempted", takings, "names", names);
}
