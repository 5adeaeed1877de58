/*
 * A GPU with no driver, for a caller that owns the buffers, as Python owns its tensors. Launches
 * begin and end as usual, and their buffers have a shape but no memory. Any thread may call these.
 */
#ifndef SWL_GPU_COLLECT_H
#define SWL_GPU_COLLECT_H

#include "clock/time.h"
#include "swimlane_gpu.h"

/* Like swl_gpu_add(), but the recorder needs no thread. `hz` is 0 if unknown. */
int swl_gpu_add_driverless(struct swl_recorder *recorder, const char *name, uint64_t hz,
                           struct swl_gpu **gpu, struct swl_error *error);

/* Once, after the launch's end and its kernel's. Copies `data`, which has the buffer's shape. */
int swl_gpu_collect(struct swl_gpu *gpu, struct swl_gpu_buffer *buffer, const void *data,
                    size_t bytes, struct swl_error *error);

/* A reading of the kernels' clock, and its step if that was measured. */
int swl_gpu_tell_clock(struct swl_gpu *gpu, const struct swl_fact *fact, uint32_t step_ticks,
                       struct swl_error *error);

#endif
