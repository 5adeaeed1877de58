/*
 * Uses the whole collector at random, from any core. One core's call may be interrupted, at any of
 * its accesses, by whole calls on other cores or by a crash.
 */
#include "cache/model.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define BOOTS 6
#define CALLS_PER_BOOT 200
#define MOST_TURNS 10000             /* of waits for room, in one boot */
#define TICKS_PER_READING 0x1234567u /* the counter's high half changes every few hundred */

static const struct swl_name_entry lists[][4] = {
    { { SWL_ENTRY_CATEGORY, "compute" }, { 0, "a name that is longer than the shortest line" } },
    { { SWL_ENTRY_CATEGORY, "other" }, { 0, "first of another image" }, { 0, "second" } },
};

struct lane {
    struct swl_lane collector;
    bool busy, open, eager;
    uint32_t core, depth;
};

struct history history;
struct lane_history emitted[LANES];

static struct {
    struct swl_layout layout;
    enum {
        DOWN,
        BOOTING,
        UP
    } phase;
    bool blank;    /* so a core may try to open a lane without waiting for the boot */
    bool adding;   /* a table has one writer at a time */
    bool blocking; /* the runner asks lanes to wait for room */
    const struct swl_name_entry *list;
    uint32_t epoch, names, calls_left, turns;
    uint32_t serve_rate, crash_rate;
    uint64_t ticks, stamps[CORES];
    bool core_busy[CORES];
    struct lane lanes[LANES];
    jmp_buf crash;
} device;

static struct swl_ticks halves(uint64_t ticks)
{
    return (struct swl_ticks){ (uint32_t)ticks, (uint32_t)(ticks >> 32) };
}

struct swl_ticks swl_port_counter(void)
{
    return halves(device.stamps[running_core]);
}

struct swl_ticks swl_port_counter_ordered(void)
{
    return halves(device.ticks++);
}

void swl_port_relax(void)
{
    expect(++device.turns < MOST_TURNS, "a lane waits for ever");
    cache_settle();
    runner_serve(device.blocking);
}

static void note_entry(uint32_t kind, const char *text)
{
    uint32_t *bytes = &history.epochs[device.epoch].table_bytes;
    char *entry = &history.epochs[device.epoch].table[*bytes];
    *bytes += (uint32_t)snprintf(entry, TABLE_BYTES - *bytes, "%c%s", kind, text) + 1;
}

static bool is_frozen(void)
{
    return runner_device()->finished_epoch == ~runner_device()->epoch;
}

static void boot(void)
{
    const struct swl_name_entry *list = device.list = lists[one_in(3)];
    struct swl_counter counter = { .hz = 1000 + random_below(3) };
    device.phase = BOOTING;
    history.formatting = memcmp(memory, &history.header, sizeof history.header) != 0;
    struct swl_region_options options = { sizeof options, history.header.required_features
                                                              ? SWL_FULL_OVERWRITE
                                                              : SWL_FULL_DROP };
    expect(swl_region_format_with(cache_view(), MEMORY_BYTES, &device.layout, &options) == SWL_OK,
           "formatting failed");
    if (is_frozen()) {
        expect(swl_device_start(cache_view(), &counter) == SWL_FROZEN, "a frozen device started");
        swl_device_thaw(cache_view());
        expect(!is_frozen(), "the thaw did not arrive");
    }

    device.epoch = runner_device()->epoch + 1;
    history.epochs[device.epoch].hz = counter.hz;
    history.epochs[device.epoch].table_bytes = 0;
    expect(swl_device_start(cache_view(), &counter) == SWL_OK, "starting failed");
    expect(runner_device()->epoch == device.epoch, "the epoch did not arrive");

    for (device.names = 0; list[device.names].text; device.names++)
        note_entry(list[device.names].category, list[device.names].text);
    device.names--; /* one entry is the category */
    expect(swl_names_publish(cache_view(), 0, list) == SWL_OK, "publishing names failed");
    device.phase = UP;
}

static void add_name(void)
{
    char text[40];
    if (history.epochs[device.epoch].table_bytes + 2 * sizeof text > TABLE_BYTES)
        return;
    snprintf(text, sizeof text, "%0*u", (int)random_below(30), random_below(1000));
    note_entry(0, text);
    device.adding = true;
    expect(swl_name_add(cache_view(), 0, 0, text) == device.names, "a name got another's id");
    device.adding = false;
    device.names++;
}

static void check_ready(void)
{
    runner_serve(device.blocking);
    expect(swl_runner_ready(cache_view(), 0), "the runner's readiness is not seen");
}

static void open_lane(struct lane *lane, uint32_t index)
{
    char name[60];
    bool early = device.phase != UP;
    uint32_t categories = early ? 0 : runner_categories();
    snprintf(name, sizeof name, "%059u", early ? 1 : runner_status(index)->launch + 1);
    lane->core = running_core;
    lane->eager = one_in(2);
    lane->depth = 0;
    uint32_t mode = lane->eager ? 0 : SWL_BATCHED;
    int rc =
        early || one_in(2)
            ? swl_lane_open(&lane->collector, cache_view(), index, 0, mode, name)
            : swl_lane_open_list(&lane->collector, cache_view(), index, device.list, mode, name);
    expect(rc == SWL_OK || (early && rc == SWL_NO_REGION), "opening a lane failed");
    lane->open = rc == SWL_OK;
    if (!early && categories == runner_categories())
        expect(lane->collector.categories == categories, "a lane has stale categories");
}

/* Moves the running core's counter on, and notes the marker that it will stamp. */
static uint64_t note_marker(uint32_t index, uint32_t kind, uint32_t values, swl_name name)
{
    uint64_t ticks = device.stamps[running_core] = device.ticks += TICKS_PER_READING;
    emitted[index].markers[emitted[index].count++] =
        (struct marker){ SWL_TAG(kind, values, name), ticks };
    expect(emitted[index].count < MAX_MARKERS, "the test's history is full");
    return ticks;
}

static void mark_leaf(struct lane *lane, uint32_t index, swl_name name)
{
    struct swl_leaf leaf;
    if (one_in(2)) {
        uint64_t ticks = note_marker(index, SWL_RECORD_BEGIN, 1, name);
        swl_leaf_begin_task(&leaf, &lane->collector, name, ticks);
    } else {
        note_marker(index, SWL_RECORD_BEGIN, 0, name);
        swl_leaf_begin(&leaf, &lane->collector, name);
    }
    if (one_in(10))
        (one_in(2) ? swl_lane_flush : swl_lane_poll)(&lane->collector);
    note_marker(index, SWL_RECORD_END, 0, name);
    swl_leaf_end(&leaf);
}

static void mark(struct lane *lane, uint32_t index)
{
    swl_name name = random_below(device.names);
    if (one_in(4)) {
        mark_leaf(lane, index, name);
    } else if (lane->depth > random_below(3)) {
        lane->depth--;
        note_marker(index, SWL_RECORD_END, 0, name);
        swl_end(&lane->collector, name);
    } else if (one_in(2)) {
        lane->depth++;
        swl_begin_task(&lane->collector, name, note_marker(index, SWL_RECORD_BEGIN, 1, name));
    } else {
        swl_count(&lane->collector, name, (int64_t)note_marker(index, SWL_RECORD_COUNTER, 1, name));
    }
}

static uint32_t unaccounted(uint32_t index)
{
    return emitted[index].count - runner_kept(index) - runner_status(index)->lost[0];
}

static void check_totals(uint32_t index)
{
    expect(unaccounted(index) == emitted[index].lost_in_crashes, "emitted is not kept + lost");
}

/* The core stands still, and the runner must learn all that it did. */
static void check_hang(struct lane *lane, uint32_t index)
{
    if (!lane->eager)
        swl_lane_flush(&lane->collector);
    cache_settle();
    check_totals(index);
}

static void check_answer(struct lane *lane, uint32_t index)
{
    runner_serve(device.blocking);
    uint32_t ping = runner_ping();
    swl_lane_poll(&lane->collector);
    cache_settle();
    expect(runner_status(index)->answered_ping >= ping, "a ping got no answer");
}

static void check_room(struct lane *lane, uint32_t index)
{
    check_hang(lane, index);
    runner_serve(device.blocking);
    uint32_t kept = runner_kept(index), depth = lane->depth;
    mark(lane, index);
    check_hang(lane, index);
    expect(lane->depth < depth || runner_kept(index) > kept, "an empty ring dropped a marker");
}

/* Nothing settles here: the next core may open the lane at once. */
static void close_lane(struct lane *lane, uint32_t index)
{
    swl_lane_close(&lane->collector);
    lane->open = false;
    check_totals(index);
    expect(!(runner_status(index)->state & SWL_STATE_OPEN), "a closed lane reads as open");
}

static void use_lane(struct lane *lane, uint32_t index)
{
    static void (*const rare[])(struct lane *, uint32_t) = {
        check_hang,
        check_answer,
        check_room,
        close_lane,
    };
    lane->busy = true;
    if (!lane->open)
        open_lane(lane, index);
    else if (device.phase == UP)
        (one_in(8) ? rare[random_below(4)] : mark)(lane, index);
    lane->busy = false;
}

static void call_on_running_core(struct lane *lane, uint32_t index)
{
    if (device.phase == DOWN && !(device.blank && one_in(2)))
        boot();
    else if (device.phase == UP && one_in(40))
        check_ready();
    else if (device.phase == UP && !device.adding && one_in(20))
        add_name();
    else if (!lane->busy && (device.phase == UP || device.blank))
        use_lane(lane, index);
}

static void make_a_call(void)
{
    uint32_t index = random_below(LANES), interrupted = running_core;
    struct lane *lane = &device.lanes[index];
    uint32_t core = lane->open ? lane->core : random_below(CORES);
    if (device.core_busy[core] || !device.calls_left)
        return;
    device.calls_left--;
    running_core = core;
    device.core_busy[core] = true;
    call_on_running_core(lane, index);
    device.core_busy[core] = false;
    running_core = interrupted;
}

void firmware_interleave(void)
{
    if (one_in(device.crash_rate))
        longjmp(device.crash, 1);
    if (one_in(device.serve_rate))
        runner_serve(device.blocking);
    if (one_in(device.phase == DOWN ? 2 : 50))
        make_a_call();
}

/* The fault handlers' work is all that the cores do before their caches are lost. */
static void freeze(void)
{
    device.crash_rate = 0;
    for (uint32_t i = 0; i < LANES; i++) {
        running_core = device.lanes[i].core;
        if (!device.lanes[i].open)
            continue;
        swl_lane_freeze(&device.lanes[i].collector);
        check_totals(i);
        expect(runner_status(i)->state & SWL_STATE_FROZEN && is_frozen(),
               "a freeze did not arrive");
    }
    cache_lose_all();
}

static void shut_down(void)
{
    device.crash_rate = 0;
    for (uint32_t i = 0; i < LANES; i++) {
        running_core = device.lanes[i].core;
        if (device.lanes[i].open)
            close_lane(&device.lanes[i], i);
    }
    running_core = random_below(CORES);
    swl_device_finish(cache_view());
    expect(runner_device()->finished_epoch == device.epoch, "the finish did not arrive");
}

static void run_one_boot(void)
{
    device.phase = DOWN;
    device.calls_left = CALLS_PER_BOOT;
    device.turns = 0;
    device.blocking = one_in(3);
    device.serve_rate = 30u << 2 * random_below(4);
    device.crash_rate = one_in(2) ? 0 : 500u << 2 * random_below(3);
    if (setjmp(device.crash)) {
        cache_lose_all();
        for (uint32_t i = 0; !history.formatting && i < LANES; i++)
            emitted[i].lost_in_crashes = unaccounted(i);
    } else {
        while (device.calls_left)
            make_a_call();
        (one_in(4) ? freeze : shut_down)();
    }
    device.adding = device.blank = false;
    memset(device.core_busy, 0, sizeof device.core_busy);
    memset(device.lanes, 0, sizeof device.lanes);
}

static void choose_layout(uint32_t line_bytes)
{
    device.layout = (struct swl_layout){
        .lanes = LANES,
        .ring_bytes = 2048u << random_below(2),
        .block_bytes = line_bytes > 128 || one_in(2) ? 256 : 128,
        .line_bytes = line_bytes,
        .table_bytes = TABLE_BYTES,
    };
    swl_layout_plan(&device.layout, &history.header);
    history.header.required_features = one_in(3) ? SWL_FEATURE_OVERWRITE : 0;
}

/* Behind the caches' back, memory fills with noise; then the runner may format it. */
static void wipe(void)
{
    for (uint32_t i = 0; i < MEMORY_BYTES / 4; i++)
        memory[i] = random_below(UINT32_MAX);
    runner_detach();
    history.formatting = device.blank = true;
    if (one_in(2)) {
        memset(memory, 0, history.header.tables_offset);
        memcpy(memory, &history.header, sizeof history.header);
        runner_inspect();
    }
}

void firmware_run(void)
{
    uint32_t line_bytes = SWL_MIN_LINE_BYTES << random_below(4);
    cache_power_on(line_bytes);
    for (int boot = 0; boot < BOOTS; boot++) {
        if (!boot || one_in(4))
            choose_layout(line_bytes);
        if (!boot || one_in(4))
            wipe();
        run_one_boot();
    }
}
