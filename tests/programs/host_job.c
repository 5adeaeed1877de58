/* A job that writes host spans in the way that its first argument names. */
#include "swimlane_host.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 6

static pthread_barrier_t all_started;

static void mark(const char *category, const char *text, uint64_t task)
{
    SWL_SCOPE_TASK(swl_host_lane(), swl_host_name(category, text), task);
}

static void *work(void *number)
{
    char own[32];
    snprintf(own, sizeof own, "thread %d", *(int *)number);
    swl_host_lane();
    pthread_barrier_wait(&all_started);
    for (uint64_t task = 0; task < 500; task++) {
        SWL_SCOPE_TASK(swl_host_lane(), swl_host_name("outer", own), task);
        mark("inner", "shared", task);
    }
    return NULL;
}

static void run_threads(int at_once)
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    pthread_barrier_init(&all_started, NULL, (unsigned)at_once);
    for (int first = 0; first < THREADS; first += at_once) {
        for (int i = first; i < first + at_once; i++) {
            numbers[i] = i;
            pthread_create(&threads[i], NULL, work, &numbers[i]);
        }
        for (int i = first; i < first + at_once; i++)
            pthread_join(threads[i], NULL);
    }
}

/* In a span of the parent: a child, a program with no descriptors, and a child that is killed. */
static void run_children(const char *program)
{
    swl_name inherited = swl_host_name("test", "inherited");
    SWL_SCOPE(swl_host_lane(), swl_host_name("test", "parent"));
    for (int child = 0; child < 4; child++) {
        if (fork()) {
            wait(NULL);
            continue;
        }
        if (child == 1) {
            for (int fd = 3; fd < 1024; fd++)
                close(fd);
            execl(program, program, "span", "executed", NULL);
        }
        swl_begin_task(swl_host_lane(), inherited, (uint64_t)child);
        if (child == 2)
            raise(SIGKILL);
        swl_end(swl_host_lane(), inherited);
        _exit(0);
    }
}

static void fork_ten_days_ahead(void)
{
    mark("test", "before", 0);
    FILE *offsets = unshare(CLONE_NEWTIME) ? NULL : fopen("/proc/self/timens_offsets", "w");
    if (!offsets || fputs("monotonic 864000 0\n", offsets) < 0 || fclose(offsets))
        err(1, "time namespace");
    if (!fork()) {
        mark("test", "ahead", 0);
        _exit(0);
    }
    wait(NULL);
    mark("test", "after", 0);
}

/* Each name is in a category of its own, out of so many. */
static void mark_many_names(int names, int categories)
{
    char category[32], text[512];
    for (int i = 0; i < names; i++) {
        snprintf(category, sizeof category, "category %d", i % categories);
        snprintf(text, sizeof text, "%0300d", i);
        mark(category, text, (uint64_t)i);
    }
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    if (!strcmp(way, "span") && argc == 3)
        mark("test", argv[2], 0);
    else if (!strcmp(way, "threads"))
        run_threads(THREADS);
    else if (!strcmp(way, "threads-in-turn"))
        run_threads(1);
    else if (!strcmp(way, "children"))
        run_children(argv[0]);
    else if (!strcmp(way, "fork-ahead"))
        fork_ten_days_ahead();
    else if (!strcmp(way, "names") && argc == 4)
        mark_many_names((int)strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
    else
        errx(2, "there is no such way");
    return 0;
}
