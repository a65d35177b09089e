/* The OpenCL platform: its devices and memory. Kernels come as SPIR-V, and all memory is shared virtual
 * memory, since a cl_mem can be neither offset nor stored in a struct. A device without both is not listed.
 */
#include "runtime/opencl/driver.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, MAX_TEXT = 1024 };

/* Written once, under the lock that `count` is called with. */
static cl_device_id usable[MAX_DEVICES];
static size_t usable_count;

/* ---- Finding devices ---- */

#define ASK(id, query, answer) OPENCL_CALL(clGetDeviceInfo, id, query, sizeof(answer), &(answer), NULL)

static kiln_status check_usable(cl_device_id id) {
    char name[MAX_TEXT], languages[MAX_TEXT] = "";
    cl_uint address_bits;
    cl_ulong svm = 0;
    TRY(ASK(id, CL_DEVICE_NAME, name));
    TRY(ASK(id, CL_DEVICE_ADDRESS_BITS, address_bits));
    /* Before OpenCL 2.1 these queries fail, which means no. */
    opencl.clGetDeviceInfo(id, CL_DEVICE_IL_VERSION, sizeof languages, languages, NULL);
    opencl.clGetDeviceInfo(id, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    const char *lacks = !strstr(languages, "SPIR-V")                 ? "SPIR-V"
                        : !(svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) ? "shared virtual memory"
                        : address_bits != 64                         ? "64-bit addresses"
                                                                     : NULL;
    return lacks ? kiln_set_error(KILN_UNAVAILABLE, "OpenCL device '%s' lacks %s", name, lacks) : KILN_OK;
}

static void add_devices(cl_platform_id platform) {
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    cl_ulong types = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR;
    if (OPENCL_CALL(clGetDeviceIDs, platform, types, MAX_DEVICES, ids, &count) != KILN_OK)
        return;
    for (size_t i = 0; i < smaller(count, MAX_DEVICES) && usable_count < MAX_DEVICES; i++)
        if (check_usable(ids[i]) == KILN_OK)
            usable[usable_count++] = ids[i];
}

static kiln_status find_devices(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    TRY(opencl_start());
    if (opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS || count == 0)
        return kiln_set_error(KILN_UNAVAILABLE, "the OpenCL library finds no installed driver");
    struct failure before;
    failure_save(&before);
    kiln_set_error(KILN_UNAVAILABLE, "no OpenCL driver has a device");
    for (size_t i = 0; i < smaller(count, MAX_PLATFORMS); i++)
        add_devices(platforms[i]);
    if (usable_count == 0)
        return kiln_set_error(KILN_UNAVAILABLE, "%s", kiln_last_error());
    failure_restore(&before);
    return KILN_OK;
}

static kiln_status opencl_count(size_t *count) {
    if (usable_count == 0)
        TRY(opencl_with_large_stacks(find_devices));
    *count = usable_count;
    return KILN_OK;
}

static kiln_status read_names(cl_device_id id, kiln_device_info *info) {
    char text[MAX_TEXT];
    cl_platform_id platform;
    TRY(ASK(id, CL_DEVICE_NAME, text));
    snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1, text);
    TRY(ASK(id, CL_DEVICE_PLATFORM, platform));
    TRY(OPENCL_CALL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof text, text, NULL));
    snprintf(info->architecture, sizeof info->architecture, "%.*s", (int)sizeof info->architecture - 1, text);
    return KILN_OK;
}

static kiln_status describe_id(cl_device_id id, kiln_device_info *info) {
    cl_ulong type, svm, doubles;
    size_t extents[16]; /* there may be more than three */
    TRY(read_names(id, info));
    TRY(ASK(id, CL_DEVICE_TYPE, type));
    TRY(ASK(id, CL_DEVICE_SVM_CAPABILITIES, svm));
    TRY(ASK(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles));
    TRY(ASK(id, CL_DEVICE_MAX_COMPUTE_UNITS, info->compute_units));
    TRY(ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory_bytes));
    TRY(ASK(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_alloc_bytes));
    TRY(ASK(id, CL_DEVICE_LOCAL_MEM_SIZE, info->max_shared_bytes));
    TRY(ASK(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, info->max_group_size));
    TRY(ASK(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, extents));
    info->max_group_size = smaller(info->max_group_size, KILN_MAX_GROUP_SIZE);
    for (size_t d = 0; d < 3; d++) {
        info->max_local[d] = smaller(extents[d], info->max_group_size);
        info->max_groups[d] = INT32_MAX;
    }
    info->features = (type & CL_DEVICE_TYPE_GPU ? KILN_FEATURE_GPU : 0) |
                     (doubles ? KILN_FEATURE_DOUBLE : 0) |
                     (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? KILN_FEATURE_UNIFIED_MEMORY : 0);
    return KILN_OK;
}

static kiln_status opencl_describe(size_t index, kiln_device_info *info) {
    return describe_id(usable[index], info);
}

/* ---- Opening ---- */

static kiln_status read_state(kiln_device *device, cl_device_id id) {
    opencl_choose_pocl_method(id);
    struct opencl_device *state = device->state = new_object(sizeof *state, "a device");
    if (!state)
        return KILN_OUT_OF_MEMORY;
    cl_ulong type, svm, floats;
    TRY(ASK(id, CL_DEVICE_TYPE, type));
    TRY(ASK(id, CL_DEVICE_SVM_CAPABILITIES, svm));
    TRY(ASK(id, CL_DEVICE_SINGLE_FP_CONFIG, floats));
    *state = (struct opencl_device){
        .id = id,
        .rounds_correctly = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .sees_all_memory = (type & CL_DEVICE_TYPE_CPU) && (svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
    };
    return KILN_OK;
}

static kiln_status opencl_open(kiln_device *device, size_t index) {
    cl_device_id id = usable[index];
    cl_platform_id platform;
    TRY(read_state(device, id));
    TRY(ASK(id, CL_DEVICE_PLATFORM, platform));
    const intptr_t properties[] = {CL_CONTEXT_PLATFORM, (intptr_t)platform, 0};
    cl_int error;
    device->native = opencl.clCreateContext(properties, 1, &id, NULL, NULL, &error);
    return opencl_check(error, "clCreateContext");
}

static kiln_status adopt_context(kiln_device *device, cl_context context, cl_device_id id) {
    TRY(read_state(device, id));
    TRY(OPENCL_CALL(clRetainContext, context));
    device->native = context;
    return KILN_OK;
}

kiln_device *kiln_device_wrap_opencl(void *context, void *device_id) {
    if (!context || !device_id) {
        kiln_set_error(KILN_INVALID_ARGUMENT, "cannot wrap cl_context %p with cl_device_id %p", context,
                       device_id);
        return NULL;
    }
    kiln_device_info info = {0};
    size_t count = kiln_device_count(opencl_backend.name), index = 0;
    if (count == 0 || check_usable(device_id) != KILN_OK || describe_id(device_id, &info) != KILN_OK)
        return NULL;
    while (index < count && usable[index] != device_id)
        index++; /* a sub-device is not listed, and gets the number after the last */
    kiln_device *device = device_new(&opencl_backend, index, &info);
    return device ? device_publish(device, adopt_context(device, context, device_id)) : NULL;
}

static void opencl_close(kiln_device *device) {
    if (device->native)
        opencl.clReleaseContext(device->native);
    free(device->state);
}

/* ---- Memory ---- */

/* Without fine-grained sharing OpenCL has nothing that the host may simply read, so pinned memory is plain.
 */
static bool is_plain(const struct region *region) {
    return region->kind == MEMORY_PINNED && !(region->device->info.features & KILN_FEATURE_UNIFIED_MEMORY);
}

static kiln_status opencl_alloc(struct region *region, size_t bytes) {
    if (region->registered)
        return KILN_OK;
    cl_ulong flags = CL_MEM_READ_WRITE | (region->kind == MEMORY_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER);
    region->base = is_plain(region) ? aligned_alloc(KILN_MAX_ALIGN, round_up(bytes, KILN_MAX_ALIGN))
                                    : opencl.clSVMAlloc(region->device->native, flags, bytes, KILN_MAX_ALIGN);
    return region->base ? KILN_OK : kiln_set_error(KILN_OUT_OF_MEMORY, "the driver has no memory left");
}

static void opencl_release(const struct region *region) {
    if (region->registered)
        return;
    if (is_plain(region))
        free(region->base);
    else
        opencl.clSVMFree(region->device->native, region->base);
}

const struct backend opencl_backend = {
    .name = "opencl",
    .local_params = true,
    .count = opencl_count,
    .describe = opencl_describe,
    .open = opencl_open,
    .close = opencl_close,
    .alloc = opencl_alloc,
    .release = opencl_release,
    .stream_create = opencl_stream_create,
    .stream_destroy = opencl_stream_destroy,
    .stream_wait = opencl_stream_wait,
    .stream_is_idle = opencl_stream_is_idle,
    .mark_record = opencl_mark_record,
    .mark_destroy = opencl_mark_destroy,
    .mark_query = opencl_mark_query,
    .mark_wait = opencl_mark_wait,
    .mark_elapsed = opencl_mark_elapsed,
    .await_mark = opencl_await_mark,
    .callback = opencl_callback,
    .copy = opencl_copy,
    .fill = opencl_fill,
    .module_load = opencl_module_load,
    .module_unload = opencl_module_unload,
    .kernel_open = opencl_kernel_open,
    .kernel_close = opencl_kernel_close,
    .launch = opencl_launch,
};
