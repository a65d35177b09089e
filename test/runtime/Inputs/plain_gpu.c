/* Linked with the runtime's own objects, this makes the OpenCL driver behave as the least that the
 * specification allows of a GPU: only coarse-grained memory, and kernels that may reach only what they were
 * told of. A launch that breaks that rule ends the process. */
#include "kernels.h"
#include "runtime/opencl/driver.h"

#include <stdio.h>
#include <stdlib.h>

static struct opencl_driver real;

static cl_int get_device_info(cl_device_id id, cl_uint query, size_t room, void *answer, size_t *size) {
    cl_int error = real.clGetDeviceInfo(id, query, room, answer, size);
    if (query == CL_DEVICE_SVM_CAPABILITIES)
        *(cl_ulong *)answer = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (query == CL_DEVICE_TYPE)
        *(cl_ulong *)answer = CL_DEVICE_TYPE_GPU;
    return error;
}

/* The launch that this thread is setting up. */
static _Thread_local const int *hidden_pointer;
static _Thread_local bool was_listed;

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    struct mixed mixed;
    if (value && size == sizeof mixed)
        hidden_pointer = ((struct mixed *)memcpy(&mixed, value, size))->target;
    return real.clSetKernelArg(kernel, index, size, value);
}

static cl_int set_exec_info(cl_kernel kernel, cl_uint name, size_t size, const void *value) {
    for (size_t i = 0; i < size / sizeof(void *); i++)
        was_listed |= ((void *const *)value)[i] == hidden_pointer;
    return real.clSetKernelExecInfo(kernel, name, size, value);
}

/* Each test gives `combine` a new allocation, so the list must come anew. */
static cl_int enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                      const size_t *global, const size_t *local, cl_uint waits, const cl_event *wait,
                      cl_event *event) {
    if (hidden_pointer && !was_listed) {
        fprintf(stderr, "the kernel was not told of %p\n", (void *)hidden_pointer);
        abort();
    }
    hidden_pointer = NULL;
    was_listed = false;
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait, event);
}

__attribute__((constructor)) static void disguise(void) {
    if (!getenv("PLAIN_GPU") || opencl_start() != KILN_OK)
        return;
    real = opencl;
    opencl.clGetDeviceInfo = get_device_info;
    opencl.clSetKernelArg = set_argument;
    opencl.clSetKernelExecInfo = set_exec_info;
    opencl.clEnqueueNDRangeKernel = enqueue;
}
