#include "timeline/aside.h"

#include "timeline/doubts/findings.h"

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

int swl_aside_start(struct swl_model *aside, const struct swl_model *blank, struct swl_error *error)
{
    *aside = *blank;
    return swl_labels_start(&aside->labels, aside->labels.name_glob, &aside->shown.label_count,
                            &aside->shown.category_count)
               ? 0
               : swl_fail_memory(error);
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
