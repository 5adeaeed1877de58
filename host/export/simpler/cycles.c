#include "export/simpler/cycles.h"

#include <math.h>

#define ROUNDING_NS 2

/* That tool may skip a start of 0. */
struct swl_cycles_fit swl_cycles_start(const struct swl_block *block)
{
    struct swl_moment first = block->first;
    uint64_t hz = block->epoch->meta.counter.declared_hz;
    return (struct swl_cycles_fit){ first,
                                    { false, hz, first.ticks, 0, first.ns, first.ns },
                                    { true, 1000000000, 1, 0, first.ns, first.ns },
                                    .ticks_mislead = !hz || !first.ticks };
}

/* Makes room for a stamp that is drawn `ns` after the first, and so puts that at `origin_ns`. */
static void widen(struct swl_block_cycles *cycles, int64_t ns, int64_t origin_ns, int64_t error_ns)
{
    cycles->extent_ns = SWL_MAX(cycles->extent_ns, ns);
    cycles->earliest_ns = SWL_MIN(cycles->earliest_ns, origin_ns - error_ns);
    cycles->latest_ns = SWL_MAX(cycles->latest_ns, origin_ns + error_ns);
}

static void take_stamp(struct swl_cycles_fit *fit, struct swl_moment at, int64_t error_ns)
{
    widen(&fit->ns, at.ns - fit->first.ns, fit->first.ns, error_ns);
    if (fit->ticks_mislead)
        return;
    double exact_ns = (double)(at.ticks - fit->first.ticks) * 1e9 / (double)fit->ticks.hz;
    int64_t ns = llround(fmin(exact_ns, 1e18)), origin_ns = at.ns - ns;
    widen(&fit->ticks, ns, origin_ns, error_ns);
    fit->ticks_mislead = llabs(origin_ns - fit->first.ns) - error_ns > ROUNDING_NS;
}

void swl_cycles_take(struct swl_cycles_fit *fit, const struct swl_block_row *row)
{
    take_stamp(fit, row->begin, row->error_ns);
    take_stamp(fit, row->end, row->error_ns);
}
