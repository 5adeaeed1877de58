#include "python/conveyor.h"

#include <pthread.h>
#include <signal.h>

/* A small table should not take the memory of a large one. */
#define FIRST_ROWS 8192
#define LATER_ROWS 143360 /* of spans, just under six huge pages */
#define MOMENT_NS 50000000

struct swl_conveyor {
    struct swl_pager pager; /* the thread's, as are the next two until `done` */
    struct swl_timeline *timeline;
    struct swl_error error;
    struct swl_python_reading *reading;
    const struct swl_table *table;
    atomic_size_t users;
    atomic_bool cancelled;
    bool started;
    size_t delivered;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct swl_arrow_page *full, *empty;
    bool done;
};

static void release(struct swl_conveyor *self)
{
    if (--self->users)
        return;
    if (self->timeline && self->error.code)
        swl_timeline_close(self->timeline);
    else if (self->timeline)
        swl_reading_give_back(self->reading, self->timeline);
    swl_reading_release(self->reading);
    swl_page_free(self->pager.page);
    swl_page_free(self->full);
    swl_page_free(self->empty);
    free(self);
}

/* Leaves the pager the page that the reader has made ready, if there is one. */
static int hand_over(struct swl_conveyor *self)
{
    if (self->pager.page->failed)
        return swl_fail_memory(&self->error);
    pthread_mutex_lock(&self->lock);
    while (self->full && !self->cancelled)
        pthread_cond_wait(&self->changed, &self->lock);
    if (!self->cancelled) {
        self->full = self->pager.page;
        self->pager.page = self->empty;
        self->empty = NULL;
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return self->cancelled ? swl_fail(&self->error, SWL_ERROR_REFUSED, "the reader has left") : 0;
}

static int turn(struct swl_pager *pager)
{
    struct swl_conveyor *self = (struct swl_conveyor *)pager;
    int rc = pager->page ? hand_over(self) : 0;
    if (!rc && !pager->page)
        pager->page = swl_page_new(self->table->columns, pager->turns ? LATER_ROWS : FIRST_ROWS);
    return rc || pager->page ? rc : swl_fail_memory(&self->error);
}

static void *walk(void *argument)
{
    struct swl_conveyor *self = argument;
    int rc = swl_reading_take(self->reading, &self->timeline, &self->error);
    if (!rc)
        rc = self->table->fill(self->timeline, &self->pager);
    if (!rc && self->pager.page && self->pager.page->count)
        rc = hand_over(self);
    pthread_mutex_lock(&self->lock);
    self->error.code = rc;
    self->done = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    release(self);
    return NULL;
}

struct swl_conveyor *swl_conveyor_new(struct swl_python_reading *reading,
                                      const struct swl_table *table)
{
    struct swl_conveyor *self = malloc(sizeof *self);
    if (!self) {
        swl_reading_release(reading);
        return NULL;
    }
    *self = (struct swl_conveyor){
        .pager = { .turn = turn, .cancelled = &self->cancelled, .error = &self->error },
        .reading = reading,
        .table = table,
        .users = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return self;
}

/* The thread takes none of the program's signals. */
static int start(struct swl_conveyor *self, struct swl_error *error)
{
    sigset_t blocked, before;
    pthread_t thread;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    self->users++;
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int cause = pthread_create(&thread, NULL, walk, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause) {
        self->users--;
        return swl_fail(error, SWL_ERROR_SYSTEM, "cannot start a thread to read with: %s",
                        strerror(cause));
    }
    pthread_detach(thread);
    self->started = true;
    return 0;
}

/* Under the lock. A reader that would only wait takes the next page's faults off the thread. */
static void prepare_page(struct swl_conveyor *self)
{
    pthread_mutex_unlock(&self->lock);
    struct swl_arrow_page *page = swl_page_new(self->table->columns, LATER_ROWS);
    if (page)
        swl_page_touch(page);
    pthread_mutex_lock(&self->lock);
    self->empty = page;
}

static void wait_a_moment(struct swl_conveyor *self)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + MOMENT_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + MOMENT_NS) % 1000000000;
    pthread_cond_timedwait(&self->changed, &self->lock, &until);
}

int swl_conveyor_next(struct swl_conveyor *self, struct swl_arrow_page **page,
                      struct swl_error *error)
{
    int rc = self->started ? 0 : start(self, error);
    if (rc < 0)
        return rc;
    pthread_mutex_lock(&self->lock);
    if (!self->full && !self->done && !self->empty && self->delivered > 1)
        prepare_page(self);
    if (!self->full && !self->done)
        wait_a_moment(self);
    *page = self->full;
    self->full = NULL;
    bool done = self->done;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    self->delivered += *page != NULL;
    if (*page || !done)
        return *page ? SWL_DELIVERED_PAGE : SWL_DELIVERED_NOTHING_YET;
    *error = self->error;
    return error->code ? error->code : SWL_DELIVERED_ALL;
}

const struct swl_timeline *swl_conveyor_timeline(const struct swl_conveyor *self)
{
    return self->timeline;
}

void swl_conveyor_close(struct swl_conveyor *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->cancelled = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    release(self);
}
