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

/* False when memory is out. */
bool swl_levels_take(struct swl_levels *levels, int64_t begin_ns, int64_t end_ns, uint32_t *number);

/* Leaves them empty and usable. */
void swl_levels_free(struct swl_levels *levels);

#endif
