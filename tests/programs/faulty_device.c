/*
 * faulty_device FILE FAULT [declared]: runs the self-test on two lanes of a port that has that
 * fault. With the last word it keeps its counter, and declares it as `probe` advises.
 */
#define SWL_PORT "programs/faulty_port.h"

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "swl_device.c"
#include "swl_format.c"
#include "swl_lane.c"
#include "swl_names.c"
#include "swl_selftest.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define LANES 2
#define REGION_WORDS 6144
#define LINE_WORDS 16
#define DECLARED_HZ 50000000

static const char *fault;
static unsigned running_lane;

/* The collector works on `cache`. A word is dirty while it differs from `clean`. */
static _Alignas(64) uint32_t cache[REGION_WORDS];
static uint32_t clean[REGION_WORDS];
static volatile uint32_t *memory;

static bool has(const char *name)
{
    return strcmp(fault, name) == 0;
}

struct swl_ticks swl_port_counter(void)
{
    static uint64_t reads;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    uint64_t ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    uint64_t ticks = ns / (has("fast") ? 16 : 20);
    if (has("narrower"))
        ticks &= 0x3fffff;
    else if (has("down"))
        ticks = ~ticks;
    else if (has("jitter") && ++reads % 1000 == 0)
        ticks -= 5000;
    else if (has("stopped"))
        ticks = 7;
    else if (has("coarse"))
        ticks -= ticks % 1024;
    else if (has("unsteady"))
        ticks = ticks / 2 + ticks / 20000000 * 5000000 +
                (ticks % 20000000 < 10000000 ? 0 : ticks % 10000000 / 2);
    else if (has("offset"))
        ticks += running_lane * (uint64_t)DECLARED_HZ;
    return (struct swl_ticks){ (uint32_t)ticks, (uint32_t)(ticks >> 32) };
}

static size_t word_of(const volatile void *at)
{
    return ((uintptr_t)at - (uintptr_t)cache) / 4;
}

static void maintain(const volatile void *at, uint32_t bytes, bool reload)
{
    size_t end = word_of((const volatile char *)at + bytes + 3);
    for (size_t i = word_of(at) / LINE_WORDS * LINE_WORDS; i < end || i % LINE_WORDS; i++) {
        if (cache[i] != clean[i])
            memory[i] = clean[i] = cache[i];
        if (reload)
            cache[i] = clean[i] = memory[i];
    }
}

void swl_port_write_back(const volatile void *at, uint32_t bytes)
{
    /* The upper half of an eager begin's task id stays behind. */
    if (has("torn") && bytes == 16)
        clean[word_of(at) + 3] = cache[word_of(at) + 3];
    if (!has("no-write-back") && !has("no-write-back-or-eviction"))
        maintain(at, bytes, false);
}

void swl_port_invalidate(const volatile void *at, uint32_t bytes)
{
    if (!has("no-invalidate"))
        maintain(at, bytes, true);
}

/* Time passes, in which a real cache would evict a line or two. */
void swl_port_relax(void)
{
    for (int i = 0; i < 2 && (has("none") || has("no-write-back")); i++)
        maintain(&cache[random() % REGION_WORDS], 4, true);
    usleep(20);
}

static struct swl_counter true_counter(void)
{
    return (struct swl_counter){ .hz = has("fast") ? 62500000 : DECLARED_HZ,
                                 .bits = has("narrower") ? 22 : 0,
                                 .step_ticks = has("coarse") ? 1024 : 0,
                                 .flags = has("offset") ? SWL_COUNTER_PER_LANE : 0 };
}

static bool start(const char *path, bool declared)
{
    struct swl_layout layout = { .lanes = LANES, .ring_bytes = 8192 };
    struct swl_counter counter = { .hz = DECLARED_HZ, .bits = has("wider") ? 24 : 0 };
    if (declared)
        counter = true_counter();
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, sizeof cache) < 0)
        return false;
    memory = mmap(NULL, sizeof cache, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory != MAP_FAILED && swl_region_format(cache, sizeof cache, &layout) == SWL_OK &&
           swl_device_start(cache, &counter) == SWL_OK &&
           swl_names_publish(cache, 0, swl_selftest_names) == SWL_OK;
}

int main(int argc, char **argv)
{
    static struct swl_selftest tests[LANES];
    if (argc < 3)
        return 2;
    fault = argv[2];
    alarm(60);
    if (!start(argv[1], argc > 3))
        return 1;
    for (running_lane = 0; running_lane < LANES; running_lane++)
        swl_selftest_open(&tests[running_lane], cache, running_lane, 0);
    for (bool running = true; running; swl_port_relax()) {
        running = false;
        for (running_lane = 0; running_lane < LANES; running_lane++)
            running |= swl_selftest_step(&tests[running_lane]);
    }
    return 0;
}
