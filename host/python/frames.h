/* Finds the Python function that a span belongs to. */
#ifndef SWL_PYTHON_FRAMES_H
#define SWL_PYTHON_FRAMES_H

#include "python/module.h"

#include <stdbool.h>

struct swl_caller {
    const void *frame; /* only to compare */
    bool suspends;     /* a generator or a coroutine: other spans may begin and end meanwhile */
};

/* The caller, or whoever it enters or leaves the span for, as `ExitStack` or `contextmanager` do.
 */
struct swl_caller swl_find_caller(void);

#endif
