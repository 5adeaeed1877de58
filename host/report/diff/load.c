/* Finds the runs that one side of a diff is made of, and reads each. */
#include "base/folder.h"
#include "input/sniff.h"
#include "report/diff/baseline.h"
#include "report/diff/conditions.h"
#include "report/diff/sample.h"
#include "report/summary/json.h"
#include "report/usage/usage.h"
#include "json/reader.h"

#include <stdio.h>
#include <sys/stat.h>

#define SAMPLED_IN_ALL (1u << 21) /* spans of a side, unless the least for each name is more */
#define MOST_SAMPLED 2048u        /* of one name on one device */
#define LEAST_SAMPLED 32u

static struct swl_change_place saved_place(const json_t *row)
{
    const json_t *rank = json_object_get(row, "rank");
    return (struct swl_change_place){
        json_integer_value(json_is_integer(rank) ? rank : json_object_get(row, "capture")),
        json_integer_value(json_object_get(row, "device"))
    };
}

static int add_saved_row(struct swl_diff *diff, enum swl_side side, const char *path,
                         const json_t *row, bool of_device, struct swl_error *error)
{
    struct swl_figures figures = { 0 };
    const char *category = json_string_value(json_object_get(row, "category"));
    const char *name = json_string_value(json_object_get(row, "name"));
    const char *fault = !category ? "category" : !name ? "name" : swl_figures_read(row, &figures);
    if (fault)
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: a row of its names has no usable '%s'; save it again with `swimlane "
                        "summary --json`",
                        path, fault);
    struct swl_change_name whole = { category, name,
                                     json_string_value(json_object_get(row, "by")) };
    struct swl_change_place place = saved_place(row);
    return swl_diff_add_row(diff, side, whole, of_device ? &place : NULL, &figures, error);
}

static int load_saved(struct swl_diff *diff, enum swl_side side, const char *path,
                      struct swl_error *error)
{
    static const char *const keys[] = { "version",      "conditions", "names",
                                        "device_names", "for_diff",   NULL };
    json_t *saved;
    int rc = swl_json_load_members(path, keys, &saved, error);
    if (rc < 0)
        return rc;
    const json_t *names = json_object_get(saved, "names");
    const json_t *parts = json_object_get(saved, "device_names");
    if (json_number_value(json_object_get(saved, "version")) != SWL_SUMMARY_VERSION ||
        !json_is_array(names))
        rc = swl_fail(error, SWL_ERROR_FORMAT,
                      "%s: this is no summary of version %d; save it again with this `swimlane "
                      "summary --json`",
                      path, SWL_SUMMARY_VERSION);
    else
        rc = swl_diff_add_run(diff, side, path, json_object_get(saved, "conditions"), error);
    for (size_t i = 0; rc == 0 && i < json_array_size(names); i++)
        rc = add_saved_row(diff, side, path, json_array_get(names, i), false, error);
    for (size_t i = 0; rc == 0 && i < json_array_size(parts); i++)
        rc = add_saved_row(diff, side, path, json_array_get(parts, i), true, error);
    if (rc == 0)
        rc = swl_baseline_load(diff, side, path, json_object_get(saved, "for_diff"), error);
    json_decref(saved);
    return rc;
}

static int add_breakdown(struct swl_diff *diff, enum swl_side side,
                         const struct swl_breakdown *breakdown, struct swl_error *error)
{
    struct swl_change_place place = { 0 };
    int rc = 0;
    if (breakdown->device)
        place = swl_change_place_of(breakdown->device);
    for (size_t i = 0; rc == 0 && i < breakdown->names.count; i++) {
        const struct swl_row *row = &breakdown->names.items[i];
        rc = swl_diff_add_row(diff, side, swl_change_name_of(row->label),
                              breakdown->device ? &place : NULL, &row->figures, error);
    }
    return rc;
}

static void note_waits(struct swl_diff *diff, const struct swl_usage *usage)
{
    for (size_t i = 0; i < usage->uses.count; i++) {
        const struct swl_use *use = &usage->uses.items[i];
        if (swl_activity_waits(use->activity))
            swl_diff_note_wait(diff, swl_diff_find(diff, swl_change_name_of(use->label)));
    }
}

static int add_summary(struct swl_diff *diff, enum swl_side side, const struct swl_summary *summary,
                       struct swl_error *error)
{
    const struct swl_timeline *timeline = summary->timeline;
    json_t *conditions = swl_conditions_json(summary);
    int rc = conditions ? swl_diff_add_run(diff, side, timeline->ranks->path, conditions, error)
                        : swl_fail_memory(error);
    json_decref(conditions);
    if (rc == 0)
        rc = add_breakdown(diff, side, &summary->combined, error);
    for (size_t i = 0; rc == 0 && i < summary->devices.count; i++)
        rc = add_breakdown(diff, side, &summary->devices.items[i], error);
    for (size_t i = 0; i < timeline->finding_count; i++)
        if (timeline->findings[i].kind == SWL_FINDING_LOSS ||
            timeline->findings[i].kind == SWL_FINDING_NOTE)
            swl_warn(&diff->warner, "%s", timeline->findings[i].text);
    return rc;
}

static int load_run(struct swl_diff *diff, enum swl_side side, const char *const *paths,
                    size_t count, struct swl_error *error)
{
    struct swl_timeline *timeline;
    struct swl_summary summary = { 0 };
    struct swl_usage usage = { 0 };
    size_t row_count = 0;
    int rc = swl_timeline_open(paths, count, &diff->reading, &timeline, error);
    if (rc < 0)
        return rc;
    if ((rc = swl_usage_gather(timeline, diff->reading.barrier, &summary, &usage, error)) == 0 &&
        (rc = add_summary(diff, side, &summary, error)) == 0)
        note_waits(diff, &usage);
    for (size_t i = 0; i < summary.devices.count; i++)
        row_count += summary.devices.items[i].names.count;
    swl_usage_free(&usage);
    swl_summary_free(&summary);
    size_t share = SAMPLED_IN_ALL / SWL_MAX(row_count, 1);
    if (rc == 0)
        rc = swl_diff_sample(diff, side, timeline,
                             SWL_MIN(SWL_MAX(share, LEAST_SAMPLED), MOST_SAMPLED), error);
    swl_timeline_close(timeline);
    return rc;
}

/* The ranks of one launch make one run. A capture that says it is no such rank is a run alone. */
static bool same_run(const struct swl_capture_meta *one, const struct swl_capture_meta *other)
{
    return one->rank >= 0 && other->rank >= 0 && one->world_size == other->world_size &&
           !strcmp(one->run_id ?: "", other->run_id ?: "");
}

/* Where launches have no ids, a rank's second capture belongs to the second launch, and so on. */
static int load_runs(struct swl_diff *diff, enum swl_side side, const struct swl_timeline *all,
                     struct swl_error *error)
{
    const char **paths = calloc(all->rank_count, sizeof *paths);
    bool *taken = calloc(all->rank_count, sizeof *taken);
    int rc = paths && taken ? 0 : swl_fail_memory(error);
    for (size_t first = 0; rc == 0 && first < all->rank_count; first++) {
        const struct swl_capture_meta *latest = &all->ranks[first].meta;
        size_t count = 0;
        if (taken[first])
            continue;
        paths[count++] = all->ranks[first].path;
        for (size_t i = first + 1; i < all->rank_count; i++) {
            const struct swl_capture_meta *meta = &all->ranks[i].meta;
            if (taken[i] || !same_run(latest, meta) || meta->rank == latest->rank)
                continue;
            taken[i] = true;
            paths[count++] = all->ranks[i].path;
            latest = meta;
        }
        rc = count == all->rank_count ? 1 : load_run(diff, side, paths, count, error);
    }
    free(paths);
    free(taken);
    return rc;
}

static int load_captures(struct swl_diff *diff, enum swl_side side, const char *folder,
                         struct swl_error *error)
{
    const struct swl_timeline_options snapshot = { .separate_hosts = true,
                                                   .tail_only = true,
                                                   .keep_strangers = true };
    struct swl_timeline *all;
    int rc = swl_timeline_open(&folder, 1, &snapshot, &all, error);
    if (rc < 0)
        return rc;
    rc = load_runs(diff, side, all, error);
    for (size_t i = 0; rc == 0 && i < all->finding_count; i++)
        if (all->findings[i].kind == SWL_FINDING_UNREADABLE)
            rc = swl_diff_add_doubt(diff, all->findings[i].text, error);
    swl_timeline_close(all);
    return rc > 0 ? load_run(diff, side, &folder, 1, error) : rc;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Its own captures; failing those, its saved summaries and the folders in it, a run each. */
static int load_folder(struct swl_diff *diff, enum swl_side side, const char *folder,
                       struct swl_error *error)
{
    struct swl_paths members = { 0 };
    size_t before = diff->runs[side];
    int rc = load_captures(diff, side, folder, error);
    if (rc != SWL_ERROR_FORMAT || diff->runs[side] > before)
        return rc;
    struct swl_error none = *error;
    rc = swl_list_folder(folder, &members, error);
    for (size_t i = 0; rc == 0 && i < members.count; i++) {
        if (is_folder(members.items[i]))
            rc = load_captures(diff, side, members.items[i], error);
        else if (swl_form_of(members.items[i]) == SWL_FORM_SUMMARY)
            rc = load_saved(diff, side, members.items[i], error);
    }
    swl_paths_free(&members);
    if (rc < 0 || diff->runs[side] > before)
        return rc;
    *error = none;
    return none.code;
}

int swl_diff_load(struct swl_diff *diff, enum swl_side side, const char *input,
                  struct swl_error *error)
{
    if (is_folder(input))
        return load_folder(diff, side, input, error);
    return swl_form_of(input) == SWL_FORM_SUMMARY ? load_saved(diff, side, input, error)
                                                  : load_run(diff, side, &input, 1, error);
}
