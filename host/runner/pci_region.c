#include "runner/pci_region.h"

#include "base/host_clock.h"
#include "record/geometry.h"
#include "runner/pci.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PRESENCE_PERIOD_NS 50000000
/* A word takes a microsecond to read, so beyond this only the start of each page is looked at. */
#define SEARCHED_WHOLE_BYTES (1u << 20)

struct bar {
    unsigned number;
    uint64_t offset;
    struct runner_pci_path path;
    struct swl_transport *mapping;
};

struct pci_region {
    struct swl_transport transport;
    struct bar region, counter;
    bool wide_counter;
    char driver[64]; /* empty = none is bound */
    struct swl_host_time seen_present;
};

/* Some buses read as zeros once a device is removed. Only sysfs tells that from wiped memory. */
static bool is_present(struct pci_region *self)
{
    struct swl_host_time now = swl_host_now();
    if (now.ns - __atomic_load_n(&self->seen_present.ns, __ATOMIC_RELAXED) < PRESENCE_PERIOD_NS)
        return true;
    if (access(self->region.path.text, F_OK) && errno == ENOENT)
        return false;
    __atomic_store_n(&self->seen_present.ns, now.ns, __ATOMIC_RELAXED);
    return true;
}

static int read_words(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    struct pci_region *self = (struct pci_region *)transport;
    struct swl_transport *mapping = self->region.mapping;
    return is_present(self) ? mapping->read(mapping, offset, to, bytes) : -1;
}

static int write_words(struct swl_transport *transport, uint64_t offset, const void *from,
                       size_t bytes)
{
    struct swl_transport *mapping = ((struct pci_region *)transport)->region.mapping;
    return mapping->write(mapping, offset, from, bytes);
}

static int read_half(const struct bar *counter, unsigned half, uint32_t *word)
{
    return counter->mapping->read(counter->mapping, counter->offset % 8 + 4 * half, word, 4);
}

/* The low half counts only between two equal readings of the high half. */
static int read_counter(struct swl_transport *transport, struct swl_device_time *at)
{
    const struct pci_region *self = (const struct pci_region *)transport;
    uint32_t low, high = 0, again = 0;
    if ((self->wide_counter && read_half(&self->counter, 1, &high)) ||
        read_half(&self->counter, 0, &low) ||
        (self->wide_counter && read_half(&self->counter, 1, &again)))
        return -1;
    at->ticks = low | (uint64_t)high << 32;
    return high == again && low != UINT32_MAX ? 0 : -1; /* all ones may be a dead bus */
}

static void release(struct swl_transport *transport)
{
    struct pci_region *self = (struct pci_region *)transport;
    swl_transport_close(self->region.mapping);
    swl_transport_close(self->counter.mapping);
}

static int choose_device(const struct runner_pci_request *request,
                         const runner_pci_devices *matches, struct runner_pci_device *device,
                         struct swl_error *error)
{
    uint64_t index = request->keys.values[RUNNER_KEY_INDEX];
    if (!matches->count)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "there is no such PCI device; `swimlane devices` lists them");
    if (matches->count > 1 && !runner_key_given(&request->keys, RUNNER_KEY_INDEX))
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "%zu cards match (%s, %s%s); name one by its address, or add index=0 to "
                        "%zu, or index=%%l for one card a rank",
                        matches->count, matches->items[0].address, matches->items[1].address,
                        matches->count > 2 ? ", ..." : "", matches->count - 1);
    if (index >= matches->count)
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "the last matching card has index %zu; indexes count from 0",
                        matches->count - 1);
    *device = matches->items[index];
    return 0;
}

/* The errno of a trial mapping: lockdown and a driver's claim show in no other way for certain. */
static int try_mapping(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    int cause = page == MAP_FAILED ? errno : 0;
    if (!cause)
        munmap(page, 1);
    close(fd);
    return cause;
}

static int check_bar(const struct runner_pci_device *device, struct bar *bar, const char *content,
                     uint64_t bytes, const char *remedy, struct swl_error *error)
{
    int rc = runner_pci_check(device, bar->number, error);
    if (rc < 0)
        return rc;
    if (bar->offset + bytes > device->bar_bytes[bar->number])
        return swl_fail(error, SWL_ERROR_REFUSED,
                        "BAR %u is too small: it has %" PRIu64 " bytes, and the %s needs %" PRIu64
                        " at offset %" PRIu64 "; correct %s",
                        bar->number, device->bar_bytes[bar->number], content, bytes, bar->offset,
                        remedy);
    bar->path = runner_pci_bar_path(device, bar->number);
    int cause = try_mapping(bar->path.text);
    return cause ? runner_pci_explain(device, bar->number, cause, error) : 0;
}

static int locate(struct pci_region *self, const struct runner_pci_request *request,
                  struct swl_error *error)
{
    const struct runner_keys *keys = &request->keys;
    runner_pci_devices matches = { 0 };
    struct runner_pci_device device;
    if (!runner_key_given(keys, RUNNER_KEY_COUNTER) &&
        keys->given & RUNNER_KEYS(RUNNER_KEY_COUNTER_BAR, RUNNER_KEY_COUNTER_BITS))
        return swl_fail(error, SWL_ERROR_ARGUMENT, "give the register's offset too, as counter=");
    int rc = runner_pci_find(request->which, &matches, error);
    if (!rc)
        rc = choose_device(request, &matches, &device, error);
    free(matches.items);
    if (rc < 0)
        return rc;

    memcpy(self->driver, device.driver, sizeof self->driver);
    self->region.number =
        (unsigned)runner_key_or(keys, RUNNER_KEY_BAR, runner_pci_default_bar(&device));
    self->region.offset = keys->values[RUNNER_KEY_OFFSET];
    self->counter.number =
        (unsigned)runner_key_or(keys, RUNNER_KEY_COUNTER_BAR, self->region.number);
    self->counter.offset = keys->values[RUNNER_KEY_COUNTER];
    self->wide_counter = runner_key_or(keys, RUNNER_KEY_COUNTER_BITS, 64) == 64;
    rc = request->layout_bytes
             ? check_bar(&device, &self->region, "region", request->layout_bytes,
                         "bar= or offset=, or lower lanes= or ring=", error)
             : check_bar(&device, &self->region, "region's header",
                         sizeof(struct swl_region_header), "bar= or offset=", error);
    if (rc < 0 || !runner_key_given(keys, RUNNER_KEY_COUNTER))
        return rc;
    return check_bar(&device, &self->counter, "counter", self->wide_counter ? 8 : 4,
                     "counter= or counter_bar=", error);
}

static int map(struct pci_region *self, const struct runner_pci_request *request,
               struct swl_error *error)
{
    struct swl_mapping_options region = { .name = request->name,
                                          .path = self->region.path.text,
                                          .offset = self->region.offset,
                                          .create_bytes = request->layout_bytes,
                                          .look_only = request->look_only,
                                          .device_memory = true };
    struct swl_mapping_options counter = { .name = request->name,
                                           .path = self->counter.path.text,
                                           .offset = self->counter.offset / 8 * 8,
                                           .look_only = true,
                                           .device_memory = true };
    int rc = swl_transport_map(&region, &self->region.mapping, error);
    if (rc < 0)
        return rc;
    self->transport.bytes = self->region.mapping->bytes;
    if (!runner_key_given(&request->keys, RUNNER_KEY_COUNTER))
        return 0;
    self->transport.read_counter = read_counter;
    return swl_transport_map(&counter, &self->counter.mapping, error);
}

/* Where the first word lies that is neither blank nor an earlier region's, or else `bytes`. */
static uint64_t find_data(struct swl_transport *mapping, uint64_t bytes)
{
    struct swl_region_header header;
    struct swl_error ignored;
    bool is_region = swl_geometry_read(mapping, &header, &ignored) == SWL_LOOKS_VALID;
    for (uint64_t at = is_region ? swl_region_bytes(&header) : 0; at < bytes; at += 4) {
        uint32_t word;
        if (!mapping->read(mapping, at, &word, 4) && word && word != UINT32_MAX)
            return at;
        if (at > SEARCHED_WHOLE_BYTES && at % 4096 == 60)
            at += 4096 - 64;
    }
    return bytes;
}

/* With no offset=, nobody has said that this part of the BAR is free. */
static int spare_other_data(const struct pci_region *self, const struct runner_pci_request *request,
                            struct swl_error *error)
{
    if (runner_key_given(&request->keys, RUNNER_KEY_OFFSET))
        return 0;
    uint64_t at = find_data(self->region.mapping, request->layout_bytes);
    if (at == request->layout_bytes)
        return 0;
    return swl_fail(error, SWL_ERROR_REFUSED,
                    "%s: BAR %u holds other data at byte %" PRIu64 "%s%s, and the region would "
                    "overwrite it; give the offset= of %" PRIu64 " bytes that are free, or insist "
                    "with offset=0",
                    request->name, self->region.number, at,
                    *self->driver ? ", perhaps of its driver " : "", self->driver,
                    request->layout_bytes);
}

int runner_pci_open_region(const struct runner_pci_request *request, struct swl_transport **out,
                           struct swl_error *error)
{
    struct pci_region *self = calloc(1, sizeof *self);
    if (!self)
        return swl_fail_memory(error);
    self->transport = (struct swl_transport){ .name = strdup(request->name),
                                              .concurrent = true,
                                              .read = read_words,
                                              .write = write_words,
                                              .release = release };
    int rc = self->transport.name ? locate(self, request, error) : swl_fail_memory(error);
    if (rc < 0)
        swl_error_name(error, request->name);
    else if ((rc = map(self, request, error)) == 0)
        rc = spare_other_data(self, request, error);
    if (rc < 0) {
        swl_transport_close(&self->transport);
        return rc;
    }
    *out = &self->transport;
    return 0;
}
