/* The reader of GPU slots. The input is a shape in three bytes, and then a buffer. */
#include "capture/checksum.h"
#include "fuzz.h"
#include "gpu/collect.h"
#include "gpu/state.h"

#include <stdlib.h>

#define NAMES(CATEGORY, NAME) \
    CATEGORY(ON, "on") CATEGORY(OFF, "off") NAME(A, ON, "a") NAME(B, OFF, "b")
SWL_NAMES(names, NAMES);

static void launch(struct swl_gpu *gpu, const uint8_t *data, size_t size)
{
    struct swl_gpu_kernel kernel = {
        sizeof kernel,         .names = names,     .blocks = data[0],
        .groups = data[1] % 4, .markers = data[2], .buffer_bytes = 4096
    };
    struct swl_gpu_buffer buffer;
    struct swl_error error;
    if (swl_gpu_launch_begin(gpu, &kernel, NULL, &buffer, &error) ||
        swl_gpu_launch_end(gpu, &buffer, &error))
        return;
    size_t bytes = swl_gpu_buffer_bytes(&buffer.shape);
    char *slots = calloc(1, bytes);
    if (!slots || swl_gpu_collect(gpu, &buffer, memcpy(slots, data + 3, SWL_MIN(size - 3, bytes)),
                                  bytes, &error))
        abort();
    free(slots);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint32_t choice = swl_checksum(data, size);
    struct swl_recorder_options options = { .size = sizeof options,
                                            SWL_RECORDER_FORCE,
                                            .categories = choice & 256 ? "on" : NULL };
    const char *path = fuzz_file("a.swl", "", 0);
    struct swl_recorder *recorder = NULL;
    struct swl_gpu *gpu;
    struct swl_error error;
    if (size < 3)
        return 0;
    /* Whatever a kernel leaves in its buffer, the recording succeeds. */
    if (swl_recorder_open(path, &options, &recorder, &error) ||
        swl_gpu_add_driverless(recorder, "gpu", 1000000000, &gpu, &error) ||
        swl_recorder_start(recorder, &error))
        abort();
    launch(gpu, data, size);
    if (swl_recorder_stop(recorder, &error))
        abort();
    swl_recorder_close(recorder);
    fuzz_read(path, choice);
    return 0;
}
