/*
 * A matrix product as one writes it for speed: 256 threads make a tile of 128 by 128, each thread 8
 * by 8 of it, in steps of 32. The includer defines MARK() and TRACE. Four markers a step.
 */
#ifndef PRODUCT
#define PRODUCT product
#endif

extern "C" __global__ void __launch_bounds__(256, 2)
    PRODUCT(const float *__restrict__ a, const float *__restrict__ b, float *c, int n TRACE)
{
    __shared__ __align__(16) float left[32][132], right[32][128];
    int x = threadIdx.x % 16 * 4, y = threadIdx.x / 16 * 4;
    float sums[8][8] = {};
    MARK(swl_gpu_lane lane; swl_gpu_open_block(&lane, trace));
    MARK(SWL_GPU_SCOPE_TASK(&lane, TILE, blockIdx.y * gridDim.x + blockIdx.x));
    a += blockIdx.y * 128 * n;
    b += blockIdx.x * 128;
    for (int k = 0; k < n; k += 32) {
        MARK(swl_gpu_begin(&lane, LOAD));
#pragma unroll 4
        for (int i = threadIdx.x; i < 32 * 128; i += 256) {
            left[i % 32][i / 32] = a[i / 32 * n + k + i % 32];
            right[i / 128][i % 128] = b[(k + i / 128) * n + i % 128];
        }
        __syncthreads();
        MARK(swl_gpu_end(&lane, LOAD); swl_gpu_begin(&lane, MMA));
#pragma unroll 8
        for (int i = 0; i < 32; i++)
            for (int row = 0; row < 8; row++)
                for (int column = 0; column < 8; column++)
                    sums[row][column] += left[i][y + row / 4 * 64 + row % 4] *
                                         right[i][x + column / 4 * 64 + column % 4];
        __syncthreads();
        MARK(swl_gpu_end(&lane, MMA));
    }
    c += blockIdx.y * 128 * n + blockIdx.x * 128;
    for (int row = 0; row < 8; row++)
        for (int column = 0; column < 8; column++)
            c[(y + row / 4 * 64 + row % 4) * n + x + column / 4 * 64 + column % 4] =
                sums[row][column];
}
