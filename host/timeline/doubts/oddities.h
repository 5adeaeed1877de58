/* Puts mistakes in a lane's marking into words. */
#ifndef SWL_TIMELINE_DOUBTS_ODDITIES_H
#define SWL_TIMELINE_DOUBTS_ODDITIES_H

#include "timeline/model.h"

#define SWL_MOST_OPEN_KEYED 131072u /* of one rank */

void swl_oddities_tell(struct swl_model *model, const struct swl_timeline_lane *lane,
                       const struct swl_oddities *oddities);

#endif
