/* Making and freeing memory, and questions about pointers. */
#include "../machine/memory.h"
#include "driver.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ALIGNMENT = 256, READ_ONLY_SINCE = 11010 };

static CUresult allocate_in_context(void *pointer, enum memory_kind kind, size_t size) {
    REQUIRE(size, INVALID_VALUE);
    size_t used = kind == DEVICE_MEMORY ? bytes_in_use(current->device) : 0;
    REQUIRE(used <= settings.memory && size <= settings.memory - used, OUT_OF_MEMORY);
    struct allocation *allocation = allocate(kind, current->device, size, ALIGNMENT);
    REQUIRE(allocation, OUT_OF_MEMORY);
    memcpy(pointer, &allocation->region.address, sizeof(CUdeviceptr));
    return CUDA_SUCCESS;
}

static struct allocation *find(uint64_t address) {
    hold_allocations();
    struct allocation *allocation = allocation_at(address);
    unhold_allocations();
    return allocation;
}

/* Like the real driver, this first waits for the device. */
static CUresult free_in_context(uint64_t address, unsigned kinds, CUresult otherwise) {
    TRY(finish_context(current));
    struct allocation *allocation = find(address);
    if (!allocation || allocation->region.address != address || !(kinds >> allocation->kind & 1))
        return otherwise;
    release(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    ENTER(NEEDS_CONTEXT);
    return allocate_in_context(dptr, DEVICE_MEMORY, bytesize);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, INVALID_VALUE);
    return allocate_in_context(dptr, MANAGED_MEMORY, bytesize);
}

CUresult cuMemFree(CUdeviceptr dptr) {
    ENTER(NEEDS_CONTEXT);
    if (!dptr)
        return CUDA_SUCCESS;
    return free_in_context(dptr, 1 << DEVICE_MEMORY | 1 << MANAGED_MEMORY, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags) {
    ENTER(NEEDS_CONTEXT);
    REQUIRE(!(Flags & ~(CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP)), INVALID_VALUE);
    return allocate_in_context(pp, PINNED_MEMORY, bytesize);
}

CUresult cuMemFreeHost(void *p) {
    ENTER(NEEDS_CONTEXT);
    return free_in_context((uintptr_t)p, 1 << PINNED_MEMORY, CUDA_ERROR_INVALID_VALUE);
}

static bool is_writable(const void *start, size_t size) {
    FILE *maps = fopen("/proc/self/maps", "re");
    uintptr_t from, to;
    char writes;
    bool all = true;
    // NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers
    while (maps && all && fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %*c%c%*[^\n]", &from, &to, &writes) == 3)
        all = writes == 'w' || to <= (uintptr_t)start || (uintptr_t)start + size <= from;
    if (maps)
        fclose(maps);
    return all;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags) {
    ENTER(NEEDS_CONTEXT);
    unsigned known = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                     (settings.driver_version >= READ_ONLY_SINCE ? CU_MEMHOSTREGISTER_READ_ONLY : 0);
    REQUIRE(p && bytesize && !(Flags & ~known), INVALID_VALUE);
    REQUIRE(Flags & CU_MEMHOSTREGISTER_READ_ONLY || is_writable(p, bytesize), INVALID_VALUE);
    hold_allocations();
    const struct allocation *last = allocation_before((uintptr_t)p + bytesize - 1);
    unhold_allocations();
    REQUIRE(!last || last->region.address + last->region.size <= (uintptr_t)p,
            HOST_MEMORY_ALREADY_REGISTERED);
    REQUIRE(register_host_memory(current->device, p, bytesize), OUT_OF_MEMORY);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p) {
    ENTER(NEEDS_CONTEXT);
    return free_in_context((uintptr_t)p, 1 << REGISTERED_MEMORY, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
    ENTER(NEEDS_CONTEXT);
    *total = settings.memory;
    *free = settings.memory - bytes_in_use(current->device);
    return CUDA_SUCCESS;
}

/* The version that takes a device, which every driver since 8.0 has. */
#undef cuMemPrefetchAsync
EXPORT CUresult cuMemPrefetchAsync(CUdeviceptr start, size_t size, CUdevice device, CUstream stream);
CUresult cuMemPrefetchAsync(CUdeviceptr start, size_t size, CUdevice device, CUstream stream) {
    ENTER(NEEDS_CONTEXT);
    TRY(resolve_stream(&stream));
    REQUIRE(device == CU_DEVICE_CPU || is_device(device), INVALID_DEVICE);
    const struct allocation *allocation = find(start);
    REQUIRE(size && allocation && allocation->kind == MANAGED_MEMORY, INVALID_VALUE);
    REQUIRE(region_holds(&allocation->region, start, size), INVALID_VALUE);
    return CUDA_SUCCESS;
}

/* Memory that the driver does not know has no type and no range. */
static void describe_pointer(const struct allocation *known, CUpointer_attribute attribute, void *value) {
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)value = !known                         ? 0
                             : known->kind >= PINNED_MEMORY ? CU_MEMORYTYPE_HOST
                                                            : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)value = known && known->kind == MANAGED_MEMORY;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)value = known ? known->maker : CU_DEVICE_INVALID;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)value = known ? known->region.address : 0;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)value = known ? known->region.size : 0;
        break;
    default:
        stop_unsupported("pointer attribute %d", attribute);
    }
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr ptr) {
    ENTER(NEEDS_INIT);
    for (unsigned i = 0; i < numAttributes; i++)
        describe_pointer(find(ptr), attributes[i], data[i]);
    return CUDA_SUCCESS;
}
