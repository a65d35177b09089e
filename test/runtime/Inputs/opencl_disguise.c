/* An OpenCL library that passes every call on to the real one, but describes its device as a GPU.
 * $DISGUISE has any of the words "integrated", "rusticl", "llvmpipe" and "old". */
#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int is(const char *word) {
    return strstr(getenv("DISGUISE"), word) != NULL;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info query, size_t room, void *answer,
                         size_t *size) {
    cl_int error = REAL(clGetPlatformInfo)(platform, query, room, answer, size);
    if (answer && query == CL_PLATFORM_NAME)
        strcpy(answer, is("rusticl") ? "rusticl" : "disguise");
    return error;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *ids,
                      cl_uint *count) {
    return REAL(clGetDeviceIDs)(platform, type | CL_DEVICE_TYPE_CPU, room, ids, count);
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info query, size_t room, void *answer, size_t *size) {
    cl_int error = REAL(clGetDeviceInfo)(id, query, room, answer, size);
    if (answer && query == CL_DEVICE_NAME)
        strcpy(answer, is("llvmpipe") ? "zink (llvmpipe)" : "A disguised CPU");
    if (answer && query == CL_DEVICE_TYPE)
        *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    if (answer && query == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)answer = is("integrated");
    if (answer && query == CL_DEVICE_SVM_CAPABILITIES && is("old"))
        *(cl_device_svm_capabilities *)answer = 0;
    /* That of the CUDA simulator's first device. */
    if (answer && query == CL_DEVICE_UUID_KHR)
        memcpy(answer, (char[CL_UUID_SIZE_KHR]){"stand-in"}, CL_UUID_SIZE_KHR);
    return error;
}
