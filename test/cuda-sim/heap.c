// A program without Kiln's runtime sets up the heap as docs/reference/heap.md says. No 64-bit atomics are used.
// RUN: %kilncc -O2 -DKERNEL --emit=ptx %s -o %t.ptx && not grep 'atom.*64 ' %t.ptx
// RUN: %cc-with-driver %s -o %t && %on-cuda %t %t.ptx | FileCheck %s
// CHECK: without a heap: 0
// CHECK: with one: 48
// CHECK: once it is full: 0
#include <stdlib.h>

#ifdef KERNEL
#include <kiln/kernel.h>

KILN_KERNEL void take(unsigned *count) {
    free(malloc(100000));
    kiln_atomic_add(count, malloc(1024) != NULL);
}
#else
#include <cuda.h>
#include <stdio.h>

static unsigned count_blocks(CUfunction kernel, CUdeviceptr heap) {
    CUdeviceptr counter, log = 0;
    unsigned count = 0;
    if (cuMemAlloc(&counter, sizeof count) || cuMemcpyHtoD(counter, &count, sizeof count) ||
        cuLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, NULL, (void *[]){&counter, &log, &heap}, NULL) ||
        cuMemcpyDtoH(&count, counter, sizeof count))
        exit(1);
    return count;
}

int main(int argc, char **argv) {
    enum { PAGES = 3, BYTES = PAGES * 16660 + (32 << 10) };
    static const unsigned first[BYTES / sizeof(unsigned)] = {1, PAGES};
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr heap;
    if (argc != 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoad(&module, argv[1]) || cuModuleGetFunction(&kernel, module, "take") ||
        cuMemAlloc(&heap, BYTES) || cuMemcpyHtoD(heap, first, BYTES))
        return 1;
    printf("without a heap: %u\n", count_blocks(kernel, 0));
    printf("with one: %u\n", count_blocks(kernel, heap));
    printf("once it is full: %u\n", count_blocks(kernel, heap));
}
#endif
