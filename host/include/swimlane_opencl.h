/*
 * Adds an OpenCL device to a recorder: see swimlane_gpu.h. It is compiled with the program, so that
 * libswimlane links no runtime. It needs OpenCL 1.2.
 */
#ifndef SWIMLANE_OPENCL_H
#define SWIMLANE_OPENCL_H

#include "swimlane_gpu.h"

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

struct swl_opencl_ {
    cl_context context;
    cl_command_queue side;
    cl_kernel clock;
};

static inline const char *swl_opencl_failure_(const char *call, cl_int rc)
{
    static __thread char text[80];
    if (rc == CL_SUCCESS)
        return NULL;
    snprintf(text, sizeof text, "%s failed with OpenCL's error %d", call, (int)rc);
    return text;
}

#define SWL_OPENCL_(call, ...) swl_opencl_failure_(#call, call(__VA_ARGS__))

static inline const char *swl_opencl_allocate_(void *at, struct swl_gpu_memory *memory, bool mapped)
{
    cl_int rc;
    if (mapped && !(memory->host = aligned_alloc(4096, memory->bytes)))
        return "the host is out of memory";
    memory->device = clCreateBuffer(((struct swl_opencl_ *)at)->context,
                                    mapped ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, memory->bytes,
                                    memory->host, &rc);
    return swl_opencl_failure_("clCreateBuffer", rc);
}

static inline void swl_opencl_release_(void *at, struct swl_gpu_memory *memory)
{
    clFinish(((struct swl_opencl_ *)at)->side);
    if (memory->event)
        clReleaseEvent((cl_event)memory->event);
    if (memory->device)
        clReleaseMemObject((cl_mem)memory->device);
    free(memory->host);
}

static inline const char *swl_opencl_clear_(void *at, struct swl_gpu_memory *memory, size_t bytes,
                                            void *queue)
{
    static const cl_ulong zero[2] = { 0, 0 };
    (void)at;
    return SWL_OPENCL_(clEnqueueFillBuffer, (cl_command_queue)queue, (cl_mem)memory->device, zero,
                       sizeof zero, 0, bytes, 0, NULL, NULL);
}

static inline const char *swl_opencl_copy_(void *at, struct swl_gpu_memory *to,
                                           struct swl_gpu_memory *from, size_t bytes, void *queue)
{
    (void)at;
    if (to->host)
        return SWL_OPENCL_(clEnqueueReadBuffer, (cl_command_queue)queue, (cl_mem)from->device,
                           CL_FALSE, 0, bytes, to->host, 0, NULL, NULL);
    return SWL_OPENCL_(clEnqueueCopyBuffer, (cl_command_queue)queue, (cl_mem)from->device,
                       (cl_mem)to->device, 0, 0, bytes, 0, NULL, NULL);
}

static inline const char *swl_opencl_mark_(void *at, struct swl_gpu_memory *memory, void *queue)
{
    cl_event event = NULL;
    const char *failure =
        SWL_OPENCL_(clEnqueueMarkerWithWaitList, (cl_command_queue)queue, 0, NULL, &event);
    (void)at;
    if (memory->event)
        clReleaseEvent((cl_event)memory->event);
    memory->event = event;
    return failure ? failure : SWL_OPENCL_(clFlush, (cl_command_queue)queue);
}

static inline const char *swl_opencl_passed_(void *at, struct swl_gpu_memory *memory, bool *passed)
{
    cl_int status = CL_QUEUED;
    const char *failure =
        SWL_OPENCL_(clGetEventInfo, (cl_event)memory->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                    sizeof status, &status, NULL);
    (void)at;
    *passed = status == CL_COMPLETE;
    return failure || status >= 0 ? failure : swl_opencl_failure_("a kernel or a copy", status);
}

/* The two copies do nothing where the device shares the host's memory, and all of it elsewhere. */
static inline const char *swl_opencl_ask_clock_(void *at, struct swl_gpu_memory *mailbox,
                                                void *side)
{
    cl_kernel kernel = ((struct swl_opencl_ *)at)->clock;
    cl_command_queue queue = (cl_command_queue)side;
    cl_mem memory = (cl_mem)mailbox->device;
    const size_t one = 1, bytes = sizeof(struct swl_gpu_mailbox);
    const char *failure;
    if ((failure = SWL_OPENCL_(clSetKernelArg, kernel, 0, sizeof(cl_mem), &memory)) ||
        (failure = SWL_OPENCL_(clEnqueueWriteBuffer, queue, memory, CL_FALSE, 0, bytes,
                               mailbox->host, 0, NULL, NULL)) ||
        (failure = SWL_OPENCL_(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, &one, 0, NULL,
                               NULL)) ||
        (failure = SWL_OPENCL_(clEnqueueReadBuffer, queue, memory, CL_FALSE, 0, bytes,
                               mailbox->host, 0, NULL, NULL)))
        return failure;
    return SWL_OPENCL_(clFlush, queue);
}

static inline void swl_opencl_close_(void *at)
{
    struct swl_opencl_ *self = (struct swl_opencl_ *)at;
    if (self->clock)
        clReleaseKernel(self->clock);
    if (self->side)
        clReleaseCommandQueue(self->side);
    free(self);
}

static inline const char *swl_opencl_connect_(struct swl_opencl_ *self, cl_device_id device,
                                              cl_program program)
{
    cl_int rc;
    const char *failure = SWL_OPENCL_(clGetProgramInfo, program, CL_PROGRAM_CONTEXT,
                                      sizeof(cl_context), &self->context, NULL);
    if (failure)
        return failure;
#if CL_TARGET_OPENCL_VERSION >= 200
    self->side = clCreateCommandQueueWithProperties(self->context, device, NULL, &rc);
#else
    self->side = clCreateCommandQueue(self->context, device, 0, &rc);
#endif
    if (rc != CL_SUCCESS)
        return swl_opencl_failure_("clCreateCommandQueue", rc);
    self->clock = clCreateKernel(program, "swl_gpu_clock", &rc);
    return swl_opencl_failure_("clCreateKernel(swl_gpu_clock)", rc);
}

/* `program` includes swl_gpu.h, which holds the clock kernel, and is built. `options` may be NULL.
 */
static inline int swl_opencl_add(struct swl_recorder *recorder, cl_device_id device,
                                 cl_program program, const struct swl_gpu_options *options,
                                 struct swl_gpu **gpu, struct swl_error *error)
{
    struct swl_opencl_ *self = (struct swl_opencl_ *)calloc(1, sizeof *self);
    const char *failure = self ? swl_opencl_connect_(self, device, program) : "out of memory";
    char name[256] = "OpenCL device";
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    *gpu = NULL;
    if (failure) {
        snprintf(error->message, sizeof error->message,
                 "%s: %s; give a program that includes swl_gpu.h and is built for that device",
                 name, failure);
        if (self)
            swl_opencl_close_(self);
        return error->code = SWL_ERROR_SYSTEM;
    }
    const struct swl_gpu_driver driver = { sizeof driver,
                                           self,
                                           self->side,
                                           0,
                                           swl_opencl_allocate_,
                                           swl_opencl_release_,
                                           swl_opencl_clear_,
                                           swl_opencl_copy_,
                                           swl_opencl_mark_,
                                           swl_opencl_passed_,
                                           swl_opencl_ask_clock_,
                                           swl_opencl_close_ };
    return swl_gpu_add(recorder, &driver, name, options, gpu, error);
}

/* Sets the three arguments, from `index` on, that SWL_GPU_BUFFER() stands for. */
static inline cl_int swl_opencl_set_buffer(cl_kernel kernel, cl_uint index,
                                           const struct swl_gpu_buffer *buffer)
{
    cl_int rc = clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer->slots);
    if (rc == CL_SUCCESS)
        rc = clSetKernelArg(kernel, index + 1, sizeof(cl_mem), &buffer->watch);
    return rc == CL_SUCCESS
               ? clSetKernelArg(kernel, index + 2, sizeof buffer->shape, &buffer->shape)
               : rc;
}

#endif
