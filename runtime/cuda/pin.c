/* Registers the segments of --unified-malloc's allocator with the driver, which lets GPUs use the host's addresses.
 *
 * Managed memory cannot serve: the driver chooses its address, which malloc needs before any driver is loaded, and it
 * ends with its context. A registration is for the whole process, but ends with the context that made it too. So one
 * context makes them all, and is kept until the last device closes. */
#include "runtime/base/unified_malloc.h"
#include "runtime/cuda/driver.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t open_count;
static CUdevice owner_handle;
static kiln_device owner; /* only its context is set; NULL while nothing is pinned */
static _Atomic uint64_t changes_seen;

static void unpin_each(const struct kiln_allocator *allocator, enum kiln_segment_choice choice) {
    size_t size;
    for (void *segment; (segment = allocator->next(choice, &size)); allocator->unpin(segment))
        IN_CONTEXT(&owner, cuda.cuMemHostUnregister(segment));
}

static kiln_status catch_up(const struct kiln_allocator *allocator, const kiln_device *device) {
    uint64_t changes = allocator->changes();
    if (!owner.native) {
        owner_handle = ((const struct cuda_device *)device->state)->handle;
        CUcontext context;
        TRY(CUDA_CALL(cuDevicePrimaryCtxRetain, &context, owner_handle));
        owner.native = context;
    }
    unpin_each(allocator, KILN_SEGMENT_SURPLUS);
    size_t size;
    for (void *segment; (segment = allocator->next(KILN_SEGMENT_TO_PIN, &size));) {
        if (CUDA_CALL_ON(&owner, cuMemHostRegister, segment, size,
                         CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP) != KILN_OK) {
            allocator->unpin(segment);
            return kiln_set_error(kiln_last_status(), "cannot pin %zu bytes of malloc's memory: %s", size,
                                  kiln_last_error());
        }
    }
    changes_seen = changes;
    return KILN_OK;
}

kiln_status cuda_pin_malloc(kiln_device *device) {
    const struct kiln_allocator *allocator = unified_allocator;
    if (allocator->changes() == changes_seen)
        return KILN_OK;
    pthread_mutex_lock(&lock);
    kiln_status status = catch_up(allocator, device);
    pthread_mutex_unlock(&lock);
    return status;
}

void cuda_hold_pins(void) {
    pthread_mutex_lock(&lock);
    open_count++;
    pthread_mutex_unlock(&lock);
}

void cuda_release_pins(void) {
    pthread_mutex_lock(&lock);
    if (--open_count == 0 && owner.native) {
        unpin_each(unified_allocator, KILN_SEGMENT_PINNED);
        cuda.cuDevicePrimaryCtxRelease(owner_handle);
        owner.native = NULL;
    }
    pthread_mutex_unlock(&lock);
}
