#include "job/host_region.h"

#include "base/host_clock.h"
#include "job/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

#define PAGE_BYTES 4096u

static void *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return memory == (void *)-1 ? NULL : memory;
}

static void make_mutexes(struct swl_host_commons *commons, uint32_t lanes)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&commons->lock, &kind);
    for (uint32_t lane = 0; lane < lanes; lane++)
        pthread_mutex_init(&commons->owners[lane], &kind);
    pthread_mutexattr_destroy(&kind);
}

int swl_host_region_create(const struct swl_layout *layout, struct swl_host_region **out,
                           struct swl_error *error)
{
    struct swl_region_header header;
    struct swl_host_region *region = calloc(1, sizeof *region);
    if (!region)
        return swl_fail_memory(error);
    swl_layout_plan(layout, &header);
    size_t commons_bytes = sizeof *region->commons + layout->lanes * sizeof(pthread_mutex_t);
    uint32_t offset = (uint32_t)(commons_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    region->bytes = swl_region_bytes(&header);
    region->id = shmget(IPC_PRIVATE, offset + region->bytes, SHM_NORESERVE | 0600);
    region->commons = region->id < 0 ? NULL : attach(region->id);
    int cause = errno;
    if (region->id >= 0)
        shmctl(region->id, IPC_RMID, NULL);
    if (!region->commons) {
        free(region);
        return swl_fail(error, SWL_ERROR_SYSTEM,
                        "no System V shared memory for host spans: %s; ask for less, as in "
                        "-d host:lanes=8,ring=64K",
                        strerror(cause));
    }
    region->memory = (char *)region->commons + offset;
    region->commons->cookie = (uint64_t)swl_host_now().ns;
    region->commons->abi_version = SWL_ABI_VERSION;
    region->commons->region_offset = offset;
    make_mutexes(region->commons, layout->lanes);
    *out = region;
    return 0;
}

int swl_host_region_announce(struct swl_host_region *region, const char *categories,
                             struct swl_error *error)
{
    char text[48];
    if (categories &&
        !memccpy(region->commons->categories, categories, 0, SWL_HOST_CATEGORIES_BYTES))
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "--categories takes fewer than %d bytes; list fewer",
                        SWL_HOST_CATEGORIES_BYTES);
    snprintf(text, sizeof text, "%d:%" PRIu64, region->id, region->commons->cookie);
    return setenv(SWL_HOST_REGION_VARIABLE, text, 1) ? swl_fail_memory(error) : 0;
}

void swl_host_region_close(struct swl_host_region *region)
{
    if (region)
        shmdt(region->commons);
    free(region);
}

struct swl_host_commons *swl_host_region_find(void)
{
    const char *text = secure_getenv(SWL_HOST_REGION_VARIABLE);
    char *rest;
    if (!text)
        return NULL;
    int id = (int)strtol(text, &rest, 10);
    struct swl_host_commons *commons = *rest == ':' ? attach(id) : NULL;
    if (!commons)
        return NULL;
    if (commons->cookie == strtoull(rest + 1, NULL, 10) && commons->abi_version == SWL_ABI_VERSION)
        return commons;
    shmdt(commons);
    return NULL;
}
