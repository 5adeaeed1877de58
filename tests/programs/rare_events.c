/* A job whose arguments are its steps. Each span's task id counts the spans before it. */
#include "swimlane_host.h"
#include "swl_scheduler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t task;

static void run_spans(const char *text, long count, useconds_t length_us)
{
    swl_name name = swl_host_name("test", text);
    while (count--) {
        SWL_SCOPE_TASK(swl_host_lane(), name, task++);
        if (length_us)
            usleep(length_us);
    }
}

static void idle_as_a_core(void)
{
    struct swl_lane *core = swl_host_lane();
    swl_lane_open(core, core->region, 0, 0, SWL_SCHEDULER | SWL_ON_CORE(30), "core");
    swl_switch_in(core, swl_host_name("test", "idle"), SWL_NO_LANE);
    usleep(200000);
}

static void take_step(const char *step)
{
    if (!strcmp(step, "slow")) {
        run_spans("slow<int>", 1, 20000);
    } else if (!strcmp(step, "keyed")) {
        swl_host_begin_keyed(swl_host_name("test", "copy"), 7);
        run_spans("quick", 20000, 0);
        usleep(20000);
        swl_host_end_keyed(swl_host_name("test", "copy"), 7);
    } else if (!strcmp(step, "open")) {
        swl_host_begin(swl_host_name("test", "outer"));
    } else if (!strcmp(step, "core")) {
        idle_as_a_core();
    } else if (!strcmp(step, "overrun")) {
        swl_host_instant(swl_host_name("test", "overrun"));
    } else if (!strcmp(step, "trigger")) {
        swl_host_trigger();
    } else if (!strcmp(step, "resume")) {
        swl_host_resume();
    } else if (!strcmp(step, "read")) {
        puts("waiting");
        fflush(stdout);
        getchar();
    } else {
        run_spans("quick", strtol(step, NULL, 10), 0);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return 0;
}
