/* The job's side of host spans: starts the device on first use, and gives each thread a lane. */
#include "job/host_spans.h"

#include "base/host_clock.h"
#include "base/text.h"
#include "job/environment.h"
#include "job/host_names.h"
#include "job/host_region.h"
#include "swl_slots.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RUNNER_PATIENCE_NS 2000000000

SWL_API int64_t swl_port_host_offset_ns;

/* The kernel keeps a list of a thread's robust mutexes, so theirs must stay mapped while held. */
struct mapping {
    struct swl_host_commons *commons;
    atomic_uint users; /* the threads that hold a lane, and the process until it moves */
};

static struct {
    pthread_once_t once;
    bool hooked;
    uint32_t moves;
    struct mapping *mapping;
    struct swl_host_commons *commons; /* NULL without a runner */
    struct swl_region_header *region;
    pthread_key_t thread_exit;
    struct swl_host_names names; /* under the commons' lock */
} process = { .once = PTHREAD_ONCE_INIT };

struct thread {
    struct swl_lane lane;
    pthread_mutex_t *owner; /* of its lane, if it has one */
    struct mapping *mapping;
    bool first_owner;
    uint32_t asked; /* 0, or one more than the process's moves when it last did */
    char name[44];  /* empty = the kernel's */
};

static _Thread_local struct thread thread;

static bool lock_commons(void)
{
    struct swl_host_commons *commons = process.commons;
    return commons && swl_host_mutex_taken(&commons->lock, pthread_mutex_lock(&commons->lock));
}

static void release(struct mapping *mapping)
{
    if (mapping && !--mapping->users) {
        shmdt(mapping->commons);
        free(mapping);
    }
}

static void leave_lane(void *unused)
{
    (void)unused;
    swl_lane_close(&thread.lane);
    if (thread.owner)
        pthread_mutex_unlock(thread.owner);
    release(thread.mapping);
    thread.owner = NULL;
    thread.mapping = NULL;
}

/*
 * The ring is the parent's still, and another thread may have been changing the index. Most
 * children never mark, so none gets a lane yet. In a region with no ring, the first marker leads to
 * swl_port_host_adopt(); a collector of version 1.0, compiled into the program, drops it there.
 */
static void start_child(void)
{
    static struct swl_region_header no_ring;
    static struct swl_status_slot status;
    uint32_t off =
        process.commons ? swl_port_load(&swl_filter_of(process.region, 0)->categories_off) : ~0u;
    thread =
        (struct thread){ .lane = { .status = &status, .region = &no_ring, .categories = ~off } };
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
    process.hooked = process.hooked || (!pthread_key_create(&process.thread_exit, leave_lane) &&
                                        !pthread_atfork(NULL, NULL, start_child));
    if (!process.hooked || !(process.mapping = malloc(sizeof *process.mapping)))
        return;
    *process.mapping = (struct mapping){ commons, 1 };
    process.region = (struct swl_region_header *)((char *)commons + commons->region_offset);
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
    if (!process.hooked)
        return;
    leave_lane(NULL);
    pthread_key_delete(process.thread_exit);
}

/* A lane has one name, so one that is used again cannot have its thread's. */
static void open_lane(void)
{
    char program[16] = "", name[64] = "several threads";
    prctl(PR_GET_NAME, program);
    const char *own = *thread.name ? thread.name : program;
    int length = swl_text_fit(own, (*thread.name ? sizeof thread.name : sizeof program) - 1);
    if (thread.first_owner)
        snprintf(name, sizeof name, "%.*s %ld", length, own, syscall(SYS_gettid));
    swl_lane_open(&thread.lane, process.region, (uint32_t)(thread.owner - process.commons->owners),
                  0, SWL_HOST_THREAD, name);
}

static bool take_lane(uint32_t index, bool fresh)
{
    pthread_mutex_t *owner = &process.commons->owners[index];
    if (!swl_host_mutex_taken(owner, pthread_mutex_trylock(owner)))
        return false;
    thread.owner = owner;
    thread.first_owner = fresh;
    thread.mapping = process.mapping;
    thread.mapping->users++;
    pthread_setspecific(process.thread_exit, &thread);
    open_lane();
    return true;
}

/* Under the lock. A lane is used again only when no fresh one is left. */
static void find_lane(void)
{
    struct swl_host_commons *commons = process.commons;
    struct swl_device_slot *device = swl_device_slot_of(process.region);
    uint32_t lanes = process.region->lane_count;
    for (uint32_t tries = 0; tries < lanes; tries++) {
        uint64_t turn = commons->turns++;
        if (take_lane((uint32_t)(turn % lanes), turn < lanes))
            return;
    }
    swl_port_store(&device->untraced, device->untraced + 1);
}

struct swl_lane *swl_host_lane(void)
{
    if (thread.asked > process.moves)
        return &thread.lane;
    leave_lane(NULL);
    thread.lane = (struct swl_lane){ 0 };
    thread.asked = process.moves + 1;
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

bool swl_host_spans_on(void)
{
    pthread_once(&process.once, attach);
    return process.commons;
}

struct swl_host_requests *swl_host_spans_requests(void)
{
    struct swl_host_requests *requests =
        swl_host_spans_on() ? swl_host_requests_before(process.region) : NULL;
    return requests && requests->cookie == process.commons->cookie ? requests : NULL;
}

void swl_host_spans_move(void)
{
    pthread_once(&process.once, attach);
    leave_lane(NULL);
    release(process.mapping);
    swl_map_free(&process.names.names);
    swl_map_free(&process.names.categories);
    process.names = (struct swl_host_names){ 0 };
    process.mapping = NULL;
    process.commons = NULL;
    process.region = NULL;
    process.moves++;
    attach();
}

void swl_host_spans_name_thread(const char *name)
{
    snprintf(thread.name, sizeof thread.name, "%s", name);
    if (thread.owner && thread.asked > process.moves) {
        swl_lane_close(&thread.lane);
        open_lane();
    }
}
