/* Follows each launch from its beginning to the capture, on the recorder's thread. */
#ifndef SWL_GPU_QUEUE_H
#define SWL_GPU_QUEUE_H

#include "gpu/state.h"

/* Does what can be done without waiting for a kernel. Returns how many launches it completed. */
int swl_gpu_queue_poll(struct swl_gpu *gpu, struct swl_writer *writer, struct swl_error *error);

/* Whether any launch has ended and is yet to be copied. */
bool swl_gpu_queue_has_work(const struct swl_gpu *gpu);

/* Shows where the watched among the pending launches stand, and counts them all as untraced. */
int swl_gpu_queue_give_up(struct swl_gpu *gpu, struct swl_error *error);

#endif
