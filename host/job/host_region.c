#include "job/host_region.h"

#include "base/host_clock.h"
#include "job/environment.h"
#include "swl_slots.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE_BYTES 4096u

const struct swl_layout swl_host_layout = { .lanes = 128,
                                            .ring_bytes = 1 << 20,
                                            .table_bytes = 4 << 20 };

static void *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return memory == (void *)-1 ? NULL : memory;
}

/* 0 if it cannot be told. */
static uint64_t ipc_namespace(void)
{
    struct stat link;
    return stat("/proc/self/ns/ipc", &link) ? 0 : link.st_ino;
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
    size_t commons_bytes = sizeof *region->commons + layout->lanes * sizeof(pthread_mutex_t) +
                           sizeof(struct swl_host_requests);
    uint32_t offset = (uint32_t)(commons_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    region->layout = header;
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
    char text[64];
    if (categories &&
        !memccpy(region->commons->categories, categories, 0, SWL_HOST_CATEGORIES_BYTES))
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "--categories takes fewer than %d bytes; list fewer",
                        SWL_HOST_CATEGORIES_BYTES);
    snprintf(text, sizeof text, "%d:%" PRIu64 ":%" PRIu64, region->id, region->commons->cookie,
             ipc_namespace());
    return setenv(SWL_HOST_REGION_VARIABLE, text, 1) ? swl_fail_memory(error) : 0;
}

bool swl_host_mutex_taken(pthread_mutex_t *mutex, int result)
{
    return !result || (result == EOWNERDEAD && !pthread_mutex_consistent(mutex));
}

/* As its writer would have. That may have died in the middle of a change, with the sequence odd. */
static void close_lane(const struct swl_host_region *region, uint32_t lane)
{
    struct swl_status_slot *status = swl_region_at(
        region->memory, region->layout.device_offset + swl_lane_slot_at(&region->layout, lane));
    if (!(status->state & SWL_STATE_OPEN) && !(status->sequence & 1))
        return;
    swl_port_store(&status->sequence, status->sequence | 1);
    swl_port_store(&status->state, status->state & ~SWL_STATE_OPEN);
    swl_port_store(&status->sequence, status->sequence + 1);
}

/* Reads the kernel's mark, where trying the lock would hide a free lane from a new thread. */
static bool owner_has_died(const pthread_mutex_t *owner)
{
    return __atomic_load_n(&owner->__data.__lock, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED;
}

static void reap_lane(const struct swl_host_region *region, uint32_t lane)
{
    pthread_mutex_t *lock = &region->commons->lock, *owner = &region->commons->owners[lane];
    if (!swl_host_mutex_taken(lock, pthread_mutex_trylock(lock)))
        return;
    if (swl_host_mutex_taken(owner, pthread_mutex_trylock(owner))) {
        close_lane(region, lane);
        pthread_mutex_unlock(owner);
    }
    pthread_mutex_unlock(lock);
}

int64_t swl_host_region_users(const struct swl_host_region *region)
{
    struct shmid_ds segment;
    return !region || shmctl(region->id, IPC_STAT, &segment) ? -1 : (int64_t)segment.shm_nattch - 1;
}

void swl_host_region_reap(struct swl_host_region *region, bool job_ended)
{
    if (!region)
        return;
    /* The kernel marks no mutex under an emulator, nor for exec in any thread but the first. */
    bool deserted = job_ended && swl_host_region_users(region) == 0;
    uint64_t used = __atomic_load_n(&region->commons->turns, __ATOMIC_RELAXED);
    for (uint32_t lane = 0; lane < used && lane < region->layout.lane_count; lane++) {
        if (deserted)
            close_lane(region, lane);
        else if (owner_has_died(&region->commons->owners[lane]))
            reap_lane(region, lane);
    }
}

void swl_host_region_close(struct swl_host_region *region)
{
    if (region)
        shmdt(region->commons);
    free(region);
}

/* Only the job can know this, so it is the one thing that the library prints. */
static void warn_if_shut_out(uint64_t runners_namespace, int cause)
{
    uint64_t own = ipc_namespace();
    const char *why = NULL;
    if (own && runners_namespace && own != runners_namespace)
        why = "it is in another IPC namespace than the runner; share that (docker: --ipc=host), or "
              "run swimlane record inside";
    else if (cause == EACCES)
        why = "it runs as another user than the runner; give that user to swimlane record --user";
    if (why)
        dprintf(STDERR_FILENO,
                "swimlane: warning: the host spans of this process are not recorded: %s\n", why);
}

struct swl_host_commons *swl_host_region_find(void)
{
    const char *text = secure_getenv(SWL_HOST_REGION_VARIABLE);
    char *rest;
    int id = text ? (int)strtol(text, &rest, 10) : -1;
    if (id < 0 || *rest != ':')
        return NULL;
    uint64_t cookie = strtoull(rest + 1, &rest, 10);
    struct swl_host_commons *commons = attach(id);
    int cause = commons ? 0 : errno;
    if (commons && commons->cookie == cookie && commons->abi_version == SWL_ABI_VERSION)
        return commons;
    if (commons)
        shmdt(commons);
    warn_if_shut_out(*rest == ':' ? strtoull(rest + 1, NULL, 10) : 0, cause);
    return NULL;
}
