/* Puts a launch in the capture: its host span, and each of its slots on a lane of its SM. */
#include "base/order.h"
#include "gpu/state.h"

#define CATEGORY "gpu"

static void count_untraced(struct swl_gpu *gpu, uint64_t groups)
{
    struct swl_epoch_meta *epoch = &gpu->device.epoch;
    epoch->untraced_blocks += groups;
    epoch->untraced = (uint32_t)SWL_MIN(epoch->untraced_blocks, UINT32_MAX);
    gpu->device.epoch_changed |= groups != 0;
}

void swl_gpu_spans_untraced(struct swl_gpu *gpu, const struct swl_gpu_launch *launch)
{
    count_untraced(gpu, launch->blocks * launch->shape.groups);
}

struct swl_gpu_outer swl_gpu_spans_outer(struct swl_gpu *gpu, const struct swl_gpu_launch *launch)
{
    struct swl_gpu_names *names = &gpu->device.names;
    struct swl_gpu_outer outer = { .launch_id = launch->id };
    outer.block_name = swl_gpu_names_get(names, CATEGORY, "block");
    outer.kernel_name = swl_gpu_names_get(names, CATEGORY, launch->name);
    outer.list = swl_gpu_names_list(names, launch->names, gpu->feed.categories);
    return outer;
}

/* "SM 3" for the first lane of a stack, then "SM 3.1". */
static void name_lane(struct swl_gpu_lane_state *lane, const char *kind, uint32_t number,
                      size_t level, int64_t group)
{
    if (*lane->name)
        return;
    int length = sprintf(lane->name, "%s %u", kind, number);
    if (level)
        length += sprintf(lane->name + length, ".%zu", level);
    if (group >= 0)
        sprintf(lane->name + length, " group %u", (unsigned)group);
}

int swl_gpu_spans_of_host(struct swl_gpu *gpu, struct swl_gpu_launch *launch,
                          struct swl_writer *writer, struct swl_error *error)
{
    struct swl_gpu_names *names = &gpu->host.names;
    struct swl_gpu_lane_state *lane;
    uint64_t began = (uint64_t)launch->began.ns, ended = (uint64_t)launch->ended.ns;
    char text[1024];
    size_t level;
    launch->host_span_written = true;
    if (!swl_gpu_device_take_lane(&gpu->host, (uint32_t)launch->thread, began, ended, &lane,
                                  &level))
        return swl_fail_memory(error);
    gpu->faults.laneless += !lane;
    if (!lane)
        return 0;
    name_lane(lane, "thread", (uint32_t)launch->thread, level, -1);
    snprintf(text, sizeof text, "launch %s", launch->name);
    uint16_t id_name = swl_gpu_names_get(names, CATEGORY, "launch");
    uint16_t device_name = swl_gpu_names_get(names, CATEGORY, "device");
    uint16_t name = swl_gpu_names_get(names, CATEGORY, text);
    const struct swl_entry entries[] = {
        { SWL_ENTRY_BEGIN, name, .ticks = began },
        { SWL_ENTRY_ARG, id_name, .values = { launch->id, name } },
        { SWL_ENTRY_ARG, device_name, .values = { gpu->feed.device, name } },
        { SWL_ENTRY_END, name, .ticks = ended },
    };
    for (size_t i = 0; i < SWL_COUNT(entries); i++)
        if (!swl_stream_add(&lane->stream, &entries[i]))
            return swl_fail_memory(error);
    gpu->feed.kept += 2;
    lane->stream.header.drained_ns = launch->ended.ns;
    return swl_gpu_device_write_lane(&gpu->host, lane, false, writer, error);
}

static int by_place_and_time(const void *left, const void *right)
{
    const struct swl_gpu_slot *one = left, *other = right;
    int order = SWL_ORDER(one->sm, other->sm);
    order = order ? order : SWL_ORDER(one->begin_ticks, other->begin_ticks);
    order = order ? order : SWL_ORDER(one->end_ticks, other->end_ticks);
    return order ? order : SWL_ORDER(one->records, other->records);
}

static bool gather_slots(struct swl_gpu *gpu, const struct swl_gpu_shape *shape, const char *buffer)
{
    gpu->slots.count = 0;
    for (size_t i = 0; i < swl_gpu_slot_count(shape); i++) {
        if (!swl_array_reserve(&gpu->slots, gpu->slots.count + 1))
            return false;
        enum swl_gpu_slot_state state =
            swl_gpu_slot_inspect(buffer, shape, i, &gpu->slots.items[gpu->slots.count]);
        gpu->slots.count += state == SWL_GPU_SLOT_USED;
        gpu->faults.corrupt += state == SWL_GPU_SLOT_CORRUPT;
    }
    swl_array_sort(&gpu->slots, by_place_and_time);
    return true;
}

static int play_slot(struct swl_gpu *gpu, const struct swl_gpu_launch *launch,
                     const struct swl_gpu_slot *slot, const struct swl_gpu_outer *outer,
                     struct swl_writer *writer, struct swl_error *error)
{
    /* Groups of one block often do different work, so each has lanes of its own. */
    int64_t group = slot->groups > 1 ? (int64_t)slot->group : -1;
    struct swl_gpu_lane_state *lane;
    size_t level;
    if (!swl_gpu_device_take_lane(&gpu->device, slot->sm | (uint64_t)(group + 1) << 32,
                                  slot->begin_ticks, slot->end_ticks, &lane, &level))
        return swl_fail_memory(error);
    if (!lane) {
        gpu->faults.laneless++;
        count_untraced(gpu, 1);
        return 0;
    }
    name_lane(lane, "SM", slot->sm, level, group);
    struct swl_markers_header *header = &lane->stream.header;
    uint64_t kept = header->kept, lost = header->lost;
    if (!swl_gpu_slot_play(slot, outer, &lane->stream))
        return swl_fail_memory(error);
    header->drained_ns = launch->done.ns;
    gpu->feed.kept += header->kept - kept;
    gpu->feed.lost += header->lost - lost;
    gpu->feed.inexact |= slot->uncounted;
    gpu->faults.corrupt += slot->damaged;
    gpu->faults.unclosed += !slot->closed;
    gpu->faults.overflowed += !slot->damaged && (slot->lost_before || slot->lost_after);
    return swl_gpu_device_write_lane(&gpu->device, lane, false, writer, error);
}

/* The kernel ran after its launch began and before it was seen to be done. */
static bool offer_order(struct swl_gpu *gpu, const struct swl_gpu_launch *launch)
{
    struct swl_fact first = {
        { UINT64_MAX }, launch->began, { SWL_HOST_FOREVER }, SWL_FACT_PASSIVE
    };
    struct swl_fact last = { { 0 }, { SWL_HOST_NEVER }, launch->done, SWL_FACT_PASSIVE };
    for (size_t i = 0; i < gpu->slots.count; i++) {
        first.at.ticks = SWL_MIN(first.at.ticks, gpu->slots.items[i].begin_ticks);
        last.at.ticks = SWL_MAX(last.at.ticks, gpu->slots.items[i].end_ticks);
    }
    return swl_gpu_clock_offer(gpu, first) && swl_gpu_clock_offer(gpu, last);
}

int swl_gpu_spans_of_buffer(struct swl_gpu *gpu, const struct swl_gpu_launch *launch,
                            const char *buffer, struct swl_writer *writer, struct swl_error *error)
{
    uint64_t corrupt = gpu->faults.corrupt;
    if (!gather_slots(gpu, &launch->shape, buffer))
        return swl_fail_memory(error);
    if (!gpu->slots.count) {
        gpu->faults.silent += corrupt == gpu->faults.corrupt;
        swl_gpu_spans_untraced(gpu, launch);
        return 0;
    }
    /* The kernel's word on the size of its grid is better than the caller's. */
    const struct swl_gpu_slot *any = gpu->slots.items;
    uint64_t groups = (uint64_t)any->blocks * any->groups;
    gpu->faults.misdeclared += any->blocks > launch->blocks || any->groups > launch->shape.groups;
    count_untraced(gpu, groups - SWL_MIN(groups, gpu->slots.count));
    struct swl_gpu_outer outer = swl_gpu_spans_outer(gpu, launch);
    int rc = offer_order(gpu, launch) ? 0 : swl_fail_memory(error);
    for (size_t i = 0; rc == 0 && i < gpu->slots.count; i++)
        rc = play_slot(gpu, launch, &gpu->slots.items[i], &outer, writer, error);
    return rc;
}
