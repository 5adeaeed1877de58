/*
 * Firmware with no runner, on a counter of its own, so that every span follows from its id.
 *
 *   black_box PATH LANES RING BITS TASKS [WORD...]
 *
 * Within a span "life", task N of lane L is a span "task" around a span "step", and around both a
 * keyed span with a reused key. Its six markers come TICK apart from (6 N + 1) TICK + L on. Words:
 *   overwrite, batched   how it formats and publishes      unformatted   leaves that to a runner
 *   freeze, close        how it ends; else it crashes in task TASKS      thaw   before it starts
 *   far                  starts just before its heads wrap               ready  waits for a runner
 */
#define SWL_PORT "programs/black_box_port.h"
/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "swl_device.c"
#include "swl_format.c"
#include "swl_freeze.c"
#include "swl_lane.c"
#include "swl_names.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define TICK 10007u
#define MOST_LANES 4

#define NAMES(CATEGORY, NAME) \
    CATEGORY(WORK, "work")    \
    NAME(LIFE, WORK, "life")  \
    NAME(TASK, WORK, "task") NAME(STEP, WORK, "step") NAME(COPY, WORK, "copy")
SWL_NAMES(names, NAMES);

uint64_t black_box_ticks;
static uint64_t mask;
static char **words;
static struct swl_lane lanes[MOST_LANES];

static bool given(const char *word)
{
    for (char **at = words; *at; at++)
        if (!strcmp(*at, word))
            return true;
    return false;
}

static struct swl_lane *at_step(uint32_t lane, uint64_t step)
{
    black_box_ticks = (step * TICK + lane) & mask;
    return &lanes[lane];
}

static void run_task(uint32_t lane, uint64_t task, bool whole)
{
    swl_begin_keyed(at_step(lane, 6 * task + 1), COPY, 7);
    swl_begin_task(at_step(lane, 6 * task + 2), TASK, task);
    if (!whole)
        return;
    swl_begin(at_step(lane, 6 * task + 3), STEP);
    swl_end(at_step(lane, 6 * task + 4), STEP);
    swl_end(at_step(lane, 6 * task + 5), TASK);
    swl_end_keyed(at_step(lane, 6 * task + 6), COPY, 7);
}

static void *make_region(const char *path, const struct swl_layout *layout)
{
    size_t bytes = SWL_REGION_BYTES(layout->lanes, layout->ring_bytes);
    struct swl_region_options options = { sizeof options, SWL_FULL_OVERWRITE };
    int fd = open(path, O_RDWR | O_CREAT, 0666);
    if (given("unformatted"))
        bytes = (size_t)lseek(fd, 0, SEEK_END);
    void *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (region == MAP_FAILED || posix_fallocate(fd, 0, (off_t)bytes))
        err(1, "%s", path);
    if (!given("unformatted") &&
        swl_region_format_with(region, bytes, layout, given("overwrite") ? &options : NULL))
        errx(1, "cannot format %s", path);
    return region;
}

static void open_lane(struct swl_region_header *region, uint32_t index)
{
    struct swl_status_slot *status =
        swl_region_at(region, region->device_offset + swl_lane_slot_at(region, index));
    if (given("far"))
        status->head = 0 - 3 * region->ring_bytes;
    swl_lane_open(&lanes[index], region, index, 0, given("batched") ? SWL_BATCHED : 0, "core");
    swl_begin(at_step(index, 0), LIFE);
}

int main(int argc, char **argv)
{
    if (argc < 6)
        errx(2, "usage: black_box PATH LANES RING BITS TASKS [WORD...]");
    struct swl_layout layout = { .lanes = (uint32_t)strtoul(argv[2], NULL, 0),
                                 .ring_bytes = (uint32_t)strtoul(argv[3], NULL, 0) };
    struct swl_counter counter = { .hz = 1000000000, .bits = (uint32_t)strtoul(argv[4], NULL, 0) };
    uint64_t tasks = strtoull(argv[5], NULL, 0);
    words = argv + 6;
    mask = UINT64_MAX >> (64 - counter.bits);
    void *region = make_region(argv[1], &layout);
    if (given("thaw"))
        swl_device_thaw(region);
    int started = swl_device_start(region, &counter); /* and it runs on regardless */
    swl_names_publish(region, 0, names);
    while (given("ready") && !swl_runner_ready(region, 0))
        usleep(1000);
    for (uint32_t lane = 0; lane < layout.lanes; lane++)
        open_lane(region, lane);
    for (uint64_t task = 0, begun = tasks + !given("close"); task < begun; task++)
        for (uint32_t lane = 0; lane < layout.lanes; lane++)
            run_task(lane, task, task < tasks);
    for (uint32_t lane = 0; given("freeze") && lane < layout.lanes; lane++)
        swl_lane_freeze(&lanes[lane]);
    for (uint32_t lane = 0; given("close") && lane < layout.lanes; lane++) {
        swl_end(at_step(lane, 6 * tasks + 1), LIFE);
        swl_lane_close(&lanes[lane]);
    }
    if (given("close"))
        swl_device_finish(region);
    return -started;
}
