/* What the bindings need of host spans, beyond swimlane_host.h. */
#ifndef SWL_JOB_HOST_SPANS_H
#define SWL_JOB_HOST_SPANS_H

#include "swimlane_host.h"

/* Whether there is a region to mark in. */
bool swl_host_spans_on(void);

/*
 * Moves to the region that the environment announces now, if any, and so voids all names and lanes.
 * No other thread may mark meanwhile, and each must ask for its lane again.
 */
void swl_host_spans_move(void);

/* Names the calling thread's lane. If it has marked, that begins a launch: no span may be open. */
void swl_host_spans_name_thread(const char *name);

/* NULL unless the runner has triggers or is paused. */
struct swl_host_requests *swl_host_spans_requests(void);

#endif
