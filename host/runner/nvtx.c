#include "runner/nvtx.h"

#include "base/array.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "NVTX_INJECTION64_PATH"
#define LIBRARY "libswimlane-nvtx.so"

static int announce(const char *path, const struct swl_warner *warner, struct swl_error *error)
{
    const char *other = getenv(VARIABLE);
    if (other && *other && !strstr(other, LIBRARY))
        swl_warn(warner, "--nvtx: NVTX serves one tool at a time, so %s gets no ranges", other);
    return setenv(VARIABLE, path, 1) ? swl_fail_memory(error) : 0;
}

int runner_inject_nvtx(const struct swl_warner *warner, struct swl_error *error)
{
    /* From the command: in a build or a wheel, and installed. */
    static const char *const folders[] = { "lib", "../lib/swimlane" };
    char command[PATH_MAX], path[PATH_MAX + 64], found[PATH_MAX];
    const char *home = realpath("/proc/self/exe", command) ? dirname(command) : ".";
    for (size_t i = 0; i < SWL_COUNT(folders); i++) {
        snprintf(path, sizeof path, "%s/%s/" LIBRARY, home, folders[i]);
        if (realpath(path, found))
            return announce(found, warner, error);
    }
    return swl_fail(error, SWL_ERROR_SYSTEM,
                    "--nvtx: " LIBRARY " is in neither %s/%s nor %s/%s; `make` builds it, and "
                    "`make install` installs it",
                    home, folders[0], home, folders[1]);
}
