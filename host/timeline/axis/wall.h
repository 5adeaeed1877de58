/* Puts traces that are stamped in Unix time on the axis of a capture, through its wall clock. */
#ifndef SWL_TIMELINE_AXIS_WALL_H
#define SWL_TIMELINE_AXIS_WALL_H

#include "timeline/model.h"

bool swl_is_on_wall_clock(const struct swl_timeline_rank *rank);

/* Joins the second host, which is the wall clock, to the first, whose capture has read it. */
int swl_wall_join(struct swl_model *model, struct swl_error *error);

#endif
