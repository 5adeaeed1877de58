#include "report/usage/owners.h"

#include "report/place.h"
#include "swl_region.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ENABLERS 65536 /* of each age */
#define KEEPS_UP 0.9        /* a stage's latency, over the period of the stage before */
#define PROMPT 10           /* a start follows a transfer promptly within one part in so many */

static void forget(struct swl_enablers *enablers)
{
    free(enablers->all.items);
    swl_map_free(&enablers->places);
    *enablers = (struct swl_enablers){ 0 };
}

static uint64_t scope_of(enum swl_happening_kind kind, uint8_t device)
{
    return kind == SWL_HAPPENING_OUTPUT ? kind : (uint64_t)device << 8 | kind;
}

static bool remember(struct swl_owners *owners, const struct swl_happening *happening,
                     const struct swl_enabler *enabler)
{
    if (owners->newer.all.count == MOST_ENABLERS) {
        forget(&owners->older);
        owners->older = owners->newer;
        owners->newer = (struct swl_enablers){ 0 };
    }
    struct swl_enabler *added = swl_array_push(&owners->newer.all);
    if (added)
        *added = *enabler;
    return added && swl_map_put(&owners->newer.places, scope_of(happening->kind, happening->device),
                                happening->id, (uint32_t)owners->newer.all.count - 1);
}

/* The latest of that kind for the happening's id, or NULL. */
static struct swl_enabler *recall(struct swl_owners *owners, enum swl_happening_kind kind,
                                  const struct swl_happening *happening)
{
    struct swl_enablers *ages[] = { &owners->newer, &owners->older };
    for (size_t i = 0; happening->has_id && i < SWL_COUNT(ages); i++) {
        uint32_t place =
            swl_map_get(&ages[i]->places, scope_of(kind, happening->device), happening->id);
        struct swl_enabler *found = place == SWL_MAP_NONE ? NULL : &ages[i]->all.items[place];
        if (found)
            return swl_comparable(found->track, happening->track) ? found : NULL;
    }
    return NULL;
}

static struct swl_lane_state *state_of(struct swl_owners *owners, const struct swl_track *track)
{
    return &owners->lanes[track->lane->index - owners->first_lane];
}

static void end_clock(struct swl_device_state *device)
{
    int64_t until_ns = device->unions[SWL_UNION_ALL].until_ns;
    if (device->clock && device->latest_ns != INT64_MIN) {
        swl_add(&device->time.extent_ns, until_ns - device->first_ns);
        swl_add(&device->time.served_ns, SWL_MAX(until_ns - device->since_ns, 0));
    }
}

/* An epoch that has no place on the axis counts from 0 again. */
static struct swl_device_state *device_of(struct swl_owners *owners,
                                          const struct swl_happening *happening)
{
    struct swl_device_state *device = &owners->devices[happening->device];
    const struct swl_track *track = happening->track;
    if (device->clock && (device->clock == track || swl_comparable(device->clock, track)))
        return device;
    end_clock(device);
    device->clock = track;
    device->since_ns = happening->begin_ns;
    device->latest_ns = INT64_MIN;
    device->arrival.track = NULL;
    for (size_t owner = 0; owner < SWL_OWNERS; owner++)
        device->until_ns[owner] = INT64_MIN;
    for (size_t i = 0; i < SWL_UNIONS; i++)
        device->unions[i].until_ns = INT64_MIN;
    return device;
}

static void widen(struct swl_union *sum, const struct swl_happening *task)
{
    if (task->end_ns > sum->until_ns) {
        swl_add(&sum->ns, task->end_ns - SWL_MAX(sum->until_ns, task->begin_ns));
        sum->until_ns = task->end_ns;
    }
}

static void add_to_unions(struct swl_device_state *device, const struct swl_happening *task)
{
    bool communicates = task->activity == SWL_ACTIVITY_COLLECTIVE;
    bool transfers = task->activity == SWL_ACTIVITY_TRANSFER;
    if (device->latest_ns == INT64_MIN)
        device->first_ns = task->begin_ns;
    device->time.out_of_order |= task->begin_ns < device->latest_ns;
    device->latest_ns = SWL_MAX(device->latest_ns, task->begin_ns);
    widen(&device->unions[SWL_UNION_ALL], task);
    widen(&device->unions[communicates ? SWL_UNION_COMMUNICATION
                          : transfers  ? SWL_UNION_TRANSFER
                                       : SWL_UNION_COMPUTE],
          task);
    if (!transfers)
        widen(&device->unions[SWL_UNION_COMPUTE_OR_COMMUNICATION], task);
    if (!communicates)
        widen(&device->unions[SWL_UNION_COMPUTE_OR_TRANSFER], task);
}

/* Until when it is sure that the enabler was not ready. */
static int64_t lacking_until(const struct swl_enabler *enabler, const struct swl_happening *task)
{
    if (!enabler || !enabler->track)
        return INT64_MIN;
    return enabler->ready_ns -
           swl_difference_bound_ns(enabler->track, enabler->error_ns, task->track, task->error_ns);
}

/* A stretch before a task, as its owners divide it. */
struct division {
    int64_t begin_ns[SWL_OWNERS];
    struct swl_idle_parts idle;
};

static struct division divide(int64_t now_ns, const int64_t until_ns[SWL_OWNERS],
                              const struct swl_enabler *arrival, int64_t start_ns)
{
    struct division parts = { 0 };
    now_ns = SWL_MIN(now_ns, start_ns);
    for (size_t owner = 0; owner < SWL_OWNERS; owner++) {
        parts.begin_ns[owner] = now_ns;
        now_ns = SWL_MAX(SWL_MIN(until_ns[owner], start_ns), now_ns);
        parts.idle.ns[owner] = now_ns - parts.begin_ns[owner];
    }
    int64_t in_flight_ns =
        arrival->track ? arrival->ready_ns - SWL_MAX(now_ns, arrival->begin_ns) : 0;
    if (in_flight_ns > 0 && arrival->ready_ns <= start_ns &&
        start_ns - arrival->ready_ns <= in_flight_ns / PROMPT)
        parts.idle.after_transfer_ns = in_flight_ns;
    parts.idle.unexplained_ns = start_ns - now_ns - parts.idle.after_transfer_ns;
    return parts;
}

static void note_longest(struct swl_device_use *time, const struct swl_track *track,
                         const struct division *parts)
{
    for (size_t owner = 0; owner < SWL_OWNERS; owner++) {
        struct swl_gap *longest = &time->longest[owner];
        int64_t ns =
            parts->idle.ns[owner] + (owner == SWL_OWNER_TRANSFER) * parts->idle.after_transfer_ns;
        if (ns > longest->end_ns - longest->begin_ns)
            *longest =
                (struct swl_gap){ track, parts->begin_ns[owner], parts->begin_ns[owner] + ns };
    }
}

/* Whether a stage has all along begun and ended promptly once the device had finished. */
static bool takes_turns(struct swl_device_state *device, size_t stage, int64_t begin_ns,
                        int64_t until_ns, int64_t next_ns)
{
    int64_t finished_ns = device->unions[SWL_UNION_COMPUTE].until_ns;
    bool prompt = finished_ns != INT64_MIN && begin_ns >= finished_ns &&
                  until_ns - finished_ns <= next_ns / PROMPT;
    ++*(prompt ? &device->turns[stage] : &device->free_runs[stage]);
    return device->turns[stage] > PROMPT * device->free_runs[stage];
}

/*
 * Launch, transfer and dispatch form a pipeline. A stage that passes each task on before the next
 * reaches it only adds latency, while the stage before sets the pace; unless that one waits for the
 * device. Where it is not clear which is so, the later stage's time is nobody's.
 */
static struct swl_idle_parts by_pace(struct swl_idle_parts idle, struct swl_device_state *device,
                                     const int64_t until_ns[SWL_OWNERS],
                                     const struct swl_enabler *launch)
{
    size_t before = SWL_OWNERS, setter = SWL_OWNERS;
    for (size_t owner = SWL_OWNER_HOST; owner < SWL_OWNERS; owner++) {
        if (until_ns[owner] == INT64_MIN)
            continue;
        bool keeps_up = before < SWL_OWNERS && device->until_ns[before] != INT64_MIN &&
                        (double)(until_ns[owner] - until_ns[before]) <
                            KEEPS_UP * (double)(until_ns[before] - device->until_ns[before]);
        int64_t begin_ns =
            launch && before == SWL_OWNER_HOST ? launch->begin_ns : device->arrival.begin_ns;
        if (keeps_up && !takes_turns(device, before, begin_ns, until_ns[before], idle.ns[owner])) {
            bool clear = until_ns[before] < device->unions[SWL_UNION_COMPUTE].until_ns ||
                         idle.ns[setter] >= idle.ns[owner];
            idle.ns[setter] += clear ? idle.ns[owner] : 0;
            idle.ns[owner] = 0;
        } else {
            setter = owner;
        }
        before = owner;
    }
    return idle;
}

/* Boyer and Moore's vote, by weight. */
static void add_work(struct swl_trace_back *back, const struct swl_happening *task)
{
    int64_t ns = task->activity == SWL_ACTIVITY_COLLECTIVE ? 0 : task->end_ns - task->begin_ns;
    swl_add(&back->work_ns, ns);
    back->tasks++;
    back->last_ns = ns;
    back->label_lead_ns += back->label == task->label ? ns : -ns;
    if (back->label_lead_ns < 0) {
        back->label = task->label;
        back->label_lead_ns = -back->label_lead_ns;
    }
}

/* A lane that idles beside a collective may well wait for its result, so that is an input. */
static void account_for_gap(struct swl_owners *owners, struct swl_device_state *device,
                            const struct swl_happening *task, const struct swl_enabler *launch)
{
    struct swl_lane_state *state = state_of(owners, task->track);
    struct swl_lane_idle *lane = &owners->idle->lanes[task->track->lane->index];
    bool linked = state->input_at_ns == task->begin_ns;
    const struct swl_enabler *input = linked && state->input.track ? &state->input : NULL;
    int64_t by_link_ns = lacking_until(linked ? &state->transfer : NULL, task);
    int64_t by_id_ns = lacking_until(recall(owners, SWL_HAPPENING_ARRIVAL, task), task);
    const int64_t until_ns[SWL_OWNERS] = {
        [SWL_OWNER_INPUT] = SWL_MAX(input ? input->ready_ns : INT64_MIN,
                                    device->unions[SWL_UNION_COMMUNICATION].until_ns),
        [SWL_OWNER_HOST] = lacking_until(launch, task),
        [SWL_OWNER_TRANSFER] = SWL_MAX(by_link_ns, by_id_ns),
        [SWL_OWNER_SCHEDULER] = lacking_until(recall(owners, SWL_HAPPENING_DISPATCH, task), task),
    };
    bool follows = state->track && swl_comparable(state->track, task->track);
    int64_t free_ns = follows ? lane->end_ns : device->since_ns;
    struct division parts = divide(free_ns, until_ns, &device->arrival, task->begin_ns);
    swl_add_idle(&lane->idle, &parts.idle);
    note_longest(&device->time, task->track, &parts);
    if (input && input->ready_ns >= free_ns) {
        lane->back = input->back;
        swl_add(&lane->back.linked_ns, input->back.last_ns);
        parts = divide(input->ready_ns, until_ns, &device->arrival, task->begin_ns);
    }
    parts.idle = by_pace(parts.idle, device, until_ns, launch);
    memcpy(device->until_ns, until_ns, sizeof until_ns);
    swl_add_idle(&lane->back.idle, &parts.idle);
    add_work(&lane->back, task);
    swl_add(&lane->occupied_ns, task->end_ns - task->begin_ns);
    lane->end_ns = SWL_MAX(task->end_ns, free_ns);
    state->track = task->track;
}

static bool start_task(struct swl_owners *owners, const struct swl_happening *task)
{
    struct swl_device_state *device = device_of(owners, task);
    struct swl_enabler *launch = recall(owners, SWL_HAPPENING_LAUNCH, task);
    if (!task->beside && task->track->lane->meta.role == SWL_WORKER)
        account_for_gap(owners, device, task, launch);
    add_to_unions(device, task);
    if (!launch || launch->taken)
        return true;
    launch->taken = true;
    return swl_distribution_add(&device->latencies, SWL_MAX(task->begin_ns - launch->begin_ns, 0));
}

static void take_input(struct swl_owners *owners, const struct swl_happening *happening)
{
    struct swl_lane_state *state = state_of(owners, happening->track);
    const struct swl_enabler *source = recall(owners, SWL_HAPPENING_OUTPUT, happening);
    if (state->input_at_ns != happening->at_ns)
        state->input.track = state->transfer.track = NULL;
    state->input_at_ns = happening->at_ns;
    struct swl_enabler *last = source && source->is_transfer ? &state->transfer : &state->input;
    if (source && (!last->track || source->ready_ns > last->ready_ns))
        *last = *source;
}

bool swl_owners_take(struct swl_owners *owners, const struct swl_happening *happening)
{
    if (happening->kind == SWL_HAPPENING_TASK)
        return start_task(owners, happening);
    if (happening->kind == SWL_HAPPENING_INPUT) {
        take_input(owners, happening);
        return true;
    }
    struct swl_enabler enabler = { happening->track, happening->begin_ns,
                                   happening->kind == SWL_HAPPENING_DISPATCH ? happening->begin_ns
                                                                             : happening->end_ns,
                                   happening->error_ns,
                                   .is_transfer = happening->activity == SWL_ACTIVITY_TRANSFER };
    if (happening->kind == SWL_HAPPENING_OUTPUT)
        enabler.back = owners->idle->lanes[happening->track->lane->index].back;
    else if (happening->kind == SWL_HAPPENING_ARRIVAL)
        device_of(owners, happening)->arrival = enabler;
    else if (!owners->devices[happening->device].clock)
        device_of(owners, happening);
    return !happening->has_id || remember(owners, happening, &enabler);
}

bool swl_owners_begin_rank(struct swl_owners *owners, const struct swl_timeline_rank *rank)
{
    size_t lanes = 0;
    for (size_t i = 0; i < rank->device_count; lanes += rank->devices[i++].lane_count)
        if (!lanes && rank->devices[i].lane_count)
            owners->first_lane = rank->devices[i].lanes->index;
    owners->rank = rank;
    owners->devices = calloc(rank->device_count + 1, sizeof *owners->devices);
    owners->lanes = calloc(lanes + 1, sizeof *owners->lanes);
    return owners->devices && owners->lanes;
}

static struct swl_overlap overlap_of(const struct swl_union *unions, enum swl_union_kind own,
                                     enum swl_union_kind either)
{
    return (struct swl_overlap){ unions[own].ns, unions[own].ns - (unions[either].ns -
                                                                   unions[SWL_UNION_COMPUTE].ns) };
}

static struct swl_device_use time_of(struct swl_device_state *device)
{
    end_clock(device);
    struct swl_device_use time = device->time;
    time.busy_ns = device->unions[SWL_UNION_ALL].ns;
    time.communication =
        overlap_of(device->unions, SWL_UNION_COMMUNICATION, SWL_UNION_COMPUTE_OR_COMMUNICATION);
    time.transfer = overlap_of(device->unions, SWL_UNION_TRANSFER, SWL_UNION_COMPUTE_OR_TRANSFER);
    time.launches = device->latencies.count;
    time.latency_median_ns = swl_distribution_percentile(&device->latencies, 50);
    time.latency_p99_ns = swl_distribution_percentile(&device->latencies, 99);
    time.latency_max_ns = device->latencies.most_ns;
    return time;
}

bool swl_owners_end_rank(struct swl_owners *owners)
{
    bool fine = swl_array_reserve(&owners->idle->devices,
                                  owners->idle->devices.count + owners->rank->device_count);
    for (size_t i = 0; fine && i < owners->rank->device_count; i++) {
        owners->devices[i].time.device = &owners->rank->devices[i];
        if (owners->devices[i].unions[SWL_UNION_ALL].ns)
            owners->idle->devices.items[owners->idle->devices.count++] =
                time_of(&owners->devices[i]);
    }
    swl_owners_free(owners);
    return fine;
}

void swl_owners_free(struct swl_owners *owners)
{
    for (size_t i = 0; owners->devices && i < owners->rank->device_count; i++)
        swl_distribution_free(&owners->devices[i].latencies);
    free(owners->devices);
    free(owners->lanes);
    forget(&owners->newer);
    forget(&owners->older);
    *owners = (struct swl_owners){ .idle = owners->idle };
}
