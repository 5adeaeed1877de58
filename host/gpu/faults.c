/* Tells the program, as the recording ends, why its capture lacks something. */
#include "gpu/state.h"

#include <inttypes.h>

void swl_gpu_faults_warn(const struct swl_gpu *gpu)
{
    const struct swl_gpu_faults *faults = &gpu->faults;
    const struct {
        uint64_t count;
        const char *what, *fix;
    } kinds[] = {
        { faults->overflowed, "slots that were full", "raise the kernel's `markers`" },
        { faults->unclosed, "slots that were never closed",
          "call swl_gpu_close() on every way out of the kernel" },
        { faults->corrupt, "slots that were overwritten, or open for 2^43 ticks",
          "look for a stray store, or for a buffer that two launches were given" },
        { faults->laneless, "slots and launches past the limit of lanes",
          "trace fewer groups of each block" },
        { faults->poolless, "launches that got no buffer",
          "raise pool_bytes, or wait for room with SWL_RECORDER_BLOCK" },
        { faults->silent, "launches that opened no slot",
          "give the kernel the buffer, and build it without SWL_DISABLE" },
        { faults->misdeclared, "launches with more blocks or groups than they declared",
          "correct the kernel's `blocks` and `groups`" },
        { faults->unfinished, "launches that were unfinished at the stop",
          "end each launch, and wait for its kernel before stopping" },
    };
    for (size_t i = 0; i < SWL_COUNT(kinds); i++)
        if (kinds[i].count)
            swl_warn(gpu->feed.warner, "%s: %s: %" PRIu64 "; %s", gpu->name, kinds[i].what,
                     kinds[i].count, kinds[i].fix);
}
