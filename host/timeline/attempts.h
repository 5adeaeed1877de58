/* Tells apart the attempts and the unnamed runs of a launcher that restarts its workers. */
#ifndef SWL_TIMELINE_ATTEMPTS_H
#define SWL_TIMELINE_ATTEMPTS_H

#include "timeline/model.h"

/* Marks as left out each capture that a later attempt took over from, and says so. */
void swl_attempts_keep_latest(struct swl_model *model);

/* For a capture that is read alone: names the latest attempt beside it, if there is one. */
void swl_attempts_mention_later(struct swl_model *model, const struct swl_input *input,
                                const struct swl_capture_meta *meta);

/* Whether two captures without a run id are known to be of two runs, the first the earlier. */
bool swl_attempts_ran_apart(const struct swl_catalog *older, const struct swl_catalog *newer);

#endif
