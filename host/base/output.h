/*
 * A buffered sink for bulk output. A file appears whole or not at all: it is written under another
 * name, and takes its own in swl_output_commit(). Printing returns nothing; the first failure is
 * kept in `status`, and all that follows it is discarded.
 */
#ifndef SWL_BASE_OUTPUT_H
#define SWL_BASE_OUTPUT_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SWL_OUTPUT_ROOM 4096 /* the most that swl_output_room() gives */
#define SWL_DECIMAL_BYTES 24 /* the room that swl_put_u64() and swl_put_i64() need */

struct swl_output_options {
    bool force;                /* replace an existing file */
    bool compress;             /* with gzip */
    const char *const *inputs; /* files that not even `force` replaces */
    size_t input_count;
    char *draft; /* NULL, or PATH_MAX bytes that name the unfinished file for a signal handler */
};

struct swl_output {
    char *at, *end;
    int status;       /* 0, or the code of the first failure */
    bool reader_left; /* that failure is a closed pipe, which is not worth a message */
};

/* `path` may be "-" for standard output, a device or a pipe. Failures fill `error`, now or later.
 */
int swl_output_open(const char *path, const struct swl_output_options *options,
                    struct swl_output **out, struct swl_error *error);

/* Writes to an open file, which stays the caller's. `name` is for messages. */
int swl_output_adopt(int fd, const char *name, bool compress, struct swl_output **out,
                     struct swl_error *error);

/* One that keeps what it is given, until that is taken. NULL when memory is out. */
struct swl_output *swl_output_in_memory(struct swl_error *error);
size_t swl_output_held(struct swl_output *output);
/* Empties it. The bytes stay until it is given more. */
const char *swl_output_take(struct swl_output *output, size_t *length);

/* Refuses what swl_output_open() would, without touching anything. */
int swl_output_check(const char *path, const struct swl_output_options *options,
                     struct swl_error *error);

/* Writes the rest and gives the file its name. Returns `status`. */
int swl_output_commit(struct swl_output *output);

/* Removes the file unless it was committed. */
void swl_output_close(struct swl_output *output);

/* Fails the output for want of memory. Returns `status`. */
int swl_output_fail_memory(struct swl_output *output);

void swl_output_flush(struct swl_output *output);

/* Where `bytes` may be put directly. Set `output->at` to the end of what was. */
static inline char *swl_output_room(struct swl_output *output, size_t bytes)
{
    if ((size_t)(output->end - output->at) < bytes)
        swl_output_flush(output);
    return output->at;
}

/* The same for any number of bytes. NULL when memory is out. */
char *swl_output_reserve(struct swl_output *output, size_t bytes);

void swl_output_bytes(struct swl_output *output, const void *bytes, size_t length);

static inline void swl_output_text(struct swl_output *output, const char *text)
{
    size_t length = strlen(text);
    if (length <= (size_t)(output->end - output->at))
        output->at = mempcpy(output->at, text, length);
    else
        swl_output_bytes(output, text, length);
}

void swl_output_u64(struct swl_output *output, uint64_t value);
void swl_output_i64(struct swl_output *output, int64_t value);
void swl_output_format(struct swl_output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Decimal digits. Each returns their end. */
char *swl_put_u64(char *at, uint64_t value);
char *swl_put_i64(char *at, int64_t value);

#endif
