// The driver's own rules: contexts, memory that the host cannot read, order in streams, and errors that
// stick.
// RUN: %cc-with-driver %s -o %t
// RUN: env KILN_SIM_DEVICES=2 KILN_SIM_LEAKS=1 %t
// RUN: not --crash %t read
// RUN: not env KILN_SIM_LEAKS=1 %t leak 2>&1 | FileCheck %s
// CHECK: leaked 1 modules, streams or allocations
#include <cuda.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(int line, long got, long expected) {
    if (got != expected) {
        fprintf(stderr, "line %d: %ld, not %ld\n", line, got, expected);
        exit(1);
    }
}
#define EXPECT(got, expected) expect(__LINE__, got, expected)
#define OK(call) EXPECT(call, CUDA_SUCCESS)

#define HEADER ".version 7.8\n.target sm_75\n.address_size 64\n"
static const char store_ptx[] = HEADER ".entry store(.param .u8 value, .param .u64 to) {\n"
                                       ".reg .b64 %to; .reg .b32 %value;\n"
                                       "ld.param.u8 %value, [value]; ld.param.u64 %to, [to];\n"
                                       "st.global.u32 [%to], %value; }";

static CUfunction store;
static CUstream stream;
static CUdeviceptr word;

static CUresult launch_store(unsigned grid_y, char value, CUdeviceptr to) {
    return cuLaunchKernel(store, 1, grid_y, 1, 1, 1, 1, 0, stream, (void *[]){&value, &to}, NULL);
}

static void *launch_without_context(void *unused) {
    EXPECT(launch_store(1, 0, word), CUDA_ERROR_INVALID_CONTEXT);
    return unused;
}

static void block_stream(void *gate) {
    EXPECT(cuCtxSynchronize(), CUDA_ERROR_NOT_PERMITTED);
    sem_wait(gate);
}

static void test_order(void) {
    sem_t gate;
    int *pinned;
    sem_init(&gate, 0, 0);
    OK(cuMemHostAlloc((void **)&pinned, sizeof *pinned, 0));
    *pinned = 0;
    OK(cuLaunchHostFunc(stream, block_stream, &gate));
    OK(launch_store(1, 42, word));
    OK(cuMemcpyAsync((CUdeviceptr)pinned, word, sizeof *pinned, stream));
    EXPECT(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    EXPECT(*pinned, 0);
    sem_post(&gate);
    OK(cuStreamSynchronize(stream));
    EXPECT(*pinned, 42);
    OK(cuMemFreeHost(pinned));
}

static void test_packed_arguments(void) {
    struct {
        char value;
        CUdeviceptr to;
    } packed = {7, word};
    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    int result;
    OK(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    OK(cuMemcpyDtoH(&result, word, sizeof result));
    EXPECT(result, 7);
    size--;
    EXPECT(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
}

static void test_refusals(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, launch_without_context, NULL);
    pthread_join(thread, NULL);

    CUmodule module;
    char log[128];
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    EXPECT(cuModuleLoadDataEx(&module, HEADER ".entry k() { bra nowhere; }", 2, options,
                              (void *[]){log, (void *)sizeof log}),
           CUDA_ERROR_INVALID_PTX);
    EXPECT(strstr(log, "'nowhere'") != NULL, 1);
    EXPECT(cuModuleLoadData(&module, ".version 99.0"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    EXPECT(launch_store(65536, 0, word), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemcpyDtoH(log, word, 5), CUDA_ERROR_INVALID_VALUE);
    EXPECT(cuMemFree(word + 1), CUDA_ERROR_INVALID_VALUE);
}

static void test_fault_in_other_device(void) {
    CUcontext other;
    CUdeviceptr foreign;
    OK(cuDevicePrimaryCtxRetain(&other, 1));
    OK(cuCtxPushCurrent(other));
    OK(cuMemAlloc(&foreign, 4));
    EXPECT(launch_store(1, 0, foreign), CUDA_ERROR_INVALID_HANDLE);
    OK(cuCtxPopCurrent(NULL));

    OK(launch_store(1, 0, foreign));
    EXPECT(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
    EXPECT(launch_store(1, 0, word), CUDA_ERROR_ILLEGAL_ADDRESS);

    OK(cuCtxSetCurrent(other));
    OK(cuMemFree(foreign));
    OK(cuDevicePrimaryCtxRelease(1));
}

int main(int argc, char **argv) {
    CUcontext context;
    CUmodule module;
    EXPECT(cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_NOT_INITIALIZED);
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuMemAlloc(&word, 4));
    if (argc > 1 && strcmp(argv[1], "read") == 0)
        return *(volatile char *)word;
    if (argc > 1)
        return cuDevicePrimaryCtxRelease(0);

    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cuModuleLoadData(&module, store_ptx));
    OK(cuModuleGetFunction(&store, module, "store"));
    test_order();
    test_packed_arguments();
    test_refusals();
    test_fault_in_other_device();
    OK(cuDevicePrimaryCtxRelease(0));
}
