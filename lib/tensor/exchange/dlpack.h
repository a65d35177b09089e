/* The part of DLPack 1.0's binary interface that tensors use, so that building Kiln does not need its header.
 * The tests hold it to that header, and to NumPy. */
#ifndef KILN_TENSOR_DLPACK_H
#define KILN_TENSOR_DLPACK_H

#include <stdint.h>

enum { DL_MAJOR_VERSION = 1, DL_MINOR_VERSION = 0 };
enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPIED = 2 };

struct dl_device {
    int32_t device_type, device_id;
};

struct dl_type {
    uint8_t code, bits;
    uint16_t lanes;
};

struct dl_tensor {
    void *data;
    struct dl_device device;
    int32_t ndim;
    struct dl_type dtype;
    int64_t *shape, *strides; /* in elements; no strides means row-major */
    uint64_t byte_offset;
};

typedef struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    struct dl_tensor dl_tensor;
} DLManagedTensorVersioned;

#endif
