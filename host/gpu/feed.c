/* A GPU as its recorder sees it: made, given turns, and closed. */
#include "base/host_clock.h"
#include "base/sized.h"
#include "gpu/collect.h"
#include "gpu/queue.h"
#include "record/epochs.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_POOL_BYTES (256u << 20)
#define DEFAULT_CLOCK_PERIOD_NS 50000000
#define BUSY_REST_NS 1000000
#define COPY_REST_NS 100000
#define KERNEL_PATIENCE_NS 1000000000 /* at the stop, for one that the program did not wait for */
#define COPY_PATIENCE_NS 10000000000

bool swl_gpu_on_recorder_thread(void)
{
    return swl_recorder_is_own_thread();
}

static int introduce(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    struct swl_facts_header header = { .device = gpu->feed.device };
    int rc;
    gpu->device.meta = (struct swl_device_meta){ .device = gpu->feed.device, .name = gpu->name };
    gpu->host.meta = (struct swl_device_meta){ .device = gpu->feed.host_device,
                                               .name = gpu->host_name,
                                               .host_clock = true };
    if ((rc = swl_gpu_device_introduce(&gpu->device, writer, error)) < 0 ||
        (rc = swl_gpu_device_introduce(&gpu->host, writer, error)) < 0)
        return rc;
    if (gpu->clock.sampler)
        return swl_sampler_restate(gpu->clock.sampler, writer, error);
    if (!(gpu->clock.sampler = swl_sampler_open(&header, &gpu->device.epoch.counter)))
        return swl_fail_memory(error);
    pthread_mutex_lock(&gpu->lock);
    gpu->started = true;
    pthread_mutex_unlock(&gpu->lock);
    return 0;
}

static void let_go(struct swl_gpu *gpu)
{
    pthread_mutex_lock(&gpu->lock);
    gpu->stopped = true;
    pthread_cond_broadcast(&gpu->freed);
    pthread_mutex_unlock(&gpu->lock);
}

static int write_end(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    struct swl_device_end_meta end = { .device = gpu->feed.device,
                                       .vanished = gpu->feed.vanished,
                                       .detail = gpu->feed.vanished ? gpu->failure : NULL };
    return swl_writer_meta(writer, swl_device_end_meta_json(&end), error);
}

static int flush(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    int rc = swl_sampler_write(gpu->clock.sampler, writer, error);
    if (rc == 0 && (rc = swl_gpu_device_flush(&gpu->device, writer, error)) == 0)
        rc = swl_gpu_device_flush(&gpu->host, writer, error);
    return rc;
}

/* After a kernel's fault every call fails. The watches still say where its blocks were. */
static int vanish(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    gpu->feed.vanished = true;
    let_go(gpu);
    swl_warn(gpu->feed.warner, "%s: %s; nothing more is recorded of it", gpu->name, gpu->failure);
    int rc = swl_gpu_queue_give_up(gpu, error);
    if (rc == 0 && (rc = flush(gpu, writer, error)) == 0 &&
        (rc = write_end(gpu, writer, error)) == 0)
        rc = swl_writer_flush(writer, error);
    return rc;
}

/* Returns how many launches it completed. */
static int poll_gpu(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    gpu->feed.rest_ns = INT64_MAX;
    if (gpu->feed.vanished)
        return 0;
    int rc = swl_gpu_queue_poll(gpu, writer, error);
    if (rc >= 0 && !swl_gpu_clock_poll(gpu))
        return swl_fail_memory(error);
    if (rc >= 0 && *gpu->failure)
        return vanish(gpu, writer, error);
    if (gpu->copying || gpu->pending)
        gpu->feed.rest_ns = rc > 0 ? 0 : gpu->copying ? COPY_REST_NS : BUSY_REST_NS;
    return rc;
}

static int drain(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    for (struct swl_host_time progressed = swl_host_now();;) {
        int rc = poll_gpu(gpu, writer, error);
        if (rc < 0 || gpu->feed.vanished || !swl_gpu_queue_has_work(gpu))
            return SWL_MIN(rc, 0);
        if (rc > 0)
            progressed = swl_host_now();
        else if (swl_host_now().ns - progressed.ns >
                 (gpu->copying ? COPY_PATIENCE_NS : KERNEL_PATIENCE_NS))
            return 0;
        else
            usleep(COPY_REST_NS / 1000);
    }
}

static int finish(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error)
{
    let_go(gpu);
    int rc = drain(gpu, writer, error);
    if (rc == 0 && !swl_gpu_clock_settle(gpu))
        rc = swl_fail_memory(error);
    if (rc == 0 && !gpu->feed.vanished)
        rc = swl_gpu_queue_give_up(gpu, error);
    swl_gpu_faults_warn(gpu);
    swl_gpu_device_close_lanes(&gpu->device);
    swl_gpu_device_close_lanes(&gpu->host);
    if (rc == 0)
        rc = flush(gpu, writer, error);
    return rc < 0 || gpu->faults.unfinished ? rc : write_end(gpu, writer, error);
}

static int serve(struct swl_feed *feed, enum swl_feed_turn turn, struct swl_writer *writer,
                 struct swl_error *error)
{
    struct swl_gpu *gpu = (struct swl_gpu *)feed;
    int rc = 0;
    if (turn == SWL_FEED_INTRODUCE)
        rc = introduce(gpu, writer, error);
    else if (turn == SWL_FEED_POLL)
        rc = poll_gpu(gpu, writer, error);
    else if (turn == SWL_FEED_FLUSH)
        rc = flush(gpu, writer, error);
    else if (turn == SWL_FEED_FINISH)
        rc = finish(gpu, writer, error);
    else
        let_go(gpu);
    return SWL_MIN(rc, 0);
}

static bool has_category(const struct swl_feed *feed, const char *name, size_t length)
{
    return swl_gpu_names_have_category(&((const struct swl_gpu *)feed)->device.names, name, length);
}

static void free_launches(struct swl_gpu_launch *launch)
{
    for (struct swl_gpu_launch *next; launch; launch = next) {
        next = launch->next;
        swl_gpu_launch_free(launch);
    }
}

static void close_gpu(struct swl_feed *feed)
{
    struct swl_gpu *gpu = (struct swl_gpu *)feed;
    gpu->running |= gpu->arrivals || gpu->pending || gpu->copying || gpu->clock.asking;
    swl_gpu_pool_free(gpu);
    free_launches(gpu->arrivals);
    free_launches(gpu->pending);
    free_launches(gpu->kept);
    swl_gpu_launch_free(gpu->copying);
    swl_gpu_device_free(&gpu->device);
    swl_gpu_device_free(&gpu->host);
    swl_sampler_close(gpu->clock.sampler);
    free(gpu->given_facts.items);
    free(gpu->slots.items);
    free(gpu->spare_watch_lanes.items);
    free(gpu->name);
    free(gpu->host_name);
    free(gpu);
}

static int describe_devices(struct swl_gpu *gpu, const char *name, uint64_t hz,
                            struct swl_error *error)
{
    struct swl_host_time now = swl_host_now();
    if (!(gpu->name = strdup(name)) || asprintf(&gpu->host_name, "launches on %s", name) < 0) {
        gpu->host_name = NULL;
        return swl_fail_memory(error);
    }
    gpu->device.epoch = (struct swl_epoch_meta){ .counter = { .declared_hz = hz, .bits = 64 },
                                                 .seen = now,
                                                 .of_gpu = true };
    gpu->host.epoch = (struct swl_epoch_meta){
        .counter = { .declared_hz = 1000000000, .bits = 64, .step_ticks = 1 }, .seen = now
    };
    int rc = swl_random_id(gpu->device.instance, sizeof gpu->device.instance, "", error);
    return rc < 0 ? rc : swl_random_id(gpu->host.instance, sizeof gpu->host.instance, "", error);
}

static int add(struct swl_recorder *recorder, const struct swl_gpu_driver *driver,
               const struct swl_gpu_options *options, struct swl_gpu **out, struct swl_error *error)
{
    struct swl_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu && driver->close)
        driver->close(driver->context);
    if (!gpu)
        return swl_fail_memory(error);
    *gpu = (struct swl_gpu){
        .feed = { .serve = serve, .has_category = has_category, .close = close_gpu },
        .driver = *driver,
        .pool_bytes = options->pool_bytes ? options->pool_bytes : DEFAULT_POOL_BYTES,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .freed = PTHREAD_COND_INITIALIZER,
        .arrivals_end = &gpu->arrivals,
        .pending_end = &gpu->pending,
        .clock.period_ns =
            options->clock_period_ns > 0 ? options->clock_period_ns : DEFAULT_CLOCK_PERIOD_NS,
    };
    int rc = describe_devices(gpu, options->name ? options->name : "gpu", driver->hz, error);
    if (rc == 0 && driver->allocate)
        rc = swl_gpu_clock_start(gpu, error);
    if (rc == 0)
        rc = swl_recorder_add_feed(recorder, &gpu->feed, driver->allocate != NULL, error);
    if (rc < 0)
        close_gpu(&gpu->feed);
    else
        *out = gpu;
    return rc;
}

int swl_gpu_add(struct swl_recorder *recorder, const struct swl_gpu_driver *given, const char *name,
                const struct swl_gpu_options *given_options, struct swl_gpu **gpu,
                struct swl_error *error)
{
    struct swl_gpu_driver driver;
    struct swl_gpu_options options = { 0 };
    *gpu = NULL;
    int rc = swl_copy_sized(&driver, sizeof driver, given, "swl_gpu_driver", error);
    if (rc < 0)
        return rc;
    if (!driver.allocate || !driver.release || !driver.clear || !driver.copy || !driver.mark ||
        !driver.passed || !driver.ask_clock)
        rc =
            swl_fail(error, SWL_ERROR_ARGUMENT, "struct swl_gpu_driver lacks a call; set them all");
    else if (given_options)
        rc = swl_copy_sized(&options, sizeof options, given_options, "swl_gpu_options", error);
    if (rc < 0 && driver.close)
        driver.close(driver.context);
    options.name = options.name ? options.name : name;
    return rc < 0 ? rc : add(recorder, &driver, &options, gpu, error);
}

int swl_gpu_add_driverless(struct swl_recorder *recorder, const char *name, uint64_t hz,
                           struct swl_gpu **gpu, struct swl_error *error)
{
    return add(recorder, &(struct swl_gpu_driver){ .hz = hz },
               &(struct swl_gpu_options){ .name = name }, gpu, error);
}
