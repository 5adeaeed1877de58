#include "runner/device.h"

#include "base/elf.h"
#include "job/host_region.h"
#include "runner/gdb_region.h"
#include "runner/keys.h"
#include "runner/pci_region.h"
#include "runner/window.h"
#include "sim/sim.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAYOUT_KEYS RUNNER_KEYS(RUNNER_KEY_LANES, RUNNER_KEY_FULL)

/* What a layout has unless its keys say otherwise. Memory that a device has sized may be scarce. */
static const struct swl_layout roomy_defaults = { .tables = 4, .table_bytes = 256 << 10 };
static const struct swl_layout tight_defaults = { 0 };

/* One device's text, on its way to being opened. */
struct request {
    const char *text;
    char *rest; /* a copy of what follows the colon, to take apart */
    bool look_only;
};

/* Sets the layout that the runner is to format, if the keys ask for one, and gives its size. */
static int choose_layout(const struct runner_keys *keys, const struct swl_layout *defaults,
                         struct swl_layout *layout, uint64_t *bytes, struct swl_error *error)
{
    struct swl_region_header header;
    *bytes = 0;
    if (!defaults->lanes && !(keys->given & LAYOUT_KEYS))
        return 0;
    *layout = (struct swl_layout){
        .lanes = (uint32_t)runner_key_or(keys, RUNNER_KEY_LANES, defaults->lanes),
        .ring_bytes = (uint32_t)runner_key_or(keys, RUNNER_KEY_RING, defaults->ring_bytes),
        .block_bytes = (uint32_t)keys->values[RUNNER_KEY_BLOCK],
        .line_bytes = (uint32_t)keys->values[RUNNER_KEY_LINE],
        .tables = (uint32_t)runner_key_or(keys, RUNNER_KEY_TABLES, defaults->tables),
        .table_bytes = (uint32_t)runner_key_or(keys, RUNNER_KEY_NAMES, defaults->table_bytes),
    };
    if (!layout->lanes || !layout->ring_bytes)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "a layout needs both lanes= and ring=; give none of its keys where the "
                        "device formats the region");
    if (!swl_layout_plan(layout, &header))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "a block (%u bytes) must hold a line (%u) and fit four times in a ring "
                        "(%u); change block=, line= or ring=",
                        header.block_bytes, header.line_bytes, header.ring_bytes);
    *bytes = swl_region_bytes(&header);
    return 0;
}

/* Takes the keys of a region that may be the runner's to format. */
static int read_keys(struct request *request, unsigned allowed, const struct swl_layout *defaults,
                     struct runner_device *device, struct runner_keys *keys, uint64_t *bytes,
                     struct swl_error *error)
{
    int rc = runner_keys_parse(request->rest, allowed, keys, error);
    if (!rc)
        rc = choose_layout(keys, defaults, &device->source.layout, bytes, error);
    if (rc < 0) {
        swl_error_name(error, request->text);
        return rc;
    }
    device->offset = keys->values[RUNNER_KEY_OFFSET];
    device->source.overwrite = keys->values[RUNNER_KEY_FULL];
    if (request->look_only) {
        device->source.layout = (struct swl_layout){ 0 };
        *bytes = 0;
    }
    return 0;
}

/* Such a file has the size of what the device can reach, so it should not grow without need. */
static bool is_shorter(const char *path, uint64_t bytes)
{
    struct stat file;
    return !stat(path, &file) && file.st_size && (uint64_t)file.st_size < bytes;
}

static bool is_core_dump(const char *path)
{
    struct stat file;
    int fd = !stat(path, &file) && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_core = fd >= 0 && swl_elf_kind_of(fd) == SWL_ELF_CORE;
    if (fd >= 0)
        close(fd);
    return is_core;
}

static int open_window(struct request *request, struct swl_mapping_options *mapping,
                       struct runner_device *device, struct swl_error *error)
{
    struct runner_keys keys;
    int rc = read_keys(request, RUNNER_KEYS(RUNNER_KEY_MAP, RUNNER_KEY_FULL), &tight_defaults,
                       device, &keys, &mapping->create_bytes, error);
    mapping->offset = device->offset;
    if (rc < 0 || (rc = runner_window_describe(&keys, mapping, error)) < 0)
        return rc;
    return swl_transport_map(mapping, &device->transport, error);
}

static int open_shm(struct request *request, struct runner_device *device, struct swl_error *error)
{
    struct runner_keys keys;
    struct swl_mapping_options mapping = { .name = request->text,
                                           .path = strsep(&request->rest, ","),
                                           .may_appear = !request->look_only,
                                           .look_only = request->look_only };
    if (!mapping.path || !*mapping.path)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "%s: name a file, as in shm:/dev/shm/npu0",
                        request->text);
    if (runner_is_window(mapping.path))
        return open_window(request, &mapping, device, error);
    if (is_core_dump(mapping.path))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%s: a core dump needs no recording, and no -d: name it to `status`, "
                        "`summary` or `export`",
                        request->text);
    int rc = read_keys(request, RUNNER_KEYS(RUNNER_KEY_OFFSET, RUNNER_KEY_FULL), &roomy_defaults,
                       device, &keys, &mapping.create_bytes, error);
    if (!rc && is_shorter(mapping.path, device->offset + mapping.create_bytes) &&
        mapping.create_bytes)
        rc = choose_layout(&keys, &tight_defaults, &device->source.layout, &mapping.create_bytes,
                           error);
    if (rc < 0)
        return rc;
    mapping.offset = device->offset;
    if (!(device->path = strdup(mapping.path)))
        return swl_fail_memory(error);
    return swl_transport_map(&mapping, &device->transport, error);
}

static int open_pci(struct request *request, struct runner_device *device, struct swl_error *error)
{
    struct runner_pci_request pci = { .name = request->text,
                                      .which = strsep(&request->rest, ","),
                                      .look_only = request->look_only };
    int rc = read_keys(request, RUNNER_KEYS(RUNNER_KEY_OFFSET, RUNNER_KEY_COUNTER_BITS),
                       &tight_defaults, device, &pci.keys, &pci.layout_bytes, error);
    return rc < 0 ? rc : runner_pci_open_region(&pci, &device->transport, error);
}

static int open_gdb(struct request *request, struct runner_device *device, struct swl_error *error)
{
    const char *server = strsep(&request->rest, ",");
    struct runner_keys keys;
    uint64_t bytes;
    int rc = read_keys(request, RUNNER_KEYS(RUNNER_KEY_ADDRESS, RUNNER_KEY_SYMBOL) | LAYOUT_KEYS,
                       &tight_defaults, device, &keys, &bytes, error);
    return rc < 0 ? rc
                  : runner_gdb_open_region(request->text, server, &keys, &device->transport, error);
}

static int open_sim(struct request *request, struct runner_device *device, struct swl_error *error)
{
    return swl_sim_open(request->text, &device->sim, &device->transport, error);
}

static int open_host(struct request *request, struct runner_device *device, struct swl_error *error)
{
    struct runner_keys keys;
    uint64_t bytes = 0;
    int rc = read_keys(request, RUNNER_KEYS(RUNNER_KEY_LANES, RUNNER_KEY_NAMES), &swl_host_layout,
                       device, &keys, &bytes, error);
    if (rc < 0)
        return rc;
    device->source.host_clock = true;
    if ((rc = swl_host_region_create(&device->source.layout, &device->host, error)) < 0)
        return rc;
    return swl_transport_memory(request->text, device->host->memory, bytes, false,
                                &device->transport, error);
}

static const struct {
    const char *name;
    int (*open)(struct request *request, struct runner_device *device, struct swl_error *error);
} kinds[] = {
    [RUNNER_DEVICE_SHM] = { "shm", open_shm },    [RUNNER_DEVICE_PCI] = { "pci", open_pci },
    [RUNNER_DEVICE_GDB] = { "gdb", open_gdb },    [RUNNER_DEVICE_SIM] = { "sim", open_sim },
    [RUNNER_DEVICE_HOST] = { "host", open_host },
};

bool runner_device_is(const char *text, enum runner_device_kind kind)
{
    size_t length = strlen(kinds[kind].name);
    return !strncmp(text, kinds[kind].name, length) && (!text[length] || text[length] == ':');
}

bool runner_device_is_hardware(const char *text)
{
    char path[PATH_MAX] = "";
    sscanf(text, "shm:%4095[^,]", path);
    return runner_device_is(text, RUNNER_DEVICE_PCI) || runner_is_window(path);
}

int runner_device_open(const char *text, bool look_only, struct runner_device *device,
                       struct swl_error *error)
{
    *device = (struct runner_device){ 0 };
    while (device->kind < RUNNER_DEVICE_HOST && !runner_device_is(text, device->kind))
        device->kind++;
    if (!runner_device_is(text, device->kind))
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "'%s' is no device; write shm:PATH, pci:ADDRESS, pci:VENDOR:DEVICE, "
                        "gdb:HOST:PORT, sim[:KEY=VALUE,...] or host",
                        text);
    if (look_only && device->kind >= RUNNER_DEVICE_SIM)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: only its runner can reach it; name that runner's capture instead",
                        text);
    const char *colon = strchr(text, ':');
    char *copy = strdup(colon ? colon + 1 : "");
    struct request request = { text, copy, look_only };
    int rc = copy ? kinds[device->kind].open(&request, device, error) : swl_fail_memory(error);
    free(copy);
    return rc;
}

int runner_device_add(struct runner_device *device, struct swl_recording *recording,
                      struct swl_error *error)
{
    struct swl_transport *transport = device->transport;
    device->transport = NULL;
    return swl_recording_add(recording, transport, &device->source, error);
}

int runner_device_start(struct runner_device *device, bool selftest, struct swl_error *error)
{
    if (device->sim && selftest)
        swl_sim_run_selftest(device->sim);
    return device->sim ? swl_sim_start(device->sim, error) : 0;
}

int runner_device_stop(struct runner_device *device, struct swl_error *error)
{
    return device->sim ? swl_sim_stop(device->sim, error) : 0;
}

void runner_device_close(struct runner_device *device)
{
    swl_transport_close(device->transport);
    swl_sim_close(device->sim);
    swl_host_region_close(device->host);
    free(device->path);
    *device = (struct runner_device){ 0 };
}
