/* runtime.h on CUDA, and on HIP. */
#include "swimlane_hip.h"

#include "kernels.h"
#include "runtime.h"

#include <map>
#include <string.h>

#define API SWL_RUNTIME_
#define CHECK(call) check(call, #call)

struct timing {
    API(Event_t) start, end;
};

static std::map<void *, int> stream_devices; /* filled before any thread starts */

static void check(API(Error_t) rc, const char *what)
{
    if (rc == API(Success))
        return;
    fprintf(stderr, "%s: %s\n", what, API(GetErrorString)(rc));
    exit(1);
}

static API(Stream_t) enter(void *stream)
{
    CHECK(API(SetDevice)(stream_devices.at(stream)));
    return (API(Stream_t))stream;
}

static const void *function_of(enum kernel kernel)
{
    const void *const functions[] = { (const void *)multiply, (const void *)work_queue,
                                      (const void *)spin, (const void *)hang };
    return functions[kernel];
}

unsigned runtime_start(void)
{
    int count = 0;
    API(Error_t) rc = API(GetDeviceCount)(&count);
    if (rc == API(Success) && count)
        return (unsigned)count;
    fprintf(stderr, "no usable GPU (%s); run this on a machine with a GPU and its driver\n",
            API(GetErrorString)(rc));
    exit(EXIT_NO_GPU);
}

int runtime_add(swl_recorder *recorder, unsigned device, const swl_gpu_options *options,
                swl_gpu **gpu, swl_error *error)
{
    return swl_hip_add(recorder, (int)device, options, gpu, error);
}

void *runtime_stream(unsigned device)
{
    API(Stream_t) stream;
    API(FuncAttributes) attributes;
    CHECK(API(SetDevice)((int)device));
    /* Loads the kernels now, so that no timed launch has to. */
    for (int kernel = MULTIPLY; kernel <= HANG; kernel++)
        CHECK(API(FuncGetAttributes)(&attributes, function_of((enum kernel)kernel)));
    CHECK(API(StreamCreateWithFlags)(&stream, API(StreamNonBlocking)));
    stream_devices[stream] = (int)device;
    return stream;
}

void *runtime_memory(size_t bytes, void **host)
{
    void *device;
#ifdef __HIP__
    CHECK(hipHostMalloc(host, bytes, hipHostMallocMapped | hipHostMallocPortable));
#else
    CHECK(cudaHostAlloc(host, bytes, cudaHostAllocMapped | cudaHostAllocPortable));
#endif
    CHECK(API(HostGetDevicePointer)(&device, memset(*host, 0, bytes), 0));
    return device;
}

void *runtime_launch(void *stream, const struct call *call, const swl_gpu_buffer *buffer,
                     bool timed)
{
    static const int numbers[] = { 1, 1, 4, 1 };
    API(Stream_t) on = enter(stream);
    timing *events = timed ? new timing : NULL;
    void *arguments[8];
    int count = 0;
    for (; count < 3 && call->memories[count]; count++)
        arguments[count] = (void *)&call->memories[count];
    for (int i = 0; i < numbers[call->kernel]; i++)
        arguments[count++] = (void *)&call->numbers[i];
    arguments[count] = (void *)buffer;
    if (events) {
        CHECK(API(EventCreate)(&events->start));
        CHECK(API(EventCreate)(&events->end));
        CHECK(API(EventRecord)(events->start, on));
    }
    CHECK(API(LaunchKernel)(function_of(call->kernel), dim3(call->blocks[0], call->blocks[1]),
                            dim3(call->threads[0], call->threads[1]), arguments, 0, on));
    if (events)
        CHECK(API(EventRecord)(events->end, on));
    return events;
}

uint64_t runtime_timed_ns(void *at)
{
    float ms;
    CHECK(API(EventElapsedTime)(&ms, ((timing *)at)->start, ((timing *)at)->end));
    delete (timing *)at;
    return (uint64_t)(ms * 1e6);
}

void *runtime_graph(void *stream, const struct call *call, const swl_gpu_buffer *buffer)
{
    API(Graph_t) graph;
    API(GraphExec_t) ready;
    CHECK(API(StreamBeginCapture)(enter(stream), API(StreamCaptureModeGlobal)));
    runtime_launch(stream, call, buffer, false);
    CHECK(API(StreamEndCapture)(enter(stream), &graph));
#ifdef __HIP__
    CHECK(hipGraphInstantiate(&ready, graph, NULL, NULL, 0));
#else
    CHECK(cudaGraphInstantiateWithFlags(&ready, graph, 0));
#endif
    return ready;
}

void runtime_replay(void *stream, void *graph)
{
    CHECK(API(GraphLaunch)((API(GraphExec_t))graph, enter(stream)));
}

void runtime_wait(void *stream)
{
    CHECK(API(StreamSynchronize)(enter(stream)));
}
