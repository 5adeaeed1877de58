/* Takes the capture's name from nobody who is writing there, and notices when it is lost. */
#ifndef SWL_RECORD_FILE_H
#define SWL_RECORD_FILE_H

#include "base/error.h"

#include <stdint.h>

/* For a call on `path` that has just failed. */
int swl_file_fail(const char *path, const char *verb, struct swl_error *error);
int swl_file_refuse_existing(const char *path, struct swl_error *error);

/*
 * Refuses a file that a runner is writing. Else returns a descriptor, which keeps others from
 * replacing the file until it is closed.
 */
int swl_file_seize(const char *path, struct swl_error *error);

/* Creates the file, with the lock that tells others of a living runner. Returns a descriptor. */
int swl_file_create(const char *path, struct swl_error *error);

/* Where it is now, for the caller to free; NULL if that is `path`, or cannot be told. */
char *swl_file_moved_to(int fd, const char *path);

/* Fails if the file that was created as `path` has been deleted, or no longer has so many bytes. */
int swl_file_verify(int fd, const char *path, uint64_t bytes, struct swl_error *error);

#endif
