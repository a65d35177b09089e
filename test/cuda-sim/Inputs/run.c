/* run FILE.ptx THREADS WORDS [SHARED_BYTES]
 * Runs one block of the kernel `test`, whose parameter points to fresh memory, and prints that memory. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUresult result) {
    const char *name;
    if (result != CUDA_SUCCESS && cuGetErrorName(result, &name) == CUDA_SUCCESS) {
        puts(name);
        exit(1);
    }
}

int main(int argc, char **argv) {
    unsigned words[1024], threads = atoi(argv[2]), count = atoi(argv[3]),
                          shared = argc > 4 ? atoi(argv[4]) : 0;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr out;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoad(&module, argv[1]));
    check(cuModuleGetFunction(&kernel, module, "test"));
    check(cuMemAlloc(&out, count * sizeof *words));
    check(cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, shared, NULL, (void *[]){&out}, NULL));
    check(cuMemcpyDtoH(words, out, count * sizeof *words));
    for (unsigned i = 0; i < count; i++)
        printf("%x%c", words[i], i + 1 < count ? ' ' : '\n');
}
