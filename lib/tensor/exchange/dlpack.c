/* Tensors to and from other libraries, without a copy. */
#include "tensor/exchange/dlpack.h"

#include "tensor/graph/graph.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t family_code[FAMILY_COUNT] = {[FAMILY_FLOAT] = DL_FLOAT,
                                                  [FAMILY_SIGNED] = DL_INT,
                                                  [FAMILY_UNSIGNED] = DL_UINT,
                                                  [FAMILY_BOOL] = DL_BOOL};

/* Other platforms' tensors are handles in DLPack, such as OpenCL's cl_mem or a VkBuffer, and Kiln's memory is pointers. */
static bool find_device(const char *who, const struct kiln_per_device *per_device, struct dl_device *device) {
    bool is_cuda = strcmp(per_device->info.platform, "cuda") == 0;
    if (!is_cuda && strcmp(per_device->info.platform, "host") != 0) {
        kiln_set_error(KILN_UNSUPPORTED, "%s: DLPack has no pointers to the memory of %s", who,
                       per_device->info.id);
        return false;
    }
    device->device_type = is_cuda ? DL_CUDA : DL_CPU;
    device->device_id = is_cuda ? (int32_t)strtol(strchr(per_device->info.id, ':') + 1, NULL, 10) : 0;
    return true;
}

struct export {
    DLManagedTensorVersioned managed;
    int64_t extents[KILN_MAX_RANK], strides[KILN_MAX_RANK];
};

static void delete_export(DLManagedTensorVersioned *managed) {
    if (managed)
        kiln_buffer_release(managed->manager_ctx, NULL);
    free(managed);
}

DLManagedTensorVersioned *kiln_to_dlpack(kiln_tensor *tensor) {
    struct dl_device device;
    if (!kiln_usable(__func__, tensor) || !find_device(__func__, tensor->per_stream->per_device, &device))
        return NULL;
    kiln_stream *stream = tensor->per_stream->stream;
    kiln_tensor *memory = tensor->kind == NODE_MEMORY ? tensor : kiln_eval(tensor);
    struct export *export =
        kiln_stream_wait(stream) == KILN_OK && memory ? kiln_allocate(sizeof *export) : NULL;
    if (!export)
        return NULL;
    struct kiln_buffer *buffer = memory->layout.buffer;
    buffer->references++;
    memcpy(export->extents, memory->shape.extent, sizeof export->extents);
    const struct kiln_type *type = &kiln_type[memory->dtype];
    void *data = kiln_tensor_data(memory, export->strides);
    export->managed = (DLManagedTensorVersioned){
        .version = {DL_MAJOR_VERSION, DL_MINOR_VERSION},
        .manager_ctx = buffer,
        .deleter = delete_export,
        .flags = (buffer->read_only ? DL_READ_ONLY : 0) | (memory != tensor ? DL_IS_COPIED : 0),
        .dl_tensor = {.data = memory->count ? data : NULL, /* as dlpack.h asks */
                      .device = device,
                      .ndim = memory->shape.rank,
                      .dtype = {family_code[type->family], 8 * type->size, 1},
                      .shape = export->extents,
                      .strides = export->strides},
    };
    return &export->managed;
}

static bool find_dtype(struct dl_type type, kiln_dtype *dtype) {
    for (int family = 0; family < FAMILY_COUNT; family++)
        if (family_code[family] == type.code && type.lanes == 1 && type.bits % 8 == 0)
            return kiln_find_dtype(family, type.bits / 8, dtype);
    return false;
}

static bool is_on(struct dl_device theirs, struct dl_device ours) {
    if (ours.device_type == DL_CPU)
        return theirs.device_type == DL_CPU || theirs.device_type == DL_CUDA_HOST;
    return theirs.device_type == DL_CUDA_MANAGED ||
           (theirs.device_type == DL_CUDA && theirs.device_id == ours.device_id);
}

static void delete_import(void *loan) {
    DLManagedTensorVersioned *managed = loan;
    if (managed->deleter)
        managed->deleter(managed);
}

#define refuse_import(...) (kiln_set_error(KILN_UNSUPPORTED, "kiln_from_dlpack: " __VA_ARGS__), NULL)

kiln_tensor *kiln_from_dlpack(kiln_scope *scope, DLManagedTensorVersioned *managed) {
    struct dl_device device;
    if (!kiln_usable_scope(__func__, scope) || !find_device(__func__, scope->per_stream->per_device, &device))
        return NULL;
    if (!managed)
        return kiln_refuse("%s: the DLPack tensor is NULL", __func__);
    if (managed->version.major != DL_MAJOR_VERSION)
        return refuse_import("the tensor is of DLPack %u, not %d", managed->version.major, DL_MAJOR_VERSION);
    const struct dl_tensor *theirs = &managed->dl_tensor;
    if (!is_on(theirs->device, device))
        return refuse_import("the tensor is on DLPack device type %d, number %d, and the scope on %s",
                             theirs->device.device_type, theirs->device.device_id,
                             scope->per_stream->per_device->info.id);
    kiln_dtype dtype;
    if (!find_dtype(theirs->dtype, &dtype))
        return refuse_import("no element type has DLPack's code %d with %d bits and %d lanes",
                             theirs->dtype.code, theirs->dtype.bits, theirs->dtype.lanes);
    kiln_shape shape = {.rank = theirs->ndim};
    for (int axis = 0; axis < shape.rank && axis < KILN_MAX_RANK; axis++)
        shape.extent[axis] = theirs->shape[axis];
    char *data = theirs->data ? (char *)theirs->data + theirs->byte_offset : NULL;
    kiln_tensor *tensor = kiln_wrap_as(__func__, scope, dtype, &shape, theirs->strides, data);
    if (tensor) {
        tensor->layout.buffer->read_only = managed->flags & DL_READ_ONLY;
        tensor->layout.buffer->give_back = delete_import;
        tensor->layout.buffer->loan = managed;
    }
    return tensor;
}
