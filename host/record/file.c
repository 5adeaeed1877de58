#include "record/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_TRIES 100
#define QUIET_SECONDS 5 /* a runner writes more than once a second; servers' clocks differ */

int swl_file_fail(const char *path, const char *verb, struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_SYSTEM,
                    "%s: cannot %s: %s; choose a folder that exists, has room and can be written",
                    path, verb, strerror(errno));
}

int swl_file_refuse_existing(const char *path, struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s: the file exists; choose another name, or replace it with --force", path);
}

static int refuse_live(int fd, const char *path, struct swl_error *error)
{
    if (fd >= 0)
        close(fd);
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s: another runner is writing this capture, which --force does not replace; "
                    "give each its own name, as with %%r for the rank or %%p for the process",
                    path);
}

static bool is_named(int fd, const char *path)
{
    struct stat held, named;
    return !fstat(fd, &held) && !stat(path, &named) && held.st_ino == named.st_ino &&
           held.st_dev == named.st_dev;
}

/* Returns 0 or an errno. A reader takes a shared lock for a moment, to see if the runner lives. */
static int lock(int fd)
{
    for (int tries = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return errno;
        usleep(1000);
    }
    return 0;
}

/* All that tells of a runner where the file system has no locks. */
static bool is_growing(int fd)
{
    struct stat before, after;
    if (fstat(fd, &before) || time(NULL) - before.st_mtime > QUIET_SECONDS)
        return false;
    sleep(1);
    return !fstat(fd, &after) && after.st_size > before.st_size;
}

int swl_file_seize(const char *path, struct swl_error *error)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC); /* NFS locks only what may be written */
    if (fd < 0 && (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return errno == ENOENT ? refuse_live(fd, path, error)
                               : swl_file_fail(path, "replace it", error);
    int cause = lock(fd);
    if (cause == EWOULDBLOCK || (cause && is_growing(fd)) || !is_named(fd, path))
        return refuse_live(fd, path, error);
    return fd;
}

/* Appending, so that a write after a truncation leaves no hole to hide it. */
int swl_file_create(const char *path, struct swl_error *error)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL | O_APPEND, 0666);
    if (fd < 0)
        return errno == EEXIST ? refuse_live(fd, path, error)
                               : swl_file_fail(path, "create it", error);
    /* Another runner may have seized it before the lock. */
    return lock(fd) == EWOULDBLOCK || !is_named(fd, path) ? refuse_live(fd, path, error) : fd;
}

static char *present_name(int fd)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return realpath(link, NULL);
}

char *swl_file_moved_to(int fd, const char *path)
{
    return is_named(fd, path) ? NULL : present_name(fd);
}

/* NFS only renames a deleted file for as long as it is open. */
static bool is_deleted(int fd, const struct stat *file)
{
    char *name = present_name(fd);
    bool deleted = !file->st_nlink || (name && !strncmp(basename(name), ".nfs", 4));
    free(name);
    return deleted;
}

int swl_file_verify(int fd, const char *path, uint64_t bytes, struct swl_error *error)
{
    struct stat file;
    int failed = fstat(fd, &file);
    if (!failed && !S_ISREG(file.st_mode))
        return 0;
    if (failed || is_deleted(fd, &file))
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "%s: it was deleted or replaced while it was recorded, and its markers are "
                        "gone; record to a name that nothing else cleans up or writes",
                        path);
    if ((uint64_t)file.st_size != bytes)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "%s: it was %s while it was recorded, and has %jd bytes where %" PRIu64
                        " were written; record to a name that nothing else cleans up or writes",
                        path, (uint64_t)file.st_size < bytes ? "truncated" : "written to",
                        (intmax_t)file.st_size, bytes);
    return 0;
}
