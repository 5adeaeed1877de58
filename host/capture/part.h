/* Where one file of a capture lies, and what the parts of a capture are called. */
#ifndef SWL_CAPTURE_PART_H
#define SWL_CAPTURE_PART_H

#include <stdbool.h>
#include <stdint.h>

struct swl_part {
    char *path;
    uint32_t number;
    int fd;         /* borrowed; -1 = open `path` when it is needed */
    uint64_t start; /* within that file */
    uint64_t bytes; /* as it was found, so that a growing file reads the same every time */
    /* Of its first bytes: under --keep, `path` may be a later part by now. 0 = take any file. */
    uint64_t fingerprint;
};

/* For the caller to free; NULL when memory is out. "run.swl" and 41 give "run.000041.swl". */
char *swl_part_path(const char *newest_path, uint32_t number);

/* The reverse, in place. False, and nothing changed, if `path` is not of that form. */
bool swl_part_path_parse(char *path, uint32_t *number);

/* Like swl_part_path(), for a launcher's restarts: "run.swl" and 2 give "run.attempt2.swl". */
char *swl_attempt_path(const char *first_path, uint32_t attempt);

/* And for a trigger's windows: "run.trigger2.swl". */
char *swl_window_path(const char *capture_path, uint32_t number);

#endif
