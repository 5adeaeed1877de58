#include "record/parts.h"

#include "base/host_clock.h"
#include "base/quantity.h"
#include "capture/identity.h"
#include "record/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTS 8 /* so that deleting one costs little of what is kept */

/* A name such as run.123456.swl may hold a process id, or anything else of the user's. */
static bool is_part(char *path, uint32_t number)
{
    struct stat status = { 0 };
    struct swl_error ignored;
    uint64_t id = 0;
    stat(path, &status);
    struct swl_part part = { path, .fd = -1, .bytes = (uint64_t)status.st_size };
    return swl_part_identify(&part, &id, &ignored) == 0 && id && part.number == number;
}

static int clear_if_older(const struct swl_parts *parts, char *path, bool force,
                          struct swl_error *error)
{
    char plain[PATH_MAX];
    uint32_t number;
    snprintf(plain, sizeof plain, "%s", path);
    if (!swl_part_path_parse(plain, &number) || strcmp(plain, parts->path) != 0)
        return 0;
    if (!is_part(path, number))
        return parts->keep_bytes ? swl_fail(error, SWL_ERROR_REFUSED,
                                            "%s: --keep may need this name for a part of %s; move "
                                            "the file, or choose another name",
                                            path, parts->path)
                                 : 0;
    if (!force)
        return swl_file_refuse_existing(path, error);
    return unlink(path) < 0 ? swl_file_fail(path, "replace it", error) : 0;
}

/* An earlier recording's parts go with it: left alone, they would read as a capture of this name.
 */
static int clear_older(const struct swl_parts *parts, bool force, struct swl_error *error)
{
    const char *newest = parts->path, *slash = strrchr(newest, '/');
    int folder = slash ? (int)(slash + 1 - newest) : 0, rc = 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.", folder, newest);
    DIR *listing = opendir(path);
    if (!listing)
        return 0;
    for (const struct dirent *entry; rc == 0 && (entry = readdir(listing));) {
        snprintf(path, sizeof path, "%.*s%s", folder, newest, entry->d_name);
        rc = clear_if_older(parts, path, force, error);
    }
    closedir(listing);
    return rc;
}

static int replace(const struct swl_parts *parts, bool force, struct swl_error *error)
{
    int old = swl_file_seize(parts->path, error);
    if (old < 0)
        return old;
    int rc =
        force ? clear_older(parts, force, error) : swl_file_refuse_existing(parts->path, error);
    /* Not truncated: somebody may be reading it, or have it mapped. */
    if (rc == 0 && unlink(parts->path) < 0)
        rc = swl_file_fail(parts->path, "replace it", error);
    close(old);
    return rc;
}

static int open_newest(struct swl_parts *parts, bool force, struct swl_error *error)
{
    struct stat old;
    bool exists = stat(parts->path, &old) == 0, special = exists && !S_ISREG(old.st_mode);
    if (special && parts->keep_bytes)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: --keep needs a regular file, beside which it puts the older parts",
                        parts->path);
    if (special) {
        parts->fd = open(parts->path, O_WRONLY | O_CLOEXEC);
        return parts->fd < 0 ? swl_file_fail(parts->path, "create it", error) : 0;
    }
    if (!exists && lstat(parts->path, &old) == 0 && S_ISLNK(old.st_mode))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s: it is a link that leads nowhere; remove it, or choose another name",
                        parts->path);
    int rc = exists              ? replace(parts, force, error)
             : parts->keep_bytes ? clear_older(parts, force, error)
                                 : 0;
    return rc < 0 ? rc : (parts->fd = swl_file_create(parts->path, error)) < 0 ? error->code : 0;
}

int swl_parts_flush(struct swl_parts *parts, struct swl_error *error)
{
    int rc = swl_writer_flush(parts->writer, error);
    if (rc < 0 || !parts->path)
        return rc;
    rc = swl_file_verify(parts->fd, parts->path, swl_writer_bytes(parts->writer), error);
    parts->lost |= rc < 0;
    return rc;
}

static int begin_part(struct swl_parts *parts, struct swl_error *error)
{
    const char *name = parts->path ? parts->path : "the output";
    int rc = swl_writer_open(parts->fd, name, &parts->writer, error);
    if (rc < 0)
        return rc;
    /* For `-o - > FILE`. It tells a reader that the runner lives. */
    if (!parts->path)
        (void)flock(parts->fd, LOCK_EX | LOCK_NB);
    swl_writer_tap(parts->writer, parts->tap);
    swl_writer_set_time(parts->writer, swl_host_now());
    if ((rc = parts->introduce(parts->context, error)) == 0)
        rc = swl_writer_flush(parts->writer, error);
    parts->introduction_bytes = swl_writer_bytes(parts->writer);
    return rc;
}

int swl_parts_create(struct swl_parts *parts, bool force, struct swl_error *error)
{
    if (parts->keep_bytes && !parts->path)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "--keep needs a file; give -o a name");
    /* What goes by in a pause is as good as a part that was deleted. */
    parts->part = parts->tap && parts->tap->muted;
    int rc = parts->path ? open_newest(parts, force, error) : 0;
    return rc < 0 ? rc : begin_part(parts, error);
}

uint64_t swl_parts_bytes(const struct swl_parts *parts)
{
    uint64_t bytes = parts->writer ? swl_writer_bytes(parts->writer) : 0;
    for (size_t i = 0; i < parts->older_bytes.count; i++)
        bytes += parts->older_bytes.items[i];
    return bytes;
}

/* Leaves room for what comes before the next call: chunks, and then a new part's introduction. */
static void delete_oldest(struct swl_parts *parts)
{
    uint64_t room = parts->keep_bytes / PARTS + parts->introduction_bytes;
    uint64_t *sizes = parts->older_bytes.items;
    while (parts->older_bytes.count && swl_parts_bytes(parts) + room > parts->keep_bytes) {
        char *oldest = swl_part_path(parts->path, parts->part - (uint32_t)parts->older_bytes.count);
        if (!oldest)
            return;
        unlink(oldest);
        free(oldest);
        memmove(sizes, sizes + 1, --parts->older_bytes.count * sizeof *sizes);
    }
}

/* The new part takes the capture's name only once it can be read. */
static int begin_next(struct swl_parts *parts, const char *older, struct swl_error *error)
{
    char fresh[PATH_MAX];
    snprintf(fresh, sizeof fresh, "%s.new", parts->path);
    unlink(fresh);
    parts->part++;
    if ((parts->fd = swl_file_create(fresh, error)) < 0)
        return error->code;
    int rc = begin_part(parts, error);
    /* A link leaves no moment without the name; not every file system has them. */
    if (rc == 0 && ((link(parts->path, older) < 0 && rename(parts->path, older) < 0) ||
                    rename(fresh, parts->path) < 0))
        rc = swl_file_fail(parts->path, "rename it", error);
    if (rc < 0)
        unlink(fresh);
    return rc;
}

/* The full part stays locked for as long as it has the capture's name. */
static int turn(struct swl_parts *parts, const char *older, struct swl_error *error)
{
    int full = parts->fd, rc = swl_parts_flush(parts, error);
    if (rc < 0)
        return rc;
    uint64_t *bytes = swl_array_push(&parts->older_bytes);
    if (!bytes)
        return swl_fail_memory(error);
    *bytes = swl_writer_bytes(parts->writer);
    swl_writer_close(parts->writer);
    parts->writer = NULL;
    rc = begin_next(parts, older, error);
    close(full);
    return rc;
}

uint64_t swl_parts_least_keep(uint64_t introduction_bytes)
{
    uint64_t keep_bytes = SWL_MIN_KEEP_BYTES;
    while (keep_bytes / 4 < introduction_bytes)
        keep_bytes *= 2;
    return keep_bytes;
}

/* A quarter of the room that delete_oldest() leaves, since each thread may add a chunk to it. */
uint64_t swl_parts_due_bytes(const struct swl_parts *parts)
{
    return parts->keep_bytes ? swl_writer_bytes(parts->writer) + parts->keep_bytes / PARTS / 4 : 0;
}

int swl_parts_tend(struct swl_parts *parts, struct swl_error *error)
{
    if (!parts->keep_bytes)
        return 0;
    delete_oldest(parts);
    uint64_t news = swl_writer_bytes(parts->writer) - parts->introduction_bytes;
    if (news < SWL_MAX(parts->keep_bytes / PARTS, parts->introduction_bytes))
        return 0;
    char *older = swl_part_path(parts->path, parts->part);
    int rc = older ? turn(parts, older, error) : swl_fail_memory(error);
    free(older);
    if (rc == 0 && parts->introduction_bytes > parts->keep_bytes / 4 && !parts->warned) {
        parts->warned = true;
        swl_warn(parts->warner,
                 "%s: names and lane states alone take %s in each part, so the capture may outgrow "
                 "--keep; give --keep %" PRIu64 "K or more",
                 parts->path, swl_show_bytes(parts->introduction_bytes).text,
                 swl_parts_least_keep(2 * parts->introduction_bytes) >> 10);
    }
    delete_oldest(parts);
    return rc;
}

void swl_parts_close(struct swl_parts *parts)
{
    swl_writer_close(parts->writer);
    if (parts->path && parts->fd >= 0)
        close(parts->fd);
    free(parts->older_bytes.items);
}
