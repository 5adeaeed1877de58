/* What the events of PyTorch's profiler mean beyond Chrome's format. */
#ifndef SWL_INPUT_CHROME_PYTORCH_H
#define SWL_INPUT_CHROME_PYTORCH_H

#include "input/chrome/lanes.h"

struct swl_pytorch_meaning {
    bool known;     /* the event is one that this profiler writes */
    bool redundant; /* a flow from a launch, which the correlation tells as well */
    enum swl_chrome_place place;
    bool has_correlation; /* on a stream, the task's id; on a thread, the task that it may launch */
    uint64_t correlation;
    struct swl_chrome_id step;
    const char *mark; /* NULL, or an argument that tells reports what the span is */
};

struct swl_pytorch_meaning swl_pytorch_explain(const struct swl_chrome_event *event);

/* Whether an argument of a known event is only the profiler's bookkeeping. */
bool swl_pytorch_is_bookkeeping(const char *key);

#endif
