/* OpenCL programs, kernels and launches. */
#include "runtime/opencl/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct opencl_kernel {
    cl_kernel handle;
    pthread_mutex_t lock;  /* arguments are state of the cl_kernel, from being set until it is queued */
    uint64_t heap_version; /* of the list of allocations that it was last given */
};

static const struct opencl_device *state_of(const kiln_module *module) {
    return module->device->state;
}

/* ---- Programs ---- */

static const struct signature *first_with_double(const struct bundle *bundle) {
    for (size_t i = 0; i < bundle->kernel_count; i++)
        if (bundle->kernels[i].flags & KILN_USES_DOUBLE)
            return &bundle->kernels[i];
    return NULL;
}

static kiln_status explain_build_failure(kiln_module *module) {
    const kiln_device_info *info = &module->device->info;
    const struct signature *culprit =
        info->features & KILN_FEATURE_DOUBLE ? NULL : first_with_double(&module->bundle);
    if (culprit)
        return kiln_set_error(KILN_UNSUPPORTED, "%s has no double, which kernel '%s' uses", info->id,
                              culprit->name);
    cl_device_id id = state_of(module)->id;
    size_t size = 0;
    opencl.clGetProgramBuildInfo(module->native, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        opencl.clGetProgramBuildInfo(module->native, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    kiln_status status = kiln_set_error(kiln_last_status(), "%s refused the SPIR-V: %s\n%s", info->id,
                                        kiln_last_error(), log ? log : "");
    free(log);
    return status;
}

kiln_status opencl_module_load(kiln_module *module) {
    const struct image *image = bundle_image(&module->bundle, KILN_RECORD_SPIRV);
    if (!image)
        return fail_no_image(module, "SPIR-V");
    cl_int error;
    module->native = opencl.clCreateProgramWithIL(module->device->native, image->bytes, image->size, &error);
    TRY(opencl_check(error, "clCreateProgramWithIL"));
    /* Intel's runtime has atomics on generic pointers only from CL2.0, and PoCL takes CL3.0 but not CL2.0. */
    char version[256] = "", options[64];
    opencl.clGetDeviceInfo(state_of(module)->id, CL_DEVICE_VERSION, sizeof version, version, NULL);
    snprintf(options, sizeof options, "-cl-std=CL%s%s",
             strstr(version, "OpenCL 2.") == version ? "2.0" : "3.0",
             state_of(module)->rounds_correctly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    if (OPENCL_CALL(clBuildProgram, module->native, 1, &state_of(module)->id, options, NULL, NULL) != KILN_OK)
        return explain_build_failure(module);
    return KILN_OK;
}

void opencl_module_unload(kiln_module *module) {
    opencl.clReleaseProgram(module->native);
}

/* ---- Kernels ---- */

static kiln_status read_limits(kiln_kernel *kernel, cl_kernel handle) {
    cl_device_id id = state_of(kernel->module)->id;
    size_t group_size;
    cl_ulong shared;
    TRY(OPENCL_CALL(clGetKernelWorkGroupInfo, handle, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof group_size,
                    &group_size, NULL));
    TRY(OPENCL_CALL(clGetKernelWorkGroupInfo, handle, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof shared, &shared,
                    NULL));
    kernel->max_group_size = smaller(kernel->max_group_size, larger(group_size, 1));
    kernel->shared_bytes = larger(kernel->shared_bytes, shared);
    return KILN_OK;
}

kiln_status opencl_kernel_open(kiln_kernel *kernel) {
    cl_int error;
    cl_kernel handle = opencl.clCreateKernel(kernel->module->native, kernel->signature.name, &error);
    TRY(opencl_check(error, "clCreateKernel"));
    struct opencl_kernel *state =
        read_limits(kernel, handle) == KILN_OK ? new_object(sizeof *state, "a kernel") : NULL;
    if (!state) {
        opencl.clReleaseKernel(handle);
        return kiln_last_status();
    }
    state->handle = handle;
    pthread_mutex_init(&state->lock, NULL);
    kernel->native = state;
    return KILN_OK;
}

void opencl_kernel_close(kiln_kernel *kernel) {
    struct opencl_kernel *state = kernel->native;
    opencl.clReleaseKernel(state->handle);
    pthread_mutex_destroy(&state->lock);
    free(state);
}

/* ---- Launches ---- */

/* OpenCL refuses a size of 0, and an atomic operation on a byte takes the whole word. */
static kiln_status set_local(cl_kernel handle, size_t index, size_t bytes) {
    return OPENCL_CALL(clSetKernelArg, handle, (cl_uint)index, round_up(larger(bytes, 1), sizeof(uint32_t)),
                       NULL);
}

static kiln_status set_argument(cl_kernel handle, size_t index, const kiln_param_info *param,
                                const void *value) {
    if (param->kind == KILN_ARG_POINTER) {
        void *pointer;
        memcpy(&pointer, value, sizeof pointer);
        return OPENCL_CALL(clSetKernelArgSVMPointer, handle, (cl_uint)index, pointer);
    }
    if (param->kind == KILN_ARG_LOCAL) {
        size_t bytes;
        memcpy(&bytes, value, sizeof bytes);
        return set_local(handle, index, bytes);
    }
    return OPENCL_CALL(clSetKernelArg, handle, (cl_uint)index, param->size, value);
}

/* A kernel may follow pointers that it finds in structs or in memory, and OpenCL must be told of every
 * allocation that it reaches so. That can be any of the device's. */
static kiln_status list_allocations(kiln_device *device, struct opencl_kernel *kernel) {
    uint64_t version = device->heap.version;
    if (version == kernel->heap_version)
        return KILN_OK;
    size_t count;
    void **starts = registry_list(device, &count);
    if (!starts)
        return KILN_OUT_OF_MEMORY;
    /* Older drivers refuse an empty list, but accept a NULL pointer in one. */
    kiln_status status = OPENCL_CALL(clSetKernelExecInfo, kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                     larger(count, 1) * sizeof *starts, starts);
    free(starts);
    kernel->heap_version = status == KILN_OK ? version : UINT64_MAX;
    return status;
}

static kiln_status set_and_queue(kiln_stream *stream, const struct launch *launch,
                                 struct opencl_kernel *kernel) {
    const struct signature *signature = &launch->kernel->signature;
    for (size_t i = 0; i < passed_count(signature); i++)
        if (set_argument(kernel->handle, i, &signature->params[i], launch->values[i]) != KILN_OK)
            return kiln_set_error(kiln_last_status(), "argument %zu: %s", i + 1, kiln_last_error());
    if (signature->flags & KILN_USES_DYNAMIC_SHARED)
        TRY(set_local(kernel->handle, passed_count(signature), launch->shared_bytes));
    if (!state_of(launch->kernel->module)->sees_all_memory)
        TRY(list_allocations(stream->device, kernel));
    size_t global[3];
    for (size_t d = 0; d < 3; d++)
        global[d] = launch->groups[d] * launch->local[d];
    return OPENCL_ENQUEUE(stream, clEnqueueNDRangeKernel, kernel->handle, 3, NULL, global, launch->local);
}

kiln_status opencl_launch(kiln_stream *stream, const struct launch *launch) {
    struct opencl_kernel *kernel = launch->kernel->native;
    pthread_mutex_lock(&kernel->lock);
    kiln_status status = set_and_queue(stream, launch, kernel);
    pthread_mutex_unlock(&kernel->lock);
    return status;
}
