/* Four threads drain one device under ThreadSanitizer, and the capture must hold what was marked.
 */
#define SWL_PORT "threads/port.h"

#include "capture/part.h"
#include "record/recorder.h"
#include "timeline/timeline.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "swl_device.c"
#include "swl_format.c"
#include "swl_lane.c"
#include "swl_names.c"
/* NOLINTEND(bugprone-suspicious-include) */

#define LANES 24
#define RING_BYTES 65536
#define ROW 15
#define TILE_MARKERS (4 + 2 * ROW)
#define FILLING_TILES 60 /* fill a ring to two fifths */
#define KEEP_BYTES (256u << 10)

#define NAMES(CATEGORY, NAME) \
    CATEGORY(WORK, "work")    \
    NAME(TILE, WORK, "tile")  \
    NAME(TASK, WORK, "task")  \
    NAME(COPY, WORK, "copy")  \
    NAME(SIZE, WORK, "size")
SWL_NAMES(names, NAMES);

static _Alignas(64) uint32_t memory[SWL_REGION_BYTES(LANES, RING_BYTES) / 4];
static struct swl_lane lanes[LANES];
static uint64_t tiles; /* of each lane */
static struct swl_recording *recording;
static struct swl_error error;

/* What the copies of the rings show. */
static struct {
    int (*read_still)(struct swl_transport *, uint64_t, void *, size_t);
    pthread_t poller;
    bool expected, begun, helped;
    void (*mishap)(void); /* befalls the device during a helper's first copy */
} spy;

static void must(int rc)
{
    if (rc < 0)
        errx(1, "%s", error.message);
}

/* All copies wait until a helper has begun one, so that the poller cannot do the work alone. */
static int watch_copy(struct swl_transport *transport, uint64_t offset, void *to, size_t bytes)
{
    if (!pthread_equal(pthread_self(), spy.poller) &&
        !__atomic_exchange_n(&spy.begun, true, __ATOMIC_RELAXED)) {
        if (spy.mishap)
            spy.mishap();
        __atomic_store_n(&spy.helped, true, __ATOMIC_RELEASE);
    }
    while (spy.expected && !__atomic_load_n(&spy.helped, __ATOMIC_ACQUIRE))
        sched_yield();
    return spy.read_still(transport, offset, to, bytes);
}

static void start_device(void)
{
    swl_device_start(memory, &(struct swl_counter){ .hz = 1000000000 });
    swl_names_publish(memory, 0, names);
    for (uint32_t i = 0; i < LANES; i++)
        swl_lane_open(&lanes[i], memory, i, 0, 0, NULL);
}

static void start(const char *path, uint64_t keep_bytes)
{
    struct swl_recording_options options = { path, .force = true, .keep_bytes = keep_bytes,
                                             .cores = 4, .meta = { .rank = -1, .world_size = -1 } };
    struct swl_transport *transport;
    memset(memory, 0, sizeof memory);
    tiles = 0;
    swl_region_format(memory, sizeof memory,
                      &(struct swl_layout){ LANES, .ring_bytes = RING_BYTES });
    start_device();
    must(swl_recording_open(&options, &recording, &error));
    must(swl_transport_memory("device", memory, sizeof memory, false, &transport, &error));
    spy.read_still = transport->read_still;
    spy.poller = pthread_self();
    transport->read_still = watch_copy;
    must(swl_recording_add(recording, transport, &(struct swl_source_options){ 0 }, &error));
    must(swl_recording_start(recording, &error));
}

/* Every id tells its lane and its place. */
static void mark_tile(struct swl_lane *lane, uint64_t tile)
{
    swl_begin_task(lane, TILE, tile);
    swl_begin_keyed(lane, COPY, tile);
    swl_arg(lane, COPY, SIZE, (int64_t)tile);
    for (uint64_t i = 0; i < ROW; i++) {
        SWL_SCOPE_TASK(lane, TASK, tile * ROW + i);
    }
    swl_end_keyed(lane, COPY, tile);
    swl_end(lane, TILE);
}

static uint64_t first_tile(uint32_t lane)
{
    return (uint64_t)lane << 32;
}

static void mark(uint64_t count)
{
    for (uint64_t stop = tiles + count; tiles < stop; tiles++)
        for (uint32_t i = 0; i < LANES; i++)
            mark_tile(&lanes[i], first_tile(i) + tiles);
}

static void poll_once(bool with_help)
{
    int64_t rest_ns;
    spy.expected = with_help;
    spy.begun = spy.helped = false;
    must(swl_recording_poll(recording, &rest_ns, &error));
    if (spy.helped != with_help)
        errx(1, "other threads were woken for rings that were not filling");
    spy.expected = false;
}

static void stop(uint64_t kept_tiles)
{
    struct swl_recording_progress progress;
    must(swl_recording_finish(recording, "finished", -1, &error));
    swl_recording_progress(recording, &progress);
    swl_recording_close(recording);
    if (progress.kept != kept_tiles * LANES * TILE_MARKERS || progress.lost)
        errx(1, "%ju markers were kept of %ju tiles a lane", (uintmax_t)progress.kept,
             (uintmax_t)kept_tiles);
}

/* Counts each lane's spans, for as long as they come as they were marked. */
static int count_in_order(void *context, const struct swl_span *span, bool opened)
{
    uint64_t *count = (uint64_t *)context + span->track->lane->index;
    uint64_t tile = first_tile(span->track->lane->index) + *count / (ROW + 2),
             place = *count % (ROW + 2);
    const struct swl_argument *size = swl_argument_named(span, "size");
    *count += !opened && span->state == SWL_SPAN_CLOSED &&
              !strcmp(span->label->text, place < ROW    ? "task"
                                         : place == ROW ? "copy"
                                                        : "tile") &&
              span->task == (place < ROW ? tile * ROW + place : tile) &&
              (place == ROW ? size && size->value == (int64_t)tile : !size);
    return 0;
}

static void check_spans(const char *path)
{
    struct swl_timeline *timeline;
    uint64_t counts[LANES] = { 0 };
    must(swl_timeline_open(&path, 1, &(struct swl_timeline_options){ 0 }, &timeline, &error));
    must(swl_timeline_walk(timeline, &(struct swl_visitor){ counts, .span = count_in_order },
                           &error));
    swl_timeline_close(timeline);
    for (size_t i = 0; i < LANES; i++)
        if (counts[i] != tiles * (ROW + 2))
            errx(1, "only the first %ju spans of lane %zu came through", (uintmax_t)counts[i], i);
}

/* After the reset each lane writes a chunk in the middle of a piece. */
static void all_spans_come_through_a_reset_too(const char *path)
{
    start(path, 0);
    mark(FILLING_TILES / 2);
    poll_once(false);
    for (int i = 0; i < 6; i++) {
        mark(FILLING_TILES / 2);
        if (i == 3)
            start_device();
        mark(FILLING_TILES / 2);
        poll_once(true);
    }
    stop(tiles);
    check_spans(path);
}

static uint64_t disk_bytes(const char *path)
{
    struct stat file;
    uint64_t bytes = stat(path, &file) ? 0 : (uint64_t)file.st_size;
    for (uint32_t part = 0; part < 100; part++) {
        char *older = swl_part_path(path, part);
        bytes += stat(older, &file) ? 0 : (uint64_t)file.st_size;
        free(older);
    }
    return bytes;
}

static void parts_stay_within_their_bound(const char *path)
{
    start(path, KEEP_BYTES);
    for (int i = 0; i < 5; i++) {
        mark(2 * (uint64_t)FILLING_TILES);
        poll_once(true);
        struct stat newest;
        if (disk_bytes(path) > KEEP_BYTES || stat(path, &newest) || newest.st_size > KEEP_BYTES / 4)
            errx(1, "the capture has outgrown its bound");
    }
    stop(tiles);
    if (disk_bytes(path) < KEEP_BYTES / 2)
        errx(1, "the capture has kept too little");
}

static void wipe_cookie(void)
{
    struct swl_runner_slot *slot =
        (void *)&memory[((struct swl_region_header *)memory)->host_offset / 4];
    __atomic_store_n(&slot->cookie[0], 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&slot->cookie[1], 0, __ATOMIC_SEQ_CST);
}

static void copies_from_wiped_memory_are_thrown_away(const char *path)
{
    struct swl_recording_progress progress;
    start(path, 0);
    mark(FILLING_TILES);
    spy.mishap = wipe_cookie;
    poll_once(true);
    swl_recording_progress(recording, &progress);
    swl_recording_close(recording);
    if (progress.kept || progress.exact)
        errx(1, "a copy of wiped memory was believed");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "name a capture to write");
    all_spans_come_through_a_reset_too(argv[1]);
    parts_stay_within_their_bound(argv[1]);
    copies_from_wiped_memory_are_thrown_away(argv[1]);
    puts("hands: no race among four threads on one device");
    return 0;
}
