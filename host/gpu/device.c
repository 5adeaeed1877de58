#include "gpu/device.h"

#include <stdlib.h>

#define CHUNK_BYTES (64u << 10)
#define PENDING_BYTES (8u << 20) /* over all lanes */

bool swl_gpu_device_add_lane(struct swl_gpu_device *device, struct swl_gpu_lane_state **lane)
{
    *lane = NULL;
    if (device->lanes.count == SWL_MAX_LANES)
        return true;
    if (!swl_array_reserve(&device->lanes, device->lanes.count + 1) ||
        !(*lane = calloc(1, sizeof **lane)))
        return false;
    struct swl_markers_header *header = &(*lane)->stream.header;
    swl_stream_begin_epoch(&(*lane)->stream, 0);
    header->device = device->meta.device;
    header->lane = (uint32_t)device->lanes.count;
    header->launch = 1;
    header->flags = SWL_LANE_OPEN;
    device->lanes.items[device->lanes.count++] = *lane;
    return true;
}

/* NULL when memory is out. */
static struct swl_gpu_place *add_place(struct swl_gpu_device *device, uint64_t key)
{
    uint32_t number = (uint32_t)device->places.count;
    return swl_array_reserve(&device->places, number + 1) &&
                   swl_map_put(&device->place_numbers, key, 0, number)
               ? &device->places.items[device->places.count++]
               : NULL;
}

bool swl_gpu_device_take_lane(struct swl_gpu_device *device, uint64_t key, uint64_t begin_ticks,
                              uint64_t end_ticks, struct swl_gpu_lane_state **lane, size_t *level)
{
    uint32_t number = swl_map_get(&device->place_numbers, key, 0);
    *lane = NULL;
    if (number == SWL_MAP_NONE && device->lanes.count == SWL_MAX_LANES)
        return true;
    struct swl_gpu_place *place =
        number == SWL_MAP_NONE ? add_place(device, key) : &device->places.items[number];
    if (!place)
        return false;
    size_t at = 0;
    while (at < place->stack.count && place->stack.items[at].free_from_ticks > begin_ticks)
        at++;
    *level = at;
    if (at < place->stack.count)
        *lane = device->lanes.items[place->stack.items[at].lane];
    else if (at < SWL_GPU_MAX_STACKED &&
             !(swl_array_reserve(&place->stack, at + 1) && swl_gpu_device_add_lane(device, lane)))
        return false;
    if (*lane) {
        place->stack.items[at] = (struct swl_gpu_stacked){ end_ticks, (*lane)->stream.header.lane };
        place->stack.count = SWL_MAX(place->stack.count, at + 1);
    }
    return true;
}

static int write_lane_name(const struct swl_gpu_device *device, struct swl_gpu_lane_state *lane,
                           struct swl_writer *writer, struct swl_error *error)
{
    struct swl_lane_meta meta = { .device = device->meta.device,
                                  .lane = lane->stream.header.lane,
                                  .name = lane->name,
                                  .role = device->meta.host_clock ? SWL_HOST_THREAD : SWL_WORKER };
    lane->name_written = true;
    return swl_writer_meta(writer, swl_lane_meta_json(&meta), error);
}

int swl_gpu_device_write_lane(struct swl_gpu_device *device, struct swl_gpu_lane_state *lane,
                              bool all, struct swl_writer *writer, struct swl_error *error)
{
    size_t enough = SWL_MIN(PENDING_BYTES / device->lanes.count, CHUNK_BYTES);
    if (!all && swl_stream_pending_bytes(&lane->stream) < enough)
        return 0;
    int rc = swl_gpu_names_write(&device->names, device->meta.device, writer, error);
    if (rc == 0 && !lane->name_written)
        rc = write_lane_name(device, lane, writer, error);
    return rc < 0 ? rc : swl_stream_write(&lane->stream, writer, error);
}

static int write_epoch(struct swl_gpu_device *device, struct swl_writer *writer,
                       struct swl_error *error)
{
    device->epoch.device = device->meta.device;
    device->epoch.instance = device->instance;
    device->epoch_changed = false;
    return swl_writer_meta(writer, swl_epoch_meta_json(&device->epoch), error);
}

int swl_gpu_device_introduce(struct swl_gpu_device *device, struct swl_writer *writer,
                             struct swl_error *error)
{
    device->names.written = 0;
    for (size_t i = 0; i < device->lanes.count; i++) {
        struct swl_gpu_lane_state *lane = device->lanes.items[i];
        lane->name_written = false;
        lane->stream.changed |= lane->stream.header.dropped_open != 0;
    }
    int rc = swl_writer_meta(writer, swl_device_meta_json(&device->meta), error);
    return rc < 0 ? rc : write_epoch(device, writer, error);
}

int swl_gpu_device_flush(struct swl_gpu_device *device, struct swl_writer *writer,
                         struct swl_error *error)
{
    int rc = device->epoch_changed ? write_epoch(device, writer, error) : 0;
    for (size_t i = 0; rc == 0 && i < device->lanes.count; i++) {
        struct swl_gpu_lane_state *lane = device->lanes.items[i];
        if (lane->stream.changed || swl_stream_pending_bytes(&lane->stream))
            rc = swl_gpu_device_write_lane(device, lane, true, writer, error);
    }
    return rc;
}

void swl_gpu_device_close_lanes(struct swl_gpu_device *device)
{
    for (size_t i = 0; i < device->lanes.count; i++) {
        struct swl_stream *stream = &device->lanes.items[i]->stream;
        if (stream->header.dropped_open)
            continue;
        stream->header.flags &= (uint16_t)~SWL_LANE_OPEN;
        stream->changed = true;
    }
}

void swl_gpu_device_free(struct swl_gpu_device *device)
{
    for (size_t i = 0; i < device->lanes.count; i++) {
        swl_stream_free(&device->lanes.items[i]->stream);
        free(device->lanes.items[i]);
    }
    for (size_t i = 0; i < device->places.count; i++)
        free(device->places.items[i].stack.items);
    free(device->lanes.items);
    free(device->places.items);
    swl_map_free(&device->place_numbers);
    swl_gpu_names_free(&device->names);
}
