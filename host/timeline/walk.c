/* A walk of all ranks: the passes that each takes, and what is worth telling after it. */
#include "timeline/doubts/findings.h"
#include "timeline/links/links.h"
#include "timeline/selection/step.h"
#include "timeline/shares.h"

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

static struct swl_model *start_walk(struct swl_timeline *timeline)
{
    struct swl_model *model = (struct swl_model *)timeline;
    for (size_t i = 0; i < model->epoch_count; i++)
        model->epochs[i].steps_back = model->epochs[i].ambiguous_stamps = 0;
    return model;
}

static int end_walk(struct swl_model *model, int rc, struct swl_error *error)
{
    swl_model_progress(model, model->total_bytes);
    if (rc < 0)
        return rc;
    swl_doubts_after_walk(model);
    note_unmatched(model);
    return model->findings_lost ? swl_fail_memory(error) : 0;
}

int swl_timeline_walk(struct swl_timeline *timeline, const struct swl_visitor *visitor,
                      struct swl_error *error)
{
    struct swl_model *model = start_walk(timeline);
    return end_walk(model, walk_ranks(model, visitor, error), error);
}

int swl_timeline_share(struct swl_timeline *timeline, const struct swl_sharer *sharer,
                       struct swl_error *error)
{
    struct swl_model *model = start_walk(timeline);
    return end_walk(model, swl_shares_walk(model, sharer, walk_rank, error), error);
}
