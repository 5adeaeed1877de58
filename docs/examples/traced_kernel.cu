/* Traces a CUDA kernel into the capture that its argument names. */
#include "swimlane_cuda.h"

#define NAMES(CATEGORY, NAME)    \
    CATEGORY(COMPUTE, "compute") \
    NAME(ROW, COMPUTE, "row")    \
    NAME(SQUARE, COMPUTE, "square")
SWL_NAMES(names, NAMES);

enum {
    ROWS = 4096,
    COLUMNS = 1024,
    BLOCKS = 256,
};

__global__ void square(float *matrix, SWL_GPU_BUFFER(trace))
{
    swl_gpu_lane lane;
    swl_gpu_open_block(&lane, trace);
    for (unsigned row = blockIdx.x; row < ROWS; row += gridDim.x) {
        SWL_GPU_SCOPE_TASK(&lane, ROW, row);
        float value = matrix[row * COLUMNS + threadIdx.x];
        swl_gpu_begin(&lane, SQUARE);
        matrix[row * COLUMNS + threadIdx.x] = value * value;
        swl_gpu_end(&lane, SQUARE);
    }
}

static int launch(swl_gpu *gpu, float *matrix, cudaStream_t stream, swl_error *error)
{
    swl_gpu_kernel kernel = { sizeof kernel, "square", names, BLOCKS };
    swl_gpu_buffer buffer;
    int rc = swl_gpu_launch_begin(gpu, &kernel, stream, &buffer, error);
    square<<<BLOCKS, COLUMNS, 0, stream>>>(matrix, buffer);
    return rc < 0 ? rc : swl_gpu_launch_end(gpu, &buffer, error);
}

static int record(const char *path, float *matrix, swl_error *error)
{
    swl_recorder_options options = { sizeof options, SWL_RECORDER_THREAD };
    swl_recorder *recorder;
    swl_gpu *gpu;
    int rc;
    if ((rc = swl_recorder_open(path, &options, &recorder, error)) == 0 &&
        (rc = swl_cuda_add(recorder, 0, NULL, &gpu, error)) == 0 &&
        (rc = swl_recorder_start(recorder, error)) == 0 &&
        (rc = launch(gpu, matrix, 0, error)) == 0) {
        cudaDeviceSynchronize();
        rc = swl_recorder_stop(recorder, error);
    }
    swl_recorder_close(recorder);
    return rc;
}

int main(int argc, char **argv)
{
    swl_error error;
    float *matrix = NULL;
    cudaMalloc(&matrix, ROWS * COLUMNS * sizeof *matrix);
    if (record(argc > 1 ? argv[1] : "square.swl", matrix, &error) == 0)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
