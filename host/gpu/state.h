/*
 * One GPU that is being recorded. The program's threads begin and end launches (launch.c). All else
 * happens on the recorder's thread, off the launch path: feed.c follows each launch, calling on the
 * files named below.
 */
#ifndef SWL_GPU_STATE_H
#define SWL_GPU_STATE_H

#include "gpu/device.h"
#include "gpu/slot.h"
#include "record/facts/sampler.h"
#include "record/feed.h"
#include "swimlane_gpu.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* Launch ids share a space with the kernel's own task ids, so they start far from those. */
#define SWL_GPU_FIRST_LAUNCH_ID 1000000000000u

struct swl_gpu_sighting {
    uint64_t hash;
    struct swl_host_time since;
    struct swl_gpu_lane_state *lane; /* that shows it, if it has stood still for long */
};

/* Device memory for one launch at a time. */
struct swl_gpu_store {
    struct swl_gpu_store *next, *next_free;
    struct swl_gpu_memory slots, watch;
    bool clean; /* all of it is zero */
    SWL_ARRAY(struct swl_gpu_sighting) sightings;
};

enum swl_gpu_stage {
    SWL_GPU_BEGUN,
    SWL_GPU_ENDED,
    SWL_GPU_COLLECTED, /* with no driver: `data` has come */
};

struct swl_gpu_launch {
    struct swl_gpu_launch *next;
    _Atomic enum swl_gpu_stage stage; /* hands all the other fields to the recorder's thread */
    uint64_t id, blocks;
    char *name;
    const struct swl_name_entry *names;
    struct swl_gpu_shape shape;
    void *stream;
    struct swl_gpu_store *store;   /* from the pool; NULL = it goes untraced */
    struct swl_gpu_store *watched; /* whose watch the kernel writes; set before it is queued */
    char *data;
    int thread;
    struct swl_host_time began, ended, done;
    bool host_span_written;
    /* A kept buffer is a launch that is never queued. Each replay is a copy of it. */
    bool kept;
    struct swl_gpu_launch *replay;
};

struct swl_gpu_clock {
    struct swl_gpu_memory mailbox;
    struct swl_sampler *sampler;
    bool asking, wanted;
    uint32_t round;
    struct swl_host_time pinged, asked;
    int64_t period_ns;
};

/* Slots that were read with some fault, for the warnings at the end. */
struct swl_gpu_faults {
    uint64_t corrupt, unclosed, overflowed, laneless, unfinished, poolless, silent, misdeclared;
};

struct swl_gpu {
    struct swl_feed feed;         /* first, so that the recorder's pointer is ours */
    struct swl_gpu_driver driver; /* zeroed: the caller brings the buffers, with gpu/collect.h */
    uint64_t pool_bytes;

    pthread_mutex_t lock; /* for this paragraph */
    pthread_cond_t freed;
    struct swl_gpu_launch *arrivals, **arrivals_end, *kept;
    struct swl_gpu_store *stores, *free_stores;
    uint64_t launches, allocated_bytes, stores_in_flight;
    SWL_ARRAY(struct swl_fact) given_facts;
    uint32_t given_step_ticks;
    bool started, stopped;

    struct swl_gpu_device device, host;
    char *name, *host_name;
    struct swl_gpu_clock clock;
    struct swl_gpu_launch *pending, **pending_end, *copying;
    SWL_ARRAY(struct swl_gpu_memory)
    stagings; /* the last is in use; freeing would wait for kernels */
    SWL_ARRAY(struct swl_gpu_slot) slots;
    SWL_ARRAY(struct swl_gpu_lane_state *) spare_watch_lanes;
    struct swl_host_time watched;
    struct swl_gpu_faults faults;
    char failure[200]; /* the runtime's, after which it is left alone */
    bool running;      /* a kernel of ours or the program's may still use our memory */
};

static inline size_t swl_gpu_buffer_bytes(const struct swl_gpu_shape *shape)
{
    return swl_gpu_slot_count(shape) * swl_gpu_slot_bytes(shape);
}

/* For the recorder's thread: whether a call of the driver's succeeded. Remembers why if not. */
static inline bool swl_gpu_worked(struct swl_gpu *gpu, const char *failure)
{
    if (failure && !*gpu->failure)
        snprintf(gpu->failure, sizeof gpu->failure, "%s", *failure ? failure : "no cause is known");
    return !failure;
}

/* pool.c */
int swl_gpu_pool_make(struct swl_gpu *gpu, size_t bytes, struct swl_gpu_store **store,
                      struct swl_error *error);
int swl_gpu_pool_take(struct swl_gpu *gpu, size_t bytes, struct swl_gpu_store **store,
                      struct swl_error *error);
int swl_gpu_pool_add_watch(struct swl_gpu *gpu, struct swl_gpu_store *store, size_t slots,
                           struct swl_error *error);
void swl_gpu_pool_count_in_flight(struct swl_gpu *gpu);
void swl_gpu_pool_give_back(struct swl_gpu *gpu, struct swl_gpu_store *store, bool in_flight);
void swl_gpu_pool_free(struct swl_gpu *gpu);

/* launch.c */
void swl_gpu_launch_free(struct swl_gpu_launch *launch);

/* clock.c. Those that return a bool return false when memory is out. */
int swl_gpu_clock_start(struct swl_gpu *gpu, struct swl_error *error);
bool swl_gpu_clock_poll(struct swl_gpu *gpu);
bool swl_gpu_clock_settle(struct swl_gpu *gpu);
bool swl_gpu_clock_offer(struct swl_gpu *gpu, struct swl_fact fact);
void swl_gpu_clock_note_step(struct swl_gpu *gpu, uint32_t step_ticks);

/* spans.c */
int swl_gpu_spans_of_host(struct swl_gpu *gpu, struct swl_gpu_launch *launch,
                          struct swl_writer *writer, struct swl_error *error);
int swl_gpu_spans_of_buffer(struct swl_gpu *gpu, const struct swl_gpu_launch *launch,
                            const char *buffer, struct swl_writer *writer, struct swl_error *error);
void swl_gpu_spans_untraced(struct swl_gpu *gpu, const struct swl_gpu_launch *launch);
struct swl_gpu_outer swl_gpu_spans_outer(struct swl_gpu *gpu, const struct swl_gpu_launch *launch);

/* watch.c */
bool swl_gpu_watch_look(struct swl_gpu *gpu, const struct swl_gpu_launch *launch, bool last);
void swl_gpu_watch_forget(struct swl_gpu *gpu, struct swl_gpu_store *store);

/* faults.c */
void swl_gpu_faults_warn(const struct swl_gpu *gpu);

#endif
