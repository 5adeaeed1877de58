/* The job's side of host spans: starts the device on first use, and gives each thread a lane. */
#include "swimlane_host.h"

#include "base/host_clock.h"
#include "base/text.h"
#include "job/environment.h"
#include "job/host_names.h"
#include "job/host_region.h"
#include "swl_slots.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RUNNER_PATIENCE_NS 2000000000

SWL_API int64_t swl_port_host_offset_ns;

static struct {
    pthread_once_t once;
    struct swl_host_commons *commons; /* NULL without a runner */
    struct swl_region_header *region;
    pthread_key_t thread_exit;
    struct swl_host_names names; /* under the commons' lock */
} process = { .once = PTHREAD_ONCE_INIT };

struct thread {
    struct swl_lane lane;
    pthread_mutex_t *owner; /* of its lane, if it has one */
    bool asked;
};

static _Thread_local struct thread thread;

static bool lock_commons(void)
{
    struct swl_host_commons *commons = process.commons;
    return commons && swl_host_mutex_taken(&commons->lock, pthread_mutex_lock(&commons->lock));
}

static void leave_lane(void *unused)
{
    (void)unused;
    swl_lane_close(&thread.lane);
    if (thread.owner)
        pthread_mutex_unlock(thread.owner);
    thread.owner = NULL;
}

/*
 * The ring is the parent's still, and another thread may have been changing the index. Most
 * children never mark, so none gets a lane yet: with no room, its first marker takes the slow path,
 * and with no status line that leads to swl_port_host_adopt().
 */
static void start_child(void)
{
    uint32_t off = swl_port_load(&swl_filter_of(process.region, 0)->categories_off);
    thread = (struct thread){ .lane = { .region = process.region, .categories = ~off } };
    process.names = (struct swl_host_names){ 0 };
    swl_port_host_offset_ns = swl_host_namespace_offset_after_fork_ns();
}

/* Under the lock. Whichever process comes first does it, so an unused device never appears. */
static void start_device(void)
{
    const char *wanted = process.commons->categories;
    if (swl_device_slot_of(process.region)->epoch)
        return;
    swl_device_start(process.region, &(struct swl_counter){ .hz = 1000000000 });
    swl_host_names_publish(process.region, wanted);
    if (*wanted)
        swl_job_await_runner(process.region, 0, RUNNER_PATIENCE_NS);
}

static void attach(void)
{
    struct swl_host_commons *commons = swl_host_region_find();
    if (!commons)
        return;
    process.region = (struct swl_region_header *)((char *)commons + commons->region_offset);
    if (pthread_key_create(&process.thread_exit, leave_lane) ||
        pthread_atfork(NULL, NULL, start_child))
        return;
    process.commons = commons;
    swl_port_host_offset_ns = swl_host_namespace_offset_ns();
    if (lock_commons()) {
        start_device();
        pthread_mutex_unlock(&commons->lock);
    }
}

/* Before any marker, so that the counter of a device that this process hosts never jumps. */
__attribute__((constructor)) static void load(void)
{
    if (secure_getenv(SWL_HOST_REGION_VARIABLE))
        swl_port_host_offset_ns = swl_host_namespace_offset_ns();
}

/* exit() runs no thread's destructor, and after dlclose() none may run. */
__attribute__((destructor)) static void unload(void)
{
    if (!process.commons)
        return;
    leave_lane(NULL);
    pthread_key_delete(process.thread_exit);
}

static bool take_lane(uint32_t index, const char *name)
{
    pthread_mutex_t *owner = &process.commons->owners[index];
    if (!swl_host_mutex_taken(owner, pthread_mutex_trylock(owner)))
        return false;
    thread.owner = owner;
    pthread_setspecific(process.thread_exit, &thread);
    swl_lane_open(&thread.lane, process.region, index, 0, SWL_HOST_THREAD, name);
    return true;
}

/* Under the lock. A lane has one name, so one is used again only when no fresh one is left. */
static void find_lane(void)
{
    struct swl_host_commons *commons = process.commons;
    struct swl_device_slot *device = swl_device_slot_of(process.region);
    uint32_t lanes = process.region->lane_count;
    char program[16] = "", name[32];
    prctl(PR_GET_NAME, program);
    snprintf(name, sizeof name, "%.*s %ld", swl_text_fit(program, sizeof program - 1), program,
             syscall(SYS_gettid));
    for (uint32_t tries = 0; tries < lanes; tries++) {
        uint64_t turn = commons->turns++;
        if (take_lane((uint32_t)(turn % lanes), turn < lanes ? name : "several threads"))
            return;
    }
    swl_port_store(&device->untraced, device->untraced + 1);
}

struct swl_lane *swl_host_lane(void)
{
    if (thread.asked)
        return &thread.lane;
    thread = (struct thread){ .asked = true };
    pthread_once(&process.once, attach);
    if (lock_commons()) {
        find_lane();
        pthread_mutex_unlock(&process.commons->lock);
    }
    return &thread.lane;
}

/* The marker is stamped anew, or it could be older than the last one of the lane's former owner. */
void swl_port_host_adopt(const void *lane, uint32_t tag, uint32_t word, const void *values)
{
    if (lane != &thread.lane || !swl_host_lane()->status)
        return;
    struct swl_ticks now = swl_port_counter();
    swl_lane_slow(&thread.lane, tag, now.high, SWL_TAG_KIND(tag) == SWL_RECORD_ARG ? word : now.low,
                  values);
}

swl_name swl_host_name(const char *category, const char *text)
{
    pthread_once(&process.once, attach);
    if (!lock_commons())
        return 0;
    swl_name name = swl_host_names_get(&process.names, process.region, process.commons->categories,
                                       category, text);
    pthread_mutex_unlock(&process.commons->lock);
    return name;
}
