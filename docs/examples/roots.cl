/* A kernel with two phases. roots.c includes this file too, for the names and the sizes. */
#include "swl_gpu.h"

#define NAMES(CATEGORY, NAME)    \
    CATEGORY(COMPUTE, "compute") \
    CATEGORY(MEMORY, "memory")   \
    NAME(LOAD, MEMORY, "load")   \
    NAME(SOLVE, COMPUTE, "solve")
SWL_NAMES(names, NAMES);

#define BLOCKS 256
#define THREADS 64

#ifdef __OPENCL_C_VERSION__
/* Takes each value's square root by Newton's method, with far more rounds than it needs. */
__kernel void roots(__global float *values, SWL_GPU_BUFFER(trace))
{
    struct swl_gpu_lane lane;
    swl_gpu_open_block(&lane, trace);

    swl_gpu_begin(&lane, LOAD);
    float value = values[get_global_id(0)], root = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    swl_gpu_end(&lane, LOAD);

    swl_gpu_begin(&lane, SOLVE);
    for (int round = 0; round < 1000; round++)
        root = (root + value / root) / 2;
    values[get_global_id(0)] = root;
    barrier(CLK_LOCAL_MEM_FENCE);
    swl_gpu_end(&lane, SOLVE);

    swl_gpu_close(&lane);
}
#endif
