/* The OpenCL platform beside other code that uses OpenCL. */
// REQUIRES: opencl
// RUN: %build-kernels
// RUN: gcc %includes %opencl-headers %s %link-kernels %link-runtime %link-opencl -o %t
// RUN: %on-each-opencl %t
#include "Inputs/checks.h"

#define CL_TARGET_OPENCL_VERSION 210
#include <CL/cl.h>

static cl_device_id device_id(void) {
    cl_device_id id = NULL;
    clGetCommandQueueInfo(kiln_stream_native(stream), CL_QUEUE_DEVICE, sizeof id, &id, NULL);
    return id;
}

TEST(other_code_uses_kilns_queue) {
    int *data = zeros(stream, 10);
    EXPECT_EQ(clEnqueueSVMMemFill(kiln_stream_native(stream), data, &(int){30}, 4, 40, 0, NULL, NULL),
              CL_SUCCESS);
    kiln_launch(stream, LINE(10), add, data, 4, 10);
    EXPECT_EQ(read_int(stream, data + 9), 34);
}

TEST(kiln_uses_the_context_of_other_code) {
    cl_device_id id = device_id();
    cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, id, NULL, NULL);
    int *data = clSVMAlloc(context, CL_MEM_READ_WRITE, 40, 0);
    EXPECT_NULL(kiln_stream_wrap(device, queue), KILN_INVALID_ARGUMENT, "kiln_device_wrap_opencl");

    kiln_device *guest = kiln_device_wrap_opencl(context, id);
    kiln_stream *wrapped = kiln_stream_wrap(guest, queue);
    EXPECT(kiln_device_native(guest) == context && kiln_stream_native(wrapped) == queue);
    EXPECT_OK(kiln_register_device(guest, data, 40));
    clEnqueueSVMMemFill(queue, data, &(int){30}, 4, 40, 0, NULL, NULL);
    kiln_launch(wrapped, LINE(10), add, data, 4, 10);
    EXPECT_EQ(read_int(wrapped, data + 9), 34);
    kiln_device_close(guest);

    int first = 0;
    EXPECT_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, &first, data, sizeof first, 0, NULL, NULL), CL_SUCCESS);
    EXPECT_EQ(first, 34);
    clSVMFree(context, data);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

TEST(a_queue_that_runs_out_of_order_is_refused) {
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    cl_command_queue queue =
        clCreateCommandQueueWithProperties(kiln_device_native(device), device_id(), properties, NULL);
    EXPECT_NULL(kiln_stream_wrap(device, queue), KILN_INVALID_ARGUMENT, "out of order");
    clReleaseCommandQueue(queue);
}
