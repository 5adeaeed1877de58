/*
 * A model for another thread to read a rank with. It has labels and findings of its own, which are
 * all that reading adds to, and borrows the rest.
 */
#ifndef SWL_TIMELINE_ASIDE_H
#define SWL_TIMELINE_ASIDE_H

#include "timeline/model.h"

/* What asides are copied from: the model as it is now, which no join will change. */
void swl_aside_prepare(struct swl_model *blank, const struct swl_model *model);

void swl_aside_start(struct swl_model *aside, const struct swl_model *blank);

/* Gives the model what the aside has added, and each of the aside's labels its `common`. */
int swl_aside_join(struct swl_model *model, struct swl_model *aside, struct swl_error *error);

void swl_aside_free(struct swl_model *aside);

/* Does that for all ranks, side by side. It may change what the model holds of its rank alone. */
int swl_asides_each_rank(struct swl_model *model,
                         int (*step)(struct swl_model *aside, size_t rank_index,
                                     struct swl_error *error),
                         struct swl_error *error);

#endif
