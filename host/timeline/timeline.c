#include "timeline/axis/cycles.h"
#include "timeline/doubts/findings.h"
#include "timeline/links/links.h"
#include "timeline/selection/step.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool is_single_file(const char *const *inputs, size_t input_count)
{
    struct stat status;
    return input_count == 1 && (stat(inputs[0], &status) || !S_ISDIR(status.st_mode));
}

static int give_title(struct swl_model *model, struct swl_error *error)
{
    struct swl_input *input = model->inputs->captures.items;
    if (!model->options.title || model->inputs->captures.count != 1)
        return 0;
    free(input->path);
    return (input->path = strdup(model->options.title)) ? 0 : swl_fail_memory(error);
}

static int name_functions(struct swl_model *model, struct swl_error *error)
{
    swl_symbols symbols = { 0 };
    int rc = model->options.elf ? swl_elf_symbols(model->options.elf, &symbols, error) : 0;
    for (size_t i = 0; rc == 0 && symbols.count && i < model->sources.count; i++)
        if (!swl_catalog_resolve(model->sources.items[i].catalog, &symbols))
            rc = swl_fail_memory(error);
    swl_symbols_free(&symbols);
    return rc;
}

static int build(struct swl_model *model, const char *const *inputs, size_t input_count,
                 struct swl_error *error)
{
    int rc;
    model->labels.category_glob = model->shown.selection.category_glob;
    model->labels.without_rates = model->shown.selection.cycles;
    if (!swl_labels_start(&model->labels, model->shown.selection.name_glob,
                          &model->shown.label_count, &model->shown.category_count))
        return swl_fail_memory(error);
    if ((rc = swl_inputs_open(inputs, input_count, &model->inputs, error)) < 0 ||
        (rc = give_title(model, error)) < 0 ||
        (rc = swl_ranks_gather(model, is_single_file(inputs, input_count), error)) < 0 ||
        (rc = name_functions(model, error)) < 0 || (rc = swl_tracks_build(model, error)) < 0 ||
        (rc = swl_cycles_check(model, error)) < 0)
        return rc;
    for (size_t i = 0; i < model->shown.rank_count; i++)
        if ((rc = swl_clocks_solve(model, i, error)) < 0 ||
            (rc = swl_extents_measure(model, i, error)) < 0)
            return rc;
    if ((rc = swl_axis_choose(model, error)) < 0)
        return rc;
    swl_window_choose(model);
    if ((rc = swl_step_window_choose(model, error)) < 0)
        return rc;
    swl_doubts_gather(model);
    return model->findings_lost ? swl_fail_memory(error) : 0;
}

int swl_timeline_open(const char *const *inputs, size_t input_count,
                      const struct swl_timeline_options *options, struct swl_timeline **out,
                      struct swl_error *error)
{
    struct swl_model *model = calloc(1, sizeof *model);
    if (!model)
        return swl_fail_memory(error);
    model->options = *options;
    model->options.tail_only &= !options->barrier; /* barriers lie all over a capture */
    model->shown.selection = options->selection;
    int rc = build(model, inputs, input_count, error);
    swl_model_progress(model, model->total_bytes);
    if (rc < 0)
        swl_timeline_close(&model->shown);
    else
        *out = &model->shown;
    return rc;
}

static int walk_rank(struct swl_pass *pass)
{
    const struct swl_rank_source *source = &pass->model->sources.items[pass->rank_index];
    struct swl_halves shared = { 0 };
    struct swl_links links = { 0 };
    int rc = source->has_shared ? swl_shared_gather(&shared, pass) : 0;
    if (rc >= 0 && pass->visitor->wants_links)
        rc = swl_links_resolve(&links, pass, &shared);
    pass->annotate = links.ends.count ? swl_links_attach : NULL;
    pass->notes = &links;
    if (rc >= 0 && (rc = swl_pass_run(pass)) >= 0)
        rc = swl_shared_deliver(&shared, pass);
    pass->notes = NULL;
    swl_links_free(&links);
    swl_halves_free(&shared);
    return rc;
}

static int walk_ranks(struct swl_model *model, const struct swl_visitor *visitor,
                      struct swl_error *error)
{
    struct swl_pass pass = { .model = model, .visitor = visitor, .error = error, .reports = true };
    for (; pass.rank_index < model->shown.rank_count; pass.rank_index++) {
        const struct swl_rank_source *source = &model->sources.items[pass.rank_index];
        int rc = walk_rank(&pass);
        if (rc >= 0 && visitor->rank_done)
            rc = visitor->rank_done(visitor->context, pass.rank_index);
        if (rc < 0)
            return rc;
        pass.earlier_bytes += source->bytes;
    }
    return 0;
}

static void note_unmet(struct swl_model *model, const char *option, const char *name)
{
    size_t i = 0;
    while (name && i < model->labels.all.count && !swl_names_step(model->labels.all.items[i], name))
        i++;
    if (name && i == model->labels.all.count)
        swl_find(model, SWL_FINDING_NOTE,
                 "%s: no span in the selection is named '%s'; `swimlane summary` lists the names",
                 option, name);
}

static void note_unmatched(struct swl_model *model)
{
    const struct swl_selection *selection = &model->shown.selection;
    if (selection->category_glob && !model->labels.any_matches)
        swl_find(model, SWL_FINDING_NOTE,
                 "no name in the selection has a category that matches '%s'; `swimlane summary "
                 "--all` lists the categories",
                 selection->category_glob);
    else if (selection->name_glob && !model->labels.any_matches)
        swl_find(model, SWL_FINDING_NOTE,
                 "no name in the selection matches '%s'; `swimlane summary` lists the names",
                 selection->name_glob);
    note_unmet(model, "--step", selection->step);
    note_unmet(model, "--barrier", model->options.barrier);
    if (selection->by && !model->labels.variant_count && model->labels.any_matches)
        swl_find(model, SWL_FINDING_NOTE,
                 "--by: no span in the selection has the argument '%s'; `swimlane summary --all` "
                 "lists the arguments",
                 selection->by);
}

void swl_timeline_select_names(struct swl_timeline *timeline, bool selects)
{
    swl_labels_select(&((struct swl_model *)timeline)->labels, selects);
}

int swl_timeline_walk(struct swl_timeline *timeline, const struct swl_visitor *visitor,
                      struct swl_error *error)
{
    struct swl_model *model = (struct swl_model *)timeline;
    for (size_t i = 0; i < model->epoch_count; i++)
        model->epochs[i].steps_back = model->epochs[i].ambiguous_stamps = 0;
    int rc = walk_ranks(model, visitor, error);
    swl_model_progress(model, model->total_bytes);
    if (rc == 0)
        swl_doubts_after_walk(model);
    if (rc == 0)
        note_unmatched(model);
    return rc == 0 && model->findings_lost ? swl_fail_memory(error) : rc;
}

int swl_timeline_require_times(const struct swl_timeline *timeline, struct swl_error *error)
{
    for (size_t i = 0; i < timeline->track_count; i++) {
        const struct swl_timeline_lane *lane = timeline->tracks[i].lane;
        if (lane->selected && !timeline->tracks[i].timed)
            return swl_fail(
                error, SWL_ERROR_REFUSED,
                "%s: the counter of device %" PRIu32
                " declares no rate and none could be measured, so its ticks are no "
                "times; give --unit cycles, export them as csv or json, or declare the rate in "
                "swl_device_start() and record again",
                lane->device->rank->path, lane->meta.device);
    }
    return 0;
}

const char *swl_span_state_name(enum swl_span_state state)
{
    static const char *const names[] = {
        [SWL_SPAN_CLOSED] = "closed",
        [SWL_SPAN_OPEN] = "open",
        [SWL_SPAN_CUT] = "cut",
        [SWL_SPAN_PARTIAL] = "partial",
        [SWL_SPAN_UNCERTAIN] = "uncertain",
        [SWL_SPAN_AMBIGUOUS] = "ambiguous",
    };
    return names[state];
}

static void free_clocks(struct swl_model *model)
{
    for (size_t i = 0; i < model->epoch_count; i++) {
        for (size_t j = 0; j < model->epochs[i].clock_count; j++)
            swl_clock_close(model->epochs[i].clocks[j]);
        free(model->epochs[i].clocks);
    }
    for (size_t i = 0; i < model->shown.track_count; i++)
        free(model->trails[i].own_clock);
    for (size_t i = 0; i < model->hosts.count; i++)
        swl_join_close(model->hosts.items[i].join);
    free(model->hosts.items);
}

void swl_timeline_close(struct swl_timeline *timeline)
{
    struct swl_model *model = (struct swl_model *)timeline;
    if (!model)
        return;
    free_clocks(model);
    for (size_t i = 0; i < model->sources.count; i++) {
        swl_catalog_close(model->sources.items[i].catalog);
        free(model->sources.items[i].surveys.items);
    }
    free(model->sources.items);
    free(model->missing_ranks.items);
    free(model->ranks);
    free(model->devices);
    free(model->epochs);
    free(model->epoch_extents);
    free(model->lanes);
    free(model->tracks);
    free(model->trails);
    swl_labels_free(&model->labels);
    swl_findings_free(model);
    swl_inputs_close(model->inputs);
    free(model);
}
