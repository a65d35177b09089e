/* The loaded CUDA driver, and what the files of the CUDA platform share. */
#ifndef KILN_RUNTIME_CUDA_DRIVER_H
#define KILN_RUNTIME_CUDA_DRIVER_H

#include "runtime/base/objects.h"
#include "runtime/cuda/api.h"

#define AS_CUDA_TYPE(name, type) typedef type name;
#define AS_CUDA_FIELD(type, name) type name;
#define AS_CUDA_CONSTANT(name, value) name = value,
#define AS_CUDA_POINTER(name, suffix, version, ...) CUresult (*name)(__VA_ARGS__);

CUDA_TYPES(AS_CUDA_TYPE)
enum { CUDA_CONSTANTS(AS_CUDA_CONSTANT) };
typedef struct {
    CUDA_MEMCPY3D_FIELDS(AS_CUDA_FIELD)
} CUDA_MEMCPY3D;

extern struct cuda_driver {
    CUDA_FUNCTIONS(AS_CUDA_POINTER)
    int version;
} cuda;

/* A device's state. Its native handle is the primary context. */
struct cuda_device {
    CUdevice handle;
    unsigned architecture; /* 90 for sm_90 */
    size_t max_pitch;
    bool can_prefetch;
};

kiln_status cuda_start(void);
/* Records a failure with the driver's own words. */
kiln_status cuda_check(CUresult result, const char *function);

/* Makes the device's context current for one call, and yields its CUresult. */
#define IN_CONTEXT(device, call)                           \
    __extension__({                                        \
        CUcontext displaced = NULL;                        \
        CUresult outcome = cuda_enter(device, &displaced); \
        if (outcome == CUDA_SUCCESS)                       \
            outcome = call;                                \
        if (displaced)                                     \
            cuda.cuCtxSetCurrent(displaced);               \
        outcome;                                           \
    })
CUresult cuda_enter(const kiln_device *device, CUcontext *displaced);

/* These yield a kiln_status. */
#define CUDA_CALL(function, ...) cuda_check(cuda.function(__VA_ARGS__), #function)
#define CUDA_CALL_ON(device, function, ...) \
    cuda_check(IN_CONTEXT(device, cuda.function(__VA_ARGS__)), #function)

/* ---- module.c ---- */

bool cuda_can_run(unsigned architecture, const struct bundle *bundle);
kiln_status cuda_module_load(kiln_module *module);
void cuda_module_unload(kiln_module *module);
kiln_status cuda_find_variable(kiln_module *module, const char *name, struct region *region);
kiln_status cuda_kernel_open(kiln_kernel *kernel);
kiln_status cuda_launch(kiln_stream *stream, const struct launch *launch);

/* ---- pin.c ---- */

/* Needs unified_allocator. */
kiln_status cuda_pin_malloc(kiln_device *device);
/* Each device calls these as it opens and closes. */
void cuda_hold_pins(void);
void cuda_release_pins(void);

/* ---- signature.c ---- */

/* For a kernel that no bundle lists. It may leave the kernel without one. */
kiln_status cuda_read_signature(kiln_kernel *kernel, CUfunction function);

#endif
