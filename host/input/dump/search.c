#include "input/dump/search.h"

#include "base/order.h"
#include "capture/format.h"
#include "record/geometry.h"
#include "swl_record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define WINDOW_BYTES (128u << 10) /* stays in the cache between the read and the search */
#define STRIDE_BYTES 128u
#define COMPARED_BYTES 16384u

typedef uint8_t sixteen __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t halves __attribute__((vector_size(16)));

struct searcher {
    struct swl_search *search;
    const char *path;
    struct swl_error *error;
    struct swl_dump_memory memory;
    uint8_t window[WINDOW_BYTES + STRIDE_BYTES];
};

struct swl_region_place swl_search_place(const struct swl_search *search,
                                         const struct swl_dumped_region *region)
{
    struct swl_region_place place;
    snprintf(place.text, sizeof place.text,
             search->is_core ? "the region at 0x%" PRIx64 : "the region at byte %" PRIu64,
             region->memory.extents->address + region->start);
    return place;
}

static int fail_to_read(const struct searcher *self)
{
    return swl_fail(self->error, SWL_ERROR_SYSTEM, "%s: cannot read it: %s; copy it again",
                    self->path, errno ? strerror(errno) : "it has shrunk");
}

static bool read_part(const struct swl_dumped_region *region, uint64_t offset, void *to,
                      size_t bytes)
{
    return swl_dump_read(&region->memory, region->start + offset, to, bytes);
}

/* A core lists memory once for each address at which it appears. */
static bool is_alias(const struct swl_dumped_region *one, const struct swl_dumped_region *other)
{
    char bytes[2][COMPARED_BYTES];
    uint64_t size = SWL_MIN(swl_region_bytes(&one->header), one->memory.bytes - one->start);
    for (uint64_t at = 0, count; at < size; at += count) {
        count = SWL_MIN(size - at, COMPARED_BYTES);
        if (!read_part(one, at, bytes[0], count) || !read_part(other, at, bytes[1], count) ||
            memcmp(bytes[0], bytes[1], count) != 0)
            return false;
    }
    return true;
}

static int add(struct searcher *self, const struct swl_dumped_region *region)
{
    struct swl_search *search = self->search;
    for (size_t i = 0; search->is_core && i < search->regions.count; i++)
        if (is_alias(region, &search->regions.items[i]))
            return 0;
    if (search->regions.count == SWL_MAX_DEVICES)
        return swl_fail(self->error, SWL_ERROR_LIMIT,
                        "%s: it holds more than %u regions; dump a smaller part of the memory",
                        self->path, SWL_MAX_DEVICES);
    if (!swl_array_reserve(&search->regions, search->regions.count + 1))
        return swl_fail_memory(self->error);
    search->regions.items[search->regions.count++] = *region;
    return 0;
}

static int miss(struct searcher *self, const struct swl_dumped_region *region, const char *why)
{
    if (!self->search->near_miss.code)
        swl_error_set(&self->search->near_miss, SWL_ERROR_FORMAT, "%s: %s %s", self->path,
                      swl_search_place(self->search, region).text, why);
    return 0;
}

static bool has_started(const struct swl_device_slot *device)
{
    return device->epoch && device->epoch != UINT32_MAX &&
           device->counter_epoch <= device->epoch + 1 && device->counter_bits >= 16 &&
           device->counter_bits <= 64 && device->counter_step_ticks &&
           device->counter_flags <= UINT8_MAX;
}

/* A header alone proves nothing: formatting leaves a copy of it on the stack. */
static int examine(struct searcher *self, struct swl_dumped_region *region)
{
    const struct swl_region_header *header = &region->header;
    struct swl_device_slot device;
    struct swl_status_slot lane;
    /* Code that compares with the magic has it too, and then nothing that looks like a size. */
    if (!swl_is_power_of_two_in(header->line_bytes, SWL_MIN_LINE_BYTES, SWL_MAX_LINE_BYTES) &&
        !swl_is_power_of_two_in(header->host_offset, SWL_MIN_LINE_BYTES, SWL_MAX_LINE_BYTES))
        return 0;
    if (header->abi_version != SWL_ABI_VERSION || header->required_features & ~SWL_FEATURES)
        return miss(self, region, "is of a later version than this; upgrade swimlane");
    if (!swl_geometry_is_sound(header))
        return miss(self, region, "has a corrupt header, without which nothing can be located");
    if (!read_part(region, header->device_offset, &device, sizeof device) ||
        !read_part(region, header->device_offset + swl_lane_slot_at(header, 0), &lane, sizeof lane))
        return fail_to_read(self);
    if (region->memory.bytes - region->start <= header->labels_offset)
        return miss(self, region, "is cut off before its markers; dump all of it");
    region->wrecked = !has_started(&device);
    if (!region->wrecked || (lane.launch && (lane.context & 0x7fff) == SWL_RECORD_CONTEXT))
        return add(self, region);
    return miss(self, region, "was never started; does the firmware call swl_device_start()?");
}

/* Whether a magic word can start in these STRIDE_BYTES. */
static bool has_candidate(const uint8_t *bytes)
{
    halves hits = { 0 };
#pragma GCC unroll 8
    for (size_t at = 0; at < STRIDE_BYTES; at += 16)
        hits |= (halves)((*(const sixteen *)(bytes + at) == 'S') &
                         (*(const sixteen *)(bytes + at + 3) == 'N'));
    return hits[0] | hits[1];
}

static int search_stride(struct searcher *self, uint64_t start, const uint8_t *bytes)
{
    struct swl_dumped_region region = { .memory = self->memory };
    int rc = 0;
    for (const uint8_t *at = bytes;
         rc == 0 && (at = memchr(at, 'S', (size_t)(bytes + STRIDE_BYTES - at))); at++) {
        /* A version is a small number, which tells a header from text. */
        if (memcmp(at, "SWLN", 4) != 0 || !at[4] || at[5] || at[6] || at[7])
            continue;
        memcpy(&region.header, at, sizeof region.header);
        region.start = start + (uint64_t)(at - bytes);
        rc = examine(self, &region);
    }
    return rc;
}

static int search_memory(struct searcher *self)
{
    int rc = 0;
    for (uint64_t start = 0; rc == 0 && start < self->memory.bytes; start += WINDOW_BYTES) {
        size_t bytes = SWL_MIN(self->memory.bytes - start, WINDOW_BYTES);
        errno = 0;
        if (!swl_dump_read(&self->memory, start, self->window,
                           SWL_MIN(bytes + 2 * STRIDE_BYTES, sizeof self->window)))
            return fail_to_read(self);
        for (size_t at = 0; rc == 0 && at < bytes; at += STRIDE_BYTES)
            if (has_candidate(self->window + at))
                rc = search_stride(self, start + at, self->window + at);
    }
    return rc;
}

static int by_offset(const void *left, const void *right)
{
    const struct swl_file_extent *one = left, *other = right;
    return SWL_ORDER(one->offset, other->offset) ?: SWL_ORDER(other->bytes, one->bytes);
}

/* Keeps what the file really has, and each byte of that once. */
static void trim(swl_file_extents *extents, uint64_t file_bytes)
{
    size_t kept = 0;
    uint64_t end = 0;
    swl_array_sort(extents, by_offset);
    for (size_t i = 0; i < extents->count; i++) {
        struct swl_file_extent extent = extents->items[i];
        if (extent.offset < end || extent.offset >= file_bytes)
            continue;
        extent.bytes = SWL_MIN(extent.bytes, file_bytes - extent.offset);
        end = extent.offset + extent.bytes;
        extents->items[kept++] = extent;
    }
    extents->count = kept;
}

static int list_extents(struct swl_search *search, int fd, struct swl_error *error)
{
    struct stat file;
    if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode) || !file.st_size)
        return 0;
    int rc =
        swl_elf_kind_of(fd) == SWL_ELF_CORE ? swl_elf_segments(fd, &search->extents, error) : 0;
    trim(&search->extents, (uint64_t)file.st_size);
    search->is_core = search->extents.count;
    if (rc < 0 || search->is_core)
        return rc;
    if (!swl_array_reserve(&search->extents, 1))
        return swl_fail_memory(error);
    search->extents.items[search->extents.count++] =
        (struct swl_file_extent){ .bytes = (uint64_t)file.st_size };
    return 0;
}

int swl_search_dump(struct swl_search *search, int fd, const char *path, struct swl_error *error)
{
    struct searcher *self = malloc(sizeof *self);
    int rc = self ? list_extents(search, fd, error) : swl_fail_memory(error);
    for (size_t i = 0; rc == 0 && i < search->extents.count; i += self->memory.count) {
        const struct swl_file_extent *first = &search->extents.items[i];
        struct swl_dump_memory memory = { fd, first, 1, first->bytes };
        while (i + memory.count < search->extents.count &&
               first[memory.count].address - first->address == memory.bytes)
            memory.bytes += first[memory.count++].bytes;
        self->search = search;
        self->path = path;
        self->error = error;
        self->memory = memory;
        rc = search_memory(self);
    }
    free(self);
    return rc;
}

void swl_search_free(struct swl_search *search)
{
    free(search->extents.items);
    free(search->regions.items);
}
