/* Gathers the runs of both sides by name, and comes to one outcome. */
#include "report/diff/diff.h"

#include "base/order.h"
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

/* A saved summary can be narrowed to fewer names, and in no other way. */
static int check_selection(const struct swl_diff *diff, const char *path, const json_t *saved,
                           struct swl_error *error)
{
    static const char *const keys[][2] = {
        { "from_ns", "--from" }, { "to_ns", "--to" }, { "lanes", "--lane" }, { "name", "--name" }
    };
    json_t *wanted = swl_selection_json(&diff->reading.selection);
    if (!wanted)
        return swl_fail_memory(error);
    size_t count = SWL_COUNT(keys) - json_is_null(json_object_get(saved, "name")), at = 0;
    while (at < count &&
           json_equal(json_object_get(saved, keys[at][0]), json_object_get(wanted, keys[at][0])))
        at++;
    json_decref(wanted);
    if (at == count)
        return 0;
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s: this summary was saved with another %s than this diff has; give both the "
                    "same, or compare the captures",
                    path, keys[at][1]);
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

/* The entry of `key`, made with `value` if it is new. Takes over `value`. NULL without memory. */
static void *entry_of(json_t *object, const char *key, json_t *value)
{
    if (json_object_get(object, key))
        json_decref(value);
    else
        json_object_set_new(object, key, value);
    return json_object_iter_at(object, key);
}

static struct swl_change *change_of(struct swl_diff *diff, const char *category, const char *name)
{
    void *outer = entry_of(made(&diff->places, json_object), category, json_object());
    void *inner = entry_of(json_object_iter_value(outer), name,
                           json_integer((json_int_t)diff->changes.count));
    if (!inner)
        return NULL;
    size_t index = (size_t)json_integer_value(json_object_iter_value(inner));
    if (!swl_array_reserve(&diff->changes, index + 1))
        return NULL;
    diff->changes.count = SWL_MAX(diff->changes.count, index + 1);
    struct swl_change *change = &diff->changes.items[index];
    change->category = json_object_iter_key(outer);
    change->name = json_object_iter_key(inner);
    return change;
}

int swl_diff_add_name(struct swl_diff *diff, enum swl_side side, const char *category,
                      const char *name, const struct swl_figures *figures, struct swl_error *error)
{
    const char *glob = diff->reading.selection.name_glob;
    if (glob && fnmatch(glob, name, 0) != 0)
        return 0;
    struct swl_change *change = change_of(diff, category, name);
    return change && swl_change_add(&change->sides[side], diff->rules.metric, figures)
               ? 0
               : swl_fail_memory(error);
}

static double weight_of(const struct swl_change *change)
{
    double fraction = swl_change_fraction(change);
    return isnan(fraction) ? 0 : fabs(fraction);
}

static int worst_first(const void *a, const void *b)
{
    const struct swl_change *one = a, *other = b;
    int order = SWL_ORDER(one->verdict != SWL_CHANGE_SLOWER, other->verdict != SWL_CHANGE_SLOWER);
    if (!order)
        order = SWL_ORDER(swl_change_is_doubtful(other, true), swl_change_is_doubtful(one, true));
    if (!order)
        order = SWL_ORDER(one->verdict, other->verdict);
    if (!order)
        order = SWL_ORDER(weight_of(other), weight_of(one));
    if (!order)
        order = strcmp(one->name, other->name);
    return order ? order : strcmp(one->category, other->category);
}

int swl_diff_judge(struct swl_diff *diff, struct swl_error *error)
{
    for (size_t i = 0; i < diff->changes.count; i++) {
        struct swl_change *change = &diff->changes.items[i];
        if (!swl_change_judge(change, &diff->rules, diff->runs, diff->changes.count))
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
        for (int side = 0; side < SWL_SIDES; side++)
            free(diff->changes.items[i].sides[side].readings.items);
    free(diff->changes.items);
    json_decref(diff->doubts);
    json_decref(diff->places);
    json_decref(diff->conditions);
    json_decref(diff->warnings);
}
