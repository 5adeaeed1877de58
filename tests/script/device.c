/* Plays a script. It uses the public headers alone. */
#include "script.h"

#include "swimlane.h"
#include "swl_collector.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND_NS 1000000000
#define BOOT_NS 1000000000000
#define WALL_OFFSET_NS 1700000000000000000
#define READING_NS 20 /* what a look at the host's clock takes */
#define TABLES 2

static struct device {
    struct script *script;
    struct swl_recorder *recorder;
    void *region;
    struct swl_lane lanes[SCRIPT_LANES];
    struct swl_leaf leaves[SCRIPT_LANES][SCRIPT_NAMES];
    swl_name names[TABLES][SCRIPT_NAMES];
    uint32_t tables[SCRIPT_LANES], epoch;
    int64_t now_ns, due_ns, started_ns;
    uint64_t first_ticks;
    unsigned readings; /* since the drain began */
    struct swl_error error;
} device;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name for what replaces clock_gettime */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

/* A runner that spins on the clock is let out sooner. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    device.now_ns += ++device.readings < 24 ? READING_NS : 100 * READING_NS;
    int64_t ns = device.now_ns + (clock == CLOCK_REALTIME ? WALL_OFFSET_NS : 0);
    *time = (struct timespec){ ns / SECOND_NS, ns % SECOND_NS };
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static uint64_t ticks_now(void)
{
    __int128 passed = (__int128)(device.now_ns - device.started_ns) * device.script->hz / SECOND_NS;
    return (device.first_ticks + (uint64_t)passed) & UINT64_MAX >> (64 - device.script->bits);
}

struct swl_ticks swl_port_counter(void)
{
    uint64_t ticks = ticks_now();
    return (struct swl_ticks){ (uint32_t)ticks, (uint32_t)(ticks >> 32) };
}

static int read_counter(void *context, uint64_t *ticks)
{
    (void)context;
    *ticks = ticks_now();
    return 0;
}

static void must(int rc)
{
    if (rc < 0)
        errx(1, "the scripted device failed with %d: %s", rc, device.error.message);
}

static void drain(void)
{
    device.readings = 0;
    must(swl_recorder_poll(device.recorder, NULL, &device.error));
}

/* A lane waits for room, and the runner makes it. */
void swl_port_relax(void)
{
    device.now_ns += 3000;
    drain();
}

static uint32_t first_of_category(uint32_t name)
{
    const char *const *names = device.script->names;
    uint32_t first = 0;
    while (strncmp(names[first], names[name], strcspn(names[name], "/") + 1) != 0)
        first++;
    return first;
}

/* The tables hold the same names in opposite orders, so that a mix-up shows. */
static void publish(uint32_t table)
{
    const char *const *names = device.script->names;
    struct swl_name_entry list[2 * SCRIPT_NAMES] = { 0 }, *entry = list;
    char texts[SCRIPT_NAMES][64];
    uint32_t count = 0, categories[SCRIPT_NAMES];
    for (; names[count]; count++) {
        uint32_t first = first_of_category(count);
        categories[count] = first < count ? categories[first] : (uint32_t)(entry - list);
        snprintf(texts[count], sizeof *texts, "%.*s", (int)strcspn(names[count], "/"),
                 names[count]);
        if (first == count)
            *entry++ =
                (struct swl_name_entry){ categories[count] | SWL_ENTRY_CATEGORY, texts[count] };
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t name = table ? count - 1 - i : i;
        *entry++ = (struct swl_name_entry){ categories[name], strchr(names[name], '/') + 1 };
        device.names[table][name] = i | categories[name] << 16;
    }
    must(swl_names_publish(device.region, table, list));
}

static void start_epoch(uint64_t first_ticks)
{
    const struct script *script = device.script;
    device.started_ns = device.now_ns;
    device.first_ticks = first_ticks;
    memset(device.lanes, 0, sizeof device.lanes);
    must(
        swl_device_start(device.region, &(struct swl_counter){ script->hz, .bits = script->bits }));
    for (uint32_t table = 0; table < TABLES; table++)
        publish(table);
}

/* What a batched lane has yet to publish goes with its core. */
static void forget_unpublished(uint32_t index, struct step *until)
{
    const struct swl_lane *lane = &device.lanes[index];
    uint32_t head = lane->status ? lane->status->head & ~SWL_HEAD_FLAGS : 0;
    for (struct step *step = until; lane->status && step-- > device.script->steps;) {
        if (step->lane != index || step->verb > OPEN || step->fate != KEPT)
            continue;
        if (step->verb == OPEN || (int32_t)(step->position - head) <= 0)
            return;
        step->fate = UNPUBLISHED;
    }
}

static void forget_all_unpublished(struct step *until)
{
    for (uint32_t lane = 0; lane < device.script->lanes; lane++)
        forget_unpublished(lane, until);
}

static void mark_leaf(struct swl_lane *lane, swl_name name, const struct step *step)
{
    struct swl_leaf *leaf = &device.leaves[step->lane][step->name];
    if (step->verb == END)
        swl_leaf_end(leaf);
    else if (step->has_task)
        swl_leaf_begin_task(leaf, lane, name, step->task);
    else
        swl_leaf_begin(leaf, lane, name);
}

static void mark(struct swl_lane *lane, const struct step *step)
{
    const swl_name *names = device.names[device.tables[step->lane]];
    swl_name name = names[step->name];
    if (step->leaf)
        return mark_leaf(lane, name, step);
    switch (step->verb) {
    case BEGIN:
        return step->has_task ? swl_begin_task(lane, name, step->task) : swl_begin(lane, name);
    case END:
        return swl_end(lane, name);
    case BEGIN_KEYED:
        return swl_begin_keyed(lane, name, step->task);
    case END_KEYED:
        return swl_end_keyed(lane, name, step->task);
    case BEGIN_SHARED:
        return swl_begin_shared(lane, name, step->task);
    case END_SHARED:
        return swl_end_shared(lane, name, step->task);
    case INSTANT:
        return swl_instant(lane, name);
    case COUNT:
        return swl_count(lane, name, step->value);
    case LINK:
        return swl_link(lane, name, step->source_lane, step->task, step->target_lane,
                        step->target_task);
    default:
        return swl_arg(lane, names[step->owner], name, step->value);
    }
}

static void mark_and_watch(struct swl_lane *lane, struct step *step)
{
    const struct swl_status_slot *status = lane->status;
    if (!status)
        errx(2, "lane %u is not open; give it a step `open`", step->lane);
    uint32_t lost = status->lost[0] + status->lost_args;
    mark(lane, step);
    step->fate = lost == status->lost[0] + status->lost_args ? KEPT : DROPPED;
    step->position = swl_lane_position(lane, lane->cursor);
}

static void open_lane(struct swl_lane *lane, struct step *step)
{
    char name[16];
    snprintf(name, sizeof name, "core %u", step->lane);
    forget_unpublished(step->lane, step);
    memset(lane, 0xa5, sizeof *lane); /* as on another core */
    device.tables[step->lane] = (uint32_t)step->task;
    must(swl_lane_open(lane, device.region, step->lane, (uint32_t)step->task, (uint32_t)step->value,
                       name));
}

/* Time that the runner took comes out of the next wait, so that stamps stay as scripted. */
static void wait_for(int64_t ns)
{
    device.due_ns += ns;
    if (device.now_ns < device.due_ns)
        device.now_ns = device.due_ns;
}

static void take_step(struct step *step)
{
    struct swl_lane *lane = &device.lanes[step->lane];
    switch (step->verb) {
    case OPEN:
        return open_lane(lane, step);
    case CLOSE:
        return swl_lane_close(lane);
    case FLUSH:
        return swl_lane_flush(lane);
    case POLL:
        return swl_lane_poll(lane);
    case WAIT:
        return wait_for(step->value);
    case DRAIN:
        return drain();
    case RESET:
        forget_all_unpublished(step);
        device.epoch++;
        return start_epoch(step->task);
    case FINISH:
        return swl_device_finish(device.region);
    default:
        return mark_and_watch(lane, step);
    }
}

static void start_runner(const struct script *script, const char *path)
{
    struct swl_layout layout = { script->lanes, script->ring_bytes, script->block_bytes,
                                 .tables = TABLES };
    size_t bytes = 16384 + (size_t)script->lanes * (script->ring_bytes + 256);
    struct swl_recorder_options options = { sizeof options,
                                            SWL_RECORDER_FORCE |
                                                (script->block ? SWL_RECORDER_BLOCK : 0),
                                            .keep_bytes = script->keep_bytes };
    if (!(device.region = aligned_alloc(256, bytes)))
        abort();
    memset(device.region, 0, bytes);
    struct swl_source source = { sizeof source,
                                 .name = "script",
                                 .bytes = bytes,
                                 .memory = device.region,
                                 .read_counter = script->direct ? read_counter : NULL,
                                 .layout = &layout };
    must(swl_recorder_open(path, &options, &device.recorder, &device.error));
    must(swl_recorder_add(device.recorder, &source, &device.error));
    must(swl_recorder_start(device.recorder, &device.error));
}

void script_play(struct script *script, const char *path)
{
    device = (struct device){ script, .now_ns = BOOT_NS };
    start_runner(script, path);
    start_epoch(script->first_ticks);
    drain();
    device.due_ns = device.now_ns = device.started_ns + 1000000;
    for (struct step *step = script->steps; step < script->steps + script->count; step++) {
        step->came_ns = device.now_ns;
        step->came_ticks = ticks_now();
        take_step(step);
        step->ns = device.now_ns;
        step->ticks = ticks_now();
        step->epoch = device.epoch;
    }
    forget_all_unpublished(script->steps + script->count);
    script->stop_ns = device.now_ns;
    device.readings = 0;
    must(swl_recorder_stop(device.recorder, &device.error));
    swl_recorder_close(device.recorder);
    free(device.region);
}

void script_add(struct script *script, struct step step)
{
    if (script->count % 1024 == 0 &&
        !(script->steps = realloc(script->steps, (script->count + 1024) * sizeof step)))
        abort();
    script->steps[script->count++] = step;
}
