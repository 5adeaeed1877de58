/* The claiming of lanes by CUDA blocks, with host threads as the blocks. */
#include <criterion/criterion.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define __device__
#define atomicCAS __sync_val_compare_and_swap
#define atomicAdd __sync_fetch_and_add
#include "swl_cuda_lanes.h"
#include "swl_slots.h"

#define LANES 3
#define THREADS 8
#define BLOCKS_PER_THREAD 300

#define NAMES(CATEGORY, NAME) CATEGORY(COMPUTE, "compute") NAME(TASK, COMPUTE, "task")
SWL_NAMES(names, NAMES);

static _Alignas(64) char region[1 << 20];
static uint32_t claims[LANES], writers[LANES], traced[LANES], clashes;
static struct swl_cuda_lanes lanes;

static void start(void)
{
    struct swl_layout layout = { .lanes = LANES, .ring_bytes = 1 << 18 };
    cr_assert_eq(swl_region_format(region, sizeof region, &layout), SWL_OK);
    cr_assert_eq(swl_device_start(region, &(struct swl_counter){ 0 }), SWL_OK);
    cr_assert_eq(swl_names_publish(region, 0, names), SWL_OK);
    lanes = (struct swl_cuda_lanes){ .region = region,
                                     .untraced = &swl_region_visit(region)->untraced,
                                     .claims = claims,
                                     .count = LANES };
}

TestSuite(cuda_lanes, .init = start, .timeout = 120);

static void *run_blocks(void *unused)
{
    for (uint32_t block = 0; block < BLOCKS_PER_THREAD; block++) {
        struct swl_lane lane = { 0 };
        uint32_t *claim = swl_cuda_claim(&lanes, block, &lane);
        if (!claim)
            continue;
        ptrdiff_t index = claim - claims;
        atomicAdd(&clashes, atomicAdd(&writers[index], 1));
        swl_begin_task(&lane, TASK, block);
        if (block % 64 == 0)
            sched_yield();
        swl_end(&lane, TASK);
        traced[index]++;
        atomicAdd(&writers[index], ~0u);
        swl_cuda_release(claim, &lane);
    }
    return unused;
}

Test(cuda_lanes, each_block_has_a_lane_to_itself_or_is_counted)
{
    const struct swl_region_header *header = (const void *)region;
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_blocks, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    uint32_t blocks = *lanes.untraced;
    for (uint32_t i = 0; i < LANES; i++) {
        const struct swl_status_slot *status =
            swl_region_at(header, header->device_offset + swl_lane_slot_at(header, i));
        cr_expect_eq(status->launch, traced[i]);
        cr_expect_eq(status->state, 0);
        cr_expect_geq(status->head, 32 * traced[i], "a context, a begin and an end for each");
        blocks += traced[i];
    }
    cr_expect_eq(clashes, 0);
    cr_expect_eq(blocks, THREADS * BLOCKS_PER_THREAD);
}

Test(cuda_lanes, a_block_without_a_lane_is_counted_and_a_released_lane_is_used_again)
{
    struct swl_lane held[LANES], late = { 0 };
    for (uint32_t i = 0; i < LANES; i++)
        cr_assert_eq(swl_cuda_claim(&lanes, 5, &held[i]), &claims[(5 + i) % LANES]);
    cr_expect_null(swl_cuda_claim(&lanes, 0, &late));
    cr_expect_eq(*lanes.untraced, 1);

    swl_cuda_release(&claims[0], &held[1]);
    cr_assert_eq(swl_cuda_claim(&lanes, 1, &late), &claims[0]);
    cr_expect(late.status && late.status->launch == 2);
    cr_expect_eq(*lanes.untraced, 1);
}

Test(cuda_lanes, zeroed_lanes_trace_nothing)
{
    struct swl_lane lane = { 0 };
    cr_expect_null(swl_cuda_claim(&(struct swl_cuda_lanes){ 0 }, 9, &lane));
    cr_expect_eq(*lanes.untraced, 0);
}

Test(cuda_lanes, block_of_a_replay_after_the_finish_touches_no_region)
{
    struct swl_lane lane = { 0 };
    memset(claims, SWL_CUDA_RETIRED & 0xff, sizeof claims);
    lanes.region = lanes.untraced = NULL;
    cr_assert_null(swl_cuda_claim(&lanes, 1, &lane));
}
