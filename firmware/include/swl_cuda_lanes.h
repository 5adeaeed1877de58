/*
 * How blocks and warps share a region's lanes. Not for direct use: include swl_cuda.h.
 *
 * Blocks run in any order and any number at once, so no formula gives a lane one writer. Each
 * claims a free lane instead, and one that finds none is counted and never waits. The claims lie in
 * the GPU's own memory; the host reads none of them.
 */
#ifndef SWL_CUDA_LANES_H
#define SWL_CUDA_LANES_H

#include "swl_collector.h"

#define SWL_CUDA_RETIRED 0xffffffffu /* as a claim: the region may be gone */

/* Kernels take this by value. Zeroed, it traces nothing. */
struct swl_cuda_lanes {
    void *region;       /* as the GPU addresses it */
    uint32_t *untraced; /* the word in the device's slot */
    uint32_t *claims;   /* for each lane, 1 while it has a writer */
    uint32_t count;
    uint32_t table; /* whose names the kernel uses */
    uint32_t mode;  /* a role | SWL_BATCHED */
};

/* Opens the first free lane from `hint` on. Returns its claim, or NULL with `lane` untouched. */
static inline __device__ uint32_t *swl_cuda_claim(const struct swl_cuda_lanes *lanes, uint32_t hint,
                                                  struct swl_lane *lane)
{
    if (!lanes->count)
        return NULL;
    uint32_t index = hint % lanes->count;
    for (uint32_t tries = 0; tries < lanes->count; tries++) {
        uint32_t *claim = &lanes->claims[index];
        uint32_t state = swl_port_load(claim);
        if (state == SWL_CUDA_RETIRED)
            return NULL;
        if (!state && !atomicCAS(claim, 0u, 1u)) {
            /* The lane is read as its last writer left it. Pairs with swl_cuda_release(). */
            swl_port_acquire();
            swl_lane_open(lane, lanes->region, index, lanes->table, lanes->mode, NULL);
            return claim;
        }
        index = index + 1 < lanes->count ? index + 1 : 0;
    }
    /* Atomic among the GPU's threads, which is enough: the runner only reads this word. */
    atomicAdd(lanes->untraced, 1u);
    return NULL;
}

static inline __device__ void swl_cuda_release(uint32_t *claim, struct swl_lane *lane)
{
    swl_lane_close(lane);
    /* The lane lands before it is free. Pairs with swl_cuda_claim(). */
    swl_port_release();
    swl_port_store(claim, 0);
}

#endif
