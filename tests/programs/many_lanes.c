/*
 * A job whose device has many lanes: many_lanes LANES ROUNDS PAUSE_MS PERCENT. In each round so
 * many of a hundred lanes, drawn at random, end a task and begin the next. Prints how many markers
 * it wrote.
 */
#include "swimlane.h"
#include "swl_collector.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NAMES(CATEGORY, NAME) CATEGORY(WORK, "work") NAME(TASK, WORK, "task")
SWL_NAMES(names, NAMES);

static struct swl_lane lanes[SWL_MAX_LANES];
static uint64_t tasks[SWL_MAX_LANES];

static uint32_t number(const char *text)
{
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv)
{
    struct swl_error error;
    void *region;
    if (argc != 5 || swl_job_region(0, &region, NULL, &error) < 0 || !region)
        errx(2, "run it under swimlane record, with four numbers");
    uint32_t count = number(argv[1]), markers = 0;
    unsigned short seed[3] = { 1, 2, 3 };
    swl_device_start(region, &(struct swl_counter){ .hz = 1000000000 });
    swl_names_publish(region, 0, names);
    for (uint32_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "core %u", i);
        swl_lane_open(&lanes[i], region, i, 0, SWL_WORKER, name);
    }
    for (uint32_t round = number(argv[2]); round; round--) {
        for (uint32_t i = 0; i < count; i++) {
            if (nrand48(seed) % 100 >= number(argv[4]))
                continue;
            if (tasks[i])
                swl_end(&lanes[i], TASK);
            markers += tasks[i] ? 2 : 1;
            swl_begin_task(&lanes[i], TASK, tasks[i]++);
        }
        usleep(1000 * number(argv[3]));
    }
    printf("%u\n", markers);
    return 0;
}
