/* A job that forks, dies, forgets and jumps, in the way that its first argument names. */
#include "swimlane_host.h"

#include <err.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char **words; /* the arguments after the way */
static jmp_buf escape;

static swl_name name(const char *text)
{
    return swl_host_name("test", text);
}

static uint64_t number(void)
{
    return strtoull(words[0], NULL, 10);
}

static void mark(struct swl_lane *lane, swl_name span, uint64_t count)
{
    for (uint64_t task = 0; task < count; task++) {
        SWL_SCOPE_TASK(lane, span, task);
    }
}

/* Says so, and lives on until its input ends. */
static void linger(void)
{
    dprintf(STDOUT_FILENO, "lingering\n");
    while (getchar() != EOF)
        continue;
}

/* The child lives until its input ends. With a word, its parent waits for it. */
static void leave_child(void)
{
    mark(swl_host_lane(), name("parent"), 1);
    if (!fork()) {
        close(STDERR_FILENO);
        linger();
        mark(swl_host_lane(), name("child"), 1);
    } else if (words[0]) {
        wait(NULL);
    }
}

/* Three generations mark at once through one pointer. Between them stands one that never marks. */
static void keep_lane(void)
{
    struct swl_lane *lane = swl_host_lane();
    swl_name generations[] = { name("parent"), name("child"), 0, name("great-grandchild") };
    swl_name unwanted = swl_host_name("other", "unwanted");
    int own = 0;
    while (own < 3 && !fork())
        own++;
    if (own != 2) {
        swl_instant(lane, unwanted);
        mark(lane, generations[own], 1000);
    }
    wait(NULL);
}

static void fork_in_span(void)
{
    struct swl_lane *lane = swl_host_lane();
    SWL_SCOPE(lane, name("outer"));
    if (!fork())
        mark(lane, name("inner"), 1);
    wait(NULL);
}

static void *replace_program(void *unused)
{
    swl_host_begin(name("doomed"));
    execlp("true", "true", NULL);
    return unused;
}

/* So many children end inside a span, one after the other. */
static void lose_children(void)
{
    struct swl_lane *lane = swl_host_lane();
    swl_name work = name("work"), doomed = name("doomed");
    pthread_t thread;
    for (uint64_t child = 0; child < number(); child++) {
        if (fork()) {
            wait(NULL);
            continue;
        }
        if (!strcmp(words[1], "exec-in-thread") &&
            !pthread_create(&thread, NULL, replace_program, NULL))
            pthread_join(thread, NULL);
        mark(lane, work, 1);
        swl_begin_task(lane, doomed, child);
        if (!strcmp(words[1], "kill"))
            raise(SIGKILL);
        if (!strcmp(words[1], "exec"))
            execlp("true", "true", NULL);
        _exit(0);
    }
    linger();
}

static void hang(void)
{
    swl_host_begin(name("hung"));
    linger();
}

static void forget_ends(void)
{
    struct swl_lane *lane = swl_host_lane();
    swl_name step = name("step"), load = name("load");
    SWL_SCOPE(lane, name("run"));
    for (uint64_t task = 0; task < number(); task++) {
        swl_begin_task(lane, step, task);
        mark(lane, load, 1);
        if (words[1])
            swl_end(lane, step);
    }
}

static void fail_deep_down(struct swl_lane *lane, uint64_t depth)
{
    swl_name parse = name("parse");
    for (uint64_t level = 0; level < depth; level++)
        swl_begin(lane, parse);
    longjmp(escape, 1);
}

static void recover(struct swl_lane *lane, uint64_t levels)
{
    uint32_t depth = swl_depth(lane);
    if (!setjmp(escape))
        fail_deep_down(lane, levels);
    swl_unwind(lane, depth);
}

static void carry_on(struct swl_lane *lane, uint64_t levels)
{
    if (!setjmp(escape))
        fail_deep_down(lane, levels);
}

static void jump(void)
{
    for (uint64_t task = 0; task < number(); task++) {
        SWL_SCOPE_TASK(swl_host_lane(), name("step"), task);
        (words[2] ? recover : carry_on)(swl_host_lane(), strtoull(words[1], NULL, 10));
    }
}

static void call_functions(void)
{
    swl_host_begin(name("plain"));
    swl_host_begin_task(name("task"), 7);
    swl_host_arg(name("task"), name("bytes"), -8);
    swl_host_end(name("task"));
    swl_host_begin_keyed(name("keyed"), 9);
    swl_host_instant(name("instant"));
    swl_host_count(name("counter"), -10);
    uint32_t depth = swl_host_depth();
    swl_host_begin(name("left"));
    swl_host_unwind(depth);
    swl_host_end(name("plain"));
    swl_host_end_keyed(name("keyed"), 9);
}

/* The thread's name, then spans as CATEGORY NAME. */
static void use_names(void)
{
    prctl(PR_SET_NAME, words[0]);
    for (char **pair = words + 1; *pair; pair += 2)
        mark(swl_host_lane(), swl_host_name(pair[0], pair[1]), 1);
}

/* Two images share a device, and their first names have the same number. */
static void open_by_list(void)
{
    static const struct swl_name_entry lists[3][3] = {
        { { SWL_ENTRY_CATEGORY, "test" }, { 0, "first image" } },
        { { SWL_ENTRY_CATEGORY, "test" }, { 0, "second image" } },
        { { SWL_ENTRY_CATEGORY, "test" }, { 0, "never published" } },
    };
    struct swl_error error;
    struct swl_lane lane;
    void *region;
    if (swl_job_region(0, &region, NULL, &error) < 0)
        errx(1, "%s", error.message);
    swl_device_start(region, &(struct swl_counter){ .hz = 1000000000 });
    swl_names_publish(region, 2, lists[0]);
    swl_names_publish(region, 0, lists[1]);
    for (uint32_t image = 0; image < 3; image++) {
        printf("%d\n",
               swl_lane_open_list(&lane, region, image, lists[image], SWL_WORKER, words[0]));
        mark(&lane, 0, 1);
        swl_lane_close(&lane);
    }
    swl_device_finish(region);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        { "keep-lane", keep_lane },      { "fork-in-span", fork_in_span },
        { "children", lose_children },   { "hang", hang },
        { "forget", forget_ends },       { "jump", jump },
        { "functions", call_functions }, { "names", use_names },
        { "lists", open_by_list },       { "leave", leave_child },
    };
    words = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
        if (!strcmp(argv[1], ways[i].name)) {
            ways[i].run();
            return 0;
        }
    }
    errx(2, "there is no such way");
}
