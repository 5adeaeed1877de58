#include "report/status/status.h"

#include "base/order.h"
#include "clock/clock.h"
#include "spans/silence.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* A runner writes a sign of life each second. This leaves room for a slow file system. */
#define UNHEARD_AFTER_SECONDS 30

struct finder {
    struct swl_status *status;
    struct swl_error *error;
};

/* What the counter shows by now follows from its clock. */
static int64_t age_in_cycles(const struct swl_span *span)
{
    const struct swl_timeline_epoch *epoch = span->track->epoch;
    const struct swl_timeline_lane *lane = span->track->lane;
    size_t own = epoch->meta.counter.per_lane ? (size_t)(lane - lane->device->lanes) : 0;
    const struct swl_clock *clock = own < epoch->clock_count ? epoch->clocks[own] : NULL;
    if (!clock)
        return -1;
    return swl_clock_count_at(clock, span->end.ns).ticks -
           swl_clock_count_at(clock, span->begin.ns).ticks;
}

static bool add_open(struct swl_lane_status *status, const struct swl_span *span,
                     enum swl_activity activity)
{
    const struct swl_track *track = span->track;
    const struct swl_timeline_rank *rank = track->lane->device->rank;
    struct swl_open_span *open = swl_array_push(&status->open);
    if (!open)
        return false;
    bool keyed = span->kind == SWL_SPAN_KEYED,
         timed = track->placed && span->has_begin && !span->begin_ambiguous;
    bool certain = !(track->lane->flags & SWL_LANE_UNPUBLISHED);
    *open = (struct swl_open_span){
        .id = swl_span_id(span),
        .activity = activity,
        .depth = span->depth,
        .keyed = keyed,
        .certain = certain,
        .age_ns = timed && certain ? span->end.ns - span->begin.ns : -1,
        .age_cycles = timed && certain ? age_in_cycles(span) : -1,
        .wall_ns = timed && rank->wall_offset_ns ? span->begin.ns + rank->wall_offset_ns : 0,
        .order_ns = span->begin.ns,
    };
    return true;
}

static int take_span(void *context, const struct swl_span *span, bool opened)
{
    struct finder *finder = context;
    struct swl_lane_status *lane = &finder->status->lanes[span->track->lane->index];
    enum swl_activity activity = swl_declared_activity(span, finder->status->options.barrier);
    (void)opened;
    swl_pace_meter_add(&lane->meter, span, swl_activity_waits(activity));
    if (span->state == SWL_SPAN_OPEN)
        return add_open(lane, span, activity) ? 0 : swl_fail_memory(finder->error);
    if (span->has_end && span->kind <= SWL_SPAN_KEYED) {
        lane->last = swl_span_id(span);
        lane->last_end_ns = span->end.ns;
    }
    return 0;
}

static int by_nesting(const void *left, const void *right)
{
    const struct swl_open_span *one = left, *other = right;
    int order = SWL_ORDER(one->keyed, other->keyed);
    if (!order)
        order = SWL_ORDER(one->depth, other->depth);
    return order ? order : SWL_ORDER(one->order_ns, other->order_ns);
}

static enum swl_lane_condition condition_of(const struct swl_timeline_lane *lane,
                                            const struct swl_lane_status *status,
                                            int64_t stuck_after_ns)
{
    if (status->silent_ns < 0)
        return SWL_LANE_IS_CLOSED;
    if (lane->meta.history.frozen)
        return SWL_LANE_IS_FROZEN;
    if (lane->flags & SWL_LANE_UNPUBLISHED)
        return SWL_LANE_IS_UNPUBLISHED;
    /* What only repeats others, such as whose turn it is on a core, is never without a span. */
    bool inside = (status->open.count || lane->dropped_open) && lane->meta.role != SWL_ANNOTATION;
    if (inside && status->silent_ns >= stuck_after_ns)
        return SWL_LANE_IS_STUCK;
    if (lane->flags & SWL_LANE_DROPPING)
        return SWL_LANE_IS_DROPPING;
    return inside ? SWL_LANE_IS_WORKING : SWL_LANE_IS_IDLE;
}

static int64_t silent_since_ns(const struct swl_timeline_lane *lane, bool inside)
{
    const struct swl_timeline_device *device = lane->device;
    if (!lane->track_count)
        return SWL_NOT_SILENT;
    const struct swl_timeline_epoch *epoch = lane->tracks[lane->track_count - 1].epoch;
    return swl_silent_since_ns((struct swl_lane_signs){
        lane->flags, inside, epoch + 1 == device->epochs + device->epoch_count, device->finished,
        lane->drained.ns, epoch->meta.seen.ns });
}

/* A keyed wait may be in flight beside other work, so it counts only where nothing else is open. */
static const struct swl_open_span *wait_of(const struct swl_lane_status *status)
{
    const struct swl_open_span *wait = NULL;
    for (size_t i = 0; i < status->open.count; i++) {
        const struct swl_open_span *open = &status->open.items[i];
        if (swl_activity_waits(open->activity) && open->keyed == status->open.items->keyed)
            wait = open;
    }
    return wait;
}

/* What was dropped or is unpublished cannot be counted; a long silence needs no counting. */
static struct swl_lane_pace pace_of(const struct swl_timeline_lane *lane,
                                    const struct swl_lane_status *status, int64_t stuck_after_ns)
{
    if (status->silent_ns < 0 || lane->flags & SWL_LANE_DROPPING)
        return (struct swl_lane_pace){ NAN, NAN };
    if (status->silent_ns < stuck_after_ns)
        return swl_pace_meter_read(&status->meter, status->silent_ns);
    return lane->flags & SWL_LANE_UNPUBLISHED
               ? (struct swl_lane_pace){ NAN, NAN }
               : (struct swl_lane_pace){ 0, status->open.count && !status->wait };
}

static void describe_lane(const struct swl_timeline_lane *lane, struct swl_lane_status *status,
                          int64_t stuck_after_ns)
{
    int64_t since_ns = silent_since_ns(lane, status->open.count);
    bool open = since_ns != SWL_NOT_SILENT;
    status->silent_ns = open ? SWL_MAX(lane->device->rank->last.ns - SWL_MAX(since_ns, 0), 0) : -1;
    status->unknown_begins = open ? lane->dropped_open - lane->knows_dropped : 0;
    status->condition = condition_of(lane, status, stuck_after_ns);
    swl_array_sort(&status->open, by_nesting);
    status->wait = wait_of(status);
    status->pace = pace_of(lane, status, stuck_after_ns);
    if (lane->flags & (SWL_LANE_DROPPING | SWL_LANE_UNPUBLISHED))
        status->last.track = NULL;
}

/* A runner holds a lock on its newest file for as long as it lives. */
static enum swl_runner_condition runner_of(const struct swl_timeline_rank *rank)
{
    if (rank->complete)
        return SWL_RUNNER_FINISHED;
    int fd = open(rank->parts[rank->part_count - 1].path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return SWL_RUNNER_DEAD;
    bool locked = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(fd);
    return locked ? SWL_RUNNER_LIVE : SWL_RUNNER_DEAD;
}

/* A lock need not show on another host, so there a runner is judged by its signs of life. */
static bool is_unheard(const struct swl_timeline_rank *rank, enum swl_runner_condition runner)
{
    char here[256] = "";
    gethostname(here, sizeof here - 1);
    if (runner == SWL_RUNNER_FINISHED)
        return false;
    if (runner == SWL_RUNNER_DEAD && (!rank->meta.host_name || !strcmp(rank->meta.host_name, here)))
        return true;
    return time(NULL) - (rank->last.ns + rank->wall_offset_ns) / 1000000000 > UNHEARD_AFTER_SECONDS;
}

static void mix(uint64_t *hash, uint64_t value)
{
    *hash = XXH3_64bits_withSeed(&value, sizeof value, *hash);
}

/* Where a lane that makes progress happens to be says nothing, so that is left out. */
static void describe_rank(const struct swl_status *status, struct swl_rank_status *rank,
                          int64_t stuck_after_ns)
{
    mix(&rank->shape, rank->runner);
    mix(&rank->shape, rank->rank->complete ? (uint64_t)SWL_MAX(rank->rank->end.job_status, 0) : 0);
    for (size_t i = 0; i < rank->rank->device_count; i++) {
        const struct swl_timeline_device *device = &rank->rank->devices[i];
        mix(&rank->shape, device->vanished);
        for (size_t j = 0; j < device->lane_count; j++) {
            const struct swl_lane_status *lane = &status->lanes[device->lanes[j].index];
            bool moving = lane->condition == SWL_LANE_IS_IDLE && lane->silent_ns < stuck_after_ns;
            mix(&rank->shape, moving ? SWL_LANE_IS_WORKING : lane->condition);
            for (size_t k = 0; lane->condition <= SWL_LANE_IS_STUCK && k < lane->open.count; k++) {
                mix(&rank->shape, lane->open.items[k].id.label->index);
                mix(&rank->tasks, lane->open.items[k].id.task);
            }
        }
    }
}

static int by_state(const void *left, const void *right)
{
    const struct swl_rank_status *one = left, *other = right;
    int order = SWL_ORDER(one->shape, other->shape);
    if (!order)
        order = SWL_ORDER(one->tasks, other->tasks);
    return order ? order : SWL_ORDER(one->rank, other->rank);
}

static int by_group(const void *left, const void *right)
{
    const struct swl_rank_status *one = left, *other = right;
    int order = SWL_ORDER(one->group_size, other->group_size);
    if (!order)
        order = SWL_ORDER(one->group_first, other->group_first);
    return order ? order : SWL_ORDER(one->rank, other->rank);
}

static size_t run_length(const struct swl_rank_status *ranks, size_t count, bool with_tasks)
{
    size_t length = 1;
    while (length < count && ranks[length].shape == ranks->shape &&
           (!with_tasks || ranks[length].tasks == ranks->tasks))
        length++;
    return length;
}

/* Ids tell ranks apart only where most of them agree; otherwise each has its own numbering. */
static void forget_private_ids(struct swl_rank_status *ranks, size_t count)
{
    for (size_t at = 0, length; at < count; at += length)
        if (2 * (length = run_length(ranks + at, count - at, true)) > count)
            return;
    for (size_t at = 0; at < count; at++)
        ranks[at].tasks = 0;
}

static void group_ranks(struct swl_rank_status *ranks, size_t count)
{
    qsort(ranks, count, sizeof *ranks, by_state);
    for (size_t at = 0, length; at < count; at += length)
        forget_private_ids(ranks + at, length = run_length(ranks + at, count - at, false));
    qsort(ranks, count, sizeof *ranks, by_state);
    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(ranks + at, count - at, true);
        for (size_t i = at; i < at + length; i++) {
            ranks[i].group_size = length;
            ranks[i].group_first = ranks[at].rank->index;
        }
    }
    qsort(ranks, count, sizeof *ranks, by_group);
}

void swl_status_group(struct swl_status *status)
{
    for (size_t i = 0; i < status->timeline->rank_count; i++)
        describe_rank(status, &status->ranks[i], status->options.stuck_after_ns);
    group_ranks(status->ranks, status->timeline->rank_count);
}

int swl_status_find(struct swl_timeline *timeline, const struct swl_status_options *options,
                    struct swl_status *status, struct swl_error *error)
{
    struct finder finder = { status, error };
    *status = (struct swl_status){ *options, timeline,
                                   calloc(timeline->lane_count + 1, sizeof *status->lanes),
                                   calloc(timeline->rank_count, sizeof *status->ranks) };
    if (!status->lanes || !status->ranks)
        return swl_fail_memory(error);
    int rc =
        swl_timeline_walk(timeline, &(struct swl_visitor){ &finder, .span = take_span }, error);
    if (rc < 0)
        return rc;
    for (size_t i = 0; i < timeline->rank_count; i++) {
        const struct swl_timeline_rank *rank = &timeline->ranks[i];
        enum swl_runner_condition runner = runner_of(rank);
        status->ranks[i] =
            (struct swl_rank_status){ rank, runner, .unheard = is_unheard(rank, runner) };
    }
    for (size_t i = 0; i < timeline->lane_count; i++) {
        describe_lane(&timeline->lanes[i], &status->lanes[i], options->stuck_after_ns);
        status->lanes[i].unheard = status->ranks[timeline->lanes[i].device->rank->index].unheard;
    }
    return 0;
}

bool swl_status_is_dump(const struct swl_timeline_rank *rank)
{
    return rank->complete && rank->end.reason && !strcmp(rank->end.reason, SWL_END_DUMP);
}

const struct swl_open_span *swl_status_innermost(const struct swl_lane_status *lane)
{
    size_t nested = 0;
    while (nested < lane->open.count && !lane->open.items[nested].keyed)
        nested++;
    return nested ? &lane->open.items[nested - 1] : lane->open.items;
}

const char *swl_lane_condition_word(enum swl_lane_condition condition)
{
    static const char *const words[] = { "frozen",  "stuck", "dropping", "unpublished",
                                         "working", "idle",  "closed" };
    return words[condition];
}

const char *swl_lane_state_word(const struct swl_lane_status *lane)
{
    return lane->waits ? "waiting" : swl_lane_condition_word(lane->condition);
}

void swl_status_free(struct swl_status *status)
{
    for (size_t i = 0; status->lanes && i < status->timeline->lane_count; i++)
        free(status->lanes[i].open.items);
    free(status->lanes);
    free(status->ranks);
}
