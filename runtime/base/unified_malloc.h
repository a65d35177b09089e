/* A process that holds code built with `kilncc --unified-malloc`, whose kernels follow the memory of malloc. */
#ifndef KILN_RUNTIME_UNIFIED_MALLOC_H
#define KILN_RUNTIME_UNIFIED_MALLOC_H

#include "runtime/base/objects.h"
#include <kiln/abi/malloc.h>

extern atomic_bool malloc_is_unified;
/* NULL also where the process has another malloc, such as a sanitizer's. */
extern const struct kiln_allocator *_Atomic unified_allocator;

/* The bounds of the executable's variables and strings, while a platform has them pinned. Otherwise 0. */
extern _Atomic uintptr_t pinned_executable_from, pinned_executable_to;

/* Whether the pointer is in that allocator's memory or in those bounds, or just past either. */
static inline bool is_unified(const void *pointer) {
    const struct kiln_allocator *allocator = unified_allocator;
    return allocator &&
           (allocator->holds(pointer) || allocator->holds((const char *)pointer - 1) ||
            ((uintptr_t)pointer >= pinned_executable_from && (uintptr_t)pointer <= pinned_executable_to));
}

/* Fails, saying why, if the process needs its kernels to follow malloc's memory and the device's cannot. */
kiln_status unified_malloc_check(const struct backend *backend, const kiln_device_info *info);
/* Whether the device's kernels may use this ordinary memory on that account. */
bool unified_malloc_covers(const kiln_device *device, const void *pointer);
/* Comes as the device opens and before each launch, if malloc_is_unified. */
kiln_status unified_malloc_share(kiln_device *device);

#endif
