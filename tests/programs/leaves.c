/*
 * leaves STORY: a job that marks leaves. It compiles as C and as C++.
 *
 *   eager N, batched N   that many on its device. Prints each one's task, and readings of the
 *                        counter before, inside and after it
 *   interrupted          a signal's handler marks on the lane of the second of three
 *   shut                 its lane is closed, frozen or never opened while one runs
 *   forked               one host span in each of two processes, timed likewise
 */
#include "swimlane.h"
#include "swimlane_host.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMES(CATEGORY, NAME)   \
    CATEGORY(WORK, "work")      \
    CATEGORY(OTHER, "other")    \
    NAME(LOOP, WORK, "loop")    \
    NAME(TASK, WORK, "task")    \
    NAME(PLAIN, OTHER, "plain") \
    NAME(TICK, WORK, "tick")
SWL_NAMES(names, NAMES);

static void *region;
static struct swl_lane lane;

static uint64_t now(void)
{
    struct swl_ticks ticks = swl_port_counter();
    return ticks.low | (uint64_t)ticks.high << 32;
}

static void run_timed(struct swl_lane *on, swl_name name, uint64_t task)
{
    uint64_t before = now(), inside;
    {
        SWL_LEAF_TASK(on, name, task);
        inside = now();
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", task, before, inside, now());
}

static void run_loop(uint64_t tasks)
{
    SWL_SCOPE(&lane, LOOP);
    for (uint64_t task = 0; task < tasks; task++) {
        run_timed(&lane, TASK, task << 32 | task);
        SWL_LEAF(&lane, PLAIN);
    }
}

static void on_signal(int number)
{
    (void)number;
    swl_instant(&lane, TICK);
}

static void run_interrupted(void)
{
    static struct sigaction action;
    action.sa_handler = on_signal;
    sigaction(SIGUSR1, &action, NULL);
    SWL_SCOPE(&lane, LOOP);
    for (uint64_t task = 0; task < 3; task++) {
        SWL_LEAF_TASK(&lane, TASK, task);
        if (task == 1)
            raise(SIGUSR1);
    }
}

static void run_shut(void)
{
    static struct swl_lane zeroed;
    struct swl_lane failed;
    void (*const ways[])(struct swl_lane *) = { swl_lane_close, swl_lane_freeze };
    memset(&failed, 0xa5, sizeof failed);
    swl_lane_open(&failed, region, 99, 0, SWL_WORKER, NULL);
    SWL_LEAF(&zeroed, TASK);
    SWL_LEAF(&failed, TASK);
    for (uint32_t i = 0; i < 2; i++) {
        swl_lane_open(&lane, region, 0, 0, SWL_WORKER, NULL);
        run_timed(&lane, TASK, i);
        SWL_LEAF(&lane, PLAIN);
        ways[i](&lane);
    }
}

static int run_forked(void)
{
    struct swl_lane *kept = swl_host_lane();
    swl_name name = swl_host_name("work", "task");
    int status = 0;
    run_timed(kept, name, fork() == 0);
    wait(&status);
    return status != 0;
}

int main(int argc, char **argv)
{
    static struct swl_counter counter;
    struct swl_error error;
    const char *story = argc > 1 ? argv[1] : "";
    if (!strcmp(story, "forked"))
        return run_forked();
    counter.hz = 1000000000;
    if (swl_job_region(0, &region, NULL, &error) < 0 || swl_device_start(region, &counter) ||
        swl_names_publish(region, 0, names) || !swl_job_await_runner(region, 0, 60000000000))
        return 1;
    swl_lane_open(&lane, region, 0, 0, strcmp(story, "batched") ? 0 : SWL_BATCHED, NULL);
    if (!strcmp(story, "interrupted"))
        run_interrupted();
    else if (!strcmp(story, "shut"))
        run_shut();
    else if (argc > 2)
        run_loop(strtoull(argv[2], NULL, 10));
    swl_lane_close(&lane);
    swl_device_finish(region);
    return 0;
}
