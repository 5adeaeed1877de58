/* Says what is wrong with an epoch's counters, and what mends it. */
#ifndef SWL_TIMELINE_DOUBTS_CLOCKS_H
#define SWL_TIMELINE_DOUBTS_CLOCKS_H

#include "timeline/model.h"

/* What the facts and the chunks' headers show. */
void swl_doubt_clocks(struct swl_model *model, const struct swl_timeline_epoch *epoch);

/* What only reading the stamps has shown. */
void swl_doubt_stamps(struct swl_model *model, const struct swl_timeline_epoch *epoch);

#endif
