#include "sim/device.h"

#include "base/quantity.h"
#include "sim/port.h"
#include "swl_selftest.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A sleep may end late, so the last stretch of a wait is spun. */
#define SPIN_NS 500000
/* Only a lane that spins answers while the runner waits: it spins for two of the runner's pings. */
#define SPIN_TO_ANSWER_NS 2000000
/* Up to this size the region's pages are made beforehand, so that no task pays for one. */
#define PREFAULT_BYTES (16u << 20)

#define NAMES(CATEGORY, NAME)    \
    CATEGORY(COMPUTE, "compute") \
    CATEGORY(SYNC, "sync")       \
    NAME(TASK, COMPUTE, "task")  \
    NAME(BARRIER, SYNC, "barrier")
SWL_NAMES(names, NAMES);

enum step {
    BEGIN_TASK,
    END_TASK,
    RESET,
    ENTER_BARRIER,
    LEAVE_BARRIER,
};

struct swl_sim_lane {
    union {
        struct swl_lane collector;
        struct swl_selftest test; /* starts with its own struct swl_lane */
    };
    uint32_t index;
    enum step next;
    struct swl_host_time due, began;
    uint64_t task;
    int64_t barrier_wall_ns;
};

/* The lane's state, with this thread's counter switched to the lane's. */
static struct swl_lane *on_core(const struct swl_sim_device *device, struct swl_sim_lane *lane)
{
    swl_sim_core.ahead_ticks = lane->index * device->keys.lane_offset;
    return &lane->collector;
}

static void stamp_with(struct swl_host_time reading)
{
    swl_sim_core.stamp = reading;
    swl_sim_core.stamp_used = false;
}

/* Plans the lane's next step for `ns` after its last stamp. */
static void plan(struct swl_sim_lane *lane, enum step next, uint64_t ns)
{
    lane->next = next;
    lane->due.ns = swl_sim_core.stamp.ns + (int64_t)ns;
}

static void for_each_lane(struct swl_sim_device *device, void (*call)(struct swl_lane *))
{
    for (uint32_t i = 0; i < device->keys.lanes; i++)
        call(on_core(device, &device->lanes[i]));
}

static void begin_epoch(struct swl_sim_device *device)
{
    const struct swl_sim_keys *keys = &device->keys;
    struct swl_counter counter = {
        .hz = keys->hz,
        .bits = (uint32_t)keys->bits,
        .flags = keys->lane_offset ? SWL_COUNTER_PER_LANE : 0,
    };
    swl_device_start(device->region, &counter);
}

/* Waits for the runner, then opens and queues every lane that has tasks left. */
static void launch(struct swl_sim_device *device)
{
    const struct swl_sim_keys *keys = &device->keys;
    device->queued = 0;
    swl_names_publish(device->region, 0, names);
    while (!swl_runner_ready(device->region, 0)) {
        if (device->stopping)
            longjmp(swl_sim_core.stop, 1);
        swl_sim_bell_sleep(&device->bell, INT64_MAX);
    }
    for (uint32_t i = 0; i < keys->lanes; i++) {
        struct swl_sim_lane *lane = &device->lanes[i];
        char name[16];
        snprintf(name, sizeof name, "core %u", i);
        lane->next = BEGIN_TASK;
        lane->due.ns = SWL_HOST_NEVER;
        swl_lane_open(on_core(device, lane), device->region, i, 0,
                      SWL_WORKER | (keys->batched ? SWL_BATCHED : 0), name);
        if (lane->task < keys->tasks)
            device->queue[device->queued++] = lane;
        else
            swl_lane_close(&lane->collector);
    }
}

static void reset(struct swl_sim_device *device)
{
    for_each_lane(device, swl_lane_flush);
    for (uint32_t i = 0; i < device->keys.lanes; i++) {
        struct swl_sim_lane *lane = &device->lanes[i];
        lane->task += lane->next == END_TASK || lane->next == RESET;
        lane->collector = (struct swl_lane){ 0 };
    }
    pthread_mutex_lock(&device->counter.lock);
    swl_sim_counter_restart(&device->counter);
    begin_epoch(device);
    pthread_mutex_unlock(&device->counter.lock);
    launch(device);
}

/* The whole device stands, and its counter with it. */
static void halt(struct swl_sim_device *device, uint64_t ns)
{
    uint64_t rate = device->counter.ticks_per_ns;
    swl_sim_counter_set_rate(&device->counter, 0);
    int64_t until_ns = device->counter.since.ns + (int64_t)ns;
    for (int64_t left_ns; !device->stopping && (left_ns = until_ns - swl_host_now().ns) > 0;)
        if (left_ns > SPIN_NS)
            swl_sim_bell_sleep(&device->bell, left_ns - SPIN_NS);
    swl_sim_counter_set_rate(&device->counter, rate);
}

static void begin_task(struct swl_sim_device *device, struct swl_sim_lane *lane)
{
    const struct swl_sim_keys *keys = &device->keys;
    uint64_t length_ns = keys->task_ns << (lane->index == keys->slow_lane);
    bool first = lane->index == 0;
    if (first && (lane->task == keys->halve_at || lane->task == keys->stop_at)) {
        swl_sim_counter_set_rate(
            &device->counter, lane->task == keys->stop_at ? 0 : device->counter.ticks_per_ns / 2);
        stamp_with(device->counter.since);
    }
    swl_begin_task(&lane->collector, TASK, lane->task);
    lane->began = swl_sim_core.stamp;
    plan(lane, END_TASK, length_ns);
    if (first && lane->task == keys->halt_at)
        halt(device, keys->halt_ns);
    if (first && lane->task == keys->reset_at)
        plan(lane, RESET, length_ns / 2);
    else if (first && lane->task == keys->hang_at)
        lane->due.ns = SWL_HOST_FOREVER;
}

static void end_task(struct swl_sim_device *device, struct swl_sim_lane *lane)
{
    struct swl_sim_truth_row row = { lane->index, lane->task++, lane->began, swl_sim_core.stamp };
    swl_end(&lane->collector, TASK);
    if (device->truth)
        swl_sim_truth_add(device->truth, &row);
    if (lane->index == 0 && device->keys.sleep_ns && lane->task % device->keys.sleep_every == 0) {
        halt(device, device->keys.sleep_ns);
        for_each_lane(device, swl_lane_poll);
    }
    if (lane->index == 0 && device->keys.barrier_ns)
        plan(lane, ENTER_BARRIER, 0);
    else
        plan(lane, BEGIN_TASK, device->keys.gap_ns);
}

static int64_t wall_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The wall clock is read after the entry's stamp and before the exit's, as a barrier demands. */
static void enter_barrier(const struct swl_sim_device *device, struct swl_sim_lane *lane)
{
    int64_t period_ns = (int64_t)device->keys.barrier_ns, quotient = wall_now_ns() / period_ns + 1;
    lane->barrier_wall_ns = quotient * period_ns;
    swl_begin_task(&lane->collector, BARRIER, (uint64_t)quotient);
    plan(lane, LEAVE_BARRIER, 0);
}

static void leave_barrier(const struct swl_sim_device *device, struct swl_sim_lane *lane)
{
    int64_t left_ns = lane->barrier_wall_ns - wall_now_ns();
    if (left_ns > 0) {
        plan(lane, LEAVE_BARRIER, (uint64_t)left_ns);
        return;
    }
    stamp_with(swl_host_now());
    swl_end(&lane->collector, BARRIER);
    plan(lane, BEGIN_TASK, device->keys.gap_ns);
}

/* Moves the lane on top of the heap, whose time has changed, to its place. */
static void requeue(struct swl_sim_device *device)
{
    struct swl_sim_lane **queue = device->queue, *lane = queue[0];
    size_t at = 0;
    for (size_t child = 1; child < device->queued; at = child, child = 2 * child + 1) {
        if (child + 1 < device->queued && queue[child + 1]->due.ns < queue[child]->due.ns)
            child++;
        if (lane->due.ns < queue[child]->due.ns)
            break;
        queue[at] = queue[child];
    }
    queue[at] = lane;
}

static void step(struct swl_sim_device *device, struct swl_sim_lane *lane)
{
    on_core(device, lane);
    switch (lane->next) {
    case BEGIN_TASK:
        begin_task(device, lane);
        break;
    case END_TASK:
        end_task(device, lane);
        break;
    case ENTER_BARRIER:
        enter_barrier(device, lane);
        break;
    case LEAVE_BARRIER:
        leave_barrier(device, lane);
        break;
    case RESET:
        reset(device);
        return;
    }
    if (lane->next == BEGIN_TASK && lane->task == device->keys.tasks) {
        swl_lane_close(&lane->collector);
        device->queue[0] = device->queue[--device->queued];
    }
    requeue(device);
}

/* One turn of a wait. A turn that spins polls two lanes at most, so that no task overruns. */
static void idle(struct swl_sim_device *device, int64_t left_ns, size_t turn)
{
    bool answers = device->keys.sync == SWL_SIM_POLL;
    int64_t spin_ns = answers ? SPIN_TO_ANSWER_NS : SPIN_NS;
    if (left_ns > spin_ns) {
        swl_sim_bell_sleep(&device->bell, left_ns - spin_ns);
        if (answers)
            for_each_lane(device, swl_lane_poll);
    } else if (answers) {
        swl_lane_poll(on_core(device, &device->lanes[0]));
        swl_lane_poll(on_core(device, device->queue[turn % device->queued]));
    }
}

static void work(struct swl_sim_device *device)
{
    launch(device);
    for (size_t turn = 0; device->queued; turn++) {
        struct swl_sim_lane *lane = device->queue[0];
        struct swl_host_time now = swl_host_now();
        if (device->stopping)
            longjmp(swl_sim_core.stop, 1);
        if (now.ns < lane->due.ns) {
            idle(device, lane->due.ns - now.ns, turn);
        } else {
            stamp_with(now);
            step(device, lane);
        }
    }
    swl_device_finish(device->region);
}

static void test_port(struct swl_sim_device *device)
{
    swl_names_publish(device->region, 0, swl_selftest_names);
    for (uint32_t i = 0; i < device->keys.lanes; i++) {
        on_core(device, &device->lanes[i]);
        swl_selftest_open(&device->lanes[i].test, device->region, i, 0);
    }
    for (bool running = true; running && !device->stopping;) {
        running = false;
        for (uint32_t i = 0; i < device->keys.lanes; i++) {
            on_core(device, &device->lanes[i]);
            running |= swl_selftest_step(&device->lanes[i].test);
        }
    }
    for_each_lane(device, swl_lane_close);
    swl_device_finish(device->region);
}

void *swl_sim_device_run(void *argument)
{
    struct swl_sim_device *device = argument;
    swl_sim_core.counter = &device->counter;
    swl_sim_core.stopping = &device->stopping;
    swl_sim_core.stamp_used = true;
    if (setjmp(swl_sim_core.stop))
        for_each_lane(device, swl_lane_flush);
    else if (device->selftest)
        test_port(device);
    else
        work(device);
    return NULL;
}

static int make_region(struct swl_sim_device *device, struct swl_error *error)
{
    struct swl_layout layout = {
        .lanes = (uint32_t)device->keys.lanes,
        .ring_bytes = (uint32_t)device->keys.ring,
        .block_bytes = (uint32_t)device->keys.block,
    };
    struct swl_region_header header;
    swl_layout_plan(&layout, &header);
    size_t bytes = swl_region_bytes(&header);
    int paging = bytes - header.rings_offset <= PREFAULT_BYTES ? MAP_POPULATE : 0;
    void *region =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | paging, -1, 0);
    if (region == MAP_FAILED)
        return swl_fail(error, SWL_ERROR_MEMORY,
                        "no memory for a region of %s; lower lanes or ring",
                        swl_show_bytes(bytes).text);
    /* A job's fork would otherwise make every page fault once more. */
    madvise(region, bytes, MADV_DONTFORK);
    device->region = region;
    device->region_bytes = bytes;
    struct swl_region_options options = { sizeof options, device->keys.overwrite
                                                              ? SWL_FULL_OVERWRITE
                                                              : SWL_FULL_DROP };
    swl_region_format_with(region, bytes, &layout, &options);
    return 0;
}

int swl_sim_device_power_on(struct swl_sim_device *device, struct swl_error *error)
{
    device->lanes = calloc(device->keys.lanes, sizeof *device->lanes);
    device->queue = calloc(device->keys.lanes, sizeof(struct swl_sim_lane *));
    if (!device->lanes || !device->queue)
        return swl_fail_memory(error);
    for (uint32_t i = 0; i < device->keys.lanes; i++)
        device->lanes[i].index = i;
    if (make_region(device, error) < 0)
        return error->code;
    swl_sim_counter_power_on(&device->counter, &device->keys);
    begin_epoch(device);
    return 0;
}

void swl_sim_device_power_off(struct swl_sim_device *device)
{
    if (device->region)
        munmap(device->region, device->region_bytes);
    free(device->lanes);
    free(device->queue);
}
