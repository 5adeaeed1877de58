/* On a GPU: a marker's time against a bare timer read and store, and a traced product's slowdown.
 */
#include "names.h"
#include "runtime.h"

#include <algorithm>
#include <stdio.h>
#include <stdlib.h>
#include <vector>

#define MARK(...) __VA_ARGS__
#define TRACE , SWL_GPU_BUFFER(trace)
#define PRODUCT traced_product
#include "product.h"
#undef MARK
#undef TRACE
#undef PRODUCT
#define MARK(...)
#define TRACE
#define PRODUCT plain_product
#include "product.h"

#define CHECK(call) check(call, #call)

enum {
    SPANS = 16384,
    ROUNDS = 21,
    SIDE = 4096,
};

static void check(cudaError_t rc, const char *what)
{
    if (rc == cudaSuccess)
        return;
    fprintf(stderr, "%s: %s\n", what, cudaGetErrorString(rc));
    exit(1);
}

__global__ void markers(SWL_GPU_BUFFER(trace))
{
    swl_gpu_lane lane;
    swl_gpu_open_block(&lane, trace);
#pragma unroll 8
    for (int i = 0; i < SPANS; i++) {
        swl_gpu_begin(&lane, MMA);
        swl_gpu_end(&lane, MMA);
    }
}

/* What an author would write by hand: the first thread stores each reading at a cursor. */
__global__ void bare_stamps(swl_gpu_word *stamps)
{
#pragma unroll 16
    for (int i = 0; i < 2 * SPANS; i++)
        if (threadIdx.x == 0)
            stamps[2 * i] = swl_gpu_ticks();
}

template <typename Launch> static float time_ms(Launch launch)
{
    static cudaEvent_t start, end;
    float ms;
    if (!start) {
        CHECK(cudaEventCreate(&start));
        CHECK(cudaEventCreate(&end));
    }
    CHECK(cudaEventRecord(start));
    launch();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    CHECK(cudaEventElapsedTime(&ms, start, end));
    return ms;
}

/* The median over rounds that run both, since the GPU's own clock drifts as it warms. */
template <typename One, typename Other> static double ratio(One one, Other other, float *one_ms)
{
    std::vector<double> ratios;
    for (int round = -3; round < ROUNDS; round++) {
        float other_ms = time_ms(other);
        *one_ms = time_ms(one);
        if (round >= 0)
            ratios.push_back(*one_ms / other_ms);
    }
    std::sort(ratios.begin(), ratios.end());
    return ratios[ROUNDS / 2];
}

static swl_gpu_buffer new_buffer(unsigned blocks, unsigned records)
{
    swl_gpu_buffer buffer = { NULL, NULL, { blocks, 0, 1, records }, NULL, { 0 } };
    size_t bytes = (size_t)blocks * (records * SWL_GPU_RECORD_BYTES + SWL_GPU_HEADER_BYTES);
    CHECK(cudaMalloc(&buffer.slots, bytes));
    CHECK(cudaMemset(buffer.slots, 0, bytes));
    return buffer;
}

/* A figure is worthless unless the markers were really written. */
static void expect_full(const swl_gpu_buffer &buffer)
{
    swl_gpu_header header;
    CHECK(cudaMemcpy(&header, (char *)buffer.slots + buffer.shape.records * SWL_GPU_RECORD_BYTES,
                     sizeof header, cudaMemcpyDeviceToHost));
    if (header.mode == SWL_GPU_DROPS && header.closed_ticks && header.at == 0)
        return;
    fprintf(stderr, "the first slot is not exactly full: mode %x, at %d\n", header.mode, header.at);
    exit(1);
}

static void measure_marker()
{
    swl_gpu_buffer buffer = new_buffer(1, 2 * SPANS), spare = new_buffer(1, 2 * SPANS);
    float ms;
    double times = ratio([&] { markers<<<1, 32>>>(buffer); },
                         [&] { bare_stamps<<<1, 32>>>((swl_gpu_word *)spare.slots); }, &ms);
    expect_full(buffer);
    printf("cuda_marker_ns %.1f\n", ms * 1e6 / (2 * SPANS));
    printf("cuda_marker_ratio %.3f to a bare timer read and store; the target of 1.05 is %s\n",
           times, times <= 1.05 ? "met" : "MISSED");
}

static void measure_product()
{
    const dim3 grid(SIDE / 128, SIDE / 128);
    const size_t bytes = sizeof(float) * SIDE * SIDE;
    swl_gpu_buffer buffer = new_buffer(grid.x * grid.y, 4 * SIDE / 32 + 2);
    std::vector<float> input(SIDE * SIDE), results[2] = { input, input };
    float *matrices[3], ms;
    for (size_t i = 0; i < input.size(); i++)
        input[i] = (float)(i * 2654435761u % 17) - 8;
    for (float *&matrix : matrices) {
        CHECK(cudaMalloc(&matrix, bytes));
        CHECK(cudaMemcpy(matrix, input.data(), bytes, cudaMemcpyHostToDevice));
    }
    float *a = matrices[0];
    double times = ratio([&] { traced_product<<<grid, 256>>>(a, a, matrices[1], SIDE, buffer); },
                         [&] { plain_product<<<grid, 256>>>(a, a, matrices[2], SIDE); }, &ms);
    expect_full(buffer);
    for (int i = 0; i < 2; i++)
        CHECK(cudaMemcpy(results[i].data(), matrices[1 + i], bytes, cudaMemcpyDeviceToHost));
    if (results[0] != results[1]) {
        fputs("the traced product differs from the plain one\n", stderr);
        exit(1);
    }
    printf("cuda_product_tflops %.1f\n", 2e-9 * SIDE * SIDE * SIDE / ms);
    printf("cuda_product_slowdown_percent %.2f with four markers a step; the target of under 2 is "
           "%s\n",
           100 * (times - 1), times < 1.02 ? "met" : "MISSED");
}

int main()
{
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || !count)
        return EXIT_NO_GPU;
    measure_marker();
    measure_product();
    return 0;
}
