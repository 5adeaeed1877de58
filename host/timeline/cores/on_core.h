/* A walk for exports, in which spans show what preemption did to them. */
#ifndef SWL_TIMELINE_CORES_ON_CORE_H
#define SWL_TIMELINE_CORES_ON_CORE_H

#include "timeline/timeline.h"

/*
 * As swl_timeline_walk(). Where its time on the core is known, a span gains the argument
 * "on_core_ns". With `absences`, each stretch of an outermost span without a core follows it, as a
 * keyed span that is named after whoever had the core for longest.
 */
int swl_timeline_walk_on_core(struct swl_timeline *timeline, const struct swl_visitor *visitor,
                              bool absences, struct swl_error *error);

#endif
