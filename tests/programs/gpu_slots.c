/*
 * gpu_slots CAPTURE BLOCKS MARKERS [FAULT]: records one launch on a GPU made of host memory. Its
 * slots, and then its watches, come from the standard input. With FAULT the kernel never ends, and
 * the runtime says that instead.
 */
#include "swimlane_gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAMES(CATEGORY, NAME) CATEGORY(WORK, "work") NAME(A, WORK, "a") NAME(B, WORK, "b")
SWL_NAMES(names, NAMES);

static const char *fault;

static const char *allocate(void *context, struct swl_gpu_memory *memory, bool mapped)
{
    (void)context;
    memory->device = malloc(memory->bytes);
    memory->host = mapped ? memory->device : NULL;
    return memory->device ? NULL : "out of memory";
}

static void release(void *context, struct swl_gpu_memory *memory)
{
    (void)context;
    free(memory->device);
}

static const char *clear(void *context, struct swl_gpu_memory *memory, size_t bytes, void *stream)
{
    (void)context, (void)stream;
    memset(memory->device, 0, bytes);
    return NULL;
}

static const char *copy(void *context, struct swl_gpu_memory *to, struct swl_gpu_memory *from,
                        size_t bytes, void *stream)
{
    (void)context, (void)stream;
    memcpy(to->device, from->device, bytes);
    return NULL;
}

static const char *mark(void *context, struct swl_gpu_memory *memory, void *stream)
{
    (void)context, (void)memory, (void)stream;
    return NULL;
}

static const char *passed(void *context, struct swl_gpu_memory *memory, bool *has_passed)
{
    (void)context, (void)memory;
    *has_passed = !fault;
    return fault;
}

/* The clock is the host's, in steps of 1,024 ns. */
static uint64_t ticks(void)
{
    struct swl_ticks now = swl_port_counter();
    return (now.low & ~1023u) | (uint64_t)now.high << 32;
}

static const char *ask_clock(void *context, struct swl_gpu_memory *memory, void *stream)
{
    struct swl_gpu_mailbox *mailbox = memory->host;
    (void)context, (void)stream;
    mailbox->ticks[0] = ticks();
    mailbox->done = 1ull << 32 | 1024;
    return NULL;
}

static void warn(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "warning: %s\n", message);
}

/* Says what the clock shows, so that whoever makes the slots can stamp them. */
static int launch(struct swl_gpu *gpu, const struct swl_gpu_kernel *kernel, struct swl_error *error)
{
    struct swl_gpu_buffer buffer;
    int rc = swl_gpu_launch_begin(gpu, kernel, NULL, &buffer, error);
    if (rc < 0)
        return rc;
    printf("%llu\n", (unsigned long long)ticks());
    fflush(stdout);
    size_t slot_bytes = buffer.shape.records * SWL_GPU_RECORD_BYTES + SWL_GPU_HEADER_BYTES;
    if (fread(buffer.slots, slot_bytes, buffer.shape.runs, stdin) == buffer.shape.runs && fault &&
        !fread(buffer.watch, SWL_GPU_WATCH_BYTES, buffer.shape.runs, stdin))
        abort();
    return swl_gpu_launch_end(gpu, &buffer, error);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    struct swl_recorder_options options = { sizeof options, SWL_RECORDER_THREAD, .warn = warn };
    struct swl_gpu_driver driver = {
        sizeof driver, .hz = 1000000000, allocate, release, clear, copy, mark, passed, ask_clock
    };
    struct swl_gpu_kernel kernel = { sizeof kernel,
                                     "k",
                                     names,
                                     strtoull(argv[2], NULL, 10),
                                     .markers = (uint32_t)strtoul(argv[3], NULL, 10),
                                     .flags = argc > 4 ? SWL_GPU_WATCHED : 0 };
    struct swl_recorder *recorder;
    struct swl_gpu *gpu;
    struct swl_error error;
    fault = argv[4];
    bool failed = swl_recorder_open(argv[1], &options, &recorder, &error) ||
                  swl_gpu_add(recorder, &driver, "mock", NULL, &gpu, &error) ||
                  swl_recorder_start(recorder, &error) || launch(gpu, &kernel, &error) ||
                  swl_recorder_stop(recorder, &error);
    swl_recorder_close(recorder);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    return failed;
}
