#include "timeline/aside.h"
#include "timeline/axis/cycles.h"
#include "timeline/doubts/findings.h"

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

static int place_rank(struct swl_model *model, size_t rank_index, struct swl_error *error)
{
    int rc = swl_clocks_solve(model, rank_index, error);
    return rc < 0 ? rc : swl_extents_measure(model, rank_index, error);
}

static int build(struct swl_model *model, struct swl_error *error)
{
    int rc;
    model->labels.category_glob = model->shown.selection.category_glob;
    model->labels.without_rates = model->shown.selection.cycles;
    swl_labels_start(&model->labels, model->shown.selection.name_glob, &model->shown.label_count,
                     &model->shown.category_count);
    if ((rc = give_title(model, error)) < 0 ||
        (rc = swl_ranks_gather(model, model->single_file, error)) < 0 ||
        (rc = name_functions(model, error)) < 0 || (rc = swl_tracks_build(model, error)) < 0 ||
        (rc = swl_cycles_check(model, error)) < 0)
        return rc;
    if ((rc = swl_asides_each_rank(model, place_rank, error)) < 0 ||
        (rc = swl_axis_choose(model, error)) < 0)
        return rc;
    swl_window_choose(model);
    if ((rc = swl_step_window_choose(model, error)) < 0)
        return rc;
    swl_doubts_gather(model);
    return model->findings_lost ? swl_fail_memory(error) : 0;
}

/* Takes the model, whose inputs are open. */
static int start(struct swl_model *model, const struct swl_timeline_options *options,
                 struct swl_timeline **out, struct swl_error *error)
{
    model->options = *options;
    model->options.tail_only &= !options->barrier; /* barriers lie all over a capture */
    model->shown.selection = options->selection;
    int rc = build(model, error);
    swl_model_progress(model, model->total_bytes);
    if (rc < 0)
        swl_timeline_close(&model->shown);
    else
        *out = &model->shown;
    return rc;
}

int swl_timeline_open(const char *const *inputs, size_t input_count,
                      const struct swl_timeline_options *options, struct swl_timeline **out,
                      struct swl_error *error)
{
    struct swl_model *model = calloc(1, sizeof *model);
    if (!model)
        return swl_fail_memory(error);
    model->single_file = is_single_file(inputs, input_count);
    int rc = swl_inputs_open(inputs, input_count, &model->inputs, error);
    if (rc < 0)
        swl_timeline_close(&model->shown);
    return rc < 0 ? rc : start(model, options, out, error);
}

int swl_timeline_reopen(const struct swl_timeline *timeline, struct swl_timeline_options options,
                        struct swl_timeline **out, struct swl_error *error)
{
    const struct swl_model *first = (const struct swl_model *)timeline;
    struct swl_model *model = calloc(1, sizeof *model);
    if (!model)
        return swl_fail_memory(error);
    model->inputs = first->inputs;
    model->single_file = first->single_file;
    model->borrows_inputs = true;
    options.elf = first->options.elf;
    return start(model, &options, out, error);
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
    if (!model->borrows_inputs)
        swl_inputs_close(model->inputs);
    free(model);
}
