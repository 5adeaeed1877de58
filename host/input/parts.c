#include "input/parts.h"

#include "capture/identity.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* An open file outlives its deletion under --keep, so the first few stay open. */
#define MOST_HELD 64
/* Older parts are tried by number, since listing a folder for each rank would be quadratic. */
#define MOST_ABSENT_IN_A_ROW 64
#define NUMBER_UNKNOWN UINT32_MAX

struct swl_gathered {
    bool exists; /* an input that is converted or unreadable has none */
    bool has_newest;
    uint64_t id; /* a hash of it; 0 = unknown */
};

struct found {
    struct swl_part part;
    uint64_t id;
    char *home; /* the newest part's path */
};

/* A name such as run.123456.swl may hold a process id: it is a part's only if the content agrees.
 */
static int identify(struct found *found, int fd, const char *path, struct swl_error *error)
{
    struct stat status = { 0 };
    fstat(fd, &status);
    *found =
        (struct found){ { strdup(path), NUMBER_UNKNOWN, fd, .bytes = (uint64_t)status.st_size },
                        .home = strdup(path) };
    if (!found->part.path || !found->home)
        return swl_fail_memory(error);
    int rc = swl_part_identify(&found->part, &found->id, error);
    if (rc < 0)
        return rc;
    uint32_t number;
    if (swl_part_path_parse(found->home, &number) && (!found->id || number == found->part.number))
        found->part.number = number;
    else
        memcpy(found->home, path, strlen(path) + 1);
    return rc;
}

static void forget(struct found *found)
{
    if (found->part.fd >= 0)
        close(found->part.fd);
    free(found->part.path);
    free(found->home);
}

static uint32_t index_of(const struct swl_gathering *gathering, const char *home)
{
    XXH128_hash_t hash = XXH3_128bits(home, strlen(home));
    return swl_map_get(&gathering->homes, hash.low64, hash.high64);
}

bool swl_gathered_any(const struct swl_gathering *gathering, const char *path)
{
    return index_of(gathering, path) != SWL_MAP_NONE;
}

static bool has_number(const struct swl_input *input, uint32_t number)
{
    for (size_t i = 0; i < input->parts.count; i++)
        if (input->parts.items[i].number == number)
            return true;
    return false;
}

static bool belongs(const struct swl_gathering *gathering, size_t index, const struct found *found)
{
    uint64_t id = gathering->gathered.items[index].id;
    return (!id || !found->id || id == found->id) &&
           !has_number(&gathering->inputs->captures.items[index], found->part.number);
}

static bool add_capture(struct swl_gathering *gathering, const char *home)
{
    size_t index = gathering->inputs->captures.count;
    XXH128_hash_t hash = XXH3_128bits(home, strlen(home));
    struct swl_input *input = swl_array_push(&gathering->inputs->captures);
    if (!input || !(input->path = strdup(home)) ||
        !swl_array_reserve(&gathering->gathered, index + 1))
        return false;
    gathering->gathered.count = index + 1;
    return swl_map_put(&gathering->homes, hash.low64, hash.high64, (uint32_t)index);
}

/* Most descriptors are left for reading the others. */
static bool may_hold(const struct swl_gathering *gathering)
{
    size_t held = gathering->held.count;
    return held < MOST_HELD && (long)held < sysconf(_SC_OPEN_MAX) / 4;
}

static bool add_part(struct swl_gathering *gathering, size_t index, struct found *found, bool once)
{
    struct swl_input *input = &gathering->inputs->captures.items[index];
    struct swl_gathered *gathered = &gathering->gathered.items[index];
    if (!swl_array_reserve(&input->parts, input->parts.count + 1) ||
        !swl_array_reserve(&gathering->held, gathering->held.count + 1))
        return false;
    gathered->exists = true;
    gathered->id = found->id ? found->id : gathered->id;
    gathered->has_newest |= !strcmp(found->home, found->part.path);
    struct swl_part *part = &input->parts.items[input->parts.count++];
    *part = found->part;
    found->part.path = NULL;
    if (once || may_hold(gathering)) {
        gathering->held.items[gathering->held.count++] = part->fd;
        found->part.fd = -1;
    } else {
        part->fd = -1;
    }
    return true;
}

/* While a full part gives up the capture's name, it has two. It goes by that of the newest. */
static bool is_second_name(struct swl_gathering *gathering, size_t index, struct found *found)
{
    const struct swl_input *input = &gathering->inputs->captures.items[index];
    struct swl_gathered *gathered = &gathering->gathered.items[index];
    for (size_t i = 0; found->id && found->id == gathered->id && i < input->parts.count; i++) {
        struct swl_part *part = &input->parts.items[i];
        if (part->number != found->part.number || !strcmp(part->path, found->part.path))
            continue;
        if (!strcmp(found->part.path, found->home)) {
            free(part->path);
            part->path = found->part.path;
            found->part.path = NULL;
            gathered->has_newest = true;
        }
        return true;
    }
    return false;
}

static int place(struct swl_gathering *gathering, struct found *found, bool once,
                 struct swl_error *error)
{
    size_t index = index_of(gathering, found->home);
    if (index != SWL_MAP_NONE && is_second_name(gathering, index, found))
        return 0;
    if (index == SWL_MAP_NONE || !belongs(gathering, index, found)) {
        index = gathering->inputs->captures.count;
        if (!add_capture(gathering, found->home))
            return swl_fail_memory(error);
    }
    return add_part(gathering, index, found, once) ? 0 : swl_fail_memory(error);
}

/* Returns 1, or 0 if there is no readable part of that number. `index` may be SWL_MAP_NONE. */
static int add_older(struct swl_gathering *gathering, size_t index, const char *home,
                     uint32_t number, struct swl_error *error)
{
    char *path = swl_part_path(home, number);
    if (!path)
        return swl_fail_memory(error);
    struct found found = { .part.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
    int told = found.part.fd >= 0 ? identify(&found, found.part.fd, path, error) : SWL_ERROR_SYSTEM;
    int rc = told == SWL_ERROR_MEMORY ? told : 0;
    if (told == 0 && found.part.number == number) {
        if (index == SWL_MAP_NONE)
            rc = place(gathering, &found, false, error) < 0 ? error->code : 1;
        else if (belongs(gathering, index, &found))
            rc = add_part(gathering, index, &found, false) ? 1 : swl_fail_memory(error);
    }
    forget(&found);
    free(path);
    return rc;
}

int swl_gather_older(struct swl_gathering *gathering, const char *path, struct swl_error *error)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *folder = slash ? strndup(path, (size_t)(name - path)) : strdup(".");
    DIR *listing = folder ? opendir(folder) : NULL;
    int rc = folder ? 0 : swl_fail_memory(error);
    uint32_t number;
    for (struct dirent *entry; listing && rc >= 0 && (entry = readdir(listing));) {
        char plain[sizeof entry->d_name];
        snprintf(plain, sizeof plain, "%s", entry->d_name);
        if (swl_part_path_parse(plain, &number) && !strcmp(plain, name))
            rc = add_older(gathering, SWL_MAP_NONE, path, number, error);
    }
    if (listing)
        closedir(listing);
    free(folder);
    return SWL_MIN(rc, 0);
}

/* Under --keep, the next part before it takes the capture's name. A listing has it after that. */
static bool is_draft(const struct swl_gathering *gathering, const char *path)
{
    const char *suffix = strrchr(path, '.');
    char *home = suffix && !strcmp(suffix, ".new") ? strndup(path, (size_t)(suffix - path)) : NULL;
    bool draft = home && swl_gathered_any(gathering, home);
    free(home);
    return draft;
}

int swl_gather_part(struct swl_gathering *gathering, int fd, const char *path, bool once,
                    struct swl_error *error)
{
    struct found found;
    if (is_draft(gathering, path)) {
        close(fd);
        return 0;
    }
    int rc = identify(&found, fd, path, error);
    /* With its first chunk lost, only a listing tells whether it is the newest of several. */
    if (rc == 0 && found.part.number == NUMBER_UNKNOWN && !swl_gathered_any(gathering, path))
        rc = swl_gather_older(gathering, path, error);
    if (rc == 0)
        rc = place(gathering, &found, once, error);
    forget(&found);
    return rc;
}

static int compare_parts(const void *left, const void *right)
{
    const struct swl_part *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

static void sort_parts(struct swl_input *input)
{
    qsort(input->parts.items, input->parts.count, sizeof *input->parts.items, compare_parts);
    struct swl_part *newest = &input->parts.items[input->parts.count - 1];
    if (newest->number == NUMBER_UNKNOWN)
        newest->number = input->parts.count > 1 ? newest[-1].number + 1 : 0;
}

/* Under --keep the parts after one that was found early may be evicted before they are found. */
static void forget_evicted(struct swl_input *input)
{
    struct swl_part *parts = input->parts.items;
    size_t first = input->parts.count - 1;
    while (first && (parts[first - 1].number + 1 == parts[first].number ||
                     !access(parts[first - 1].path, F_OK)))
        first--;
    for (size_t i = 0; i < first; i++)
        free(parts[i].path);
    memmove(parts, parts + first, (input->parts.count -= first) * sizeof *parts);
}

static int complete(struct swl_gathering *gathering, size_t index, struct swl_error *error)
{
    struct swl_input *input = &gathering->inputs->captures.items[index];
    sort_parts(input);
    uint32_t number = gathering->gathered.items[index].has_newest
                          ? input->parts.items[input->parts.count - 1].number
                          : 0;
    for (unsigned absent = 0; number-- > 0 && absent < MOST_ABSENT_IN_A_ROW;) {
        int rc =
            has_number(input, number) ? 1 : add_older(gathering, index, input->path, number, error);
        if (rc < 0)
            return rc;
        absent = rc ? 0 : absent + 1;
    }
    sort_parts(input);
    forget_evicted(input);
    if (input->parts.count > 1)
        return 0;
    /* An older part that is read alone goes by its own name. */
    free(input->path);
    return (input->path = strdup(input->parts.items[0].path)) ? 0 : swl_fail_memory(error);
}

int swl_gather_finish(struct swl_gathering *gathering, struct swl_error *error)
{
    int rc = 0;
    for (size_t i = 0; i < gathering->gathered.count && rc == 0; i++)
        if (gathering->gathered.items[i].exists)
            rc = complete(gathering, i, error);
    return rc;
}

void swl_gathering_free(struct swl_gathering *gathering)
{
    for (size_t i = 0; i < gathering->held.count; i++)
        close(gathering->held.items[i]);
    free(gathering->held.items);
    free(gathering->gathered.items);
    swl_map_free(&gathering->homes);
}
