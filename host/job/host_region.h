/*
 * The memory in which a job's threads write host spans:   commons | requests | region
 *
 * It is a System V segment that is marked for removal at once. So nothing is left behind however
 * the runner dies, `ulimit -f` and a full /dev/shm cannot touch it, and a process finds it by its
 * number alone, also after its descriptors were closed.
 */
#ifndef SWL_JOB_HOST_REGION_H
#define SWL_JOB_HOST_REGION_H

#include "base/error.h"
#include "swl_layout.h"

#include <pthread.h>
#include <stdbool.h>

#define SWL_HOST_CATEGORIES_BYTES 16384

/* What the job's processes share besides the region. Its mutexes survive their owners' deaths. */
struct swl_host_commons {
    uint64_t cookie; /* also in the environment: a segment's number may be used again */
    uint32_t abi_version;
    uint32_t region_offset;
    uint64_t turns;                             /* lanes are tried in turn; this counts the tries */
    char categories[SWL_HOST_CATEGORIES_BYTES]; /* --categories; empty = all */
    pthread_mutex_t lock;     /* for `turns`, the device's slot and the name table */
    pthread_mutex_t owners[]; /* one for each lane, held by the thread that writes it */
};

/* Just before the region, where a runner that takes no requests leaves no cookie. */
struct swl_host_requests {
    uint64_t cookie;
    _Atomic int64_t trigger_ns; /* the job sets it, if zero, and the runner takes it */
    _Atomic bool resume;        /* the job sets it, */
    _Atomic bool paused;        /* and the runner clears this once markers go to the capture */
};

static inline struct swl_host_requests *swl_host_requests_before(void *region)
{
    return (struct swl_host_requests *)region - 1;
}

struct swl_host_region {
    struct swl_host_commons *commons;
    void *memory;
    uint64_t bytes;
    struct swl_region_header layout; /* a copy that the job cannot write */
    int id;
};

/* What the region is like unless the user says otherwise. */
extern const struct swl_layout swl_host_layout;

/* The runner's side. The memory is blank; `layout` must be within the limits. */
int swl_host_region_create(const struct swl_layout *layout, struct swl_host_region **out,
                           struct swl_error *error);

/* Puts it in the environment, for the job. `categories` is as the user gave them, or NULL. */
int swl_host_region_announce(struct swl_host_region *region, const char *categories,
                             struct swl_error *error);

/*
 * Closes the lanes of threads that were killed or called exec, so that they are not taken for
 * stuck. Call it before each drain. NULL is harmless.
 */
void swl_host_region_reap(struct swl_host_region *region, bool job_ended);

/* How many processes beside the runner have attached it and still live; -1 if unknown, or NULL. */
int64_t swl_host_region_users(const struct swl_host_region *region);

void swl_host_region_close(struct swl_host_region *region);

/* The job's side: attaches for the life of the process. NULL if no runner has announced one. */
struct swl_host_commons *swl_host_region_find(void);

/* Whether locking gave us the mutex. What a dead owner left half done, its next user mends. */
bool swl_host_mutex_taken(pthread_mutex_t *mutex, int result);

#endif
