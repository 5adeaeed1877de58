/* Turns --steps into a window on each track. */
#include "timeline/doubts/findings.h"
#include "timeline/pass.h"
#include "timeline/selection/step.h"

#include <inttypes.h>
#include <stdlib.h>

struct track_steps {
    struct swl_step_counter counter;
    struct swl_extent wanted; /* what the selected steps cover */
    bool any;
};

struct search {
    const struct swl_selection *selection;
    struct track_steps *tracks;
    uint64_t least, most; /* of all numbers */
};

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct search *search = context;
    const struct swl_selection *selection = search->selection;
    struct swl_step_counter *counter = &search->tracks[span->track->lane->tracks->index].counter;
    struct track_steps *track = &search->tracks[span->track->index];
    uint64_t number;
    (void)opened;
    if (span->kind > SWL_SPAN_KEYED || !swl_names_step(span->label, selection->step) ||
        !swl_number_step(counter, span, &number))
        return 0;
    track->any = true;
    search->least = SWL_MIN(search->least, number);
    search->most = SWL_MAX(search->most, number);
    if (number >= selection->first_step && number < selection->end_step)
        swl_extent_widen(&track->wanted, span->begin.ns, span->end.ns);
    return 0;
}

static int on_hole(void *context, const struct swl_hole *hole)
{
    ((struct search *)context)->tracks[hole->track->lane->tracks->index].counter.lost = true;
    return 0;
}

/* A track follows its own steps, or else all that are on its clock. */
static void narrow_rank(struct swl_model *model, const struct swl_rank_source *source,
                        const struct track_steps *steps, struct swl_extent *of_epochs)
{
    const size_t first = source->first_track, end = first + source->track_count;
    struct swl_extent placed = { INT64_MAX, INT64_MIN };
    for (size_t i = first; i < end; i++)
        swl_extent_widen(
            model->tracks[i].placed ? &placed : &of_epochs[model->tracks[i].epoch - model->epochs],
            steps[i].wanted.begin_ns, steps[i].wanted.end_ns);
    for (size_t i = first; i < end; i++) {
        const struct swl_track *track = &model->tracks[i];
        struct swl_trail *trail = &model->trails[i];
        struct swl_extent wanted = steps[i].any    ? steps[i].wanted
                                   : track->placed ? placed
                                                   : of_epochs[track->epoch - model->epochs];
        trail->from_ns = SWL_MAX(trail->from_ns, wanted.begin_ns);
        if (model->shown.selection.end_step != UINT64_MAX)
            trail->to_ns = SWL_MIN(trail->to_ns, wanted.end_ns);
        if (trail->to_ns < trail->from_ns || wanted.end_ns < wanted.begin_ns)
            trail->from_ns = INT64_MAX, trail->to_ns = INT64_MIN;
    }
}

static int search_ranks(struct swl_model *model, struct search *search,
                        struct swl_extent *of_epochs, struct swl_error *error)
{
    const struct swl_selection *selection = search->selection;
    struct swl_visitor visitor = { search, .span = on_span, .hole = on_hole };
    for (size_t i = 0; i < model->shown.track_count; i++)
        search->tracks[i].wanted = (struct swl_extent){ INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < model->epoch_count; i++)
        of_epochs[i] = (struct swl_extent){ INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < model->shown.rank_count; i++) {
        int rc = swl_pass_run(&(struct swl_pass){ model, i, &visitor, error, .unfiltered = true });
        if (rc < 0)
            return rc;
        narrow_rank(model, &model->sources.items[i], search->tracks, of_epochs);
    }
    if (search->least > search->most)
        return swl_fail(
            error, SWL_ERROR_ARGUMENT,
            "--steps: no span is named '%s'; name the span of one iteration with --step",
            selection->step ?: "step");
    if (selection->first_step > search->most || selection->end_step <= search->least)
        swl_find(model, SWL_FINDING_NOTE,
                 "--steps selects nothing, since the steps run from %" PRIu64 " to %" PRIu64,
                 search->least, search->most);
    return 0;
}

int swl_step_window_choose(struct swl_model *model, struct swl_error *error)
{
    if (!model->shown.selection.has_steps)
        return 0;
    struct search search = { &model->shown.selection,
                             calloc(model->shown.track_count + 1, sizeof *search.tracks),
                             UINT64_MAX, 0 };
    struct swl_extent *of_epochs = calloc(model->epoch_count + 1, sizeof *of_epochs);
    int rc = search.tracks && of_epochs ? search_ranks(model, &search, of_epochs, error)
                                        : swl_fail_memory(error);
    free(search.tracks);
    free(of_epochs);
    return rc;
}
