/* Gathers the runs of both sides by name, and comes to one outcome. */
#include "report/diff/diff.h"

#include "base/order.h"
#include "base/text_map.h"
#include "report/diff/conditions.h"
#include "report/place.h"

#include <fnmatch.h>
#include <math.h>

/* `*object` is made when it is first needed. NULL when memory is out. */
static json_t *made(json_t **object, json_t *(*make)(void))
{
    return *object ? *object : (*object = make());
}

int swl_diff_add_doubt(struct swl_diff *diff, const char *sentence, struct swl_error *error)
{
    return json_array_append_new(made(&diff->doubts, json_array), swl_json_bytes(sentence)) < 0
               ? swl_fail_memory(error)
               : 0;
}

static void warn_once(struct swl_diff *diff, struct swl_phrase warning)
{
    if (json_object_get(diff->warnings, warning.text))
        return;
    json_object_set_new(made(&diff->warnings, json_object), warning.text, json_true());
    swl_warn(&diff->warner, "%s", warning.text);
}

static void warn_if_different(struct swl_diff *diff, const char *what, const json_t *first,
                              const json_t *own)
{
    const char *one = json_string_value(first), *other = json_string_value(own);
    if (one != other && !json_equal(first, own))
        warn_once(diff, swl_phrase("%s differs between the runs: %s, and %s", what,
                                   one ? one : "none", other ? other : "none"));
}

static void compare_conditions(struct swl_diff *diff, const json_t *own)
{
    const json_t *first = diff->conditions;
    json_t *labels[] = { json_object_get(first, "labels"), json_object_get(own, "labels") };
    for (size_t i = 0; i < SWL_COUNT(labels); i++) {
        for (void *at = json_object_iter(labels[i]); at;
             at = json_object_iter_next(labels[i], at)) {
            const char *key = json_object_iter_key(at);
            warn_if_different(diff, swl_phrase("the label '%s'", key).text,
                              json_object_get(labels[0], key), json_object_get(labels[1], key));
        }
    }
    warn_if_different(diff, "the publishing mode, and so a marker's cost,",
                      json_object_get(first, "publishing"), json_object_get(own, "publishing"));
    warn_if_different(diff, "--categories", json_object_get(first, "categories"),
                      json_object_get(own, "categories"));
    if (json_is_true(json_object_get(own, "blocked")))
        warn_once(diff, swl_phrase("lanes waited for room in their rings, and the spans around "
                                   "those waits include them; record with a larger ring"));
}

/* A saved summary can be narrowed to fewer names or categories, and in no other way. */
static int check_selection(const struct swl_diff *diff, const char *path, const json_t *saved,
                           struct swl_error *error)
{
    static const struct {
        const char *key, *option;
        bool narrows;
    } choices[] = {
        { "from_ns", "--from", false },   { "to_ns", "--to", false },
        { "lanes", "--lane", false },     { "ranks", "--rank", false },
        { "devices", "--device", false }, { "steps", "--steps", false },
        { "step", "--step", false },      { "by", "--by", false },
        { "name", "--name", true },       { "category", "--category", true },
        { "unit", "--unit", false },
    };
    json_t *wanted = swl_selection_json(&diff->reading.selection);
    if (!wanted)
        return swl_fail_memory(error);
    size_t at = 0;
    for (; at < SWL_COUNT(choices); at++) {
        const json_t *own = json_object_get(saved, choices[at].key) ?: json_null();
        if (!(choices[at].narrows && json_is_null(own)) &&
            !json_equal(own, json_object_get(wanted, choices[at].key) ?: json_null()))
            break;
    }
    json_decref(wanted);
    if (at == SWL_COUNT(choices))
        return 0;
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s: this summary was saved with another %s than this diff has; give both the "
                    "same, or compare the captures",
                    path, choices[at].option);
}

int swl_diff_add_run(struct swl_diff *diff, enum swl_side side, const char *path,
                     json_t *conditions, struct swl_error *error)
{
    json_t *selection, *doubts;
    json_int_t step_ns;
    json_error_t problem;
    if (json_unpack_ex(conditions, &problem, 0, "{so so sI}", "selection", &selection, "doubts",
                       &doubts, "step_ns", &step_ns) < 0)
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: its conditions are not a summary's (%s); save it again", path,
                        problem.text);
    int rc = check_selection(diff, path, selection, error);
    for (size_t i = 0; rc == 0 && i < json_array_size(doubts); i++)
        if (json_is_string(json_array_get(doubts, i)))
            rc = swl_diff_add_doubt(diff, json_string_value(json_array_get(doubts, i)), error);
    if (rc < 0)
        return rc;
    if (!diff->conditions)
        diff->conditions = json_incref(conditions);
    compare_conditions(diff, conditions);
    diff->rules.step_ns = SWL_MAX(diff->rules.step_ns, step_ns);
    diff->runs[side]++;
    return 0;
}

static uint64_t hash_of(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

static uint64_t qualifier_of(struct swl_change_name name)
{
    return hash_of(name.by, hash_of(name.category, 0));
}

struct swl_change *swl_diff_find(const struct swl_diff *diff, struct swl_change_name name)
{
    uint32_t index = swl_map_get_text(&diff->by_name, name.text, qualifier_of(name));
    return index == SWL_MAP_NONE ? NULL : &diff->changes.items[index];
}

static uint64_t key_of(struct swl_change_place place)
{
    return (uint64_t)place.rank << 32 | (uint32_t)place.device;
}

struct swl_change *swl_diff_find_part(const struct swl_diff *diff, const struct swl_change *change,
                                      struct swl_change_place place)
{
    uint32_t index =
        swl_map_get(&diff->by_place, (uint64_t)(change - diff->changes.items), key_of(place));
    return index == SWL_MAP_NONE ? NULL : &change->parts.items[index];
}

/* Replaces a text by a copy that lasts as long as the diff. */
static bool keep(struct swl_diff *diff, const char **text)
{
    char **copy = *text ? swl_array_push(&diff->texts) : NULL;
    return !*text || (copy && (*text = *copy = strdup(*text)));
}

static struct swl_change *add_change(struct swl_diff *diff, struct swl_change_name name)
{
    uint32_t index = (uint32_t)diff->changes.count;
    uint32_t first = swl_map_get_text(&diff->by_text, name.text, 0);
    struct swl_change *change = swl_array_push(&diff->changes);
    if (!change || !keep(diff, &name.category) || !keep(diff, &name.text) ||
        !keep(diff, &name.by) ||
        !swl_map_put_text(&diff->by_name, name.text, qualifier_of(name), index) ||
        (first == SWL_MAP_NONE && !swl_map_put_text(&diff->by_text, name.text, 0, index)))
        return NULL;
    if (first != SWL_MAP_NONE &&
        strcmp(diff->changes.items[first].name.category, name.category) != 0)
        diff->changes.items[first].shares_text = true;
    change->name = name;
    change->waits = !strcmp(name.category, "wait"); /* all that an older summary tells */
    return change;
}

static struct swl_change *add_part(struct swl_diff *diff, struct swl_change *change,
                                   struct swl_change_place place)
{
    struct swl_change *part = swl_array_push(&change->parts);
    if (!part || !swl_map_put(&diff->by_place, (uint64_t)(change - diff->changes.items),
                              key_of(place), (uint32_t)change->parts.count - 1))
        return NULL;
    part->place = place;
    diff->several_ranks |= place.rank != change->parts.items->place.rank;
    diff->several_devices |= place.device != change->parts.items->place.device;
    return part;
}

static bool matches(const char *glob, const char *text)
{
    return !glob || fnmatch(glob, text, 0) == 0;
}

int swl_diff_add_row(struct swl_diff *diff, enum swl_side side, struct swl_change_name name,
                     const struct swl_change_place *place, const struct swl_figures *figures,
                     struct swl_error *error)
{
    const struct swl_selection *selection = &diff->reading.selection;
    struct swl_change *change = swl_diff_find(diff, name);
    if (!matches(selection->name_glob, name.text) ||
        !matches(selection->category_glob, name.category) || (place && !change))
        return 0;
    if (place)
        change = swl_diff_find_part(diff, change, *place) ?: add_part(diff, change, *place);
    else if (!change)
        change = add_change(diff, name);
    return change && swl_change_add(&change->sides[side], diff->rules.metric, figures)
               ? 0
               : swl_fail_memory(error);
}

/* A name that is compared alone has no work to answer for it, and so is not excused. */
void swl_diff_note_wait(const struct swl_diff *diff, struct swl_change *change)
{
    if (change)
        change->waits |= diff->changes.count > 1;
}

static double weight_of(const struct swl_change *change)
{
    double fraction = swl_change_shown(change)->fraction;
    return isnan(fraction) ? 0 : fabs(fraction);
}

/* A wait grows because some work did, so that work comes first. */
static int worst_first(const void *a, const void *b)
{
    const struct swl_change *one = a, *other = b;
    int order = SWL_ORDER(one->verdict != SWL_CHANGE_SLOWER, other->verdict != SWL_CHANGE_SLOWER);
    if (!order && one->verdict == SWL_CHANGE_SLOWER)
        order = SWL_ORDER(one->waits, other->waits);
    /* The outcome's sentence names the first, so those in doubt even without a gate lead. */
    if (!order)
        order = SWL_ORDER(swl_change_is_doubtful(other, false), swl_change_is_doubtful(one, false));
    if (!order)
        order = SWL_ORDER(swl_change_is_doubtful(other, true), swl_change_is_doubtful(one, true));
    if (!order)
        order = SWL_ORDER(one->verdict, other->verdict);
    if (!order)
        order = SWL_ORDER(weight_of(other), weight_of(one));
    if (!order)
        order = strcmp(one->name.text, other->name.text);
    if (!order)
        order = strcmp(one->name.category, other->name.category);
    return order ? order : strverscmp(one->name.by ?: "", other->name.by ?: "");
}

int swl_diff_judge(struct swl_diff *diff, struct swl_error *error)
{
    const struct swl_change_company company = { { diff->runs[SWL_OLD], diff->runs[SWL_NEW] },
                                                diff->changes.count,
                                                diff->by_place.count };
    for (size_t i = 0; i < diff->changes.count; i++) {
        struct swl_change *change = &diff->changes.items[i];
        change->shares_text =
            diff->changes.items[swl_map_get_text(&diff->by_text, change->name.text, 0)].shares_text;
        if (!swl_change_judge(change, &diff->rules, &company))
            return swl_fail_memory(error);
        diff->verdicts[change->verdict]++;
        diff->doubtful += swl_change_is_doubtful(change, diff->gated);
    }
    swl_array_sort(&diff->changes, worst_first);
    if (diff->verdicts[SWL_CHANGE_NEW] == diff->changes.count &&
        swl_diff_add_doubt(diff, "the old side has no span among those selected", error) < 0)
        return error->code;
    if (diff->gated && diff->verdicts[SWL_CHANGE_SLOWER])
        diff->outcome = SWL_DIFF_SLOWER;
    else if (diff->doubtful || json_array_size(diff->doubts))
        diff->outcome = SWL_DIFF_CANNOT_TELL;
    return 0;
}

void swl_diff_free(struct swl_diff *diff)
{
    for (size_t i = 0; i < diff->changes.count; i++)
        swl_change_free(&diff->changes.items[i]);
    free(diff->changes.items);
    for (size_t i = 0; i < diff->texts.count; i++)
        free(diff->texts.items[i]);
    free(diff->texts.items);
    swl_map_free(&diff->by_name);
    swl_map_free(&diff->by_text);
    swl_map_free(&diff->by_place);
    json_decref(diff->doubts);
    json_decref(diff->conditions);
    json_decref(diff->warnings);
}
