/* Deals spans that may overlap to levels, on each of which none does. */
#ifndef SWL_EXPORT_LEVELS_H
#define SWL_EXPORT_LEVELS_H

#include "base/array.h"

#include <stdint.h>

struct swl_level {
    int64_t free_ns;
    uint32_t number;
    uint32_t skip; /* not 0: it has moved on, and so have as many entries, up to this one */
};

/* Zeroed, there is none. */
struct swl_levels {
    SWL_ARRAY(struct swl_level) by_time;
    uint32_t count;
};

/* The slow path of swl_levels_take(). */
bool swl_levels_search(struct swl_levels *levels, int64_t begin_ns, int64_t end_ns,
                       uint32_t *number);

/* False when memory is out. */
static inline bool swl_levels_take(struct swl_levels *levels, int64_t begin_ns, int64_t end_ns,
                                   uint32_t *number)
{
    struct swl_level *last =
        levels->by_time.count ? &levels->by_time.items[levels->by_time.count - 1] : NULL;
    if (!last || last->free_ns > begin_ns)
        return swl_levels_search(levels, begin_ns, end_ns, number);
    last->free_ns = end_ns;
    *number = last->number;
    return true;
}

/* Leaves them empty and usable. */
void swl_levels_free(struct swl_levels *levels);

#endif
