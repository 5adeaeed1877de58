/*
 * The mixed workload, shaped like a tiled kernel: four lanes take tiles in turn, and each tile
 * holds two nested spans and a transfer that overlaps both. A tracer supplies the five calls.
 */
#ifndef SWL_BENCH_MIXED_H
#define SWL_BENCH_MIXED_H

#include <stdint.h>

#define MIXED_LANES 4
#define TILE_MARKERS 8
#define TILE_BYTES 65536

/* Stands for the kernel's own code, so a tracer's state is reloaded for each marker. */
#define THEN(marker) \
    marker;          \
    __asm__ volatile("" ::: "memory");

#define MIXED_WORKLOAD(first, tiles, lanes, begin_task, begin, end, begin_keyed, end_keyed) \
    for (uint64_t tile = (first), stop = tile + (tiles); tile != stop; tile++) {            \
        __typeof__(&(lanes)[0]) on = &(lanes)[tile % MIXED_LANES];                          \
        THEN(begin_task(on, TILE, tile))                                                    \
        THEN(begin(on, LOAD))                                                               \
        THEN(begin_keyed(on, DMA, tile, TILE_BYTES))                                        \
        THEN(end(on, LOAD))                                                                 \
        THEN(begin(on, MMA))                                                                \
        THEN(end_keyed(on, DMA, tile))                                                      \
        THEN(end(on, MMA))                                                                  \
        THEN(end(on, TILE))                                                                 \
    }

#endif
