/* What the program's threads call around a launch. They copy nothing back, and read no slot. */
#include "base/host_clock.h"
#include "base/sized.h"
#include "gpu/collect.h"
#include "gpu/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_MARKERS 256u
#define DEFAULT_BUFFER_BYTES (32u << 20)
#define MOST_BUFFER_BYTES (1u << 30) /* the kernel finds its slot with 32-bit arithmetic */
#define MOST_GROUPS 1024u

static int plan(const struct swl_gpu_kernel *kernel, struct swl_gpu_shape *shape,
                struct swl_error *error)
{
    uint64_t most_bytes = kernel->buffer_bytes ? kernel->buffer_bytes : DEFAULT_BUFFER_BYTES;
    *shape =
        (struct swl_gpu_shape){ .groups = kernel->groups ? kernel->groups : 1,
                                .records = kernel->markers ? kernel->markers : DEFAULT_MARKERS };
    if (kernel->flags & ~(uint64_t)SWL_GPU_WATCHED)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "a flag is not SWL_GPU_WATCHED");
    if (!kernel->blocks)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "set `blocks` to the size of its grid");
    if (kernel->blocks > 1u << 31 || shape->groups > MOST_GROUPS || most_bytes > MOST_BUFFER_BYTES)
        return swl_fail(
            error, SWL_ERROR_LIMIT,
            "a launch has at most 2^31 blocks, %u groups in each, and a buffer of 1 GiB",
            MOST_GROUPS);
    uint64_t block_bytes = shape->groups * swl_gpu_slot_bytes(shape);
    if (block_bytes > most_bytes)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "one block's slots take %" PRIu64 " bytes, and the buffer has %" PRIu64
                        "; lower `markers` or raise `buffer_bytes`",
                        block_bytes, most_bytes);
    while (((kernel->blocks - 1) >> shape->shift) + 1 > most_bytes / block_bytes)
        shape->shift++;
    shape->runs = (unsigned)((kernel->blocks - 1) >> shape->shift) + 1;
    return 0;
}

void swl_gpu_launch_free(struct swl_gpu_launch *launch)
{
    if (launch) {
        free(launch->name);
        free(launch->data);
    }
    free(launch);
}

static struct swl_gpu_launch *make(const char *name, const struct swl_name_entry *names,
                                   uint64_t blocks, struct swl_gpu_shape shape)
{
    struct swl_gpu_launch *launch = calloc(1, sizeof *launch);
    if (!launch || !(launch->name = strdup(name))) {
        free(launch);
        return NULL;
    }
    launch->names = names;
    launch->blocks = blocks;
    launch->shape = shape;
    return launch;
}

static int describe(const struct swl_gpu_kernel *given, struct swl_gpu_launch **launch,
                    bool *watched, struct swl_error *error)
{
    struct swl_gpu_kernel kernel;
    struct swl_gpu_shape shape;
    int rc = swl_copy_sized(&kernel, sizeof kernel, given, "swl_gpu_kernel", error);
    if (rc < 0)
        return rc;
    const char *name = kernel.name ? kernel.name : "kernel";
    if ((rc = plan(&kernel, &shape, error)) < 0) {
        swl_error_name(error, name);
        return rc;
    }
    *watched = kernel.flags & SWL_GPU_WATCHED;
    return (*launch = make(name, kernel.names, kernel.blocks, shape)) ? 0 : swl_fail_memory(error);
}

static int checked(const struct swl_gpu *gpu, const struct swl_gpu_launch *launch,
                   const char *failure, struct swl_error *error)
{
    return failure ? swl_fail(error, SWL_ERROR_SYSTEM, "%s: cannot trace %s: %s", gpu->name,
                              launch->name, failure)
                   : 0;
}

/* Returns 1 if launches are being recorded, and 0 once they no longer are. */
static int is_recording(struct swl_gpu *gpu, struct swl_error *error)
{
    pthread_mutex_lock(&gpu->lock);
    bool started = gpu->started, stopped = gpu->stopped;
    pthread_mutex_unlock(&gpu->lock);
    if (!started && !stopped)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: a launch came before swl_recorder_start(); start the recorder first",
                        gpu->name);
    return !stopped;
}

static void queue(struct swl_gpu *gpu, struct swl_gpu_launch *launch, void *stream)
{
    launch->stream = stream;
    launch->thread = (pid_t)syscall(SYS_gettid);
    launch->began = swl_host_now();
    pthread_mutex_lock(&gpu->lock);
    launch->id = SWL_GPU_FIRST_LAUNCH_ID + gpu->launches++;
    *gpu->arrivals_end = launch;
    gpu->arrivals_end = &launch->next;
    pthread_mutex_unlock(&gpu->lock);
}

/* A store from the pool that is zero by the time `stream` gets to the kernel, or none. */
static int take_store(struct swl_gpu *gpu, struct swl_gpu_launch *launch, bool watched,
                      void *stream, struct swl_error *error)
{
    struct swl_gpu_store *store;
    int rc = swl_gpu_pool_take(gpu, swl_gpu_buffer_bytes(&launch->shape), &store, error);
    if (rc < 0 || !store)
        return rc;
    if (watched)
        rc = swl_gpu_pool_add_watch(gpu, store, swl_gpu_slot_count(&launch->shape), error);
    if (rc == 0 && !store->clean)
        rc = checked(
            gpu, launch,
            gpu->driver.clear(gpu->driver.context, &store->slots, store->slots.bytes, stream),
            error);
    if (rc < 0) {
        swl_gpu_pool_give_back(gpu, store, false);
        return rc;
    }
    launch->store = store;
    return 0;
}

static struct swl_gpu_buffer buffer_of(const struct swl_gpu *gpu, struct swl_gpu_launch *launch)
{
    struct swl_gpu_buffer buffer = { .launch = launch };
    if (launch->store || !gpu->driver.allocate)
        buffer.shape = launch->shape;
    buffer.slots = launch->store ? launch->store->slots.device : NULL;
    buffer.watch = launch->watched ? launch->watched->watch.device : NULL;
    return buffer;
}

int swl_gpu_launch_begin(struct swl_gpu *gpu, const struct swl_gpu_kernel *kernel, void *stream,
                         struct swl_gpu_buffer *buffer, struct swl_error *error)
{
    struct swl_gpu_launch *launch;
    bool watched;
    *buffer = (struct swl_gpu_buffer){ 0 };
    int rc = gpu ? is_recording(gpu, error) : 0;
    if (rc <= 0 || (rc = describe(kernel, &launch, &watched, error)) < 0)
        return rc;
    if (gpu->driver.allocate && (rc = take_store(gpu, launch, watched, stream, error)) < 0) {
        swl_gpu_launch_free(launch);
        return rc;
    }
    launch->watched = watched ? launch->store : NULL;
    *buffer = buffer_of(gpu, launch);
    queue(gpu, launch, stream);
    return 0;
}

int swl_gpu_keep(struct swl_gpu *gpu, const struct swl_gpu_kernel *kernel,
                 struct swl_gpu_buffer *buffer, struct swl_error *error)
{
    struct swl_gpu_launch *kept;
    bool watched;
    int rc;
    *buffer = (struct swl_gpu_buffer){ 0 };
    if (!gpu)
        return 0;
    if ((rc = describe(kernel, &kept, &watched, error)) < 0)
        return rc;
    rc = swl_gpu_pool_make(gpu, swl_gpu_buffer_bytes(&kept->shape), &kept->store, error);
    if (rc == 0 && watched)
        rc = swl_gpu_pool_add_watch(gpu, kept->store, swl_gpu_slot_count(&kept->shape), error);
    if (rc < 0) {
        swl_gpu_launch_free(kept);
        return rc;
    }
    kept->kept = true;
    kept->watched = watched ? kept->store : NULL;
    *buffer = buffer_of(gpu, kept);
    pthread_mutex_lock(&gpu->lock);
    kept->next = gpu->kept;
    gpu->kept = kept;
    pthread_mutex_unlock(&gpu->lock);
    return 0;
}

/* It clears here, since replays that nobody wrapped have written to the buffer as well. */
int swl_gpu_replay_begin(struct swl_gpu *gpu, const struct swl_gpu_buffer *buffer, void *stream,
                         struct swl_error *error)
{
    struct swl_gpu_launch *kept = buffer->launch, *launch;
    int rc = gpu && kept ? is_recording(gpu, error) : 0;
    if (rc <= 0)
        return rc;
    if (!kept->kept || kept->replay)
        return swl_fail(
            error, SWL_ERROR_ARGUMENT,
            "%s: a replay needs a buffer from swl_gpu_keep() whose last replay has ended",
            gpu->name);
    if (!(launch = make(kept->name, kept->names, kept->blocks, kept->shape)))
        return swl_fail_memory(error);
    struct swl_gpu_memory *slots = &kept->store->slots;
    rc = checked(gpu, kept, gpu->driver.clear(gpu->driver.context, slots, slots->bytes, stream),
                 error);
    if (rc < 0 || (rc = take_store(gpu, launch, false, stream, error)) < 0) {
        swl_gpu_launch_free(launch);
        return rc;
    }
    launch->watched = kept->watched;
    kept->replay = launch;
    queue(gpu, launch, stream);
    return 0;
}

/* A replay's slots move to a store of the pool, so that the next need not wait for the host. */
static const char *mark_end(struct swl_gpu *gpu, struct swl_gpu_launch *launch,
                            struct swl_gpu_launch *kept)
{
    const struct swl_gpu_driver *driver = &gpu->driver;
    const char *failure =
        kept ? driver->copy(driver->context, &launch->store->slots, &kept->store->slots,
                            swl_gpu_buffer_bytes(&launch->shape), launch->stream)
             : NULL;
    return failure ? failure : driver->mark(driver->context, &launch->store->slots, launch->stream);
}

int swl_gpu_launch_end(struct swl_gpu *gpu, struct swl_gpu_buffer *buffer, struct swl_error *error)
{
    struct swl_gpu_launch *launch = gpu ? buffer->launch : NULL, *kept = NULL;
    int rc;
    if (launch && launch->kept) {
        kept = launch;
        launch = kept->replay;
        kept->replay = NULL;
    } else if (launch && gpu->driver.allocate) {
        *buffer = (struct swl_gpu_buffer){ 0 };
    }
    if (!launch || launch->stage != SWL_GPU_BEGUN)
        return 0;
    launch->ended = swl_host_now();
    /* After a failure nobody can tell when the kernel is done, so the launch stays unfinished. */
    if (launch->store && (rc = checked(gpu, launch, mark_end(gpu, launch, kept), error)) < 0)
        return rc;
    if (launch->store)
        swl_gpu_pool_count_in_flight(gpu);
    launch->stage = SWL_GPU_ENDED;
    return 0;
}

int swl_gpu_collect(struct swl_gpu *gpu, struct swl_gpu_buffer *buffer, const void *data,
                    size_t bytes, struct swl_error *error)
{
    struct swl_gpu_launch *launch = buffer->launch;
    if (!launch || launch->stage != SWL_GPU_ENDED)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "%s: a buffer is collected once, after its launch has ended", gpu->name);
    if (bytes != swl_gpu_buffer_bytes(&launch->shape))
        return swl_fail(
            error, SWL_ERROR_ARGUMENT,
            "%s: the slots of %s take %zu bytes, and %zu were given; pass its own buffer",
            gpu->name, launch->name, swl_gpu_buffer_bytes(&launch->shape), bytes);
    launch->done = swl_host_now();
    if (!(launch->data = malloc(bytes)))
        return swl_fail_memory(error);
    memcpy(launch->data, data, bytes);
    buffer->launch = NULL;
    launch->stage = SWL_GPU_COLLECTED;
    return 0;
}

int swl_gpu_tell_clock(struct swl_gpu *gpu, const struct swl_fact *fact, uint32_t step_ticks,
                       struct swl_error *error)
{
    pthread_mutex_lock(&gpu->lock);
    struct swl_fact *place = swl_array_push(&gpu->given_facts);
    if (place)
        *place = *fact;
    gpu->given_step_ticks = SWL_MAX(gpu->given_step_ticks, step_ticks);
    pthread_mutex_unlock(&gpu->lock);
    return place ? 0 : swl_fail_memory(error);
}
