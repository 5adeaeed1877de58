/*
 * Each domain has a stack of its own, and a lane has one. So the domain that pushes first nests on
 * it until its stack is empty again, and the ranges of others meanwhile are keyed spans.
 */
#include "nvtx/ranges.h"

#include "base/array.h"
#include "job/host_spans.h"
#include "nvtx/names.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An id is a serial number above a name, which takes 21 bits. */
#define NAME_BITS 21
/* A key is the process's id above a serial number, since a job's processes share their keys. */
#define SERIAL_BITS 40

struct range {
    const char *domain;
    swl_name name;
    int depth;
    uint64_t key; /* 0 if it nests */
};

static _Thread_local struct {
    SWL_ARRAY(struct range) pushed;
    size_t nested_count;
    const char *nested_domain;
} thread;

static pthread_key_t thread_exit;
static atomic_uint_fast64_t serials;
static uint64_t process_id, inherited_serials;

static void forget_ranges(void *unused)
{
    (void)unused;
    free(thread.pushed.items);
    memset(&thread, 0, sizeof thread);
}

/* What is open stays the parent's. */
static void start_child(void)
{
    thread.pushed.count = thread.nested_count = 0;
    process_id = (uint64_t)getpid();
    inherited_serials = serials;
}

void nvtx_ranges_start(void)
{
    pthread_key_create(&thread_exit, forget_ranges);
    pthread_atfork(NULL, NULL, start_child);
    start_child();
}

void nvtx_follow_thread_name(void)
{
    const char *name = thread.pushed.count ? NULL : nvtx_new_thread_name();
    if (name)
        swl_host_spans_name_thread(name);
}

static struct swl_lane *prepare(const char *domain, const struct nvtx_event *event,
                                struct nvtx_mark *mark)
{
    nvtx_follow_thread_name();
    nvtx_describe(domain, event, mark);
    return swl_host_lane();
}

static void write_arguments(struct swl_lane *lane, const struct nvtx_mark *mark)
{
    for (size_t i = 0; i < mark->argument_count; i++)
        swl_arg(lane, mark->name, mark->arguments[i].name, mark->arguments[i].value);
}

void nvtx_mark(const char *domain, const struct nvtx_event *event)
{
    struct nvtx_mark mark;
    struct swl_lane *lane = prepare(domain, event, &mark);
    swl_instant(lane, mark.name);
    write_arguments(lane, &mark);
}

static struct range *innermost(const char *domain)
{
    for (size_t i = thread.pushed.count; i--;)
        if (thread.pushed.items[i].domain == domain)
            return &thread.pushed.items[i];
    return NULL;
}

int nvtx_push(const char *domain, const struct nvtx_event *event)
{
    struct nvtx_mark mark;
    struct swl_lane *lane = prepare(domain, event, &mark);
    const struct range *outer = innermost(domain);
    int depth = outer ? outer->depth + 1 : 0;
    if (!thread.pushed.items)
        pthread_setspecific(thread_exit, &thread);
    struct range *range = swl_array_push(&thread.pushed);
    if (!range)
        return -1;
    *range = (struct range){ domain, mark.name, depth, 0 };
    if (!thread.nested_count || thread.nested_domain == domain) {
        thread.nested_domain = domain;
        thread.nested_count++;
        swl_begin(lane, mark.name);
    } else {
        swl_begin_keyed(lane, mark.name, range->key = ++serials);
    }
    write_arguments(lane, &mark);
    return depth;
}

int nvtx_pop(const char *domain)
{
    struct range *place = innermost(domain);
    if (!place)
        return -1;
    struct range range = *place;
    if (range.key) {
        swl_end_keyed(swl_host_lane(), range.name, range.key);
    } else {
        swl_end(swl_host_lane(), range.name);
        thread.nested_count--;
    }
    size_t later = (size_t)(thread.pushed.items + --thread.pushed.count - place);
    memmove(place, place + 1, later * sizeof *place);
    nvtx_follow_thread_name();
    return range.depth;
}

static uint64_t key_of(uint64_t serial)
{
    return process_id << SERIAL_BITS | serial % (1ull << SERIAL_BITS);
}

uint64_t nvtx_start(const char *domain, const struct nvtx_event *event)
{
    struct nvtx_mark mark;
    struct swl_lane *lane = prepare(domain, event, &mark);
    uint64_t serial = ++serials;
    swl_begin_shared(lane, mark.name, key_of(serial));
    write_arguments(lane, &mark);
    return serial << NAME_BITS | mark.name;
}

void nvtx_end(const char *domain, uint64_t id)
{
    (void)domain;
    nvtx_follow_thread_name();
    if (id >> NAME_BITS > inherited_serials)
        swl_end_shared(swl_host_lane(), id % (1u << NAME_BITS), key_of(id >> NAME_BITS));
}
