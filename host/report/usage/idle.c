/* Turns spans into happenings, and puts those of a rank's lanes in their order of time. */
#include "report/usage/idle.h"

#include "base/order.h"
#include "report/place.h"
#include "report/usage/owners.h"
#include "swl_region.h"
#include "timeline/links/launch.h"
#include "timeline/selection/step.h"

#define MOST_HAPPENINGS (1u << 19) /* lanes may reach us out of step by half as many */

struct finder {
    const struct swl_summary *summary;
    const struct swl_usage *usage;
    const char *barrier;
    struct swl_idle *idle;
    int64_t *errors_ns; /* the clock bound of each device, by its first lane's index */
    struct swl_error *error;
};

/* Of one rank. */
struct sorter {
    const struct swl_timeline *timeline;
    const struct swl_usage *usage;
    const char *barrier;
    struct swl_owners owners;
    SWL_ARRAY(struct swl_happening) happenings;
    struct swl_idle idle; /* its own devices, and everybody's lanes */
    const int64_t *errors_ns;
    struct swl_error *error;
    const struct swl_timeline_rank *rank; /* once it is done */
};

static const void *clock_of(const struct swl_happening *happening)
{
    return happening->track->placed ? NULL : happening->track->epoch;
}

static int by_clock_then_time(const void *a, const void *b)
{
    const struct swl_happening *one = a, *other = b;
    return SWL_ORDER((uintptr_t)clock_of(one), (uintptr_t)clock_of(other))
               ?: SWL_ORDER(one->at_ns, other->at_ns)
               ?: SWL_ORDER(one->kind, other->kind)
               ?: SWL_ORDER(one->end_ns, other->end_ns)
               ?: SWL_ORDER(one->track->index, other->track->index);
}

/* Hands on the oldest `count`: a lane that is behind may yet add to the rest. */
static bool settle(struct sorter *sorter, size_t count)
{
    struct swl_happening *all = sorter->happenings.items;
    if (!count)
        return true;
    if (!sorter->owners.rank &&
        !swl_owners_begin_rank(&sorter->owners, all->track->lane->device->rank))
        return false;
    swl_array_sort(&sorter->happenings, by_clock_then_time);
    for (size_t i = 0; i < count; i++)
        if (!swl_owners_take(&sorter->owners, &all[i]))
            return false;
    sorter->happenings.count -= count;
    memmove(all, all + count, sorter->happenings.count * sizeof *all);
    return true;
}

/* Room for it was reserved. */
static void add(struct sorter *sorter, struct swl_happening happening, enum swl_happening_kind kind,
                int64_t at_ns)
{
    happening.kind = (uint8_t)kind;
    happening.at_ns = at_ns;
    sorter->happenings.items[sorter->happenings.count++] = happening;
}

/* A task cannot start before its launch or dispatch, though on two clocks it may seem to. */
static void add_enabler(struct sorter *sorter, struct swl_happening happening,
                        enum swl_happening_kind kind, const struct swl_timeline_device *device)
{
    const struct swl_track *track = happening.track;
    int64_t early_ns = 0;
    if (track->lane->device != device || track->epoch->meta.counter.per_lane)
        early_ns =
            happening.error_ns + (device->lane_count ? sorter->errors_ns[device->lanes->index] : 0);
    add(sorter, happening, kind, happening.begin_ns - early_ns);
}

static void add_launch(struct sorter *sorter, const struct swl_span *span,
                       struct swl_happening happening)
{
    struct swl_launched launched;
    if (!swl_find_launched(span, &launched))
        return;
    happening.device = (uint8_t)(launched.device - launched.device->rank->devices);
    happening.id = launched.task;
    happening.has_id = true;
    add_enabler(sorter, happening, SWL_HAPPENING_LAUNCH, launched.device);
}

static void add_links(struct sorter *sorter, const struct swl_span *span,
                      struct swl_happening happening)
{
    happening.has_id = true;
    for (size_t i = 0; i < span->link_count; i++) {
        const struct swl_link_end *end = &span->links[i];
        happening.id = end->id;
        add(sorter, happening, end->outgoing ? SWL_HAPPENING_OUTPUT : SWL_HAPPENING_INPUT,
            end->outgoing ? happening.end_ns : happening.begin_ns);
    }
}

/* A lane's tasks are its spans at one depth; keyed ones count if they are all that it has. */
static void add_device_span(struct sorter *sorter, const struct swl_span *span,
                            struct swl_happening happening)
{
    const struct swl_lane_usage *lane = &sorter->usage->lanes[span->track->lane->index];
    bool moves = happening.activity != SWL_ACTIVITY_WORK;
    bool is_task = happening.beside ? moves || lane->task_depth == SWL_NO_TASKS
                                    : span->depth == lane->task_depth;
    if (is_task && happening.activity != SWL_ACTIVITY_WAIT)
        add(sorter, happening, SWL_HAPPENING_TASK, happening.begin_ns);
    if (happening.activity == SWL_ACTIVITY_TRANSFER && span->state == SWL_SPAN_CLOSED)
        add(sorter, happening, SWL_HAPPENING_ARRIVAL, happening.end_ns);
    add_links(sorter, span, happening);
}

static struct swl_happening happening_of(const struct sorter *sorter, const struct swl_span *span)
{
    const struct swl_timeline_device *device = span->track->lane->device;
    int64_t from_ns, to_ns;
    swl_timeline_window(sorter->timeline, span->track, &from_ns, &to_ns);
    return (struct swl_happening){
        .track = span->track,
        .label = span->label,
        .begin_ns = SWL_MAX(span->begin.ns, from_ns),
        .end_ns = SWL_MIN(span->end.ns, to_ns),
        .id = span->task,
        .error_ns = (uint32_t)SWL_MIN(SWL_MAX(span->error_ns, 0), UINT32_MAX),
        .device = (uint8_t)(device - device->rank->devices),
        .activity = (uint8_t)swl_own_activity_of(sorter->usage, span->label,
                                                 swl_declared_activity(span, sorter->barrier)),
        .has_id = span->has_task,
        .beside = span->kind == SWL_SPAN_KEYED,
    };
}

static int on_span(void *context, const struct swl_span *span, bool opened)
{
    struct sorter *sorter = context;
    uint32_t role = span->track->lane->meta.role;
    (void)opened;
    if (!swl_shares_clock(span->track) || span->state == SWL_SPAN_AMBIGUOUS ||
        span->kind > SWL_SPAN_KEYED || (role == SWL_HOST_THREAD && !span->argument_count))
        return 0;
    size_t count = sorter->happenings.count;
    if ((count >= MOST_HAPPENINGS && !settle(sorter, count / 2)) ||
        !swl_array_reserve(&sorter->happenings, sorter->happenings.count + span->link_count + 2))
        return swl_fail_memory(sorter->error);
    struct swl_happening happening = happening_of(sorter, span);
    if (happening.end_ns < happening.begin_ns)
        return 0;
    if (role == SWL_HOST_THREAD)
        add_launch(sorter, span, happening);
    else if (swl_is_dispatch(span) && span->has_begin)
        add_enabler(sorter, happening, SWL_HAPPENING_DISPATCH, span->track->lane->device);
    else if (swl_runs_tasks(span->track->lane))
        add_device_span(sorter, span, happening);
    return 0;
}

static void note_bounds(const struct swl_summary *summary, int64_t *errors_ns)
{
    for (size_t i = 0; i < summary->lanes.count; i++) {
        const struct swl_tasks *tasks = &summary->lanes.items[i].tasks;
        int64_t *error_ns = &errors_ns[summary->lanes.items[i].lane->device->lanes->index];
        *error_ns = SWL_MAX(*error_ns, SWL_MAX(tasks->first_error_ns, tasks->last_error_ns));
        *error_ns = SWL_MIN(*error_ns, UINT32_MAX);
    }
}

static int on_rank_done(void *context, size_t rank_index)
{
    struct sorter *sorter = context;
    sorter->rank = &sorter->timeline->ranks[rank_index];
    bool fine = settle(sorter, sorter->happenings.count) &&
                (!sorter->owners.rank || swl_owners_end_rank(&sorter->owners));
    /* It may be long until the ranks before this one are joined. */
    free(sorter->happenings.items);
    sorter->happenings.items = NULL;
    return fine ? 0 : swl_fail_memory(sorter->error);
}

static int start_rank(void *context, struct swl_visitor *visitor, struct swl_error *error)
{
    const struct finder *finder = context;
    struct sorter *sorter = malloc(sizeof *sorter);
    if (!sorter)
        return swl_fail_memory(error);
    *sorter = (struct sorter){ finder->summary->timeline,
                               finder->usage,
                               finder->barrier,
                               { .idle = &sorter->idle },
                               .idle.lanes = finder->idle->lanes,
                               .errors_ns = finder->errors_ns,
                               .error = error };
    *visitor = (struct swl_visitor){ sorter, .span = on_span, .rank_done = on_rank_done,
                                     .wants_links = true };
    return 0;
}

static void relabel(struct swl_idle *idle, const struct swl_timeline_rank *rank)
{
    for (const struct swl_timeline_device *device = rank->devices;
         device < rank->devices + rank->device_count; device++) {
        for (size_t i = 0; i < device->lane_count; i++) {
            struct swl_trace_back *back = &idle->lanes[device->lanes[i].index].back;
            back->label = back->label ? back->label->common : NULL;
        }
    }
}

static int join_rank(void *context, void *own, int status)
{
    struct finder *finder = context;
    struct sorter *sorter = own;
    if (status == 0)
        relabel(finder->idle, sorter->rank);
    for (size_t i = 0; status == 0 && i < sorter->idle.devices.count; i++)
        if (!swl_array_append(&finder->idle->devices, sorter->idle.devices.items[i]))
            status = swl_fail_memory(finder->error);
    swl_owners_free(&sorter->owners);
    free(sorter->happenings.items);
    free(sorter->idle.devices.items);
    free(sorter);
    return status;
}

static bool has_owners(const struct swl_summary *summary, const struct swl_usage *usage)
{
    for (size_t i = 0; i < summary->lanes.count; i++) {
        const struct swl_timeline_lane *lane = summary->lanes.items[i].lane;
        const struct swl_lane_usage *own = &usage->lanes[lane->index];
        bool has_company = lane->meta.role != SWL_HOST_THREAD && lane->device->lane_count > 1;
        if (own->launches)
            return true;
        for (size_t u = own->first_use; has_company && u < own->first_use + own->use_count; u++)
            if (usage->uses.items[u].activity == SWL_ACTIVITY_TRANSFER ||
                usage->uses.items[u].activity == SWL_ACTIVITY_COLLECTIVE)
                return true;
    }
    return summary->has_dispatches || summary->timeline->has_links;
}

static void resolve_transfers(struct swl_idle_parts *parts)
{
    bool mostly = parts->after_transfer_ns > parts->unexplained_ns;
    swl_add(mostly ? &parts->ns[SWL_OWNER_TRANSFER] : &parts->unexplained_ns,
            parts->after_transfer_ns);
    parts->after_transfer_ns = 0;
}

/* What is left of a lane's time, as before the device's first task or after its last, is
 * unexplained. */
static void add_lane(struct swl_device_use *device, struct swl_lane_idle *lane,
                     const struct swl_lane_summary *summary)
{
    int64_t rest_ns = summary->time.elapsed_ns - lane->occupied_ns;
    resolve_transfers(&lane->idle);
    resolve_transfers(&lane->back.idle);
    for (size_t owner = 0; owner < SWL_OWNERS; owner++) {
        rest_ns -= lane->idle.ns[owner] = SWL_MAX(SWL_MIN(lane->idle.ns[owner], rest_ns), 0);
        swl_add(&device->idle.ns[owner], lane->idle.ns[owner]);
    }
    lane->idle.unexplained_ns = SWL_MAX(rest_ns, 0);
    swl_add(&device->idle.unexplained_ns, lane->idle.unexplained_ns);
}

static void sum_up(const struct swl_summary *summary, struct swl_idle *idle)
{
    struct swl_device_use *device = idle->devices.items, *end = swl_array_end(&idle->devices);
    for (size_t i = 0; idle->devices.count && i < summary->lanes.count; i++) {
        const struct swl_timeline_lane *lane = summary->lanes.items[i].lane;
        while (device + 1 < end && device->device < lane->device)
            device++;
        if (device->device == lane->device && lane->meta.role == SWL_WORKER)
            add_lane(device, &idle->lanes[lane->index], &summary->lanes.items[i]);
    }
}

int swl_find_idle(struct swl_timeline *timeline, const struct swl_summary *summary,
                  const struct swl_usage *usage, const char *barrier, struct swl_idle *idle,
                  struct swl_error *error)
{
    struct finder finder = { summary, usage, barrier, idle, .error = error };
    struct swl_sharer sharer = { &finder, start_rank, join_rank, .whole_ranks = true };
    if (!has_owners(summary, usage))
        return 0;
    idle->lanes = calloc(timeline->lane_count + 1, sizeof *idle->lanes);
    finder.errors_ns = calloc(timeline->lane_count + 1, sizeof *finder.errors_ns);
    int rc = idle->lanes && finder.errors_ns ? 0 : swl_fail_memory(error);
    if (rc == 0)
        note_bounds(summary, finder.errors_ns);
    if (rc == 0 && (rc = swl_timeline_share(timeline, &sharer, error)) == 0)
        sum_up(summary, idle);
    free(finder.errors_ns);
    return rc;
}

void swl_idle_free(struct swl_idle *idle)
{
    free(idle->lanes);
    free(idle->devices.items);
}
