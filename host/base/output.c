#include "base/output.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define BUFFER_BYTES (128u << 10)

enum target {
    TARGET_NEW_FILE,
    TARGET_OLD_FILE,
    TARGET_DEVICE, /* or a pipe */
    TARGET_STANDARD_OUTPUT,
};

struct sink {
    struct swl_output output;
    struct swl_error *error;
    gzFile file; /* zlib also writes what is not to be compressed. NULL: it stays in memory */
    char *draft; /* empty unless there is an unfinished file */
    char path[PATH_MAX], own_draft[PATH_MAX];
    char *buffer;
};

static struct sink *sink_of(struct swl_output *output)
{
    return (struct sink *)output;
}

static const char *remedy_for(int cause)
{
    switch (cause) {
    case ENOSPC:
    case EDQUOT:
        return "free some space, or write less with --from, --to or --compress";
    case EFBIG:
        return "raise `ulimit -f`, or write less with --from, --to or --compress";
    case ENOENT:
        return "create its folder first";
    default:
        return "choose another place with -o";
    }
}

static int cannot_write(const char *path, int cause, struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot write: %s; %s", path, strerror(cause),
                    remedy_for(cause));
}

static int fail(struct sink *sink)
{
    if (!sink->output.status) {
        sink->output.reader_left = errno == EPIPE;
        sink->output.status = cannot_write(sink->path, errno, sink->error);
    }
    return sink->output.status;
}

int swl_output_fail_memory(struct swl_output *output)
{
    if (!output->status)
        output->status = swl_fail_memory(sink_of(output)->error);
    return output->status;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_input(const struct stat *file, const struct swl_output_options *options)
{
    struct stat input;
    for (size_t i = 0; i < options->input_count; i++) {
        if (!stat(options->inputs[i], &input) && same_file(file, &input))
            return true;
    }
    return false;
}

static bool is_being_recorded(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return locked;
}

/* Returns an enum target, or a refusal. */
static int find_target(const char *path, const struct swl_output_options *options,
                       struct swl_error *error)
{
    struct stat file, standard;
    bool dash = !strcmp(path, "-");
    if (dash ? fstat(STDOUT_FILENO, &file) : stat(path, &file))
        return errno == ENOENT && *path ? TARGET_NEW_FILE : cannot_write(path, errno, error);
    if (S_ISDIR(file.st_mode))
        return swl_fail(error, SWL_ERROR_REFUSED, "%s is a folder; name a file with -o", path);
    if (S_ISREG(file.st_mode) && is_input(&file, options))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s is an input, and would be lost; choose another name with -o", path);
    if (!fstat(STDOUT_FILENO, &standard) && same_file(&file, &standard))
        return TARGET_STANDARD_OUTPUT;
    if (!S_ISREG(file.st_mode))
        return TARGET_DEVICE;
    if (is_being_recorded(path))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s: a runner is writing this capture; choose another name with -o", path);
    if (!options->force)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s exists; choose another name, or replace it with --force", path);
    return access(path, W_OK) ? cannot_write(path, errno, error) : TARGET_OLD_FILE;
}

int swl_output_check(const char *path, const struct swl_output_options *options,
                     struct swl_error *error)
{
    int target = find_target(path, options, error);
    return SWL_MIN(target, 0);
}

/* In the file's own folder, since a rename cannot leave a file system. */
static int open_draft(struct sink *sink)
{
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return -1;
    const char *slash = strrchr(sink->path, '/');
    int folder_length = slash ? (int)(slash + 1 - sink->path) : 0;
    snprintf(sink->draft, PATH_MAX, "%.*s.swimlane-%016" PRIx64, folder_length, sink->path, unique);
    return open(sink->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* What replaces a file has its permissions, and stands where a symbolic link to it points. */
static int open_replacement(struct sink *sink, const char *path)
{
    struct stat old;
    if (!realpath(path, sink->path) || stat(path, &old))
        return -1;
    int fd = open_draft(sink);
    if (fd >= 0)
        (void)fchmod(fd, old.st_mode & ACCESSPERMS);
    return fd;
}

static int open_target(struct sink *sink, const char *path, enum target target)
{
    snprintf(sink->path, sizeof sink->path, "%s", strcmp(path, "-") ? path : "standard output");
    switch (target) {
    case TARGET_NEW_FILE:
        return open_draft(sink);
    case TARGET_OLD_FILE:
        return open_replacement(sink, path);
    case TARGET_DEVICE:
        return open(path, O_WRONLY | O_CLOEXEC);
    default:
        return dup(STDOUT_FILENO);
    }
}

static struct sink *new_sink(char *draft, struct swl_error *error)
{
    struct sink *sink = calloc(1, sizeof *sink);
    if (!sink || !(sink->buffer = malloc(BUFFER_BYTES))) {
        free(sink);
        return NULL;
    }
    sink->output.at = sink->buffer;
    sink->output.end = sink->buffer + BUFFER_BYTES;
    sink->error = error;
    sink->draft = draft ? draft : sink->own_draft;
    *sink->draft = '\0';
    return sink;
}

/* Takes over `fd`, which is negative if it could not be opened. */
static int attach(struct sink *sink, int fd, bool compress, struct swl_output **out)
{
    if (fd < 0 || !(sink->file = gzdopen(fd, compress ? "w1" : "wT"))) {
        int rc = fail(sink);
        if (fd >= 0)
            close(fd);
        swl_output_close(&sink->output);
        return rc;
    }
    *out = &sink->output;
    return 0;
}

int swl_output_open(const char *path, const struct swl_output_options *options,
                    struct swl_output **out, struct swl_error *error)
{
    int target = find_target(path, options, error);
    if (target < 0)
        return target;
    struct sink *sink = new_sink(options->draft, error);
    if (!sink)
        return swl_fail_memory(error);
    return attach(sink, open_target(sink, path, (enum target)target), options->compress, out);
}

int swl_output_adopt(int fd, const char *name, bool compress, struct swl_output **out,
                     struct swl_error *error)
{
    struct sink *sink = new_sink(NULL, error);
    if (!sink)
        return swl_fail_memory(error);
    snprintf(sink->path, sizeof sink->path, "%s", name);
    return attach(sink, dup(fd), compress, out);
}

struct swl_output *swl_output_in_memory(struct swl_error *error)
{
    return (struct swl_output *)new_sink(NULL, error);
}

size_t swl_output_held(struct swl_output *output)
{
    return (size_t)(output->at - sink_of(output)->buffer);
}

const char *swl_output_take(struct swl_output *output, size_t *length)
{
    *length = swl_output_held(output);
    return output->at = sink_of(output)->buffer;
}

static void write_out(struct sink *sink, const char *bytes, size_t length)
{
    if (length && !sink->output.status && !gzfwrite(bytes, 1, length, sink->file))
        fail(sink);
}

/* When memory is out, it drops what it holds instead. */
static bool grow(struct sink *sink, size_t more_bytes)
{
    size_t held = swl_output_held(&sink->output), bytes = 2 * held + more_bytes;
    char *buffer = realloc(sink->buffer, bytes);
    if (!buffer) {
        sink->output.at = sink->buffer;
        return !swl_output_fail_memory(&sink->output);
    }
    sink->buffer = buffer;
    sink->output.at = buffer + held;
    sink->output.end = buffer + bytes;
    return true;
}

void swl_output_flush(struct swl_output *output)
{
    struct sink *sink = sink_of(output);
    if (!sink->file) {
        grow(sink, BUFFER_BYTES);
        return;
    }
    write_out(sink, sink->buffer, swl_output_held(output));
    output->at = sink->buffer;
}

char *swl_output_reserve(struct swl_output *output, size_t bytes)
{
    swl_output_room(output, bytes);
    return (size_t)(output->end - output->at) >= bytes || grow(sink_of(output), bytes) ? output->at
                                                                                       : NULL;
}

int swl_output_commit(struct swl_output *output)
{
    struct sink *sink = sink_of(output);
    swl_output_flush(output);
    int closed = gzclose(sink->file);
    sink->file = NULL;
    if (output->status || closed != Z_OK || (*sink->draft && rename(sink->draft, sink->path)))
        return fail(sink);
    *sink->draft = '\0';
    return 0;
}

void swl_output_close(struct swl_output *output)
{
    struct sink *sink = sink_of(output);
    if (!sink)
        return;
    if (sink->file)
        gzclose(sink->file);
    if (*sink->draft)
        unlink(sink->draft);
    *sink->draft = '\0';
    free(sink->buffer);
    free(sink);
}

void swl_output_bytes(struct swl_output *output, const void *bytes, size_t length)
{
    if (length >= BUFFER_BYTES / 2 && sink_of(output)->file) {
        swl_output_flush(output);
        write_out(sink_of(output), bytes, length);
        return;
    }
    for (const char *rest = bytes; length;) {
        char *at = swl_output_room(output, 1);
        size_t part = SWL_MIN(length, (size_t)(output->end - at));
        output->at = mempcpy(at, rest, part);
        rest += part;
        length -= part;
    }
}

void swl_output_u64(struct swl_output *output, uint64_t value)
{
    output->at = swl_put_u64(swl_output_room(output, SWL_DECIMAL_BYTES), value);
}

void swl_output_i64(struct swl_output *output, int64_t value)
{
    output->at = swl_put_i64(swl_output_room(output, SWL_DECIMAL_BYTES), value);
}

void swl_output_format(struct swl_output *output, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        swl_output_fail_memory(output);
        return;
    }
    swl_output_bytes(output, text, (size_t)length);
    free(text);
}

/* Most of a text export is digits, and printf takes several times as long for them. */
char *swl_put_u64(char *at, uint64_t value)
{
    char digits[2 * SWL_DECIMAL_BYTES] = { 0 };
    char *end = digits + SWL_DECIMAL_BYTES, *first = end;
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    *--first = (char)('0' + value % 10);
    if (value >= 10)
        *--first = (char)('0' + value / 10);
    memcpy(at, first, sizeof "18446744073709551615"); /* a fixed length is two stores */
    return at + (end - first);
}

char *swl_put_i64(char *at, int64_t value)
{
    if (value >= 0)
        return swl_put_u64(at, (uint64_t)value);
    *at = '-';
    return swl_put_u64(at + 1, -(uint64_t)value);
}
