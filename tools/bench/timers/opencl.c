/* Runs the OpenCL C kernels on the loader's first platform, with no part of Kiln involved. */
#include "timer.h"

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)
/* For the functions that return an object, and give their status through a last argument. */
#define MADE(function, ...)                                 \
    ({                                                      \
        cl_int made_status;                                 \
        void *object = function(__VA_ARGS__, &made_status); \
        check(made_status, #function);                      \
        object;                                             \
    })

static const char *sources;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static void check(cl_int status, const char *call) {
    if (status != CL_SUCCESS)
        die("OpenCL error %d from %s", status, call);
}

void timer_open(const char *folder) {
    sources = folder ? folder : ".";
    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    context = MADE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = MADE(clCreateCommandQueueWithProperties, context, device, NULL);
}

static char *read_source(const char *name) {
    char path[PATH_MAX], *text = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "%s/%s.cl", sources, name);
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        die("cannot read %s", path);
    fclose(file);
    return text;
}

void timer_select(const char *name) {
    char *source = read_source(name);
    cl_program program = MADE(clCreateProgramWithSource, context, 1, (const char **)&source, NULL);
    if (clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL) != CL_SUCCESS) {
        static char log[1 << 16];
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        die("%s.cl does not build:\n%s", name, log);
    }
    if (kernel)
        CHECK(clReleaseKernel(kernel));
    kernel = MADE(clCreateKernel, program, name);
    CHECK(clReleaseProgram(program));
    free(source);
}

void *timer_alloc(size_t size) {
    return MADE(clCreateBuffer, context, CL_MEM_READ_WRITE, size, NULL);
}

void timer_free(void *buffer) {
    CHECK(clReleaseMemObject(buffer));
}

void timer_write(void *buffer, const void *from, size_t size) {
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, size, from, 0, NULL, NULL));
}

void timer_read(void *to, void *buffer, size_t size) {
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL));
}

void timer_bind(const struct bench_problem *problem, void *const *values) {
    for (size_t i = 0; i < problem->arg_count; i++)
        CHECK(clSetKernelArg(kernel, i, passed_size(&problem->args[i]), values[i]));
}

void timer_enqueue(const size_t *global, const size_t *local) {
    cl_uint dimensions = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL));
}

void timer_launch(const size_t *global, const size_t *local) {
    timer_enqueue(global, local);
    CHECK(clFinish(queue));
}
