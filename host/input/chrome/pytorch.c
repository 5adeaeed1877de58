#include "input/chrome/pytorch.h"

#include "base/quantity.h"

#include <fnmatch.h>
#include <string.h>

#define STEP_PREFIX "ProfilerStep#"

/* The capitalised categories are those of PyTorch 1. */
static const char *const kernels[] = { "kernel", "Kernel", NULL };
static const char *const transfers[] = { "gpu_memcpy", "gpu_memset", "Memcpy", "Memset", NULL };
static const char *const annotations[] = { "gpu_user_annotation", "cuda_sync", NULL };
static const char *const calls[] = { "cuda_runtime", "cuda_driver", "xpu_runtime", "Runtime",
                                     NULL };
static const char *const operators[] = { "cpu_op", "user_annotation", "python_function", "Operator",
                                         NULL };
static const char *const launch_flows[] = { "ac2g", "async_gpu", "async_cpu_to_gpu", NULL };

static bool is_in(const char *const *words, const char *word)
{
    return swl_word_index(words, word) >= 0;
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool is_collective_kernel(const char *name)
{
    name += starts_with(name, "void ") ? strlen("void ") : 0;
    return starts_with(name, "nccl") || starts_with(name, "rccl") || starts_with(name, "msccl");
}

/* NCCL's operators only enqueue a kernel; Gloo's and MPI's are the collective itself. */
static const char *mark_on_thread(const struct swl_chrome_event *event)
{
    if (is_in(calls, event->category))
        return fnmatch("*Synchronize*", event->name, 0) ? NULL : "wait";
    return starts_with(event->name, "gloo:") || starts_with(event->name, "mpi:") ? "collective"
                                                                                 : NULL;
}

struct swl_pytorch_meaning swl_pytorch_explain(const struct swl_chrome_event *event)
{
    const struct swl_chrome_number *correlation = swl_chrome_argument(event, "correlation");
    const char *category = event->category;
    bool kernel = is_in(kernels, category), transfer = is_in(transfers, category);
    struct swl_pytorch_meaning meaning = {
        .known = true,
        .redundant = is_in(launch_flows, category),
        .has_correlation = correlation,
        .correlation = correlation ? (uint64_t)correlation->value : 0,
    };
    if ((kernel || transfer) && (correlation || swl_chrome_argument(event, "stream"))) {
        meaning.place = SWL_CHROME_STREAM;
        meaning.mark = transfer                            ? "transfer"
                       : is_collective_kernel(event->name) ? "collective"
                                                           : NULL;
    } else if (is_in(annotations, category)) {
        meaning.place = SWL_CHROME_ANNOTATIONS;
        meaning.has_correlation = false;
    } else {
        meaning.known = is_in(calls, category) || is_in(operators, category);
        meaning.mark = meaning.known ? mark_on_thread(event) : NULL;
        meaning.step.is_number =
            starts_with(event->name, STEP_PREFIX) &&
            swl_parse_count(event->name + strlen(STEP_PREFIX), &meaning.step.value);
    }
    return meaning;
}

bool swl_pytorch_is_bookkeeping(const char *key)
{
    static const char *const keys[] = {
        "External id",
        "external id",
        "Ev Idx",
        "Record function id",
        "Sequence number",
        "Fwd thread id",
        "Trace iteration",
        "Python id",
        "Python parent id",
        "Python module id",
        "cbid",
        "cid",
        "correlation",
        "context",
        "device",
        "stream",
        "queued",
        NULL,
    };
    return is_in(keys, key);
}
