#include "runtime/base/unified_malloc.h"

#include <stdlib.h>

atomic_bool malloc_is_unified;
const struct kiln_allocator *_Atomic unified_allocator;
_Atomic uintptr_t pinned_executable_from, pinned_executable_to;

/* An allocator that was loaded after glibc is there, but is not the one that is called. */
KILN_API void kiln_require_unified_malloc(const struct kiln_allocator *allocator) {
    void *probe = allocator ? calloc(1, 1) : NULL;
    if (probe && allocator->holds(probe))
        unified_allocator = allocator;
    free(probe);
    malloc_is_unified = true;
}

static bool must_pin(const struct backend *backend, const kiln_device_info *info) {
    return backend->pin_malloc && !(info->features & KILN_FEATURE_ORDINARY_MEMORY);
}

kiln_status unified_malloc_check(const struct backend *backend, const kiln_device_info *info) {
    if (!malloc_is_unified)
        return KILN_OK;
    if (!(info->features & KILN_FEATURE_UNIFIED_MALLOC))
        return kiln_set_error(
            KILN_UNSUPPORTED,
            "the program was built with --unified-malloc, and kernels on '%s' cannot reach the "
            "host's memory at its own addresses",
            info->name);
    if (must_pin(backend, info) && !unified_allocator)
        return kiln_set_error(
            KILN_UNSUPPORTED,
            "--unified-malloc needs Kiln's malloc on '%s', and this process has another; link the "
            "executable with that flag and no sanitizer, or preload libkiln-malloc.so",
            info->name);
    return KILN_OK;
}

bool unified_malloc_covers(const kiln_device *device, const void *pointer) {
    if (!malloc_is_unified || !(device->info.features & KILN_FEATURE_UNIFIED_MALLOC))
        return false;
    return !must_pin(device->backend, &device->info) || is_unified(pointer);
}

/* The code that asks may have been loaded after the device was opened. */
kiln_status unified_malloc_share(kiln_device *device) {
    TRY(unified_malloc_check(device->backend, &device->info));
    return must_pin(device->backend, &device->info) ? device->backend->pin_malloc(device) : KILN_OK;
}
