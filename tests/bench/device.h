/* The workload's lanes of the real collector in this process's memory, and the real recorder. */
#ifndef SWL_BENCH_DEVICE_H
#define SWL_BENCH_DEVICE_H

#include "kernels.h"
#include "record/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef DEVICE_LANES
#define DEVICE_LANES LANES
#endif

struct device {
    _Alignas(128) struct swl_lane lanes[DEVICE_LANES];
    _Alignas(128) void *region;
    size_t cores; /* for the recorder */
    struct swl_recording *recording;
    struct swl_error error;
};

static inline void must(struct device *device, int rc)
{
    if (rc < 0) {
        fprintf(stderr, "failed with %d: %s\n", rc, device->error.message);
        exit(1);
    }
}

static inline void device_start(struct device *device, uint32_t ring_bytes, uint32_t mode,
                                const char *path)
{
    struct swl_recording_options options = { .path = path ? path : "/dev/null",
                                             .force = true,
                                             .cores = device->cores,
                                             .meta = { .rank = -1, .world_size = -1 } };
    struct swl_layout layout = { .lanes = DEVICE_LANES, .ring_bytes = ring_bytes };
    struct swl_transport *transport = NULL;
    struct swl_error *error = &device->error;
    size_t bytes = (size_t)DEVICE_LANES * ring_bytes + 32768;
    if (!(device->region = aligned_alloc(4096, bytes)))
        abort();
    memset(device->region, 0, bytes);
    must(device, swl_region_format(device->region, bytes, &layout));
    must(device, swl_device_start(device->region, &(struct swl_counter){ 0 }));
    must(device, swl_names_publish(device->region, 0, names));
    must(device, swl_recording_open(&options, &device->recording, error));
    must(device, swl_transport_memory("bench", device->region, bytes, false, &transport, error));
    must(device,
         swl_recording_add(device->recording, transport, &(struct swl_source_options){ 0 }, error));
    must(device, swl_recording_start(device->recording, error));
    for (uint32_t i = 0; i < DEVICE_LANES; i++)
        must(device, swl_lane_open(&device->lanes[i], device->region, i, 0, mode, "lane"));
}

/* Returns how long the runner may rest. */
static inline int64_t device_drain(struct device *device)
{
    int64_t rest_ns = 0;
    must(device, swl_recording_poll(device->recording, &rest_ns, &device->error));
    return rest_ns;
}

static inline struct swl_recording_progress device_stop(struct device *device)
{
    struct swl_recording_progress progress;
    for (uint32_t i = 0; i < DEVICE_LANES; i++)
        swl_lane_close(&device->lanes[i]);
    swl_device_finish(device->region);
    must(device, swl_recording_finish(device->recording, "finished", -1, &device->error));
    swl_recording_progress(device->recording, &progress);
    swl_recording_close(device->recording);
    free(device->region);
    return progress;
}

#endif
