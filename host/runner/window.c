#include "runner/window.h"

#include "base/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define DEV_MEM makedev(1, 1)

bool runner_is_window(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISCHR(file.st_mode);
}

static bool read_map(dev_t device, uint64_t map, const char *attribute, uint64_t *value)
{
    char path[96], text[32] = "";
    snprintf(path, sizeof path, "/sys/dev/char/%u:%u/maps/map%" PRIu64 "/%s", major(device),
             minor(device), map, attribute);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool read = fgets(text, sizeof text, file);
    fclose(file);
    text[strcspn(text, "\n")] = 0;
    return read && swl_parse_count(text, value);
}

static int describe_uio(dev_t device, uint64_t map, struct swl_mapping_options *options,
                        struct swl_error *error)
{
    uint64_t into_page = 0;
    if (!read_map(device, 0, "size", &options->window_bytes))
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: %s is no regular file, no UIO device with a memory map and not "
                        "/dev/mem; name the one that holds the region",
                        options->name, options->path);
    if (!read_map(device, map, "size", &options->window_bytes))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: %s has no map %" PRIu64 "; /sys/class/uio lists those that it has",
                        options->name, options->path, map);
    read_map(device, map, "offset", &into_page);
    options->offset += into_page;
    options->is_uio = true;
    options->uio_map = (uint32_t)map;
    return 0;
}

int runner_window_describe(const struct runner_keys *keys, struct swl_mapping_options *options,
                           struct swl_error *error)
{
    struct stat file = { 0 };
    stat(options->path, &file);
    options->device_memory = true;
    options->may_appear = false;
    if (file.st_rdev != DEV_MEM)
        return describe_uio(file.st_rdev, keys->values[RUNNER_KEY_MAP], options, error);
    if (!runner_key_given(keys, RUNNER_KEY_OFFSET))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: give the region's physical address as offset=", options->name);
    options->window_bytes = INT64_MAX;
    return 0;
}
