/* Counts the write-backs and barriers of a lane, with 64-byte lines and default blocks. */
#include "swl_slots.h"

#include <stdio.h>
#include <stdlib.h>

#define LINE_BYTES 64u
#define TASKS 1000000u
#define TASKS_PER_DRAIN 10000u /* a lane of 100 ns tasks, drained and pinged each millisecond */
#define PINGS 1000u

#define NAMES(CATEGORY, NAME) CATEGORY(COMPUTE, "compute") NAME(TASK, COMPUTE, "task")
SWL_NAMES(names, NAMES);

static _Alignas(LINE_BYTES) char memory[2 << 20];
static uint32_t ticks, write_backs, barriers;

void port_write_back(const struct site *site, const volatile void *at, uint32_t bytes)
{
    (void)site;
    if (bytes)
        write_backs += ((uint32_t)((uintptr_t)at % LINE_BYTES) + bytes - 1) / LINE_BYTES + 1;
}

void port_invalidate(const struct site *site, const volatile void *at, uint32_t bytes)
{
    (void)site, (void)at, (void)bytes;
    barriers++;
}

void port_release(const struct site *site)
{
    (void)site;
    barriers++;
}

void swl_port_acquire(void)
{
    barriers++;
}

void swl_port_relax(void)
{
}

struct swl_ticks swl_port_counter(void)
{
    return (struct swl_ticks){ ++ticks, 0 };
}

struct swl_ticks swl_port_counter_ordered(void)
{
    return swl_port_counter();
}

static void drain_and_ping(const struct swl_lane *lane)
{
    const struct swl_region_header *region = (const void *)memory;
    struct swl_runner_slot *runner = swl_region_at(region, region->host_offset);
    struct swl_tail_slot *slot =
        swl_region_at(region, region->host_offset + swl_lane_slot_at(region, 0));
    slot->tail = lane->status->head & ~SWL_HEAD_FLAGS;
    runner->ping++;
}

static void report(const char *unit, uint32_t count, const char *write_back_words,
                   const char *barrier_words)
{
    printf("writebacks_per_%s %.3f %s\n", unit, (double)write_backs / count, write_back_words);
    printf("barriers_per_%s %.3f %s\n", unit, (double)barriers / count, barrier_words);
    write_backs = barriers = 0;
}

static void run_span(struct swl_lane *lane, uint32_t task)
{
    swl_begin_task(lane, TASK, task);
    swl_end(lane, TASK);
}

static void run_leaf(struct swl_lane *lane, uint32_t task)
{
    SWL_LEAF_TASK(lane, TASK, task);
}

static void run_tasks(struct swl_lane *lane, uint32_t mode,
                      void (*run)(struct swl_lane *, uint32_t))
{
    if (swl_lane_open(lane, memory, 0, 0, mode, "core"))
        exit(1);
    write_backs = barriers = 0;
    for (uint32_t task = 1; task <= TASKS; task++) {
        run(lane, task);
        if (task % TASKS_PER_DRAIN == 0)
            drain_and_ping(lane);
    }
}

int main(void)
{
    struct swl_layout layout = { .lanes = 1, .ring_bytes = 1 << 20, .line_bytes = LINE_BYTES };
    struct swl_lane lane;
    if (swl_region_format(memory, sizeof memory, &layout) ||
        swl_device_start(memory, &(struct swl_counter){ 0 }) || swl_names_publish(memory, 0, names))
        return 1;

    run_tasks(&lane, 0, run_span);
    report("eager_task", TASKS, "64-byte lines, a ping every 10,000 tasks",
           "counting each invalidate and acquire as one");
    run_tasks(&lane, 0, run_leaf);
    report("eager_leaf", TASKS, "likewise; target half of the task's",
           "likewise; target half of the task's");
    run_tasks(&lane, SWL_BATCHED, run_span);
    report("task", TASKS, "batched; target 0.5", "batched; target 0.1");

    for (uint32_t i = 0; i < PINGS; i++) {
        drain_and_ping(&lane);
        swl_lane_poll(&lane);
    }
    report("ping", PINGS, "for each ping that a lane answers", "likewise");
    return lane.status->lost[0] != 0; /* a dropped marker would be cheaper than a kept one */
}
