#include "base/crew.h"

#include "base/array.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#define STACK_BYTES (1u << 20)
/* Of the process's limits, so much for each thread. glibc maps 128 MiB to start a thread's heap. */
#define THREAD_ADDRESS_BYTES (512u << 20)
#define THREAD_FILES 8

static size_t keep_within(size_t threads, unsigned resource, rlim_t each)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit))
        return threads;
    return SWL_MIN(threads, SWL_MAX(limit.rlim_cur / each, 1));
}

size_t swl_core_count(void)
{
    cpu_set_t given[8];
    int count = sched_getaffinity(0, sizeof given, given) ? 1 : CPU_COUNT_S(sizeof given, given);
    size_t threads = (size_t)SWL_MIN(count, SWL_MOST_THREADS);
    threads = keep_within(threads, RLIMIT_AS, THREAD_ADDRESS_BYTES);
    return keep_within(threads, RLIMIT_NOFILE, THREAD_FILES);
}

/* This and the next two are entered and left with the lock held. */
static void finish_oldest(struct swl_crew *crew)
{
    struct swl_chore *chore = crew->oldest;
    int status = crew->status;
    crew->oldest = chore->next;
    crew->finishing = true;
    pthread_mutex_unlock(&crew->lock);
    int rc = chore->finish ? chore->finish(chore, status) : 0;
    pthread_mutex_lock(&crew->lock);
    crew->status = status < 0 ? status : SWL_MIN(rc, 0);
    crew->finishing = false;
    crew->unfinished--;
    pthread_cond_signal(&crew->room);
}

static void run_one(struct swl_crew *crew)
{
    struct swl_chore *chore = crew->waiting;
    bool wanted = crew->status == 0;
    crew->waiting = chore->next;
    pthread_mutex_unlock(&crew->lock);
    if (wanted)
        chore->run(chore);
    pthread_mutex_lock(&crew->lock);
    chore->has_run = true;
    while (!crew->finishing && crew->oldest && crew->oldest->has_run)
        finish_oldest(crew);
}

static int work_down_to(struct swl_crew *crew, size_t unfinished)
{
    while (crew->unfinished > unfinished) {
        if (crew->waiting)
            run_one(crew);
        else
            pthread_cond_wait(&crew->room, &crew->lock);
    }
    return crew->status;
}

static void *help(void *context)
{
    struct swl_crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    while (!crew->closing) {
        if (crew->waiting) {
            run_one(crew);
        } else {
            crew->idle_count++;
            pthread_cond_wait(&crew->work, &crew->lock);
            crew->idle_count--;
        }
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* Signals stay with the caller's threads. If no thread can be had, the others do its work. */
static void add_helper(struct swl_crew *crew)
{
    sigset_t all, before;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    sigdelset(&all, SIGBUS); /* a thread's own, which swl_guarded_copy() catches */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&crew->helpers[crew->helper_count], &attributes, help, crew) == 0)
        crew->helper_count++;
    else
        crew->cores = crew->helper_count + 1;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

void swl_crew_start(struct swl_crew *crew, size_t cores)
{
    *crew = (struct swl_crew){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                               PTHREAD_COND_INITIALIZER, .cores = cores };
}

int swl_crew_add(struct swl_crew *crew, struct swl_chore *chore)
{
    chore->next = NULL;
    chore->has_run = false;
    pthread_mutex_lock(&crew->lock);
    *(crew->oldest ? &crew->newest->next : &crew->oldest) = chore;
    crew->newest = chore;
    crew->unfinished++;
    if (crew->idle_count)
        pthread_cond_signal(&crew->work);
    else if (crew->waiting && crew->helper_count + 1 < crew->cores)
        add_helper(crew);
    crew->waiting = crew->waiting ? crew->waiting : chore;
    int status = work_down_to(crew, crew->cores > 1 ? 2 * crew->cores - 1 : 0);
    pthread_mutex_unlock(&crew->lock);
    return status;
}

int swl_crew_wait(struct swl_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    int status = work_down_to(crew, 0);
    pthread_mutex_unlock(&crew->lock);
    return status;
}

int swl_crew_stop(struct swl_crew *crew)
{
    int status = swl_crew_wait(crew);
    pthread_mutex_lock(&crew->lock);
    crew->closing = true;
    pthread_cond_broadcast(&crew->work);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->helper_count; i++)
        pthread_join(crew->helpers[i], NULL);
    return status;
}
