#include "job/environment.h"

#include "base/host_clock.h"
#include "base/quantity.h"
#include "capture/format.h"
#include "swimlane.h"
#include "swl_collector.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct variables {
    char path[40], offset[40];
};

static struct variables variables_of(unsigned device)
{
    struct variables names;
    snprintf(names.path, sizeof names.path, "SWIMLANE_REGION_%u", device);
    snprintf(names.offset, sizeof names.offset, "SWIMLANE_OFFSET_%u", device);
    return names;
}

void swl_environment_clear(void)
{
    unsetenv(SWL_HOST_REGION_VARIABLE);
    for (unsigned device = 0; device < SWL_MAX_DEVICES; device++) {
        struct variables names = variables_of(device);
        unsetenv(names.path);
        unsetenv(names.offset);
    }
}

int swl_environment_set_region(unsigned device, const char *path, uint64_t offset,
                               struct swl_error *error)
{
    struct variables names = variables_of(device);
    char digits[24], *absolute;
    /* The job may change its directory, and the file need not exist yet. */
    char *here = *path == '/' ? strdup("") : get_current_dir_name();
    if (!here || asprintf(&absolute, "%s%s%s", here, *here ? "/" : "", path) < 0)
        absolute = NULL;
    snprintf(digits, sizeof digits, "%" PRIu64, offset);
    int rc = 0;
    if (!absolute || setenv(names.path, absolute, 1) || setenv(names.offset, digits, 1))
        rc = swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot tell the job where it is: %s", path,
                      strerror(errno));
    free(absolute);
    free(here);
    return rc;
}

static int map_file(const char *path, uint64_t offset, void **region, size_t *bytes,
                    struct swl_error *error)
{
    struct stat file;
    int fd = open(path, O_RDWR | O_CLOEXEC), rc = 0;
    if (fd < 0)
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "%s: cannot open the region: %s; with lanes= and ring= the runner makes it",
                        path, strerror(errno));
    if (fstat(fd, &file) || (uint64_t)file.st_size <= offset) {
        rc = swl_fail(error, SWL_ERROR_FORMAT,
                      "%s: the file ends before its region; with lanes= and ring= the runner "
                      "enlarges it",
                      path);
    } else {
        char *start = mmap(NULL, (size_t)file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (start == MAP_FAILED) {
            rc = swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot map it: %s", path, strerror(errno));
        } else {
            *region = start + offset;
            *bytes = (size_t)((uint64_t)file.st_size - offset);
        }
    }
    close(fd);
    return rc;
}

int swl_job_region(unsigned device, void **region, size_t *bytes, struct swl_error *error)
{
    struct variables names = variables_of(device);
    const char *path = secure_getenv(names.path), *digits = secure_getenv(names.offset);
    uint64_t offset = 0;
    size_t unwanted;
    if (!bytes)
        bytes = &unwanted;
    *region = NULL;
    *bytes = 0;
    if (!path)
        return 0;
    if (digits && !swl_parse_count(digits, &offset))
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s='%s' is no number of bytes", names.offset,
                        digits);
    return map_file(path, offset, region, bytes, error);
}

bool swl_job_await_runner(void *region, uint32_t table, int64_t timeout_ns)
{
    struct swl_host_time start = swl_host_now();
    while (region && !swl_runner_ready(region, table) && swl_host_now().ns - start.ns < timeout_ns)
        usleep(200);
    return swl_runner_ready(region, table);
}
