/*
 * Shows where a running kernel's blocks stand still. Each gets a lane with no markers, whose header
 * names its innermost span as a begin that the capture lacks. Unlike a marker, that can be taken
 * back when the block moves on and its slot tells the whole story.
 */
#include "base/host_clock.h"
#include "gpu/state.h"

#include <xxhash.h>

#define STILL_NS 500000000

struct watch {
    uint64_t words[SWL_GPU_WATCH_BYTES / 8];
};

/* False if no block is in that slot now. */
static bool read_watch(const struct swl_gpu_store *store, size_t slot, struct watch *watch)
{
    const uint64_t *words = (const uint64_t *)store->watch.host + slot * SWL_COUNT(watch->words);
    uint32_t mode = (uint32_t)__atomic_load_n(&words[1], __ATOMIC_RELAXED);
    if (mode != SWL_GPU_DROPS && mode != SWL_GPU_WRAPS)
        return false;
    for (size_t i = 0; i < SWL_COUNT(watch->words); i++)
        watch->words[i] = __atomic_load_n(&words[i], __ATOMIC_RELAXED);
    return (uint32_t)watch->words[1] == mode;
}

static void name_innermost(const struct watch *watch, const struct swl_gpu_outer *outer,
                           struct swl_markers_header *header)
{
    struct swl_gpu_record record;
    uint64_t opened_ticks = watch->words[0];
    header->dropped_name = outer->kernel_name;
    header->dropped_has_task = true;
    header->dropped_task = outer->launch_id;
    header->dropped_ticks = opened_ticks;
    for (size_t depth = 0; depth + 1 < SWL_GPU_WATCH_DEPTH; depth++) {
        if (!swl_gpu_record_read(&watch->words[4 + 2 * depth], opened_ticks, &record) ||
            record.kind > SWL_GPU_BEGIN_TASK)
            return;
        uint32_t name = swl_gpu_list_name(outer->list, record.name);
        if (name == SWL_GPU_NAME_OFF)
            continue;
        header->dropped_name = name;
        header->dropped_has_task = record.kind == SWL_GPU_BEGIN_TASK;
        header->dropped_task = header->dropped_has_task ? record.value : 0;
        header->dropped_ticks = opened_ticks + record.age_ticks;
    }
}

static bool show(struct swl_gpu *gpu, const struct swl_gpu_launch *launch, size_t slot,
                 const struct watch *watch, struct swl_gpu_sighting *sighting)
{
    struct swl_gpu_outer outer = swl_gpu_spans_outer(gpu, launch);
    char group[24] = "";
    if (gpu->spare_watch_lanes.count)
        sighting->lane = gpu->spare_watch_lanes.items[--gpu->spare_watch_lanes.count];
    else if (!swl_array_reserve(&gpu->spare_watch_lanes, gpu->device.lanes.count + 1) ||
             !swl_gpu_device_add_lane(&gpu->device, &sighting->lane))
        return false;
    struct swl_gpu_lane_state *lane = sighting->lane;
    if (!lane)
        return true;
    if (launch->shape.groups > 1)
        snprintf(group, sizeof group, " group %zu", slot % launch->shape.groups);
    snprintf(lane->name, sizeof lane->name, "block %u%s on SM %u", (uint32_t)watch->words[2], group,
             (uint32_t)(watch->words[1] >> 32));
    lane->name_written = false;
    struct swl_markers_header *header = &lane->stream.header;
    name_innermost(watch, &outer, header);
    header->dropped_open = 1;
    header->flags |= SWL_LANE_OPEN;
    header->first_ticks = header->last_ticks = header->dropped_ticks;
    header->drained_ns = sighting->since.ns;
    lane->stream.changed = true;
    return true;
}

static void take_back(struct swl_gpu *gpu, struct swl_gpu_sighting *sighting)
{
    struct swl_gpu_lane_state *lane = sighting->lane;
    *sighting = (struct swl_gpu_sighting){ 0 };
    if (!lane)
        return;
    lane->stream.header.dropped_open = 0;
    lane->stream.header.dropped_name = SWL_NO_NAME;
    lane->stream.header.flags &= (uint16_t)~SWL_LANE_OPEN;
    lane->stream.changed = true;
    gpu->spare_watch_lanes.items[gpu->spare_watch_lanes.count++] = lane;
}

/* The `last` look shows every running block, since its slot will never be read. */
bool swl_gpu_watch_look(struct swl_gpu *gpu, const struct swl_gpu_launch *launch, bool last)
{
    struct swl_gpu_store *store = launch->watched;
    size_t slots = swl_gpu_slot_count(&launch->shape);
    if (!swl_array_reserve(&store->sightings, slots))
        return false;
    store->sightings.count = SWL_MAX(store->sightings.count, slots);
    for (size_t i = 0; i < slots; i++) {
        struct swl_gpu_sighting *sighting = &store->sightings.items[i];
        struct watch watch;
        uint64_t hash = read_watch(store, i, &watch) ? XXH3_64bits(&watch, sizeof watch) | 1 : 0;
        if (hash != sighting->hash) {
            take_back(gpu, sighting);
            *sighting = (struct swl_gpu_sighting){ .hash = hash, .since = swl_host_now() };
        }
        if (hash && !sighting->lane && (last || gpu->watched.ns - sighting->since.ns >= STILL_NS) &&
            !show(gpu, launch, i, &watch, sighting))
            return false;
    }
    return true;
}

void swl_gpu_watch_forget(struct swl_gpu *gpu, struct swl_gpu_store *store)
{
    for (size_t i = 0; i < store->sightings.count; i++)
        take_back(gpu, &store->sightings.items[i]);
    store->sightings.count = 0;
}
