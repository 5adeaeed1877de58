/*
 * The firmware's collector as CUDA code: the one header that a .cu file includes, with nothing to
 * link. It is too dear for timing a kernel; new code uses swl_gpu.h.
 *
 *   __global__ void kernel(swl_cuda_lanes lanes)
 *   {
 *       swl_cuda_lane lane(lanes, SWL_CUDA_BLOCK);
 *       SWL_SCOPE_TASK(&lane, MATMUL, blockIdx.x);
 */
#ifndef SWL_CUDA_H
#define SWL_CUDA_H

#include "swl_cuda_lanes.h"
#include "swl_slots.h"

#include <algorithm>
#include <cuda_runtime.h>

/* The device's linker, under -rdc=true, joins copies of an inline function but not of a weak one.
 */
#ifdef __CUDA_ARCH__
#undef SWL_PUBLIC
#define SWL_PUBLIC inline __attribute__((noinline, used)) __host__ __device__
#endif

/* The namespace hides the collector's private names; C linkage finds its public ones. */
namespace swl_cuda_private
{
extern "C" {
#include "swl_device.c"
#include "swl_format.c"
#include "swl_freeze.c"
#include "swl_lane.c"
#include "swl_names.c"
#include "swl_open_list.c"
#include "swl_unwind.c"
}

enum {
    STEP_SAMPLES = 256
};

static __global__ void sample_steps(uint32_t *steps_ns)
{
    for (int i = 0; i < STEP_SAMPLES; i++) {
        uint32_t before = swl_port_counter().low, now;
        do
            now = swl_port_counter().low;
        while (now == before);
        steps_ns[i] = now - before;
    }
}

/* Nearly the largest step: they vary, and the very largest may hold a preemption. */
static inline cudaError_t measure_step(uint32_t *step_ns)
{
    uint32_t steps_ns[STEP_SAMPLES], *samples;
    cudaError_t rc = cudaMalloc(&samples, sizeof steps_ns);
    if (rc != cudaSuccess)
        return rc;
    sample_steps<<<1, 1>>>(samples);
    if ((rc = cudaGetLastError()) == cudaSuccess &&
        (rc = cudaMemcpy(steps_ns, samples, sizeof steps_ns, cudaMemcpyDeviceToHost)) ==
            cudaSuccess) {
        std::sort(steps_ns, steps_ns + STEP_SAMPLES);
        *step_ns = steps_ns[STEP_SAMPLES - 4];
    }
    cudaFree(samples);
    return rc;
}
} // namespace swl_cuda_private

enum swl_cuda_unit {
    SWL_CUDA_BLOCK,
    SWL_CUDA_WARP,
};

/*
 * Every thread of a kernel makes one. The first thread of each block or warp holds a lane until the
 * object goes out of scope; the other threads' markers do nothing.
 */
struct swl_cuda_lane : swl_lane {
    __device__ swl_cuda_lane(const swl_cuda_lanes &lanes, swl_cuda_unit unit)
    {
        categories = 0;
        status = NULL;
#ifdef SWL_DISABLE
        (void)lanes, (void)unit;
        claim = NULL;
#else
        uint32_t threads = blockDim.x * blockDim.y * blockDim.z;
        uint32_t thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        uint32_t width = unit == SWL_CUDA_WARP ? (uint32_t)warpSize : threads;
        uint32_t hint = block * ((threads + width - 1) / width) + thread / width;
        claim = thread % width ? NULL : swl_cuda_claim(&lanes, hint, this);
#endif
    }

    __device__ ~swl_cuda_lane()
    {
        if (claim)
            swl_cuda_release(claim, this);
    }

    swl_cuda_lane(const swl_cuda_lane &) = delete;
    swl_cuda_lane &operator=(const swl_cuda_lane &) = delete;

  private:
    uint32_t *claim;
};

/*
 * Begins an epoch for the current GPU: measures its timer's step, and publishes `names` as table 0.
 * `region` is formatted, pinned and mapped, or else the result is cudaErrorInvalidValue; NULL gives
 * lanes that trace nothing. `mode` is a role | SWL_BATCHED.
 */
static inline cudaError_t swl_cuda_start(void *region, const swl_name_entry *names, uint32_t mode,
                                         swl_cuda_lanes *lanes)
{
    const swl_region_header *header = (const swl_region_header *)region;
    swl_counter counter = { 1000000000, SWL_PORT_COUNTER_BITS, 0, 0 };
    swl_cuda_lanes made = {};
    cudaError_t rc;
    *lanes = made;
    if (!region)
        return cudaSuccess;
    if ((rc = cudaHostGetDevicePointer(&made.region, region, 0)) != cudaSuccess ||
        (rc = swl_cuda_private::measure_step(&counter.step_ticks)) != cudaSuccess)
        return rc;
    if (swl_device_start(region, &counter) != SWL_OK ||
        swl_names_publish(region, 0, names) != SWL_OK)
        return cudaErrorInvalidValue;

    made.untraced = &((swl_device_slot *)((char *)made.region + header->device_offset))->untraced;
    made.count = header->lane_count;
    made.mode = mode;
    /* A memset may still be under way when it returns, and kernels may use any stream. */
    if ((rc = cudaMalloc(&made.claims, made.count * sizeof *made.claims)) != cudaSuccess ||
        (rc = cudaMemset(made.claims, 0, made.count * sizeof *made.claims)) != cudaSuccess ||
        (rc = cudaDeviceSynchronize()) != cudaSuccess) {
        cudaFree(made.claims);
        return rc;
    }
    *lanes = made;
    return cudaSuccess;
}

/*
 * Waits for all kernels, and tells the runner that no more will come. A graph may hold a copy of
 * `lanes`, so the claims are retired and never freed: a later replay traces nothing.
 */
static inline cudaError_t swl_cuda_finish(void *region, swl_cuda_lanes *lanes)
{
    cudaError_t rc = cudaDeviceSynchronize();
    swl_device_finish(region);
    if (rc == cudaSuccess && lanes->count &&
        (rc = cudaMemset(lanes->claims, SWL_CUDA_RETIRED & 0xff,
                         lanes->count * sizeof *lanes->claims)) == cudaSuccess)
        rc = cudaDeviceSynchronize();
    *lanes = swl_cuda_lanes();
    return rc;
}

#endif
