/*
 * A launch's copy is enqueued only once its kernel is known to be done. A wait on the side stream
 * would be simpler, but one long kernel would then hold up the copies of all other streams.
 */
#include "gpu/queue.h"

#include "base/host_clock.h"

#include <sched.h>

#define TURN_NS 20000000
#define COPY_WAIT_NS 200000
#define WATCH_EVERY_NS 100000000

/* Streams on which a launch is still running, so that later ones cannot be done either. */
struct busy {
    void *streams[64];
    size_t count;
};

static bool is_busy(const struct busy *busy, const void *stream)
{
    for (size_t i = 0; i < busy->count; i++)
        if (busy->streams[i] == stream)
            return true;
    return false;
}

static void note_busy(struct busy *busy, void *stream)
{
    if (busy->count < SWL_COUNT(busy->streams))
        busy->streams[busy->count++] = stream;
}

static bool take_arrivals(struct swl_gpu *gpu)
{
    bool ok = true;
    pthread_mutex_lock(&gpu->lock);
    if (gpu->arrivals) {
        *gpu->pending_end = gpu->arrivals;
        gpu->pending_end = gpu->arrivals_end;
        gpu->arrivals = NULL;
        gpu->arrivals_end = &gpu->arrivals;
    }
    for (size_t i = 0; i < gpu->given_facts.count; i++)
        ok &= swl_gpu_clock_offer(gpu, gpu->given_facts.items[i]);
    gpu->given_facts.count = 0;
    swl_gpu_clock_note_step(gpu, gpu->given_step_ticks);
    pthread_mutex_unlock(&gpu->lock);
    return ok;
}

static struct swl_gpu_launch *unlink_at(struct swl_gpu *gpu, struct swl_gpu_launch **link)
{
    struct swl_gpu_launch *launch = *link;
    if (!(*link = launch->next))
        gpu->pending_end = link;
    return launch;
}

static bool has_passed(struct swl_gpu *gpu, struct swl_gpu_launch *launch)
{
    bool passed = false;
    return !*gpu->failure &&
           swl_gpu_worked(
               gpu, gpu->driver.passed(gpu->driver.context, &launch->store->slots, &passed)) &&
           passed;
}

static struct swl_gpu_memory *staging_for(struct swl_gpu *gpu, size_t bytes)
{
    size_t count = gpu->stagings.count;
    if (count && gpu->stagings.items[count - 1].bytes >= bytes)
        return &gpu->stagings.items[count - 1];
    struct swl_gpu_memory *staging = swl_array_push(&gpu->stagings);
    if (staging)
        staging->bytes = bytes;
    return swl_gpu_worked(gpu, staging ? gpu->driver.allocate(gpu->driver.context, staging, true)
                                       : "the host is out of memory")
               ? staging
               : NULL;
}

static void start_copy(struct swl_gpu *gpu, struct swl_gpu_launch *launch)
{
    const struct swl_gpu_driver *driver = &gpu->driver;
    struct swl_gpu_memory *slots = &launch->store->slots, *staging = staging_for(gpu, slots->bytes);
    size_t bytes = swl_gpu_buffer_bytes(&launch->shape);
    void *side = driver->side_stream;
    gpu->copying = launch;
    if (staging &&
        swl_gpu_worked(gpu, driver->copy(driver->context, staging, slots, bytes, side)) &&
        swl_gpu_worked(gpu, driver->clear(driver->context, slots, bytes, side)))
        swl_gpu_worked(gpu, driver->mark(driver->context, slots, side));
}

/* Returns 1 if the copy was complete, and its launch is now in the capture. */
static int finish_copy(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    struct swl_gpu_launch *launch = gpu->copying;
    for (struct swl_host_time start = swl_host_now(); !has_passed(gpu, launch); sched_yield())
        if (*gpu->failure || swl_host_now().ns - start.ns > COPY_WAIT_NS)
            return 0;
    struct swl_gpu_store *store = launch->store;
    if (launch->watched == store) /* a block that never closed would seem to run on */
        memset(store->watch.host, 0, swl_gpu_slot_count(&launch->shape) * SWL_GPU_WATCH_BYTES);
    store->clean = true;
    swl_gpu_pool_give_back(gpu, store, true);
    gpu->copying = NULL;
    const char *buffer = gpu->stagings.items[gpu->stagings.count - 1].host;
    int rc = swl_gpu_spans_of_buffer(gpu, launch, buffer, writer, error);
    swl_gpu_launch_free(launch);
    return rc < 0 ? rc : 1;
}

/* For one that needs no copy: the caller has brought its buffer, or it had none. */
static int finish_at_once(struct swl_gpu *gpu, struct swl_gpu_launch *launch,
                          struct swl_writer *writer, struct swl_error *error)
{
    int rc = 0;
    if (launch->watched)
        swl_gpu_watch_forget(gpu, launch->watched);
    if (launch->data) {
        rc = swl_gpu_spans_of_buffer(gpu, launch, launch->data, writer, error);
    } else {
        gpu->faults.poolless++;
        swl_gpu_spans_untraced(gpu, launch);
    }
    swl_gpu_launch_free(launch);
    return rc < 0 ? rc : 1;
}

/* Returns 1 if it completed the launch. Unless it leaves `*link` as it was, the launch is gone. */
static int advance(struct swl_gpu *gpu, struct swl_gpu_launch **link, struct busy *busy,
                   struct swl_writer *writer, struct swl_error *error)
{
    struct swl_gpu_launch *launch = *link;
    enum swl_gpu_stage stage = launch->stage;
    int rc;
    if (stage == SWL_GPU_BEGUN)
        return 0;
    if (!launch->host_span_written && (rc = swl_gpu_spans_of_host(gpu, launch, writer, error)) < 0)
        return rc;
    if (!gpu->driver.allocate && stage != SWL_GPU_COLLECTED)
        return 0;
    if (!gpu->driver.allocate || !launch->store)
        return finish_at_once(gpu, unlink_at(gpu, link), writer, error);
    if (gpu->copying || is_busy(busy, launch->stream))
        return 0;
    if (!has_passed(gpu, launch)) {
        note_busy(busy, launch->stream);
        return 0;
    }
    launch->done = swl_host_now();
    if (launch->watched)
        swl_gpu_watch_forget(gpu, launch->watched);
    start_copy(gpu, unlink_at(gpu, link));
    return finish_copy(gpu, writer, error);
}

/* Only the oldest launch of a stream can be running. */
static bool look_at_watches(struct swl_gpu *gpu, bool last)
{
    struct busy busy = { .count = 0 };
    gpu->watched = swl_host_now();
    for (struct swl_gpu_launch *launch = gpu->pending; launch; launch = launch->next) {
        if (!launch->watched || (!last && is_busy(&busy, launch->stream)))
            continue;
        if (launch->stage != SWL_GPU_BEGUN)
            note_busy(&busy, launch->stream);
        if (!swl_gpu_watch_look(gpu, launch, last))
            return false;
    }
    return true;
}

int swl_gpu_queue_poll(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    struct busy busy = { .count = 0 };
    struct swl_host_time start = swl_host_now();
    if (!take_arrivals(gpu))
        return swl_fail_memory(error);
    gpu->clock.wanted |= gpu->pending || gpu->copying;
    int completed = gpu->copying ? finish_copy(gpu, writer, error) : 0;
    for (struct swl_gpu_launch **link = &gpu->pending; completed >= 0 && *link;) {
        const struct swl_gpu_launch *next = (*link)->next;
        int rc = advance(gpu, link, &busy, writer, error);
        completed = rc < 0 ? rc : completed + rc;
        if (*link != next)
            link = &(*link)->next;
        if (rc > 0 && swl_host_now().ns - start.ns > TURN_NS)
            break;
    }
    if (completed >= 0 && start.ns - gpu->watched.ns >= WATCH_EVERY_NS &&
        !look_at_watches(gpu, false))
        return swl_fail_memory(error);
    return completed;
}

bool swl_gpu_queue_has_work(const struct swl_gpu *gpu)
{
    for (const struct swl_gpu_launch *launch = gpu->pending; launch; launch = launch->next)
        if (gpu->driver.allocate ? launch->stage != SWL_GPU_BEGUN
                                 : launch->stage == SWL_GPU_COLLECTED)
            return true;
    return gpu->copying;
}

int swl_gpu_queue_give_up(struct swl_gpu *gpu, struct swl_error *error)
{
    if (gpu->copying)
        swl_gpu_spans_untraced(gpu, gpu->copying);
    gpu->faults.unfinished += gpu->copying != NULL;
    for (const struct swl_gpu_launch *launch = gpu->pending; launch; launch = launch->next) {
        swl_gpu_spans_untraced(gpu, launch);
        gpu->faults.unfinished++;
    }
    return look_at_watches(gpu, true) ? 0 : swl_fail_memory(error);
}
