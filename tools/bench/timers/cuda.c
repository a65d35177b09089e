/* Runs the kernels of the PTX or cubin file that $BENCH_CUDA_MODULE names, with the CUDA driver alone. */
#include "timer.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

static CUmodule module;
static CUfunction function;
static void *args[BENCH_MAX_ARGS];

static void check(CUresult result, const char *call) {
    const char *name = "an unknown error";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorName(result, &name);
    die("%s: %s", call, name);
}
#define CHECK(call) check(call, #call)

void timer_open(const char *folder) {
    (void)folder;
    const char *path = getenv("BENCH_CUDA_MODULE");
    if (!path)
        die("BENCH_CUDA_MODULE is not set");
    CUcontext context;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module, path));
}

void timer_select(const char *name) {
    CHECK(cuModuleGetFunction(&function, module, name));
}

void *timer_alloc(size_t size) {
    CUdeviceptr buffer;
    CHECK(cuMemAlloc(&buffer, size));
    return (void *)buffer;
}

void timer_free(void *buffer) {
    CHECK(cuMemFree((CUdeviceptr)buffer));
}

void timer_write(void *buffer, const void *from, size_t size) {
    CHECK(cuMemcpyHtoD((CUdeviceptr)buffer, from, size));
}

void timer_read(void *to, void *buffer, size_t size) {
    CHECK(cuMemcpyDtoH(to, (CUdeviceptr)buffer, size));
}

void timer_bind(const struct bench_problem *problem, void *const *values) {
    memcpy(args, values, problem->arg_count * sizeof *args);
}

void timer_enqueue(const size_t *global, const size_t *local) {
    if (!local)
        die("the CUDA driver does not pick group sizes");
    CHECK(cuLaunchKernel(function, global[0] / local[0], global[1] / local[1], global[2] / local[2], local[0],
                         local[1], local[2], 0, NULL, args, NULL));
}

void timer_launch(const size_t *global, const size_t *local) {
    timer_enqueue(global, local);
    CHECK(cuCtxSynchronize());
}
