/* The CUDA platform. It works in each device's primary context, which the CUDA runtime and its libraries use
 * too, so pointers and streams pass freely between them and Kiln. */
#include "runtime/base/unified_malloc.h"
#include "runtime/cuda/driver.h"

#include <stdio.h>
#include <stdlib.h>

static CUdeviceptr address(const void *pointer) {
    return (uintptr_t)pointer;
}

/* ---- Devices ---- */

static kiln_status cuda_count(size_t *count) {
    int found = 0;
    TRY(cuda_start());
    TRY(CUDA_CALL(cuDeviceGetCount, &found));
    *count = (size_t)found;
    return found > 0 ? KILN_OK : kiln_set_error(KILN_UNAVAILABLE, "the CUDA driver sees no GPU");
}

struct query {
    CUdevice_attribute attribute;
    size_t *answer;
};

static kiln_status ask(CUdevice handle, const struct query *queries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int value = 0;
        TRY(CUDA_CALL(cuDeviceGetAttribute, &value, queries[i].attribute, handle));
        *queries[i].answer = (size_t)value;
    }
    return KILN_OK;
}

static kiln_status read_state(size_t index, struct cuda_device *state) {
    size_t major, minor, concurrent;
    const struct query queries[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, &concurrent},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, &state->max_pitch},
    };
    TRY(CUDA_CALL(cuDeviceGet, &state->handle, (int)index));
    TRY(ask(state->handle, queries, COUNT(queries)));
    state->architecture = (unsigned)(major * 10 + minor);
    state->can_prefetch = concurrent;
    return KILN_OK;
}

static kiln_status cuda_describe(size_t index, kiln_device_info *info) {
    struct cuda_device state;
    size_t multiprocessors, integrated, managed, pageable, same_addresses, shared, shared_on_request;
    const struct query queries[] = {
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_group_size},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &info->max_local[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &info->max_local[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &info->max_local[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &info->max_groups[0]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &info->max_groups[1]},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &info->max_groups[2]},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &shared_on_request},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &shared},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &multiprocessors},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated},
        {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, &managed},
        {CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &pageable},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, &same_addresses},
    };
    TRY(read_state(index, &state));
    TRY(ask(state.handle, queries, COUNT(queries)));
    TRY(CUDA_CALL(cuDeviceGetName, info->name, (int)sizeof info->name - 1, state.handle));
    TRY(CUDA_CALL(cuDeviceTotalMem, &info->memory_bytes, state.handle));
    if (cuda.cuDeviceGetUuid)
        TRY(CUDA_CALL(cuDeviceGetUuid, (CUuuid *)info->uuid, state.handle));
    snprintf(info->architecture, sizeof info->architecture, "sm_%u", state.architecture);
    info->max_shared_bytes = larger(shared, shared_on_request); /* a card without the request may say 0 */
    info->max_alloc_bytes = info->memory_bytes;
    info->compute_units = (uint32_t)multiprocessors;
    info->features = KILN_FEATURE_GPU | KILN_FEATURE_DOUBLE | (managed ? KILN_FEATURE_UNIFIED_MEMORY : 0) |
                     (pageable ? KILN_FEATURE_ORDINARY_MEMORY : 0) |
                     (integrated ? KILN_FEATURE_INTEGRATED : 0) |
                     (pageable || same_addresses ? KILN_FEATURE_UNIFIED_MALLOC : 0);
    return KILN_OK;
}

static bool cuda_can_load(size_t index, const struct bundle *bundle) {
    struct cuda_device state;
    return read_state(index, &state) == KILN_OK && cuda_can_run(state.architecture, bundle);
}

static kiln_status cuda_open(kiln_device *device, size_t index) {
    struct cuda_device *state = device->state = new_object(sizeof *state, "a device");
    if (!state)
        return KILN_OUT_OF_MEMORY;
    CUcontext context;
    TRY(read_state(index, state));
    TRY(CUDA_CALL(cuDevicePrimaryCtxRetain, &context, state->handle));
    device->native = context;
    cuda_hold_pins();
    return KILN_OK;
}

static void cuda_close(kiln_device *device) {
    struct cuda_device *state = device->state;
    if (device->native) {
        cuda_release_pins();
        cuda.cuDevicePrimaryCtxRelease(state->handle);
    }
    free(state);
}

/* ---- Memory ---- */

/* Such memory cannot be registered a second time. */
static bool is_pinned_with_malloc(const struct region *region) {
    return region->registered && region->kind == MEMORY_PINNED && is_unified(region->base);
}

static kiln_status cuda_alloc(struct region *region, size_t bytes) {
    kiln_device *device = region->device;
    if (is_pinned_with_malloc(region))
        return cuda_pin_malloc(device);
    if (region->registered && region->kind == MEMORY_PINNED)
        return CUDA_CALL_ON(device, cuMemHostRegister, region->base, bytes, CU_MEMHOSTREGISTER_PORTABLE);
    if (region->registered)
        return KILN_OK;
    if (region->kind == MEMORY_PINNED)
        return CUDA_CALL_ON(device, cuMemHostAlloc, (void **)&region->base, bytes, CU_MEMHOSTALLOC_PORTABLE);
    CUdeviceptr start;
    if (region->kind == MEMORY_UNIFIED)
        TRY(CUDA_CALL_ON(device, cuMemAllocManaged, &start, bytes, CU_MEM_ATTACH_GLOBAL));
    else
        TRY(CUDA_CALL_ON(device, cuMemAlloc, &start, bytes));
    region->base = (char *)(uintptr_t)start;
    return KILN_OK;
}

static CUresult release(const struct region *region) {
    if (region->kind == MEMORY_PINNED)
        return (region->registered ? cuda.cuMemHostUnregister : cuda.cuMemFreeHost)(region->base);
    return region->registered ? CUDA_SUCCESS : cuda.cuMemFree(address(region->base));
}

static void cuda_release(const struct region *region) {
    if (!is_pinned_with_malloc(region))
        IN_CONTEXT(region->device, release(region));
}

/* Memory of another GPU is not refused, since whoever allocated it may have enabled peer access. */
static bool cuda_identify(kiln_device *device, const void *pointer, struct region *region) {
    CUmemorytype type = 0;
    CUdeviceptr start = 0;
    size_t size = 0;
    unsigned managed = 0;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                        CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
    void *answers[] = {&type, &start, &size, &managed};
    CUresult result = IN_CONTEXT(
        device, cuda.cuPointerGetAttributes(COUNT(attributes), attributes, answers, address(pointer)));
    if (result != CUDA_SUCCESS || type == 0 || address(pointer) - start >= size)
        return false;
    enum memory_kind kind = managed                      ? MEMORY_UNIFIED
                            : type == CU_MEMORYTYPE_HOST ? MEMORY_PINNED
                                                         : MEMORY_DEVICE;
    *region = (struct region){(char *)(uintptr_t)start, size, kind, .device = device};
    return true;
}

/* ---- Streams and stamps ---- */

static kiln_status cuda_stream_create(kiln_stream *stream) {
    kiln_device *device = stream->device;
    if (!stream->wrapped)
        return CUDA_CALL_ON(device, cuStreamCreate, (CUstream *)&stream->native, CU_STREAM_DEFAULT);
    CUcontext context;
    TRY(CUDA_CALL_ON(device, cuStreamGetCtx, stream->native, &context));
    if (context != device->native)
        return kiln_set_error(KILN_INVALID_ARGUMENT, "CUstream %p is not in the primary context of %s",
                              stream->native, device->info.id);
    return KILN_OK;
}

static void cuda_stream_destroy(kiln_stream *stream) {
    if (!stream->wrapped)
        IN_CONTEXT(stream->device, cuda.cuStreamDestroy(stream->native));
}

/* A fault ends all work, and every later call returns it. Another error may be only the call's own. */
static bool cuda_stream_is_idle(kiln_stream *stream) {
    CUresult result = IN_CONTEXT(stream->device, cuda.cuStreamQuery(stream->native));
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
        result = IN_CONTEXT(stream->device, cuda.cuStreamQuery(stream->native));
    return result != CUDA_ERROR_NOT_READY;
}

static kiln_status cuda_stream_wait(kiln_stream *stream) {
    kiln_status status = CUDA_CALL_ON(stream->device, cuStreamSynchronize, stream->native);
    /* If the wait itself failed, work may still be using memory that the caller is about to free. */
    while (status != KILN_OK && !cuda_stream_is_idle(stream))
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    return status;
}

static kiln_status cuda_callback(kiln_stream *stream, void (*function)(void *), void *data) {
    return CUDA_CALL_ON(stream->device, cuLaunchHostFunc, stream->native, function, data);
}

static void cuda_stamp_destroy(kiln_device *device, void *stamp) {
    IN_CONTEXT(device, cuda.cuEventDestroy(stamp));
}

static kiln_status cuda_stamp_record(kiln_stream *stream, void **stamp) {
    CUevent event;
    TRY(CUDA_CALL_ON(stream->device, cuEventCreate, &event, CU_EVENT_DEFAULT));
    kiln_status status = CUDA_CALL_ON(stream->device, cuEventRecord, event, stream->native);
    if (status == KILN_OK)
        *stamp = event;
    else
        cuda_stamp_destroy(stream->device, event);
    return status;
}

static kiln_status cuda_stamp_query(kiln_device *device, void *stamp) {
    return CUDA_CALL_ON(device, cuEventQuery, stamp);
}

static kiln_status cuda_stamp_wait(kiln_device *device, void *stamp) {
    return CUDA_CALL_ON(device, cuEventSynchronize, stamp);
}

static kiln_status cuda_stamp_elapsed(kiln_device *device, void *start, void *end, double *seconds) {
    float milliseconds;
    TRY(CUDA_CALL_ON(device, cuEventElapsedTime, &milliseconds, start, end));
    *seconds = milliseconds * 1e-3;
    return KILN_OK;
}

static kiln_status cuda_await_stamp(kiln_stream *stream, void *stamp) {
    return CUDA_CALL_ON(stream->device, cuStreamWaitEvent, stream->native, stamp, 0);
}

/* ---- Copies ---- */

static CUmemorytype memory_type(const struct region *region) {
    return region->kind == MEMORY_DEVICE || region->kind == MEMORY_UNIFIED ? CU_MEMORYTYPE_UNIFIED
                                                                           : CU_MEMORYTYPE_HOST;
}

/* The 3-D call, since the 2-D one may refuse pitches that cuMemAllocPitch did not choose. */
static kiln_status copy_rectangle(kiln_stream *stream, const struct transfer *transfer) {
    CUDA_MEMCPY3D copy = {
        .srcMemoryType = memory_type(&transfer->from_region),
        .srcHost = transfer->from,
        .srcDevice = address(transfer->from),
        .srcPitch = transfer->from_pitch,
        .srcHeight = transfer->rows,
        .dstMemoryType = memory_type(&transfer->to_region),
        .dstHost = transfer->to,
        .dstDevice = address(transfer->to),
        .dstPitch = transfer->to_pitch,
        .dstHeight = transfer->rows,
        .WidthInBytes = transfer->width,
        .Height = transfer->rows,
        .Depth = 1,
    };
    return CUDA_CALL_ON(stream->device, cuMemcpy3DAsync, &copy, stream->native);
}

static kiln_status cuda_copy(kiln_stream *stream, const struct transfer *transfer) {
    const struct cuda_device *state = stream->device->state;
    if (transfer->rows > 1 && larger(transfer->to_pitch, transfer->from_pitch) <= state->max_pitch)
        return copy_rectangle(stream, transfer);
    for (size_t row = 0; row < transfer->rows; row++)
        TRY(CUDA_CALL_ON(stream->device, cuMemcpyAsync, address(transfer->to + row * transfer->to_pitch),
                         address(transfer->from + row * transfer->from_pitch), transfer->width,
                         stream->native));
    return KILN_OK;
}

static kiln_status cuda_fill(kiln_stream *stream, void *to, const void *pattern, size_t pattern_bytes,
                             size_t count) {
    uint32_t value;
    copy_sized(&value, sizeof value, pattern, pattern_bytes);
    if (pattern_bytes == 1)
        return CUDA_CALL_ON(stream->device, cuMemsetD8Async, address(to), (uint8_t)value, count,
                            stream->native);
    if (pattern_bytes == 2)
        return CUDA_CALL_ON(stream->device, cuMemsetD16Async, address(to), (uint16_t)value, count,
                            stream->native);
    return CUDA_CALL_ON(stream->device, cuMemsetD32Async, address(to), value, count, stream->native);
}

static kiln_status cuda_prefetch(kiln_stream *stream, const void *pointer, size_t bytes, kiln_place place) {
    const struct cuda_device *state = stream->device->state;
    if (!state->can_prefetch)
        return KILN_OK;
    return CUDA_CALL_ON(stream->device, cuMemPrefetchAsync, address(pointer), bytes,
                        place == KILN_TO_HOST ? CU_DEVICE_CPU : state->handle, stream->native);
}

const struct backend cuda_backend = {
    .name = "cuda",
    .stages_sources = true,
    .bounds_queues = true,
    .reaches_peers = true,
    .tight_bounds = true,
    .release_waits = true,
    .count = cuda_count,
    .describe = cuda_describe,
    .can_load = cuda_can_load,
    .open = cuda_open,
    .close = cuda_close,
    .alloc = cuda_alloc,
    .release = cuda_release,
    .identify = cuda_identify,
    .pin_malloc = cuda_pin_malloc,
    .stream_create = cuda_stream_create,
    .stream_destroy = cuda_stream_destroy,
    .stream_wait = cuda_stream_wait,
    .stream_is_idle = cuda_stream_is_idle,
    .stamp_record = cuda_stamp_record,
    .stamp_destroy = cuda_stamp_destroy,
    .stamp_query = cuda_stamp_query,
    .stamp_wait = cuda_stamp_wait,
    .stamp_elapsed = cuda_stamp_elapsed,
    .await_stamp = cuda_await_stamp,
    .callback = cuda_callback,
    .copy = cuda_copy,
    .fill = cuda_fill,
    .prefetch = cuda_prefetch,
    .module_load = cuda_module_load,
    .module_unload = cuda_module_unload,
    .kernel_open = cuda_kernel_open,
    .find_variable = cuda_find_variable,
    .launch = cuda_launch,
};
