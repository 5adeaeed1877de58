#include "base/host_clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#define NS_PER_SECOND 1000000000
#define INITIAL_TIME_NAMESPACE 0xeffffffau /* its inode: PROC_TIME_INIT_INO in Linux */
#define PAIRING_TRIES 3

static struct {
    pthread_once_t once;
    int64_t offset_ns;
    bool known;
} time_namespace = { .once = PTHREAD_ONCE_INIT };

static bool read_monotonic_offset(int64_t *offset_ns)
{
    static const char key[] = "monotonic";
    FILE *file = fopen("/proc/self/timens_offsets", "re");
    if (!file)
        return false;
    char line[128], *rest;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        int64_t seconds = strtoll(line + strlen(key), &rest, 10);
        *offset_ns = seconds * NS_PER_SECOND + strtoll(rest, NULL, 10);
    }
    return found;
}

static void find_time_namespace(void)
{
    struct stat own, children;
    if (stat("/proc/self/ns/time", &own) < 0 || own.st_ino == INITIAL_TIME_NAMESPACE)
        time_namespace.known = true;
    /* The offsets on show are those of future children, who may live in another namespace. */
    else if (stat("/proc/self/ns/time_for_children", &children) == 0 &&
             children.st_ino == own.st_ino)
        time_namespace.known = read_monotonic_offset(&time_namespace.offset_ns);
}

int64_t swl_host_namespace_offset_ns(void)
{
    pthread_once(&time_namespace.once, find_time_namespace);
    return time_namespace.offset_ns;
}

int64_t swl_host_namespace_offset_after_fork_ns(void)
{
    time_namespace.offset_ns = 0;
    find_time_namespace();
    return time_namespace.offset_ns;
}

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

struct swl_host_time swl_host_now(void)
{
    int64_t offset_ns = swl_host_namespace_offset_ns();
    return (struct swl_host_time){ read_ns(CLOCK_MONOTONIC_RAW) - offset_ns };
}

/* Keeps the quickest of a few tries, since any one may be preempted between two clocks. */
void swl_host_read_clocks(struct swl_clocks_meta *clocks)
{
    int64_t quickest_ns = INT64_MAX;
    for (int i = 0; i < PAIRING_TRIES; i++) {
        struct swl_clocks_meta reading = { .raw = swl_host_now() };
        reading.monotonic_ns = read_ns(CLOCK_MONOTONIC);
        reading.wall_ns = read_ns(CLOCK_REALTIME);
        reading.boot_ns = read_ns(CLOCK_BOOTTIME);
        int64_t took_ns = swl_host_now().ns - reading.raw.ns;
        reading.raw.ns += took_ns / 2;
        if (took_ns < quickest_ns) {
            quickest_ns = took_ns;
            *clocks = reading;
        }
    }
}

bool swl_host_instance(char *text, size_t size)
{
    /* With an offset that cannot be removed, the times are not those of the boot's clock. */
    pthread_once(&time_namespace.once, find_time_namespace);
    FILE *file = time_namespace.known ? fopen("/proc/sys/kernel/random/boot_id", "re") : NULL;
    if (!file)
        return false;
    char id[64];
    bool found = fscanf(file, "%63s", id) == 1;
    fclose(file);
    return found && (size_t)snprintf(text, size, SWL_BOOT_ID_PREFIX "%s", id) < size;
}
