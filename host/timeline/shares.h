/* Walks a timeline's ranks, and the lanes of large ones, side by side. */
#ifndef SWL_TIMELINE_SHARES_H
#define SWL_TIMELINE_SHARES_H

#include "timeline/pass.h"

/* `read` is given a pass over each share. */
int swl_shares_walk(struct swl_model *model, const struct swl_sharer *sharer,
                    int (*read)(struct swl_pass *pass), struct swl_error *error);

#endif
