/*
 * Runs chores on all the cores that the process is given, and finishes them one at a time, in the
 * order in which they were added. So what comes of them does not depend on the number of cores.
 */
#ifndef SWL_BASE_CREW_H
#define SWL_BASE_CREW_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#define SWL_MOST_THREADS 64

/* Both calls may come on any thread. */
struct swl_chore {
    void (*run)(struct swl_chore *chore);
    /* May be NULL. Always comes, and last. After a failure, `status` is that one and `run` may be
     * left out. */
    int (*finish)(struct swl_chore *chore, int status);
    struct swl_chore *next;
    bool has_run;
};

struct swl_crew {
    pthread_mutex_t lock;
    pthread_cond_t work, room;
    struct swl_chore *oldest, *newest, *waiting; /* unfinished; the first that nobody has taken */
    size_t unfinished, cores, helper_count, idle_count;
    bool finishing, closing;
    int status;
    pthread_t helpers[SWL_MOST_THREADS];
};

/* How many cores the process may run on and has the means for, up to SWL_MOST_THREADS. */
size_t swl_core_count(void);

/* The caller's thread is one of the `cores`. Others start only when there is work for them. */
void swl_crew_start(struct swl_crew *crew, size_t cores);

/* Works or waits until fewer than twice `cores` chores are unfinished. Returns the first failure.
 */
int swl_crew_add(struct swl_crew *crew, struct swl_chore *chore);

/* Works or waits until all chores are finished, and returns the first failure. More may follow. */
int swl_crew_wait(struct swl_crew *crew);

/* The same, and ends the threads. */
int swl_crew_stop(struct swl_crew *crew);

#endif
