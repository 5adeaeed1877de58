/* A rank's shared spans. Their halves may lie in any chunk, so they take a pass of their own. */
#ifndef SWL_TIMELINE_SHARED_H
#define SWL_TIMELINE_SHARED_H

#include "spans/shared.h"
#include "timeline/pass.h"

#define SWL_MOST_SHARED 2097152u /* of one rank */

/* `shared` starts zeroed. Free it after a failure too. */
int swl_shared_gather(struct swl_halves *shared, const struct swl_pass *pass);

/* Gives those that are selected to the pass's visitor, as keyed spans of the lanes of their begins.
 */
int swl_shared_deliver(const struct swl_halves *shared, const struct swl_pass *pass);

#endif
