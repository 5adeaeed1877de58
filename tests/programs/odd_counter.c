/*
 * odd_counter FILE FAULT [mended]: firmware whose counter or lane has that fault. With `mended` it
 * does what the product advises. Its tasks' true times go to t.csv, as the simulator writes them.
 */
#define SWL_PORT "programs/odd_counter_port.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "swl_device.c"
#include "swl_format.c"
#include "swl_lane.c"
#include "swl_names.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include "base/host_clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define REGION_BYTES (1u << 20)
#define HZ 50000000
#define NARROW_BITS 22 /* a wrap takes 84 ms */

#define NAMES(CATEGORY, NAME) \
    CATEGORY(WORK, "work")    \
    NAME(TASK, WORK, "task")  \
    NAME(TICK, WORK, "tick")
SWL_NAMES(names, NAMES);

static const char *fault;
static bool mended, started;
static struct swl_lane lanes[2];
static int64_t read_ns, stood_ns, held_ns;

static bool has(const char *name)
{
    return strcmp(fault, name) == 0;
}

static uint64_t read_register(void)
{
    read_ns = held_ns ? held_ns : swl_host_now().ns;
    uint64_t ticks = started ? (uint64_t)(read_ns - stood_ns) / (1000000000 / HZ) : 0;
    return has("down") ? ~ticks : ticks;
}

struct swl_ticks swl_port_counter(void)
{
    uint64_t ticks = read_register();
    if (has("down") && mended)
        ticks = ~ticks;
    if (has("silent") || (has("halted") && !mended))
        ticks &= (1u << NARROW_BITS) - 1;
    return (struct swl_ticks){ (uint32_t)ticks, (uint32_t)(ticks >> 32) };
}

static void rest(int64_t ns, bool stops_counter, bool polls)
{
    int64_t from_ns = swl_host_now().ns, now_ns;
    while ((now_ns = swl_host_now().ns) < from_ns + ns) {
        usleep(300);
        if (polls)
            swl_lane_poll(&lanes[0]);
    }
    stood_ns += stops_counter ? now_ns - from_ns : 0;
}

/* An interrupt comes between a marker's reading of the counter and its writing. */
static void interrupt(void)
{
    int64_t interrupted_ns = swl_host_now().ns;
    while (swl_host_now().ns < interrupted_ns + 1000)
        ;
    swl_instant(&lanes[mended], TICK);
    held_ns = interrupted_ns;
}

static void run_task(uint64_t task, FILE *truth)
{
    swl_begin_task(&lanes[0], TASK, task);
    int64_t begin_ns = read_ns;
    if (has("interrupted"))
        interrupt();
    else if (has("silent") || has("halted"))
        rest(150000000, has("halted"), has("silent") && mended);
    else
        rest(2000000, false, false);
    swl_end(&lanes[0], TASK);
    fprintf(truth, "0,%" PRIu64 ",%" PRId64 ",%" PRId64 "\n", task, begin_ns, read_ns);
    held_ns = 0;
    if (has("sleeps")) {
        rest(5000000, !mended, false);
        swl_lane_poll(&lanes[0]);
    }
}

static void *start(const char *path)
{
    bool narrow = has("silent") || (has("halted") && !mended);
    struct swl_layout layout = { .lanes = 2, .ring_bytes = 256 << 10, .block_bytes = 32 << 10 };
    struct swl_counter counter = { .hz = HZ, .bits = narrow ? NARROW_BITS : 64 };
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, REGION_BYTES) < 0)
        return NULL;
    void *region = mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    started = !has("unstarted") || mended;
    bool ok = region != MAP_FAILED && swl_region_format(region, REGION_BYTES, &layout) == SWL_OK &&
              swl_device_start(region, &counter) == SWL_OK &&
              swl_names_publish(region, 0, names) == SWL_OK;
    return ok ? region : NULL;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    fault = argv[2];
    mended = argc > 3;
    alarm(60);
    void *region = start(argv[1]);
    FILE *truth = region ? fopen("t.csv", "w") : NULL;
    if (!truth)
        return 1;
    while (!swl_runner_ready(region, 0))
        usleep(300);
    for (uint32_t i = 0; i < 2; i++)
        swl_lane_open(&lanes[i], region, i, 0, SWL_WORKER, "core");
    uint64_t tasks = has("interrupted") ? 3000 : has("silent") || has("halted") ? 3 : 60;
    fputs("lane,task,begin_ns,end_ns\n", truth);
    for (uint64_t task = 0; task < tasks; task++)
        run_task(task, truth);
    for (uint32_t i = 0; i < 2; i++)
        swl_lane_close(&lanes[i]);
    swl_device_finish(region);
    return fclose(truth) != 0;
}
