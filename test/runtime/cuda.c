/* The CUDA platform beside other code that uses the driver, and its choice of image. */
// REQUIRES: cuda
// DEFINE: %{build} = %kilncc --targets=cuda -I%root -isystem %cuda-include %s %S/Inputs/kernels.c %build/test/cuda-sim/libcuda.so.1
// RUN: %{build} --arch=sm_80,sm_86,sm_90 -o %t
// RUN: %on-cuda KILN_SIM_DEVICES=2 KILN_SIM_MEMORY_MB=64 %t
// These suit a real GPU too:
// RUN: %on-cuda %t launch pointers_and_streams_of_other_code managed_memory_of_other_code the_compilers_log_is_reported
//
// The simulator refuses every cubin, as a driver does that is older than the assembler.
// RUN: %on-cuda KILN_SIM_ARCH=89 KILN_SIM_TRACE=1 %t launch 2>&1 | FileCheck %s --check-prefix=SM89
// SM89-COUNT-3: cuModuleLoadDataEx
// SM89-NOT: cuModuleLoadDataEx
// SM89: loaded PTX for sm_75
// RUN: %on-cuda KILN_SIM_ARCH=100 KILN_SIM_TRACE=1 %t launch 2>&1 | FileCheck %s --check-prefix=SM100
// SM100: cuModuleLoadDataEx
// SM100-NOT: cuModuleLoadDataEx
// SM100: loaded PTX for sm_75
// RUN: %on-cuda KILN_SIM_ARCH=75 KILN_SIM_DRIVER=11000 %t launch
// RUN: %on-cuda KILN_SIM_ARCH=61 KILN_SIM_DRIVER=12020 KILN_SIM_TRACE=1 %t launch most_shared_memory 2>&1 | FileCheck %s --check-prefix=SM61
// SM61: loaded PTX for sm_60
// RUN: not %on-cuda KILN_SIM_ARCH=52 %t launch 2>&1 | FileCheck %s --check-prefix=SM52
// SM52: cuda:0 is sm_52, and cannot run PTX for sm_60; build with --arch=sm_52
// RUN: not %on-cuda KILN_DEVICE=host KILN_SIM_DEVICES=1 %t launch 2>&1 | FileCheck %s --check-prefix=NO-IMAGE
// NO-IMAGE: the program has no native code for host:0; build it with --targets=host
#include "Inputs/checks.h"

#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT_CUDA(call) EXPECT_EQ(call, CUDA_SUCCESS)

TEST(launch) {
    EXPECT_OK(kiln_launch(stream, LINE(1), nothing));
}

TEST(most_shared_memory) {
    size_t most = kiln_device_get_info(device).max_shared_bytes, words = most / sizeof(int) - 32;
    EXPECT(most >= 48 << 10);
    kiln_range range = {.global = {8}, .local = {8}, .shared_bytes = words * sizeof(int)};
    EXPECT_OK(kiln_launch(stream, range, reverse, zeros(stream, 8), words));
}

TEST(pointers_and_streams_of_other_code) {
    CUcontext primary;
    CUstream theirs;
    CUdeviceptr address;
    EXPECT_CUDA(cuDevicePrimaryCtxRetain(&primary, 0));
    EXPECT(kiln_device_native(device) == primary);
    EXPECT_CUDA(cuCtxSetCurrent(primary));
    EXPECT_CUDA(cuStreamCreate(&theirs, CU_STREAM_NON_BLOCKING));
    EXPECT_CUDA(cuMemAlloc(&address, 40));
    int *data = (int *)(uintptr_t)address;

    kiln_stream *wrapped = kiln_stream_wrap(device, theirs);
    EXPECT(kiln_stream_native(wrapped) == theirs);
    EXPECT_CUDA(cuMemsetD32Async(address, 30, 10, theirs));
    kiln_launch(wrapped, LINE(10), add, data, 4, 10);
    EXPECT_EQ(read_int(wrapped, data + 9), 34);
    kiln_stream_destroy(wrapped);
    EXPECT_STUCK(kiln_copy(stream, ARRAY(int, 10), data + 1, 40), KILN_OUT_OF_RANGE, "40-byte allocation");

    int *ours = zeros(stream, 1);
    EXPECT_CUDA(cuMemcpyAsync((uintptr_t)ours, address, 4, kiln_stream_native(stream)));
    EXPECT_EQ(read_int(stream, ours), 34);

    EXPECT_CUDA(cuStreamDestroy(theirs));
    EXPECT_CUDA(cuMemFree(address));
    EXPECT_CUDA(cuDevicePrimaryCtxRelease(0));
}

TEST(a_second_gpu_leaves_the_current_context_alone) {
    EXPECT_CUDA(cuCtxSetCurrent(kiln_device_native(device)));
    kiln_device *second = kiln_device_open("cuda:1");
    EXPECT_NULL(kiln_stream_wrap(second, kiln_stream_native(stream)), KILN_INVALID_ARGUMENT,
                "not in the primary context of cuda:1");
    EXPECT(kiln_alloc(second, 4));
    kiln_device_close(second);
    CUcontext current;
    EXPECT_CUDA(cuCtxGetCurrent(&current));
    EXPECT(current == kiln_device_native(device));
}

TEST(managed_memory_of_other_code) {
    CUdeviceptr address;
    EXPECT_CUDA(cuMemAllocManaged(&address, 4, CU_MEM_ATTACH_GLOBAL));
    int *both = (int *)(uintptr_t)address;
    *both = 1;
    kiln_prefetch(stream, both, 4, KILN_TO_DEVICE);
    kiln_launch(stream, LINE(1), add, both, 2, 1);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EQ(*both, 3);
    EXPECT_CUDA(cuMemFree(address));
}

TEST(the_compilers_log_is_reported) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\nnonsense\n";
    EXPECT_NULL(kiln_module_load(device, ptx, sizeof ptx), KILN_COMPILE_ERROR, "CUDA_ERROR_INVALID_PTX");
    EXPECT(strstr(kiln_last_error(), "nonsense"));
}

TEST(a_tall_range_gets_tall_groups) {
    size_t *out = ARRAY(size_t, 6);
    LAUNCH(KILN_RANGE(.global = {1, 1, 65537}), shape, ON_DEVICE(out));
    EXPECT(out[2] > 1 && out[5] >= 65537);
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {1, 1, 65536 * 64}), nothing), KILN_OUT_OF_RANGE,
                 "along z make 65536 groups of 64, and cuda:0 allows 65535");
}

TEST(exhausted_memory_empties_the_pool) {
    enum { BLOCK = 12 << 20 };
    kiln_free_async(stream, kiln_alloc_async(stream, BLOCK));
    void *most = kiln_alloc(device, 5 * BLOCK);
    EXPECT(most);
    EXPECT_NULL(kiln_alloc(device, BLOCK), KILN_OUT_OF_MEMORY, "cannot allocate 12582912 bytes on cuda:0");
    EXPECT_OK(kiln_free(device, most));
    EXPECT_EQ(read_int(stream, zeros(stream, BLOCK / sizeof(int))), 0);
}

TEST(a_child_is_told_that_it_cannot_use_the_driver) {
    if (fork() == 0) {
        bool told = kiln_stream_wait(stream) == KILN_UNAVAILABLE && strstr(kiln_last_error(), "fork") &&
                    !kiln_device_open("cuda") && kiln_device_open("host");
        kiln_device_close(device);
        _exit(!told);
    }
    int status;
    wait(&status);
    EXPECT_EQ(status, 0);
}

/* A fault ends the context, so this uses the second device. */
TEST(a_fault_is_reported_at_the_wait) {
    kiln_device *second = kiln_device_open("cuda:1");
    kiln_stream *doomed = kiln_stream_create(second);
    kiln_launch(doomed, LINE(1), add, NULL, 1, 1);
    EXPECT_ERROR(kiln_stream_wait(doomed), KILN_DEVICE_ERROR, "CUDA_ERROR_ILLEGAL_ADDRESS");
    kiln_device_close(second);
}
