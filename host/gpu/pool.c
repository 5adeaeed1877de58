/* Device memory. None is freed before the close, since runtimes then wait for every kernel. */
#include "gpu/state.h"

#include <stdlib.h>

/* Powers of two, so that kernels of many sizes share few stores. */
static size_t rounded(size_t bytes)
{
    size_t size = 64u << 10;
    while (size < bytes)
        size *= 2;
    return size;
}

static int allocate(struct swl_gpu *gpu, struct swl_gpu_memory *memory, size_t bytes, bool mapped,
                    struct swl_error *error)
{
    *memory = (struct swl_gpu_memory){ .bytes = bytes };
    const char *failure = gpu->driver.allocate(gpu->driver.context, memory, mapped);
    if (!failure)
        return 0;
    swl_error_set(error, SWL_ERROR_SYSTEM,
                  "%s: cannot allocate %zu bytes for a launch: %s; if memory is short, lower "
                  "buffer_bytes or pool_bytes",
                  gpu->name, bytes, failure);
    gpu->driver.release(gpu->driver.context, memory);
    *memory = (struct swl_gpu_memory){ 0 };
    return SWL_ERROR_SYSTEM;
}

int swl_gpu_pool_make(struct swl_gpu *gpu, size_t bytes, struct swl_gpu_store **store,
                      struct swl_error *error)
{
    struct swl_gpu_store *made = calloc(1, sizeof *made);
    int rc = made ? allocate(gpu, &made->slots, bytes, false, error) : swl_fail_memory(error);
    if (rc < 0) {
        free(made);
        return rc;
    }
    pthread_mutex_lock(&gpu->lock);
    made->next = gpu->stores;
    gpu->stores = *store = made;
    pthread_mutex_unlock(&gpu->lock);
    return 0;
}

/* Under the lock. The smallest that is large enough. */
static struct swl_gpu_store *take_free(struct swl_gpu *gpu, size_t bytes)
{
    struct swl_gpu_store **best = NULL;
    for (struct swl_gpu_store **link = &gpu->free_stores; *link; link = &(*link)->next_free) {
        if ((*link)->slots.bytes >= bytes && (!best || (*link)->slots.bytes < (*best)->slots.bytes))
            best = link;
        if (best && (*best)->slots.bytes == bytes)
            break;
    }
    struct swl_gpu_store *store = best ? *best : NULL;
    if (store)
        *best = store->next_free;
    return store;
}

/*
 * Sets `*store` to NULL if the pool is used up. While none is in flight none would come back, so it
 * then grows past its limit.
 */
int swl_gpu_pool_take(struct swl_gpu *gpu, size_t bytes, struct swl_gpu_store **store,
                      struct swl_error *error)
{
    bool grows = false;
    bytes = rounded(bytes);
    pthread_mutex_lock(&gpu->lock);
    while (!(*store = take_free(gpu, bytes)) && !gpu->stopped) {
        grows = gpu->allocated_bytes + bytes <= gpu->pool_bytes || !gpu->stores_in_flight;
        if (grows || !gpu->feed.block)
            break;
        pthread_cond_wait(&gpu->freed, &gpu->lock);
    }
    gpu->allocated_bytes += grows ? bytes : 0;
    pthread_mutex_unlock(&gpu->lock);
    return grows ? swl_gpu_pool_make(gpu, bytes, store, error) : 0;
}

/* Room for any shape that the store can hold would be far too much, so a watch can be outgrown. */
int swl_gpu_pool_add_watch(struct swl_gpu *gpu, struct swl_gpu_store *store, size_t slots,
                           struct swl_error *error)
{
    size_t bytes = slots * SWL_GPU_WATCH_BYTES;
    if (store->watch.bytes < bytes) {
        struct swl_gpu_store *outgrown = store->watch.bytes ? calloc(1, sizeof *outgrown) : NULL;
        if (store->watch.bytes && !outgrown)
            return swl_fail_memory(error);
        if (outgrown) {
            outgrown->watch = store->watch;
            pthread_mutex_lock(&gpu->lock);
            outgrown->next = gpu->stores;
            gpu->stores = outgrown;
            pthread_mutex_unlock(&gpu->lock);
        }
        int rc = allocate(gpu, &store->watch, rounded(bytes), true, error);
        if (rc < 0)
            return rc;
        memset(store->watch.host, 0, store->watch.bytes);
    }
    return 0;
}

void swl_gpu_pool_count_in_flight(struct swl_gpu *gpu)
{
    pthread_mutex_lock(&gpu->lock);
    gpu->stores_in_flight++;
    pthread_mutex_unlock(&gpu->lock);
}

void swl_gpu_pool_give_back(struct swl_gpu *gpu, struct swl_gpu_store *store, bool in_flight)
{
    pthread_mutex_lock(&gpu->lock);
    store->next_free = gpu->free_stores;
    gpu->free_stores = store;
    gpu->stores_in_flight -= in_flight;
    pthread_cond_broadcast(&gpu->freed);
    pthread_mutex_unlock(&gpu->lock);
}

static void release(struct swl_gpu *gpu, struct swl_gpu_memory *memory)
{
    if (memory->bytes && !gpu->running)
        gpu->driver.release(gpu->driver.context, memory);
}

/* What a kernel that hangs may still write to is left to the end of the process. */
void swl_gpu_pool_free(struct swl_gpu *gpu)
{
    for (struct swl_gpu_store *store; (store = gpu->stores); free(store)) {
        gpu->stores = store->next;
        release(gpu, &store->slots);
        release(gpu, &store->watch);
        free(store->sightings.items);
    }
    for (size_t i = 0; i < gpu->stagings.count; i++)
        release(gpu, &gpu->stagings.items[i]);
    free(gpu->stagings.items);
    release(gpu, &gpu->clock.mailbox);
    if (gpu->driver.close && !gpu->running)
        gpu->driver.close(gpu->driver.context);
}
