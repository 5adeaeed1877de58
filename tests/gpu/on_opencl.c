/* runtime.h on OpenCL. KERNEL_FLAGS are added to the compiler's options. */
#include "runtime.h"
#include "swimlane_opencl.h"

#include <string.h>

#ifndef KERNEL_FLAGS
#define KERNEL_FLAGS ""
#endif
#define MOST_DEVICES 8

static cl_device_id devices[MOST_DEVICES];
static cl_context context;
static cl_program program;

struct graph {
    cl_kernel kernel;
    size_t global[2], local[2];
};

static void check(cl_int rc, const char *what)
{
    if (rc == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with OpenCL's error %d\n", what, rc);
    exit(1);
}

#define CHECK(call) check(call, #call)

static void build_program(void)
{
    static char log[1 << 16];
    const char *source = "#include \"kernels.h\"\n";
    cl_int rc;
    snprintf(log, sizeof log, "-cl-std=CL1.2 -Werror -I%s/tests/gpu -I%s/firmware/include %s",
             SOURCE_FOLDER, SOURCE_FOLDER, KERNEL_FLAGS);
    program = clCreateProgramWithSource(context, 1, &source, NULL, &rc);
    check(rc, "clCreateProgramWithSource");
    if ((rc = clBuildProgram(program, 0, NULL, log, NULL, NULL)) != CL_SUCCESS &&
        !clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL))
        fputs(log, stderr);
    check(rc, "clBuildProgram");
}

/* Takes the first platform with a device of the CPU's kind, whose memory the host shares. */
unsigned runtime_start(void)
{
    cl_platform_id platforms[8];
    cl_uint platform_count = 0, count = 0;
    cl_int rc;
    clGetPlatformIDs(8, platforms, &platform_count);
    for (cl_uint i = 0; !count && i < platform_count && i < 8; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, MOST_DEVICES, devices, &count);
    if (!count) {
        fputs("OpenCL has no CPU device; install pocl-opencl-icd\n", stderr);
        exit(EXIT_NO_GPU);
    }
    count = count < MOST_DEVICES ? count : MOST_DEVICES;
    context = clCreateContext(NULL, count, devices, NULL, NULL, &rc);
    check(rc, "clCreateContext");
    build_program();
    return count;
}

int runtime_add(struct swl_recorder *recorder, unsigned device,
                const struct swl_gpu_options *options, struct swl_gpu **gpu,
                struct swl_error *error)
{
    return swl_opencl_add(recorder, devices[device], program, options, gpu, error);
}

void *runtime_stream(unsigned device)
{
    cl_int rc;
    cl_command_queue queue =
        clCreateCommandQueue(context, devices[device], CL_QUEUE_PROFILING_ENABLE, &rc);
    check(rc, "clCreateCommandQueue");
    return queue;
}

void *runtime_memory(size_t bytes, void **host)
{
    cl_int rc;
    bytes = (bytes + 4095) / 4096 * 4096;
    check((*host = aligned_alloc(4096, bytes)) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY,
          "aligned_alloc");
    cl_mem memory =
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, memset(*host, 0, bytes), &rc);
    check(rc, "clCreateBuffer");
    return memory;
}

static struct graph prepare(const struct call *call, const struct swl_gpu_buffer *buffer)
{
    static const char *const names[] = { "multiply", "work_queue", "spin", "hang" };
    cl_uint index = 0, count;
    cl_int rc;
    struct graph graph = { .kernel = clCreateKernel(program, names[call->kernel], &rc) };
    check(rc, "clCreateKernel");
    CHECK(clGetKernelInfo(graph.kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    for (; index < 3 && call->memories[index]; index++)
        CHECK(clSetKernelArg(graph.kernel, index, sizeof(cl_mem), &call->memories[index]));
    for (const unsigned *number = call->numbers; index + 3 < count; index++)
        CHECK(clSetKernelArg(graph.kernel, index, sizeof *number, number++));
    CHECK(swl_opencl_set_buffer(graph.kernel, index, buffer));
    for (int i = 0; i < 2; i++) {
        graph.local[i] = call->threads[i];
        graph.global[i] = (size_t)call->blocks[i] * call->threads[i];
    }
    return graph;
}

static void enqueue(void *stream, const struct graph *graph, cl_event *event)
{
    CHECK(clEnqueueNDRangeKernel(stream, graph->kernel, 2, NULL, graph->global, graph->local, 0,
                                 NULL, event));
}

void *runtime_launch(void *stream, const struct call *call, const struct swl_gpu_buffer *buffer,
                     bool timed)
{
    struct graph graph = prepare(call, buffer);
    cl_event event = NULL;
    enqueue(stream, &graph, timed ? &event : NULL);
    CHECK(clReleaseKernel(graph.kernel));
    return event;
}

uint64_t runtime_timed_ns(void *timing)
{
    cl_ulong start, end;
    CHECK(clGetEventProfilingInfo(timing, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK(clGetEventProfilingInfo(timing, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(clReleaseEvent(timing));
    /* PoCL stamps its events with the very clock that captures use. */
    printf("profiled %llu %llu\n", (unsigned long long)start, (unsigned long long)end);
    return end - start;
}

void *runtime_graph(void *stream, const struct call *call, const struct swl_gpu_buffer *buffer)
{
    static struct graph graph;
    (void)stream;
    graph = prepare(call, buffer);
    return &graph;
}

void runtime_replay(void *stream, void *graph)
{
    enqueue(stream, graph, NULL);
}

void runtime_wait(void *stream)
{
    CHECK(clFinish(stream));
}
