/* The job of `record`, and the runner's signals. There is one of each, so there is no handle. */
#ifndef SWL_RUNNER_JOB_H
#define SWL_RUNNER_JOB_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/*
 * From here on a signal does not end the runner: it is noted, and passed on to the job if there is
 * to be one. A closed pipe and a file at its size limit become failed writes.
 */
void runner_job_catch_signals(bool has_job);

/* Whether such a signal has come since the last time. */
bool runner_job_signalled(void);

/* After runner_job_catch_signals(): that one is for the runner, which asks whether it has come. */
void runner_job_keep_signal(int number);
bool runner_job_got_signal(int number);

/*
 * Starts the job with the signal settings and descriptors that the runner inherited. Returns -1, or
 * with `error` the exit status for a job that cannot start.
 */
int runner_job_start(char **argv, bool output_to_stderr, struct swl_error *error);

/* Its exit status as a shell gives it, once. Until it has exited, -1, unless told to wait. */
int runner_job_status(bool wait);

/* Sleeps for so long, or until a signal comes or the job exits. */
void runner_job_rest(int64_t ns);

#endif
