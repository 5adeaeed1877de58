/*
 * Adds a CUDA GPU to a recorder: see swimlane_gpu.h. It is compiled with the program, so that
 * libswimlane links no runtime. HIP has the same calls, and swimlane_hip.h includes this file.
 */
#ifndef SWIMLANE_CUDA_H
#define SWIMLANE_CUDA_H

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define SWL_RUNTIME_(name) hip##name
#else
#include <cuda_runtime.h>
#define SWL_RUNTIME_(name) cuda##name
#endif

#include "swimlane_gpu.h"

#include <stdio.h>
#include <stdlib.h>

namespace swl_runtime_private
{
typedef SWL_RUNTIME_(Error_t) result;
typedef SWL_RUNTIME_(Stream_t) stream_handle;
typedef SWL_RUNTIME_(Event_t) event_handle;

struct context {
    int device;
    stream_handle side;
};

static inline const char *failure(result rc)
{
    return rc == SWL_RUNTIME_(Success) ? NULL : SWL_RUNTIME_(GetErrorString)(rc);
}

/*
 * For one call, makes the GPU current, and lets the call pass while some thread captures a graph:
 * by default that would spoil the capture.
 */
struct visit {
    int before, device;
    SWL_RUNTIME_(StreamCaptureMode) mode;

    explicit visit(void *at)
        : before(-1), device(((context *)at)->device), mode(SWL_RUNTIME_(StreamCaptureModeRelaxed))
    {
#ifndef __HIP__
        (void)cudaThreadExchangeStreamCaptureMode(&mode);
#endif
        /* The recorder's thread has no device to go back to, and would get a context on device 0.
         */
        if (!swl_gpu_on_recorder_thread())
            (void)SWL_RUNTIME_(GetDevice)(&before);
        (void)SWL_RUNTIME_(SetDevice)(device);
    }

    ~visit()
    {
        if (before >= 0 && before != device)
            (void)SWL_RUNTIME_(SetDevice)(before);
#ifndef __HIP__
        (void)cudaThreadExchangeStreamCaptureMode(&mode);
#endif
    }
};

static inline const char *refuse_capture(void *stream)
{
    SWL_RUNTIME_(StreamCaptureStatus) status = SWL_RUNTIME_(StreamCaptureStatusNone);
    result rc = SWL_RUNTIME_(StreamIsCapturing)((stream_handle)stream, &status);
    return status == SWL_RUNTIME_(StreamCaptureStatusNone)
               ? failure(rc)
               : "its stream is capturing a graph; take the buffer from swl_gpu_keep(), and wrap "
                 "each replay instead";
}

static inline const char *allocate(void *at, swl_gpu_memory *memory, bool mapped)
{
    visit visiting(at);
    result rc;
    if (!mapped) {
        event_handle event = NULL;
        if ((rc = SWL_RUNTIME_(Malloc)(&memory->device, memory->bytes)) == SWL_RUNTIME_(Success))
            rc = SWL_RUNTIME_(EventCreateWithFlags)(&event, SWL_RUNTIME_(EventDisableTiming));
        memory->event = event;
        return failure(rc);
    }
#ifdef __HIP__
    rc = hipHostMalloc(&memory->host, memory->bytes, hipHostMallocMapped | hipHostMallocCoherent);
#else
    rc = cudaHostAlloc(&memory->host, memory->bytes, cudaHostAllocMapped);
#endif
    if (rc == SWL_RUNTIME_(Success))
        rc = SWL_RUNTIME_(HostGetDevicePointer)(&memory->device, memory->host, 0);
    return failure(rc);
}

static inline void release(void *at, swl_gpu_memory *memory)
{
    visit visiting(at);
    if (memory->event)
        (void)SWL_RUNTIME_(EventDestroy)((event_handle)memory->event);
    if (!memory->host)
        (void)SWL_RUNTIME_(Free)(memory->device);
    else
#ifdef __HIP__
        (void)hipHostFree(memory->host);
#else
        (void)cudaFreeHost(memory->host);
#endif
}

static inline const char *clear(void *at, swl_gpu_memory *memory, size_t bytes, void *stream)
{
    visit visiting(at);
    const char *refusal = refuse_capture(stream);
    return refusal ? refusal
                   : failure(SWL_RUNTIME_(MemsetAsync)(memory->device, 0, bytes,
                                                       (stream_handle)stream));
}

static inline const char *copy(void *at, swl_gpu_memory *to, swl_gpu_memory *from, size_t bytes,
                               void *stream)
{
    visit visiting(at);
    return failure(SWL_RUNTIME_(MemcpyAsync)(to->host ? to->host : to->device, from->device, bytes,
                                             to->host ? SWL_RUNTIME_(MemcpyDeviceToHost)
                                                      : SWL_RUNTIME_(MemcpyDeviceToDevice),
                                             (stream_handle)stream));
}

static inline const char *mark(void *at, swl_gpu_memory *memory, void *stream)
{
    visit visiting(at);
    const char *refusal = refuse_capture(stream);
    return refusal ? refusal
                   : failure(SWL_RUNTIME_(EventRecord)((event_handle)memory->event,
                                                       (stream_handle)stream));
}

static inline const char *passed(void *at, swl_gpu_memory *memory, bool *has_passed)
{
    visit visiting(at);
    result rc = SWL_RUNTIME_(EventQuery)((event_handle)memory->event);
    *has_passed = rc == SWL_RUNTIME_(Success);
    return rc == SWL_RUNTIME_(ErrorNotReady) ? NULL : failure(rc);
}

static __global__ void answer_clock(swl_gpu_mailbox *mailbox)
{
    swl_gpu_answer_(mailbox);
}

static inline const char *ask_clock(void *at, swl_gpu_memory *mailbox, void *stream)
{
    visit visiting(at);
    void *arguments[] = { &mailbox->device };
    return failure(SWL_RUNTIME_(LaunchKernel)((const void *)answer_clock, dim3(1), dim3(1),
                                              arguments, 0, (stream_handle)stream));
}

static inline void finish(void *at)
{
    {
        visit visiting(at);
        (void)SWL_RUNTIME_(StreamDestroy)(((context *)at)->side);
    }
    free(at);
}

/* Of the highest priority, so that the clock kernel goes ahead of blocks that wait for an SM. */
static inline const char *make_side_stream(context *made)
{
    visit visiting(made);
    int least = 0, greatest = 0;
    result rc = SWL_RUNTIME_(DeviceGetStreamPriorityRange)(&least, &greatest);
    if (rc == SWL_RUNTIME_(Success))
        rc = SWL_RUNTIME_(StreamCreateWithPriority)(&made->side, SWL_RUNTIME_(StreamNonBlocking),
                                                    greatest);
    return failure(rc);
}

static inline int add(swl_recorder *recorder, int device, const swl_gpu_options *options,
                      swl_gpu **gpu, swl_error *error)
{
#ifdef __HIP__
    hipDeviceProp_t properties;
    const uint64_t hz = 0;
#else
    cudaDeviceProp properties;
    const uint64_t hz = 1000000000;
#endif
    context *made = (context *)calloc(1, sizeof *made);
    const char *cause =
        made ? failure(SWL_RUNTIME_(GetDeviceProperties)(&properties, device)) : "out of memory";
    if (!cause) {
        made->device = device;
        cause = make_side_stream(made);
    }
    if (cause) {
        free(made);
        snprintf(error->message, sizeof error->message,
                 "GPU %d: %s; see that the runtime lists it, and that its driver is loaded", device,
                 cause);
        return error->code = SWL_ERROR_SYSTEM;
    }
    const swl_gpu_driver driver = { sizeof driver, made, made->side, hz,     allocate,  release,
                                    clear,         copy, mark,       passed, ask_clock, finish };
    char name[sizeof properties.name + 32];
    snprintf(name, sizeof name, "GPU %d (%s)", device, properties.name);
    return swl_gpu_add(recorder, &driver, name, options, gpu, error);
}
} // namespace swl_runtime_private

/* `device` is the runtime's number for it. `options` may be NULL. */
#ifdef __HIP__
static inline int swl_hip_add
#else
static inline int swl_cuda_add
#endif
    (swl_recorder *recorder, int device, const swl_gpu_options *options, swl_gpu **gpu,
     swl_error *error)
{
    *gpu = NULL;
    return swl_runtime_private::add(recorder, device, options, gpu, error);
}

#endif
