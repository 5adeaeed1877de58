/*
 * Kernels whose machine code tells what the collector costs. With UNMARKED they are as their
 * authors wrote them, and Swimlane's header is not even included.
 */
#ifdef UNMARKED
#define MARK(...)
#define TRACE
#else
#include "names.h"
#define MARK(...) __VA_ARGS__
#define TRACE , SWL_GPU_BUFFER(trace)
#endif

/* The smaller a kernel, the more of the collector's registers are extra. */
extern "C" __global__ void small_by_block(float *y, const float *x, float a, int n TRACE)
{
    MARK(swl_gpu_lane lane; swl_gpu_open_block(&lane, trace));
    MARK(SWL_GPU_SCOPE_TASK(&lane, TILE, blockIdx.x));
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

extern "C" __global__ void small_by_warp(float *sums, const float *rows, int n TRACE)
{
    MARK(swl_gpu_lane lane; swl_gpu_open_warps(&lane, trace, 1));
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    MARK(SWL_GPU_SCOPE_TASK(&lane, ITEM, row));
    float sum = 0;
    MARK(swl_gpu_begin(&lane, LOAD));
#pragma unroll 1
    for (int column = threadIdx.x; column < n; column += 32)
        sum += rows[row * n + column];
    MARK(swl_gpu_end(&lane, LOAD));
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance);
    MARK(swl_gpu_count(&lane, STEPS, (int)sum));
    if (threadIdx.x == 0)
        sums[row] = sum;
}

#include "product.h"

/* A marker's instructions are what 64 more of them add, each with work of its own around it. */
#define CHAIN(name, count, marker)                                           \
    extern "C" __global__ void name(volatile unsigned long long *data TRACE) \
    {                                                                        \
        MARK(swl_gpu_lane lane; swl_gpu_open_block(&lane, trace));           \
        _Pragma("unroll") for (int i = 0; i < count; i++)                    \
        {                                                                    \
            unsigned long long value = data[threadIdx.x + 1024 * i];         \
            MARK(marker);                                                    \
            data[threadIdx.x + 1024 * i + 512] = value;                      \
        }                                                                    \
    }
#define CHAINS(name, marker) CHAIN(name##_16, 16, marker) CHAIN(name##_80, 80, marker)

CHAINS(begin, swl_gpu_begin(&lane, TILE))
CHAINS(begin_task, swl_gpu_begin_task(&lane, TILE, value))
CHAINS(end, swl_gpu_end(&lane, TILE))
CHAINS(instant, swl_gpu_instant(&lane, TILE))
CHAINS(count, swl_gpu_count(&lane, STEPS, value))

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
/* Hopper's way: a producer that gives up registers, and two consumers with products in flight. */
extern "C" __global__ void __launch_bounds__(384, 1)
    specialised(float *out, unsigned long long a, unsigned long long b, int steps TRACE)
{
    MARK(swl_gpu_lane lane; swl_gpu_open_warps(&lane, trace, 4));
    if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        for (int step = 0; step < steps; step++) {
            MARK(SWL_GPU_SCOPE_TASK(&lane, LOAD, step));
            asm volatile("bar.sync 1, 384;" ::: "memory");
        }
        return;
    }
    asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
    float d[4] = {};
    for (int step = 0; step < steps; step++) {
        asm volatile("bar.sync 1, 384;" ::: "memory");
        MARK(SWL_GPU_SCOPE_TASK(&lane, MMA, step));
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, "
                     "1, 1, 1, 0, 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                     : "l"(a), "l"(b));
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        MARK(swl_gpu_instant(&lane, LONG_ONE));
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    }
    out[threadIdx.x] = d[0] + d[1] + d[2] + d[3];
}
#endif
