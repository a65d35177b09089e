/* An OpenCL library that passes every call on to the real one, but describes its device as a GPU.
 * $DISGUISE has any of the words "integrated", "rusticl", "llvmpipe", "mesa-24" and "old". */
#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static int is(const char *word) {
    return strstr(getenv("DISGUISE"), word) != NULL;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name, size_t param_value_size,
                         void *param_value, size_t *param_value_size_ret) {
    cl_int error =
        REAL(clGetPlatformInfo)(platform, param_name, param_value_size, param_value, param_value_size_ret);
    if (param_value && param_name == CL_PLATFORM_NAME)
        strcpy(param_value, is("rusticl") ? "rusticl" : "disguise");
    return error;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices) {
    return REAL(clGetDeviceIDs)(platform, device_type | CL_DEVICE_TYPE_CPU, num_entries, devices,
                                num_devices);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int error =
        REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value, param_value_size_ret);
    if (param_value && param_name == CL_DEVICE_NAME)
        strcpy(param_value, is("llvmpipe") ? "zink (llvmpipe)" : "A disguised CPU");
    if (param_value && param_name == CL_DRIVER_VERSION && is("llvmpipe"))
        strcpy(param_value, is("mesa-24") ? "24.3.4" : "25.0.0");
    if (param_value && param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    if (param_value && param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)param_value = is("integrated");
    if (param_value && param_name == CL_DEVICE_SVM_CAPABILITIES && is("old"))
        *(cl_device_svm_capabilities *)param_value = 0;
    /* That of the CUDA simulator's first device. */
    if (param_value && param_name == CL_DEVICE_UUID_KHR)
        memcpy(param_value, (char[CL_UUID_SIZE_KHR]){"stand-in"}, CL_UUID_SIZE_KHR);
    return error;
}
