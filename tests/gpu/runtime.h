/* What scenarios.c needs of a runtime. on_opencl.c and on_cuda.cu each provide it. Failures exit.
 */
#ifndef TESTS_GPU_RUNTIME_H
#define TESTS_GPU_RUNTIME_H

#include "swimlane_gpu.h"

#define EXIT_NO_GPU 77

enum kernel {
    MULTIPLY,
    WORK_QUEUE,
    SPIN,
    HANG,
};

struct call {
    enum kernel kernel;
    unsigned blocks[2], threads[2];
    void *memories[3]; /* its arguments: these, then the numbers, then the buffer */
    unsigned numbers[4];
};

#ifdef __cplusplus
extern "C" {
#endif

/* Returns how many devices there are. */
unsigned runtime_start(void);
int runtime_add(struct swl_recorder *recorder, unsigned device,
                const struct swl_gpu_options *options, struct swl_gpu **gpu,
                struct swl_error *error);
void *runtime_stream(unsigned device);

/* Zeroed memory that kernels get as the result, and the host sees at `*host`. */
void *runtime_memory(size_t bytes, void **host);

/* The result is for runtime_timed_ns(), or NULL unless `timed`. */
void *runtime_launch(void *stream, const struct call *call, const struct swl_gpu_buffer *buffer,
                     bool timed);
uint64_t runtime_timed_ns(void *timing);

/* A launch with its arguments fixed: a graph, where the runtime has them. */
void *runtime_graph(void *stream, const struct call *call, const struct swl_gpu_buffer *buffer);
void runtime_replay(void *stream, void *graph);

void runtime_wait(void *stream);

#ifdef __cplusplus
}
#endif

#endif
