/* Runs and records the kernel of roots.cl on the first OpenCL device. */
#include <swimlane_opencl.h>

#include "roots.cl"

static struct swl_error error;
static cl_device_id device;
static cl_context context;

static void check(cl_int rc, const char *what)
{
    if (rc == CL_SUCCESS)
        return;
    fprintf(stderr, "cannot %s: OpenCL's error %d\n", what, rc);
    exit(1);
}

static cl_program build_program(const char *options)
{
    const char *source = "#include \"roots.cl\"\n";
    cl_platform_id platform;
    cl_int rc;
    check(clGetPlatformIDs(1, &platform, NULL), "find a platform, such as pocl-opencl-icd");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &rc);
    check(rc, "make a context");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &rc);
    check(rc, "make the program");
    if ((rc = clBuildProgram(program, 0, NULL, options, NULL, NULL)) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
    }
    check(rc, "build the program");
    return program;
}

static cl_kernel make_kernel(cl_program program)
{
    static float values[BLOCKS * THREADS];
    cl_int rc;
    for (int i = 0; i < BLOCKS * THREADS; i++)
        values[i] = (float)(i + 1);
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &rc);
    check(rc, "make the buffer");
    cl_kernel kernel = clCreateKernel(program, "roots", &rc);
    check(rc, "make the kernel");
    check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory), "set the buffer");
    return kernel;
}

static int launch(struct swl_gpu *gpu, cl_kernel kernel)
{
    const size_t local = THREADS, global = BLOCKS * local;
    cl_int status;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "make a queue");

    struct swl_gpu_kernel traced = {
        .size = sizeof traced, .name = "roots", .names = names, .blocks = BLOCKS
    };
    struct swl_gpu_buffer buffer;
    int rc = swl_gpu_launch_begin(gpu, &traced, queue, &buffer, &error);
    check(swl_opencl_set_buffer(kernel, 1, &buffer), "set the trace buffer");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launch");
    if (rc == 0)
        rc = swl_gpu_launch_end(gpu, &buffer, &error);

    check(clFinish(queue), "finish");
    return rc;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s CAPTURE 'OPTIONS FOR THE OPENCL COMPILER'\n", argv[0]);
        return 2;
    }
    cl_program program = build_program(argv[2]);
    struct swl_recorder_options options = { .size = sizeof options, .flags = SWL_RECORDER_THREAD };
    struct swl_recorder *recorder;
    struct swl_gpu *gpu;
    int rc;
    if ((rc = swl_recorder_open(argv[1], &options, &recorder, &error)) == 0 &&
        (rc = swl_opencl_add(recorder, device, program, NULL, &gpu, &error)) == 0 &&
        (rc = swl_recorder_start(recorder, &error)) == 0 &&
        (rc = launch(gpu, make_kernel(program))) == 0)
        rc = swl_recorder_stop(recorder, &error);
    swl_recorder_close(recorder);
    if (rc < 0)
        fprintf(stderr, "%s\n", error.message);
    return rc < 0;
}
