/* Tells loss through spans that never end from loss through a slow drain, and names the span. */
#ifndef SWL_TIMELINE_DOUBTS_PILES_H
#define SWL_TIMELINE_DOUBTS_PILES_H

#include "timeline/model.h"

/*
 * Adds the finding, and returns true, if a lane lost markers under a pile of open spans. A pile
 * only grows, so each track's last chunk is all that is read.
 */
bool swl_piles_explain(struct swl_model *model, const struct swl_timeline_lane *lane);

#endif
