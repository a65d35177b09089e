#include "runtime/cuda/driver.h"

#include "runtime/base/vendor.h"

struct cuda_driver cuda;

static kiln_status load(void) {
#define AS_NAME(name, suffix, ...) #name #suffix "\0"
#define IS_OPTIONAL(name, suffix, version, ...) version > CUDA_OLDEST_DRIVER,
    static const bool optional[] = {CUDA_FUNCTIONS(IS_OPTIONAL)};
    TRY(vendor_load("CUDA driver", "libcuda.so.1", &cuda, CUDA_FUNCTIONS(AS_NAME), optional,
                    COUNT(optional)));
    if (CUDA_CALL(cuInit, 0) != KILN_OK)
        return kiln_set_error(KILN_UNAVAILABLE, "%s", kiln_last_error());
    return CUDA_CALL(cuDriverGetVersion, &cuda.version);
}

kiln_status cuda_start(void) {
    static bool started;
    kiln_status status = started ? KILN_OK : load();
    started = status == KILN_OK;
    return status;
}

static kiln_status status_of(CUresult result) {
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return KILN_OUT_OF_MEMORY;
    case CUDA_ERROR_INVALID_VALUE:
        return KILN_INVALID_ARGUMENT;
    case CUDA_ERROR_INVALID_IMAGE:
        return KILN_BAD_IMAGE;
    case CUDA_ERROR_INVALID_PTX:
        return KILN_COMPILE_ERROR;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_NOT_SUPPORTED:
        return KILN_UNSUPPORTED;
    case CUDA_ERROR_NOT_FOUND:
        return KILN_NOT_FOUND;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
        return KILN_OUT_OF_RANGE;
    default:
        return KILN_DEVICE_ERROR;
    }
}

kiln_status cuda_check(CUresult result, const char *function) {
    if (result == CUDA_SUCCESS)
        return KILN_OK;
    if (result == CUDA_ERROR_NOT_READY)
        return KILN_NOT_READY;
    const char *name = NULL, *text = NULL;
    cuda.cuGetErrorName(result, &name);
    cuda.cuGetErrorString(result, &text);
    return kiln_set_error(status_of(result), "%s failed with %s (%u): %s", function,
                          name ? name : "an unknown error", result, text ? text : "no description");
}

/* Another context is put back afterwards. A thread that had none keeps this one, as it would with the CUDA
 * runtime, so that the usual call costs one look-up. */
CUresult cuda_enter(const kiln_device *device, CUcontext *displaced) {
    CUcontext current;
    CUresult result = cuda.cuCtxGetCurrent(&current);
    if (result != CUDA_SUCCESS || current == device->native)
        return result;
    *displaced = current;
    return cuda.cuCtxSetCurrent(device->native);
}
