/* The report of `swimlane status`, for other commands. */
#ifndef SWL_CLI_STATUS_H
#define SWL_CLI_STATUS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Judges a capture that the caller is writing, in which a lane has stalled. Unless that only waits
 * for something that advances, it calls `announce`, prints the report and returns true. It never
 * exits unless memory is out: a failure goes to standard error.
 */
bool cli_report_stall(const char *capture, int64_t stuck_after_ns, void (*announce)(void *context),
                      void *context);

#endif
