/* Reads a capture's catalog, and from the same chunk headers what each of its tracks holds. */
#ifndef SWL_TIMELINE_SURVEY_H
#define SWL_TIMELINE_SURVEY_H

#include "timeline/model.h"

/* Fills the catalog and the surveys, those in the order of device, lane and epoch. */
int swl_source_survey(struct swl_rank_source *source, bool tail_only, struct swl_error *error);

#endif
