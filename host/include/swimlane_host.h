/*
 * Host spans: a job of `swimlane record` marks its own work, with the markers of swl_collector.h.
 *
 *   SWL_SCOPE(swl_host_lane(), swl_host_name("runtime", "launch"));
 *
 * Any thread of the job or of its child processes may call these, but no signal handler. Run
 * without the runner they still succeed, and the markers do nothing.
 */
#ifndef SWIMLANE_HOST_H
#define SWIMLANE_HOST_H

#include "swimlane.h"
#include "swl_collector.h"

#ifndef SWL_PORT_HOST_H
#error "host spans are stamped by the host port; mark them in a file that is built for no other"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The calling thread's lane, never NULL. It is for that thread alone, and closes when it exits.
 * Kept across fork(), it becomes a lane of the child's own at the child's first marker.
 */
SWL_API struct swl_lane *swl_host_lane(void);

/*
 * The name for that text in that category, good on every host lane of the job. Asking again gives
 * the same name, but takes a lock: keep the result where speed matters.
 */
SWL_API swl_name swl_host_name(const char *category, const char *text);

/* The markers on swl_host_lane() as functions, for other languages. A name is a uint32_t. */
SWL_API void swl_host_begin(swl_name name);
SWL_API void swl_host_begin_task(swl_name name, uint64_t task);
SWL_API void swl_host_end(swl_name name);
SWL_API void swl_host_begin_keyed(swl_name name, uint64_t key);
SWL_API void swl_host_end_keyed(swl_name name, uint64_t key);
SWL_API void swl_host_instant(swl_name name);
SWL_API void swl_host_count(swl_name name, int64_t value);
SWL_API void swl_host_arg(swl_name owner, swl_name name, int64_t value);
SWL_API uint32_t swl_host_depth(void);
SWL_API void swl_host_unwind(uint32_t depth);

/* Under `record --trigger`, has the window around this moment saved. It does not wait. */
SWL_API void swl_host_trigger(void);

/* Under `record --paused`, returns once markers go to the capture, or after 5 s at most. */
SWL_API void swl_host_resume(void);

#ifdef __cplusplus
}
#endif

#endif
