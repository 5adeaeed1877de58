/*
 * A device of the capture whose lanes are made as they are needed. A lane's spans cannot overlap,
 * while an SM runs several blocks at once. So a place, such as an SM, has a stack of lanes, and a
 * block takes the first that is free.
 */
#ifndef SWL_GPU_DEVICE_H
#define SWL_GPU_DEVICE_H

#include "gpu/names.h"
#include "spans/stream.h"

#define SWL_GPU_MAX_STACKED 2048u

struct swl_gpu_lane_state {
    struct swl_stream stream;
    char name[96];
    bool name_written;
};

struct swl_gpu_stacked {
    uint64_t free_from_ticks;
    uint32_t lane;
};

struct swl_gpu_place {
    SWL_ARRAY(struct swl_gpu_stacked) stack;
};

struct swl_gpu_device {
    struct swl_device_meta meta;
    struct swl_epoch_meta epoch;
    bool epoch_changed;
    char instance[40];
    struct swl_gpu_names names;
    SWL_ARRAY(struct swl_gpu_lane_state *) lanes;
    SWL_ARRAY(struct swl_gpu_place) places;
    struct swl_map place_numbers;
};

/* Sets `*lane` to a new lane with no name yet, or to NULL past the limit. False: no memory. */
bool swl_gpu_device_add_lane(struct swl_gpu_device *device, struct swl_gpu_lane_state **lane);

/*
 * Likewise gives the first lane of that place that is free from `begin_ticks`, and holds it until
 * `end_ticks`. `level` receives its height in the stack.
 */
bool swl_gpu_device_take_lane(struct swl_gpu_device *device, uint64_t place, uint64_t begin_ticks,
                              uint64_t end_ticks, struct swl_gpu_lane_state **lane, size_t *level);

/* Writes the lane's entries if they have become many, or with `all` if there is anything to say. */
int swl_gpu_device_write_lane(struct swl_gpu_device *device, struct swl_gpu_lane_state *lane,
                              bool all, struct swl_writer *writer, struct swl_error *error);

int swl_gpu_device_introduce(struct swl_gpu_device *device, struct swl_writer *writer,
                             struct swl_error *error);
int swl_gpu_device_flush(struct swl_gpu_device *device, struct swl_writer *writer,
                         struct swl_error *error);

/* Closes the lanes that show no hang, for the next flush. */
void swl_gpu_device_close_lanes(struct swl_gpu_device *device);

void swl_gpu_device_free(struct swl_gpu_device *device);

#endif
