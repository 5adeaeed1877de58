/* Gives each start of a launcher's workers a capture of its own. */
#ifndef SWL_RECORD_LAUNCHER_ATTEMPT_H
#define SWL_RECORD_LAUNCHER_ATTEMPT_H

#include "capture/meta.h"

#include <stdbool.h>

/*
 * The file to record into, for the caller to free; NULL when memory is out. It is `path`, unless
 * the workers were restarted. May raise meta->attempt.
 */
char *swl_attempt_choose(const char *path, bool force, struct swl_capture_meta *meta);

#endif
