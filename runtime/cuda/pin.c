/* Registers the segments of --unified-malloc's allocator, and the executable, with the driver. That lets GPUs use the host's addresses.
 *
 * Managed memory cannot serve: the driver chooses its address, which malloc needs before any driver is loaded, and it
 * ends with its context. A registration is for the whole process, but ends with the context that made it too. So one
 * context makes them all, and is kept until the last device closes. */
#include "runtime/base/unified_malloc.h"
#include "runtime/cuda/driver.h"

#include <link.h>
#include <unistd.h>

enum { FOR_KERNELS = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP, MOST_PARTS = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t open_count;
static CUdevice owner_handle;
static kiln_device owner; /* only its context is set; NULL while nothing is pinned */
static _Atomic uint64_t changes_seen;
static void *parts[MOST_PARTS]; /* of the executable */
static size_t part_count;

/* ---- The executable ---- */

static bool pin_part(uintptr_t from, uintptr_t to, unsigned flags) {
    if (from >= to)
        return true;
    if (part_count == MOST_PARTS ||
        IN_CONTEXT(&owner, cuda.cuMemHostRegister((void *)from, to - from, FOR_KERNELS | flags)) !=
            CUDA_SUCCESS)
        return false;
    parts[part_count++] = (void *)from;
    return true;
}

static void unpin_executable(void) {
    pinned_executable_to = 0;
    pinned_executable_from = 0;
    while (part_count) {
        void *part = parts[--part_count];
        IN_CONTEXT(&owner, cuda.cuMemHostUnregister(part));
    }
}

static int take_first(struct dl_phdr_info *image, size_t size, void *first) {
    copy_sized(first, sizeof *image, image, size);
    return true;
}

/* A driver that cannot pin read-only pages leaves the variables to a mirror. */
static void pin_executable(void) {
    struct dl_phdr_info image = {0};
    dl_iterate_phdr(take_first, &image);
    const ElfW(Phdr) *first = image.dlpi_phdr, *end = first + image.dlpi_phnum;
    uintptr_t page = (uintptr_t)getpagesize(), low = UINTPTR_MAX, high = 0, read_only_until = 0;
    for (const ElfW(Phdr) *part = first; part < end; part++)
        if (part->p_type == PT_GNU_RELRO)
            read_only_until = (image.dlpi_addr + part->p_vaddr + part->p_memsz) & -page;
    for (const ElfW(Phdr) *part = first; part < end; part++) {
        if (part->p_type != PT_LOAD)
            continue;
        uintptr_t start = image.dlpi_addr + part->p_vaddr, from = larger(start & -page, high);
        high = round_up(start + part->p_memsz, page);
        low = smaller(low, from);
        uintptr_t written_from = part->p_flags & PF_W ? smaller(larger(from, read_only_until), high) : high;
        if (!pin_part(from, written_from, CU_MEMHOSTREGISTER_READ_ONLY) || !pin_part(written_from, high, 0)) {
            unpin_executable();
            return;
        }
    }
    pinned_executable_from = low;
    pinned_executable_to = high;
}

/* ---- The allocator's segments ---- */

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
        pin_executable();
    }
    unpin_each(allocator, KILN_SEGMENT_SURPLUS);
    size_t size;
    for (void *segment; (segment = allocator->next(KILN_SEGMENT_TO_PIN, &size));) {
        if (CUDA_CALL_ON(&owner, cuMemHostRegister, segment, size, FOR_KERNELS) != KILN_OK) {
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
        unpin_executable();
        changes_seen = 0;
        cuda.cuDevicePrimaryCtxRelease(owner_handle);
        owner.native = NULL;
    }
    pthread_mutex_unlock(&lock);
}
