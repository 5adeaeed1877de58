/*
 * The host's side of swl_gpu.h. Add each GPU to a recorder with the helper for its runtime
 * (swimlane_cuda.h, swimlane_hip.h, swimlane_opencl.h), start the recorder, and wrap each launch:
 *
 *   swl_gpu_launch_begin(gpu, &kernel, stream, &buffer, &error);
 *   multiply<<<grid, threads, 0, stream>>>(a, b, c, buffer);
 *   swl_gpu_launch_end(gpu, &buffer, &error);
 *
 * Any thread may launch. With a NULL `gpu`, and after any failure, the buffer traces nothing, so
 * the kernel can be launched all the same. Wait for the kernels before swl_recorder_stop().
 */
#ifndef SWIMLANE_GPU_H
#define SWIMLANE_GPU_H

#include "swimlane.h"
#include "swl_gpu.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One GPU of a recorder, which owns it. It lasts until swl_recorder_close(). */
struct swl_gpu;

struct swl_gpu_options {
    size_t size;
    const char *name;        /* for messages and reports; default the runtime's */
    uint64_t pool_bytes;     /* device memory for launches that await their copy; default 256 MiB */
    int64_t clock_period_ns; /* between clock kernels, while there are launches; default 50 ms */
};

#define SWL_GPU_WATCHED 1u /* give the buffer a watch, for a kernel built with SWL_GPU_WATCH */

/* How a launch is traced. */
struct swl_gpu_kernel {
    size_t size;
    const char *name;                   /* of each block's outermost span; default "kernel" */
    const struct swl_name_entry *names; /* the kernel's list; it must last until the stop */
    uint64_t blocks;                    /* of the whole grid */
    uint32_t groups;                    /* that open a lane in each block; default 1 */
    uint32_t markers;                   /* that a group's slot holds; default 256 */
    uint64_t buffer_bytes;              /* a grid that needs more is sampled; default 32 MiB */
    uint64_t flags;                     /* SWL_GPU_WATCHED */
};

/*
 * Begins the launch's host span, and gives a buffer for one kernel on `stream`: a cudaStream_t, a
 * hipStream_t or an in-order cl_command_queue. With the pool used up, the launch goes untraced and
 * is counted; under SWL_RECORDER_BLOCK this waits instead.
 */
SWL_API int swl_gpu_launch_begin(struct swl_gpu *gpu, const struct swl_gpu_kernel *kernel,
                                 void *stream, struct swl_gpu_buffer *buffer,
                                 struct swl_error *error);

/* Ends the host span. The recorder's thread copies the buffer once the stream has got so far. */
SWL_API int swl_gpu_launch_end(struct swl_gpu *gpu, struct swl_gpu_buffer *buffer,
                               struct swl_error *error);

/*
 * Gives a buffer that lasts as long as `gpu`, for a kernel in a graph. Call it before the graph's
 * capture. Put swl_gpu_replay_begin() before each replay, and swl_gpu_launch_end() after it.
 */
SWL_API int swl_gpu_keep(struct swl_gpu *gpu, const struct swl_gpu_kernel *kernel,
                         struct swl_gpu_buffer *buffer, struct swl_error *error);
SWL_API int swl_gpu_replay_begin(struct swl_gpu *gpu, const struct swl_gpu_buffer *buffer,
                                 void *stream, struct swl_error *error);

/* The rest is for whoever writes a helper. */

/* Only the library makes one, so later releases may append to it. */
struct swl_gpu_memory {
    size_t bytes; /* the library sets this, and the driver the others */
    void *device; /* what a kernel is given */
    void *host;   /* where the host sees it, if it is mapped */
    void *event;
};

/*
 * A runtime's calls. Each returns NULL, or a text that says why it failed. Any thread may make
 * them, and only `release` and `close` may wait for a kernel.
 */
struct swl_gpu_driver {
    size_t size;
    void *context;
    void *side_stream; /* on which nothing of the program's runs */
    uint64_t hz;       /* of the kernels' clock; default unknown, and measured */
    const char *(*allocate)(void *context, struct swl_gpu_memory *memory, bool mapped);
    void (*release)(void *context, struct swl_gpu_memory *memory); /* also a half-made one */
    /* These three enqueue. Only `to` may be mapped. */
    const char *(*clear)(void *context, struct swl_gpu_memory *memory, size_t bytes, void *stream);
    const char *(*copy)(void *context, struct swl_gpu_memory *to, struct swl_gpu_memory *from,
                        size_t bytes, void *stream);
    const char *(*mark)(void *context, struct swl_gpu_memory *memory, void *stream);
    /* Whether the stream has passed that memory's latest mark. */
    const char *(*passed)(void *context, struct swl_gpu_memory *memory, bool *passed);
    /* Enqueues one thread that runs swl_gpu_answer_(). */
    const char *(*ask_clock)(void *context, struct swl_gpu_memory *mailbox, void *stream);
    void (*close)(void *context);
};

/* Whether the caller is a recorder's thread, and none of the program's. */
SWL_API bool swl_gpu_on_recorder_thread(void);

/*
 * Adds a GPU to a recorder that has SWL_RECORDER_THREAD, before its start, and measures its clock's
 * step. It takes over the driver's context, also on failure. `options` may be NULL.
 */
SWL_API int swl_gpu_add(struct swl_recorder *recorder, const struct swl_gpu_driver *driver,
                        const char *name, const struct swl_gpu_options *options,
                        struct swl_gpu **gpu, struct swl_error *error);

#ifdef __cplusplus
}
#endif

#endif
