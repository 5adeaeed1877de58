/* What a timeline in ticks cannot hold, or must warn of. */
#ifndef SWL_TIMELINE_AXIS_CYCLES_H
#define SWL_TIMELINE_AXIS_CYCLES_H

#include "timeline/model.h"

/* Does nothing unless the selection asks for cycles. The tracks are built already. */
int swl_cycles_check(struct swl_model *model, struct swl_error *error);

#endif
