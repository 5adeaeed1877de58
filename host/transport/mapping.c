/* A region in a file: shared memory, a virtual machine's RAM, or a BAR's file in sysfs. */
#include "transport/mapping.h"
#include "base/array.h"
#include "base/quantity.h"
#include "swl_layout.h"
#include "transport/guard.h"
#include "transport/words.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PING_WATCH_US 200000 /* many times a runner's longest rest */

struct mapping {
    struct swl_transport transport;
    struct swl_mapping_options options;
    char *path;
    int fd;
    struct stat file; /* as it was when mapped */
    char *region;
    uint64_t mapped_bytes; /* from there on */
    uint64_t planned_bytes;
};

/* UIO maps only from a window's start, since the offset of mmap() chooses the window. */
static size_t into_page(const struct mapping *self)
{
    return self->options.is_uio ? self->options.offset
                                : self->options.offset % (size_t)getpagesize();
}

static off_t page_offset(const struct mapping *self)
{
    return self->options.is_uio ? (off_t)self->options.uio_map * getpagesize()
                                : (off_t)(self->options.offset - into_page(self));
}

static void unmap(struct mapping *self)
{
    if (self->region)
        munmap(self->region - into_page(self), into_page(self) + self->mapped_bytes);
    self->transport.cached = self->region = NULL;
    self->mapped_bytes = 0;
}

static bool map_bytes(struct mapping *self, uint64_t bytes)
{
    char *start =
        mmap(NULL, into_page(self) + bytes, PROT_READ | (self->options.look_only ? 0 : PROT_WRITE),
             MAP_SHARED, self->fd, page_offset(self));
    if (start == MAP_FAILED)
        return false;
    /* A child's copy would keep the file's lock for a while after the runner has died. */
    madvise(start, into_page(self) + bytes, MADV_DONTFORK);
    unmap(self);
    self->region = start + into_page(self);
    self->transport.cached = self->options.device_memory ? NULL : self->region;
    self->mapped_bytes = bytes;
    return true;
}

/* False if no region starts there. It is not validated. */
static bool read_header(const struct mapping *self, struct swl_region_header *header)
{
    return self->mapped_bytes >= sizeof *header &&
           !swl_guarded_copy(swl_words_load, header, self->region, sizeof *header) &&
           header->magic == SWL_REGION_MAGIC;
}

static uint64_t region_bytes(const struct mapping *self)
{
    struct swl_region_header header;
    uint64_t found = read_header(self, &header) ? swl_region_bytes(&header) : 0;
    return SWL_MIN(SWL_MAX(found, self->planned_bytes), self->transport.bytes);
}

/* The rest of a BAR is the device's and its driver's, so the mapping grows only with the region. */
static char *place_of(struct swl_transport *transport, uint64_t offset, size_t bytes)
{
    struct mapping *self = (struct mapping *)transport;
    bool inside = offset + bytes <= self->mapped_bytes ||
                  (offset + bytes <= transport->bytes &&
                   map_bytes(self, SWL_MAX(offset + bytes, region_bytes(self))));
    return inside && self->region ? self->region + offset : NULL;
}

static int read_words(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    const char *from = place_of(transport, offset, bytes);
    return from ? swl_guarded_copy(swl_words_load, to, from, bytes) : -1;
}

static int read_still(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    const char *from = place_of(transport, offset, bytes);
    return from ? swl_guarded_copy(swl_lines_load, to, from, bytes) : -1;
}

static int write_words(struct swl_transport *transport, uint64_t offset, const void *from,
                       size_t bytes)
{
    char *to = place_of(transport, offset, bytes);
    return to ? swl_guarded_copy(swl_words_store, to, from, bytes) : -1;
}

/* Leaves errno as it was, for callers that know more about a cause. */
static int fail_on(const struct mapping *self, const char *verb, struct swl_error *error)
{
    int cause = errno;
    const char *fix = cause == EACCES ? "run as a user who may read and write it"
                      : cause == EPERM && self->options.window_bytes
                          ? "the kernel forbids this under lockdown, for RAM, and for memory that "
                            "a driver holds: use UIO there"
                      : cause == ENOSPC ? "make room there"
                                        : "check the path";
    swl_error_set(error, SWL_ERROR_SYSTEM, "%s: cannot %s %s: %s; %s", self->transport.name, verb,
                  self->path, strerror(cause), fix);
    errno = cause;
    return SWL_ERROR_SYSTEM;
}

static void close_file(struct mapping *self)
{
    unmap(self);
    self->transport.bytes = 0;
    if (self->fd >= 0)
        close(self->fd);
    self->fd = -1;
}

/* Where the file system has no locks, a runner shows by its pings. */
static bool is_pinged(const struct mapping *self)
{
    struct swl_region_header header;
    uint32_t before = 0, after = 0;
    off_t at = (off_t)self->options.offset;
    if (pread(self->fd, &header, sizeof header, at) != sizeof header ||
        header.magic != SWL_REGION_MAGIC ||
        pread(self->fd, &before, 4, at + header.host_offset) != 4 || !before)
        return false;
    usleep(PING_WATCH_US);
    return pread(self->fd, &after, 4, at + header.host_offset) == 4 && after != before;
}

/* One byte at the region's offset, so that regions which share a file can each have a runner. */
static int lock(struct mapping *self, struct swl_error *error)
{
    struct flock claim = { .l_type = F_WRLCK, .l_start = (off_t)self->options.offset, .l_len = 1 };
    if (self->options.look_only || fcntl(self->fd, F_OFD_SETLK, &claim) == 0 ||
        (errno != EAGAIN && errno != EACCES && (self->options.window_bytes || !is_pinged(self))))
        return 0;
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s: another runner is already draining this region; stop it first, or look "
                    "on with `swimlane status -d`",
                    self->transport.name);
}

static bool folder_exists(const char *path)
{
    char *copy = strdup(path);
    bool exists = copy && access(dirname(copy), F_OK) == 0;
    free(copy);
    errno = ENOENT;
    return exists;
}

static int open_file(struct mapping *self, struct swl_error *error)
{
    const struct swl_mapping_options *options = &self->options;
    int mode = options->look_only ? O_RDONLY : O_RDWR;
    if (options->create_bytes && !options->device_memory)
        mode |= O_CREAT;
    if (options->window_bytes)
        mode |= O_SYNC; /* /dev/mem then maps it uncached */
    self->fd = open(self->path, mode | O_CLOEXEC | O_NONBLOCK, 0666);
    if (self->fd >= 0)
        return lock(self, error);
    if (errno == ENOENT && options->may_appear && folder_exists(self->path))
        return 0;
    return fail_on(self, "open", error);
}

static int refuse_room(const struct mapping *self, uint64_t bytes, struct swl_error *error)
{
    struct statvfs space = { 0 };
    fstatvfs(self->fd, &space);
    return swl_fail(
        error, SWL_ERROR_SYSTEM,
        "%s: no space: the region needs %s, and the file system of %s has %s free; make "
        "room there (in a container, raise --shm-size), or choose a smaller ring=",
        self->transport.name, swl_show_bytes(bytes).text, self->path,
        swl_show_bytes((uint64_t)space.f_bavail * space.f_frsize).text);
}

/* A hole that cannot be filled later would kill the job with SIGBUS. */
static int reserve(const struct mapping *self, const struct stat *file, uint64_t bytes,
                   struct swl_error *error)
{
    struct statvfs space;
    uint64_t held = SWL_MIN((uint64_t)file->st_blocks * 512, bytes);
    /* Asked first, so as not to fill the disk on the way to failing. */
    if (!fstatvfs(self->fd, &space) && space.f_blocks &&
        (uint64_t)space.f_bavail * space.f_frsize < bytes - held)
        return refuse_room(self, bytes, error);
    if (TEMP_FAILURE_RETRY(fallocate(self->fd, 0, (off_t)self->options.offset, (off_t)bytes)) &&
        (errno == ENOSPC || errno == EDQUOT))
        return refuse_room(self, bytes, error);
    return 0;
}

/* Somebody else's file keeps its size; the recorder will refuse it. */
static int grow(struct mapping *self, struct stat *file, struct swl_error *error)
{
    uint64_t wanted = self->options.offset + self->options.create_bytes;
    uint32_t first = 0;
    if (!self->options.create_bytes || self->options.device_memory ||
        (pread(self->fd, &first, 4, (off_t)self->options.offset) > 0 && first &&
         first != SWL_REGION_MAGIC))
        return 0;
    int rc = reserve(self, file, self->options.create_bytes, error);
    if (rc < 0 || wanted <= (uint64_t)file->st_size)
        return rc;
    if (ftruncate(self->fd, (off_t)wanted) < 0)
        return fail_on(self, "enlarge", error);
    file->st_size = (off_t)wanted;
    return 0;
}

static int map_file(struct mapping *self, struct swl_error *error)
{
    struct stat file;
    if (fstat(self->fd, &file) < 0)
        return fail_on(self, "examine", error);
    if (self->options.window_bytes)
        file.st_size = (off_t)self->options.window_bytes;
    else if (!S_ISREG(file.st_mode))
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: %s is no regular file; name the file that holds the region",
                        self->transport.name, self->path);
    int rc = grow(self, &file, error);
    if (rc < 0 || (self->region && file.st_size == self->file.st_size))
        return rc;
    unmap(self);
    self->transport.bytes = 0;
    self->file = file;
    if ((uint64_t)file.st_size <= self->options.offset)
        return 0;
    uint64_t bytes = (uint64_t)file.st_size - self->options.offset;
    if (!map_bytes(self, self->options.device_memory ? SWL_MIN(bytes, 8) : bytes))
        return fail_on(self, "map", error);
    self->transport.bytes = bytes;
    return 0;
}

/* Producers often remove a stale file and make a new one under its name. */
static int refresh(struct swl_transport *transport, struct swl_error *error)
{
    struct mapping *self = (struct mapping *)transport;
    struct stat named;
    if (self->fd >= 0 && stat(self->path, &named) == 0 &&
        (named.st_ino != self->file.st_ino || named.st_dev != self->file.st_dev))
        close_file(self);
    int rc = self->fd < 0 ? open_file(self, error) : 0;
    return rc < 0 || self->fd < 0 ? rc : map_file(self, error);
}

static void release(struct swl_transport *transport)
{
    close_file((struct mapping *)transport);
    free(((struct mapping *)transport)->path);
}

static int check_offset(const struct mapping *self, struct swl_error *error)
{
    if (self->region || (self->options.may_appear && !self->file.st_size))
        return 0;
    return swl_fail(error, SWL_ERROR_FORMAT,
                    "%s: the region would start at byte %" PRIu64 " but the file has only %jd; "
                    "enlarge the file or correct offset=",
                    self->transport.name, self->options.offset, (intmax_t)self->file.st_size);
}

int swl_transport_reserve(struct swl_transport *transport, struct swl_error *error)
{
    const struct mapping *self = (const struct mapping *)transport;
    uint64_t bytes = self->planned_bytes ? 0 : region_bytes(self);
    return bytes ? reserve(self, &self->file, bytes, error) : 0;
}

int swl_transport_map(const struct swl_mapping_options *options, struct swl_transport **out,
                      struct swl_error *error)
{
    if (options->offset % 8 || options->offset > INT64_MAX / 2)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: no region can start at byte %" PRIu64 "; offset= is a multiple of 8",
                        options->name, options->offset);
    struct mapping *self = calloc(1, sizeof *self);
    if (!self)
        return swl_fail_memory(error);
    self->transport =
        (struct swl_transport){ .name = strdup(options->name),
                                .is_file = !options->device_memory,
                                .concurrent = true,
                                .read = read_words,
                                .read_still = options->device_memory ? NULL : read_still,
                                .write = write_words,
                                .refresh = options->device_memory ? NULL : refresh,
                                .release = release };
    self->options = *options;
    self->planned_bytes = options->create_bytes;
    self->path = strdup(options->path);
    self->fd = -1;
    int rc = self->transport.name && self->path ? refresh(&self->transport, error)
                                                : swl_fail_memory(error);
    if (rc < 0 || (rc = check_offset(self, error)) < 0) {
        int cause = errno;
        swl_transport_close(&self->transport);
        errno = cause;
        return rc;
    }
    self->options.create_bytes = 0; /* a file that somebody truncates later stays so */
    self->options.may_appear = true;
    *out = &self->transport;
    return 0;
}
