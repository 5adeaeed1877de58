#include "input/input.h"

#include "base/folder.h"
#include "base/temporary.h"
#include "input/dump/dump.h"
#include "input/forms.h"
#include "input/parts.h"
#include "input/sniff.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct inputs {
    struct swl_inputs shown;
    struct swl_gathering gathering;
    struct swl_spool spool;
    size_t found;                      /* files, readable or not */
    bool in_rank;                      /* within one of simpler's folders rankN */
    struct swl_paths launches, traces; /* met in that folder, and in any, and read after it */
};

static struct swl_input *add_input(struct inputs *inputs, const char *path)
{
    struct swl_input *input = swl_array_push(&inputs->shown.captures);
    inputs->found++;
    return input && (input->path = strdup(path)) ? input : NULL;
}

/* Lists a path as unreadable, for the reason in `error`, if `rc` says that it is. */
static int settle(struct inputs *inputs, const char *path, int rc, struct swl_error *error)
{
    if (rc >= 0 || rc == SWL_ERROR_MEMORY)
        return rc;
    struct swl_input *input = add_input(inputs, path);
    if (!input || !(input->failure = malloc(sizeof *error)))
        return swl_fail_memory(error);
    *input->failure = *error;
    return 0;
}

static int add_converted(struct inputs *inputs, const char *path, int rc, struct swl_error *error)
{
    size_t count = inputs->spool.made.count;
    inputs->spool.made.count = 0;
    for (size_t i = 0; i < count && rc >= 0; i++) {
        char name[PATH_MAX + 32];
        snprintf(name, sizeof name, count > 1 ? "%s[%zu]" : "%s", path, i);
        struct swl_input *input = add_input(inputs, name);
        struct swl_part *part = input ? swl_array_push(&input->parts) : NULL;
        if (!part)
            return swl_fail_memory(error);
        *part = inputs->spool.made.items[i];
        if (!(part->path = strdup(name)))
            return swl_fail_memory(error);
    }
    return rc;
}

static int fail_to_open(const char *path, struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_SYSTEM,
                    "%s: cannot open it: %s; check the path and its permissions", path,
                    strerror(errno));
}

/* A pipe can be read only once, and from its start. Returns a descriptor, and closes the pipe. */
static int copy_pipe(int pipe_fd, const char *path, struct swl_error *error)
{
    int fd = swl_temporary_open(error), rc = fd;
    char block[65536];
    for (ssize_t count;
         rc >= 0 && (count = TEMP_FAILURE_RETRY(read(pipe_fd, block, sizeof block)));) {
        if (count < 0)
            rc = fail_to_open(path, error);
        else if (write(fd, block, (size_t)count) != count)
            rc = swl_temporary_fail(error);
    }
    close(pipe_fd);
    if (rc < 0 && fd >= 0)
        close(fd);
    return rc;
}

static bool is_named(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, FNM_CASEFOLD) == 0;
}

static int put_off(struct swl_paths *paths, const char *path, struct swl_error *error)
{
    char **place = swl_array_push(paths);
    return place && (*place = strdup(path)) ? 0 : swl_fail_memory(error);
}

/* Takes over `fd`. In a folder, what neither is a capture nor is named like one is passed over. */
static int add_file(struct inputs *inputs, int fd, const char *path, bool once, bool in_folder,
                    struct swl_error *error)
{
    bool may_be_json = !in_folder || is_named(path, "*.json") || is_named(path, "*.json.gz");
    int rc = 0;
    switch (swl_sniff(fd, path, may_be_json, error)) {
    case SWL_FORM_CAPTURE:
        inputs->found++;
        return swl_gather_part(&inputs->gathering, fd, path, once, error);
    case SWL_FORM_JSON:
        rc = add_converted(inputs, path, swl_import_json_form(fd, path, &inputs->spool, error),
                           error);
        break;
    case SWL_FORM_SIMPLER:
        rc = inputs->in_rank && fnmatch("*/d+([0-9])/*", path, FNM_EXTMATCH) == 0
                 ? put_off(&inputs->launches, path, error)
                 : add_converted(inputs, path,
                                 swl_import_simpler(&(struct swl_named_file){ fd, path }, 1,
                                                    &inputs->spool, error),
                                 error);
        break;
    case SWL_FORM_CHROME:
        rc = in_folder
                 ? put_off(&inputs->traces, path, error)
                 : add_converted(inputs, path,
                                 swl_import_chrome(fd, path, false, &inputs->spool, error), error);
        break;
    case SWL_FORM_FOREIGN:
        if (!in_folder) {
            rc = add_converted(inputs, path, swl_import_dump(fd, path, &inputs->spool, error),
                               error);
            break;
        }
        /* fall through */
    case SWL_FORM_SUMMARY:
        rc = !in_folder || is_named(path, "*.swl") || is_named(path, "*_records.json") ? error->code
                                                                                       : 0;
        break;
    }
    close(fd);
    return rc;
}

/* Between two parts, and if the runner died there, the newest is missing or empty. */
static int add_older_instead(struct inputs *inputs, const char *path, int rc,
                             struct swl_error *error)
{
    struct swl_error cause = *error;
    if (!swl_gathered_any(&inputs->gathering, path) &&
        swl_gather_older(&inputs->gathering, path, error) < 0)
        return error->code;
    *error = cause;
    return swl_gathered_any(&inputs->gathering, path) ? 0 : rc;
}

static int open_file(struct inputs *inputs, const char *path, const struct stat *status,
                     bool in_folder, struct swl_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return in_folder && (errno == ENOENT || !is_named(path, "*.swl"))
                   ? 0
                   : fail_to_open(path, error);
    if (S_ISFIFO(status->st_mode) && (fd = copy_pipe(fd, path, error)) < 0)
        return fd;
    int rc = add_file(inputs, fd, path, S_ISFIFO(status->st_mode), in_folder, error);
    return rc < 0 && S_ISREG(status->st_mode) && !status->st_size
               ? add_older_instead(inputs, path, rc, error)
               : rc;
}

static int add_member(struct inputs *inputs, const char *path, struct swl_error *error)
{
    struct stat status;
    if (is_named(path, "*.new")) /* under --keep, a part that is being started */
        return 0;
    if (stat(path, &status) < 0)
        return errno == ENOENT && lstat(path, &status) < 0 ? 0
               : is_named(path, "*.swl")                   ? fail_to_open(path, error)
                                                           : 0;
    return S_ISREG(status.st_mode) ? open_file(inputs, path, &status, true, error) : 0;
}

/* simpler keeps a rank's captures in rankN/dK. No other folder within a folder is entered. */
static bool is_simpler_folder(const char *path)
{
    struct stat status;
    return (fnmatch("*rank+([0-9])?(/d+([0-9]))", path, FNM_EXTMATCH) == 0) &&
           stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int add_launches(struct inputs *inputs, const char *folder, struct swl_error *error)
{
    size_t count = inputs->launches.count;
    const char *name = count == 1 ? inputs->launches.items[0] : folder;
    struct swl_named_file *files = calloc(count, sizeof *files);
    if (!files)
        return swl_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        files[i] = (struct swl_named_file){ -1, inputs->launches.items[i] };
    int rc =
        add_converted(inputs, name, swl_import_simpler(files, count, &inputs->spool, error), error);
    free(files);
    return rc;
}

/* NOLINTNEXTLINE(misc-no-recursion): two levels at most */
static int add_members(struct inputs *inputs, const char *folder, unsigned depth,
                       struct swl_error *error)
{
    struct swl_paths members = { 0 };
    int rc = swl_list_folder(folder, &members, error);
    bool is_rank = !inputs->in_rank && fnmatch("*rank+([0-9])*(/)", folder, FNM_EXTMATCH) == 0;
    inputs->in_rank |= is_rank;
    for (size_t i = 0; rc == 0 && i < members.count; i++) {
        const char *path = members.items[i];
        rc = depth < 2 && is_simpler_folder(path) ? add_members(inputs, path, depth + 1, error)
                                                  : add_member(inputs, path, error);
        rc = settle(inputs, path, rc, error);
    }
    if (is_rank) {
        if (rc == 0 && inputs->launches.count)
            rc = add_launches(inputs, folder, error);
        swl_paths_free(&inputs->launches);
        inputs->launches = (struct swl_paths){ 0 };
        inputs->in_rank = false;
    }
    swl_paths_free(&members);
    return rc;
}

static int add_trace(struct inputs *inputs, const char *path, struct swl_error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_to_open(path, error);
    int rc = add_converted(inputs, path, swl_import_chrome(fd, path, true, &inputs->spool, error),
                           error);
    close(fd);
    return rc;
}

static int add_folder(struct inputs *inputs, const char *folder, struct swl_error *error)
{
    size_t before = inputs->found;
    int rc = add_members(inputs, folder, 0, error);
    /* Beside captures, Chrome traces are likely to have been made from them. */
    bool has_captures = inputs->found > before;
    for (size_t i = 0; rc == 0 && !has_captures && i < inputs->traces.count; i++)
        rc = settle(inputs, inputs->traces.items[i],
                    add_trace(inputs, inputs->traces.items[i], error), error);
    swl_paths_free(&inputs->traces);
    inputs->traces = (struct swl_paths){ 0 };
    if (rc < 0 || inputs->found > before)
        return rc;
    return swl_fail(error, SWL_ERROR_FORMAT,
                    "%s: there is no capture in this folder; name the folder that holds them, "
                    "since those below it are not searched",
                    folder);
}

static int add_path(struct inputs *inputs, const char *path, struct swl_error *error)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return add_older_instead(inputs, path, fail_to_open(path, error), error);
    return S_ISDIR(status.st_mode) ? add_folder(inputs, path, error)
                                   : open_file(inputs, path, &status, false, error);
}

int swl_inputs_open(const char *const *paths, size_t path_count, struct swl_inputs **out,
                    struct swl_error *error)
{
    struct inputs *inputs = calloc(1, sizeof *inputs);
    if (!inputs)
        return swl_fail_memory(error);
    inputs->gathering.inputs = &inputs->shown;
    int rc = 0;
    for (size_t i = 0; i < path_count && rc == 0; i++)
        rc = settle(inputs, paths[i], add_path(inputs, paths[i], error), error);
    if (rc < 0 || (rc = swl_gather_finish(&inputs->gathering, error)) < 0) {
        swl_inputs_close(&inputs->shown);
        return rc;
    }
    *out = &inputs->shown;
    return 0;
}

void swl_inputs_close(struct swl_inputs *inputs)
{
    if (!inputs)
        return;
    struct inputs *whole = (struct inputs *)inputs;
    for (size_t i = 0; i < inputs->captures.count; i++) {
        struct swl_input *input = &inputs->captures.items[i];
        for (size_t j = 0; j < input->parts.count; j++)
            free(input->parts.items[j].path);
        free(input->parts.items);
        free(input->path);
        free(input->failure);
    }
    free(inputs->captures.items);
    swl_gathering_free(&whole->gathering);
    swl_spool_free(&whole->spool);
    free(whole);
}
