/* That tool takes the rate as exact. Where raw ticks would mislead it, it gets nanoseconds. */
#ifndef SWL_EXPORT_SIMPLER_CYCLES_H
#define SWL_EXPORT_SIMPLER_CYCLES_H

#include "export/simpler/block.h"

/* Both choices, while a block's rows pass. */
struct swl_cycles_fit {
    struct swl_moment first;
    struct swl_block_cycles ticks, ns;
    bool ticks_mislead;
};

struct swl_cycles_fit swl_cycles_start(const struct swl_block *block);

void swl_cycles_take(struct swl_cycles_fit *fit, const struct swl_block_row *row);

static inline struct swl_block_cycles swl_cycles_choose(const struct swl_cycles_fit *fit)
{
    return fit->ticks_mislead ? fit->ns : fit->ticks;
}

static inline uint64_t swl_cycles_of(const struct swl_block *block, struct swl_moment at)
{
    return block->cycles.are_ns ? (uint64_t)(at.ns - block->first.ns) + block->cycles.first
                                : at.ticks;
}

#endif
