#include "timeline/aside.h"

#include "base/crew.h"
#include "timeline/doubts/findings.h"

#include <stdlib.h>
#include <string.h>

void swl_aside_prepare(struct swl_model *blank, const struct swl_model *model)
{
    *blank = *model;
    blank->labels = (struct swl_labels){ model->labels.category_glob, model->labels.name_glob,
                                         .takes_all = model->labels.takes_all,
                                         .without_rates = model->labels.without_rates };
    memset(&blank->findings, 0, sizeof blank->findings);
    blank->finding_texts = (struct swl_map){ 0 };
    blank->options.progress = NULL;
}

void swl_aside_start(struct swl_model *aside, const struct swl_model *blank)
{
    *aside = *blank;
    swl_labels_start(&aside->labels, aside->labels.name_glob, &aside->shown.label_count,
                     &aside->shown.category_count);
}

int swl_aside_join(struct swl_model *model, struct swl_model *aside, struct swl_error *error)
{
    for (size_t i = 0; i < aside->findings.count; i++)
        swl_find(model, aside->findings.items[i].kind, "%s", aside->findings.items[i].text);
    model->findings_lost |= aside->findings_lost;
    return swl_labels_join(&model->labels, &aside->labels) ? 0 : swl_fail_memory(error);
}

void swl_aside_free(struct swl_model *aside)
{
    swl_labels_free(&aside->labels);
    swl_findings_free(aside);
}

struct round {
    struct swl_model *model, blank;
    int (*step)(struct swl_model *aside, size_t rank_index, struct swl_error *error);
    struct swl_error *error;
};

struct turn {
    struct swl_chore chore;
    const struct round *round;
    size_t rank_index;
    struct swl_model aside;
    struct swl_error error;
    int status;
};

static void run_turn(struct swl_chore *chore)
{
    struct turn *turn = (struct turn *)chore;
    swl_aside_start(&turn->aside, &turn->round->blank);
    turn->status = turn->round->step(&turn->aside, turn->rank_index, &turn->error);
}

static int finish_turn(struct swl_chore *chore, int status)
{
    struct turn *turn = (struct turn *)chore;
    if (status == 0 && (status = turn->status) < 0)
        *turn->round->error = turn->error;
    if (status == 0)
        status = swl_aside_join(turn->round->model, &turn->aside, turn->round->error);
    swl_aside_free(&turn->aside);
    free(turn);
    return status;
}

int swl_asides_each_rank(struct swl_model *model,
                         int (*step)(struct swl_model *aside, size_t rank_index,
                                     struct swl_error *error),
                         struct swl_error *error)
{
    struct round round = { model, .step = step, error };
    struct swl_crew crew;
    size_t i = 0;
    swl_aside_prepare(&round.blank, model);
    swl_crew_start(&crew, swl_core_count());
    for (struct turn *turn; i < round.blank.shown.rank_count && (turn = malloc(sizeof *turn));
         i++) {
        *turn = (struct turn){ { run_turn, .finish = finish_turn }, &round, .rank_index = i };
        swl_crew_add(&crew, &turn->chore);
    }
    int rc = swl_crew_stop(&crew);
    return rc == 0 && i < round.blank.shown.rank_count ? swl_fail_memory(error) : rc;
}
