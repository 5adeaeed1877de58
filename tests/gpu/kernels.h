/* The traced kernels of the tests, the demo and the benchmark: one source for CUDA, HIP and OpenCL.
 */
#include "names.h"

#ifdef __OPENCL_C_VERSION__
#define KERNEL __kernel
#define SHARED __local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD(axis, n) (unsigned)get_local_id(n)
#define BLOCK(axis, n) (unsigned)get_group_id(n)
#define BLOCKS(axis, n) (unsigned)get_num_groups(n)
#define TAKE(counter) atomic_inc(counter)
#else
#define KERNEL extern "C" __global__
#define SHARED __shared__
#define SYNC() __syncthreads()
#define THREAD(axis, n) threadIdx.axis
#define BLOCK(axis, n) blockIdx.axis
#define BLOCKS(axis, n) gridDim.axis
#define TAKE(counter) atomicAdd(counter, 1u)
#endif
#define GLOBAL SWL_GPU_GLOBAL

/* c = a b, for square matrices. A block makes one tile, in a step for each tile of a's row. */
KERNEL void multiply(GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *c, unsigned n,
                     SWL_GPU_BUFFER(trace))
{
    SHARED float left[TILE_SIDE][TILE_SIDE], right[TILE_SIDE][TILE_SIDE];
    unsigned x = THREAD(x, 0), y = THREAD(y, 1);
    unsigned column = BLOCK(x, 0) * TILE_SIDE + x, row = BLOCK(y, 1) * TILE_SIDE + y;
    float sum = 0;
    struct swl_gpu_lane lane;
    swl_gpu_open_block(&lane, trace);
    swl_gpu_begin_task(&lane, TILE, BLOCK(y, 1) * BLOCKS(x, 0) + BLOCK(x, 0));
    for (unsigned k = 0; k < n; k += TILE_SIDE) {
        swl_gpu_begin_task(&lane, LOAD, k);
        left[y][x] = a[row * n + k + x];
        right[y][x] = b[(k + y) * n + column];
        SYNC();
        swl_gpu_end(&lane, LOAD);
        swl_gpu_begin(&lane, MMA);
        for (unsigned i = 0; i < TILE_SIDE; i++)
            sum += left[y][i] * right[i][x];
        SYNC();
        swl_gpu_end(&lane, MMA);
    }
    c[row * n + column] = sum;
    swl_gpu_end(&lane, TILE);
    swl_gpu_close(&lane);
}

/*
 * A persistent kernel: each warp's first thread takes numbers from a queue, and follows each
 * one's Collatz sequence. It reports who took the number, and in how many steps it got to 1.
 */
KERNEL void work_queue(GLOBAL unsigned *next, GLOBAL struct outcome *outcomes, unsigned items,
                       SWL_GPU_BUFFER(trace))
{
    struct swl_gpu_lane lane;
    swl_gpu_open_warps(&lane, trace, 1);
    for (unsigned item; THREAD(x, 0) % SWL_GPU_WARP_THREADS == 0 && (item = TAKE(next)) < items;) {
        unsigned steps = 0;
        swl_gpu_begin_task(&lane, ITEM, FIRST_ITEM + item);
        swl_gpu_begin(&lane, FOLLOW);
        for (swl_gpu_word value = item + 1; value != 1; steps++)
            value = value % 2 ? 3 * value + 1 : value / 2;
        outcomes[item].steps = steps;
        swl_gpu_end(&lane, FOLLOW);
        outcomes[item].block = BLOCK(x, 0);
        outcomes[item].warp = THREAD(x, 0) / SWL_GPU_WARP_THREADS;
        swl_gpu_count(&lane, STEPS, -(long)steps);
        if (steps > LONG_STEPS)
            swl_gpu_instant(&lane, LONG_ONE);
        swl_gpu_end(&lane, ITEM);
    }
    swl_gpu_close(&lane);
}

/* Each block does so many tasks of so many ticks; block `odd` does `odd_tasks`. */
KERNEL void spin(unsigned tasks, unsigned ticks, unsigned odd, unsigned odd_tasks,
                 SWL_GPU_BUFFER(trace))
{
    struct swl_gpu_lane lane;
    swl_gpu_open_group(&lane, trace, 0, THREAD(x, 0) == 0);
    for (unsigned task = 0; task < (BLOCK(x, 0) == odd ? odd_tasks : tasks); task++) {
        swl_gpu_begin_task(&lane, ITEM, (swl_gpu_word)BLOCK(x, 0) * TASKS_APART + task);
        for (swl_gpu_word start = swl_gpu_ticks(); swl_gpu_ticks() - start < ticks;)
            continue;
        swl_gpu_end(&lane, ITEM);
    }
    swl_gpu_close(&lane);
}

/* Block `odd` waits for the host: in a span whose own child has ended, in a slot that is full. */
KERNEL void hang(GLOBAL volatile unsigned *go, unsigned odd, SWL_GPU_BUFFER(trace))
{
    struct swl_gpu_lane lane;
    swl_gpu_open_block(&lane, trace);
    for (unsigned tile = 0; tile < 100; tile++) {
        swl_gpu_begin_task(&lane, TILE, tile);
        swl_gpu_begin_task(&lane, LOAD, 1000 + tile);
        swl_gpu_begin(&lane, MMA);
        swl_gpu_end(&lane, MMA);
        while (BLOCK(x, 0) == odd && tile == 77 && !*go)
            continue;
        swl_gpu_end(&lane, LOAD);
        swl_gpu_end(&lane, TILE);
    }
    swl_gpu_close(&lane);
}
