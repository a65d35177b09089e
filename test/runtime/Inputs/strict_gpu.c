/* An OpenCL library over the real one. It poses as a GPU without double and 64-bit atomics, and with the habits
 * of Intel's driver for GPUs (intel/compute-runtime: clSetKernelExecInfo, StagingBufferManager::isValidForCopy).
 * Each module that it is given goes into a numbered file, for the validator. */
#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { MOST = 256, OP_CAPABILITY = 17, FLOAT64 = 10, INT64_ATOMICS = 12 };

static struct {
    const char *start;
    size_t size;
} allocations[MOST];
static cl_program refused;

static bool is_allocated(const void *pointer) {
    for (int i = 0; i < MOST; i++)
        if ((size_t)((const char *)pointer - allocations[i].start) < allocations[i].size)
            return true;
    return false;
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    static int count;
    if (count == MOST)
        abort();
    void *start = REAL(clSVMAlloc)(context, flags, size, alignment);
    allocations[count].start = start;
    allocations[count++].size = size;
    return start;
}

void clSVMFree(cl_context context, void *start) {
    for (int i = 0; i < MOST; i++)
        if (allocations[i].start == start)
            allocations[i].size = 0;
    REAL(clSVMFree)(context, start);
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info query, size_t room, void *answer, size_t *size) {
    cl_int error = REAL(clGetDeviceInfo)(id, query, room, answer, size);
    if (query == CL_DEVICE_SVM_CAPABILITIES)
        *(cl_ulong *)answer = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (query == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_ulong *)answer = 0;
    if (query == CL_DEVICE_EXTENSIONS && answer)
        *(char *)answer = '\0';
    return error;
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) {
    for (size_t i = 0; i < size / sizeof(void *); i++)
        if (!is_allocated(((void *const *)value)[i]))
            return CL_INVALID_VALUE;
    return size ? REAL(clSetKernelExecInfo)(kernel, name, size, value) : CL_INVALID_VALUE;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocks, void *to, const void *from, size_t size,
                          cl_uint waits, const cl_event *wait, cl_event *event) {
    if (waits == 0 && is_allocated(to) && !is_allocated(from))
        from = memcpy(malloc(size), from, size);
    return REAL(clEnqueueSVMMemcpy)(queue, blocks, to, from, size, waits, wait, event);
}

static bool is_refused(const uint32_t *words, size_t size) {
    for (size_t at = 5; (words[at] & 0xffff) == OP_CAPABILITY; at += 2)
        if (words[at + 1] == FLOAT64 || words[at + 1] == INT64_ATOMICS)
            return true;
    const char *name = getenv("REFUSED_KERNEL");
    return name && memmem(words, size, name, strlen(name));
}

cl_program clCreateProgramWithIL(cl_context context, const void *words, size_t size, cl_int *error) {
    static int count;
    char path[32];
    snprintf(path, sizeof path, "%d.spv", ++count);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(words, 1, size, file) != size || fclose(file) != 0)
        abort();
    cl_program program = REAL(clCreateProgramWithIL)(context, words, size, error);
    refused = is_refused(words, size) ? program : NULL;
    return program;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    return program == refused ? CL_BUILD_PROGRAM_FAILURE
                              : REAL(clBuildProgram)(program, count, ids, options, notify, data);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
