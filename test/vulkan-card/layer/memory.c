/* The card's memory. Each allocation is a file in memory, which lavapipe imports through one mapping and the
 * program sees through another, so the two addresses differ. For a type that is not coherent the program's mapping
 * is of a second copy, and only a flush or an invalidation moves bytes between them. */
#include "card.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GAP = 1 << 16, MOST_GARBAGE = 1 << 20 };

struct memory {
    VkDeviceMemory real;
    int file;
    uint32_t heap;
    bool is_visible, is_coherent;
    size_t size;   /* in whole pages */
    char *device;  /* what lavapipe uses */
    char *mapping; /* of the whole allocation, or NULL */
};

static bool take_room(struct card *card, const struct memory *memory, VkDeviceSize heap_size,
                      VkResult *error) {
    pthread_mutex_lock(&card->lock);
    *error =
        card->allocations >= settings.allocations ? VK_ERROR_TOO_MANY_OBJECTS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    bool fits = card->allocations < settings.allocations && memory->size <= heap_size &&
                card->used[memory->heap] <= heap_size - memory->size;
    if (fits) {
        card->allocations++;
        card->used[memory->heap] += memory->size;
    }
    pthread_mutex_unlock(&card->lock);
    return fits;
}

static char *map(const struct memory *memory, void *address, int flags, size_t offset) {
    char *mapping =
        mmap(address, memory->size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, memory->file, (off_t)offset);
    if (mapping == MAP_FAILED)
        die("cannot map %zu bytes: %m", memory->size);
    return mapping;
}

/* Addresses are not used again, so work that outlives its memory crashes. */
static void create_file(struct memory *memory) {
    static _Atomic uint64_t taken;
    memory->file = memfd_create("test card", MFD_CLOEXEC);
    if (memory->file < 0 || ftruncate(memory->file, (off_t)(2 * memory->size)) != 0)
        die("cannot make a file of %zu bytes: %m", memory->size);
    uint64_t offset = atomic_fetch_add(&taken, kiln_round_up(memory->size, GAP) + GAP);
    memory->device = map(memory, (void *)(uintptr_t)(settings.address + offset), 0, 0);
    memset(memory->device, 0xcd, memory->size < MOST_GARBAGE ? memory->size : MOST_GARBAGE);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                               const VkAllocationCallbacks *allocator, VkDeviceMemory *handle) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    struct card *card = card_of(device);
    VkPhysicalDeviceMemoryProperties types;
    describe_memory(&types);
    VkMemoryType type = types.memoryTypes[info->memoryTypeIndex];
    struct memory memory = {.heap = type.heapIndex,
                            .is_visible = type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
                            .is_coherent = type.propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                            .size = kiln_round_up(info->allocationSize, PAGE)};
    VkResult error = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (memory.size < info->allocationSize ||
        !take_room(card, &memory, types.memoryHeaps[memory.heap].size, &error))
        return error;
    create_file(&memory);

    VkImportMemoryHostPointerInfoEXT import = {VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL,
                                               VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
                                               memory.device};
    VkMemoryAllocateInfo real = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &import, memory.size, 0};
    if (card->AllocateMemory(device, &real, allocator, &memory.real) != VK_SUCCESS)
        die("lavapipe cannot import %zu bytes", memory.size);
    *handle = memcpy(allocate(sizeof memory), &memory, sizeof memory);
    card_counters.allocated++;
    card_counters.live++;
    return VK_SUCCESS;
}

static VkResult MapMemory2(VkDevice device, const VkMemoryMapInfo *info, void **pointer) {
    (void)device;
    FAIL_IN_TURN(VK_ERROR_MEMORY_MAP_FAILED);
    struct memory *memory = (struct memory *)info->memory;
    if (!memory->is_visible || memory->mapping)
        return VK_ERROR_MEMORY_MAP_FAILED;
    const VkMemoryMapPlacedInfoEXT *placed =
        info->flags & VK_MEMORY_MAP_PLACED_BIT_EXT
            ? find_in_chain(info, VK_STRUCTURE_TYPE_MEMORY_MAP_PLACED_INFO_EXT)
            : NULL;
    memory->mapping = map(memory, placed ? placed->pPlacedAddress : NULL, placed ? MAP_FIXED : 0,
                          memory->is_coherent ? 0 : memory->size);
    *pointer = memory->mapping + info->offset;
    return VK_SUCCESS;
}

static VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                          VkMemoryMapFlags flags, void **pointer) {
    return MapMemory2(
        device, &(VkMemoryMapInfo){VK_STRUCTURE_TYPE_MEMORY_MAP_INFO, NULL, flags, memory, offset, size},
        pointer);
}

static void UnmapMemory(VkDevice device, VkDeviceMemory handle) {
    (void)device;
    struct memory *memory = (struct memory *)handle;
    if (memory->mapping)
        munmap(memory->mapping, memory->size);
    memory->mapping = NULL;
}

static VkResult UnmapMemory2(VkDevice device, const VkMemoryUnmapInfo *info) {
    struct memory *memory = (struct memory *)info->memory;
    if (info->flags & VK_MEMORY_UNMAP_RESERVE_BIT_EXT) {
        FAIL_IN_TURN(VK_ERROR_MEMORY_MAP_FAILED);
        if (mmap(memory->mapping, memory->size, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED)
            return VK_ERROR_MEMORY_MAP_FAILED;
        memory->mapping = NULL;
    }
    UnmapMemory(device, info->memory);
    return VK_SUCCESS;
}

static void FreeMemory(VkDevice device, VkDeviceMemory handle, const VkAllocationCallbacks *allocator) {
    struct card *card = card_of(device);
    struct memory *memory = (struct memory *)handle;
    if (!memory)
        return;
    card->FreeMemory(device, memory->real, allocator);
    UnmapMemory(device, handle);
    munmap(memory->device, memory->size);
    close(memory->file);
    pthread_mutex_lock(&card->lock);
    card->allocations--;
    card->used[memory->heap] -= memory->size;
    pthread_mutex_unlock(&card->lock);
    free(memory);
    card_counters.live--;
}

/* A flush writes all of its range, where a cache would write only the lines that have changed. */
static VkResult move_ranges(uint32_t count, const VkMappedMemoryRange *ranges, bool is_flush) {
    for (const VkMappedMemoryRange *range = ranges; range < ranges + count; range++) {
        struct memory *memory = (struct memory *)range->memory;
        if (memory->is_coherent)
            continue;
        size_t size = range->size == VK_WHOLE_SIZE ? memory->size - range->offset : range->size;
        if (!memory->mapping || range->offset > memory->size || size > memory->size - range->offset)
            die("a range to flush or invalidate is not mapped");
        char *device = memory->device + range->offset, *host = memory->mapping + range->offset;
        memcpy(is_flush ? device : host, is_flush ? host : device, size);
        ++*(is_flush ? &card_counters.flushes : &card_counters.invalidations);
    }
    return VK_SUCCESS;
}

static VkResult FlushMappedMemoryRanges(VkDevice device, uint32_t count, const VkMappedMemoryRange *ranges) {
    (void)device;
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    return move_ranges(count, ranges, true);
}

static VkResult InvalidateMappedMemoryRanges(VkDevice device, uint32_t count,
                                             const VkMappedMemoryRange *ranges) {
    (void)device;
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    return move_ranges(count, ranges, false);
}

/* ---- Buffers ---- */

static void adjust_requirements(VkMemoryRequirements *requirements) {
    VkPhysicalDeviceMemoryProperties types;
    describe_memory(&types);
    requirements->memoryTypeBits = (1u << types.memoryTypeCount) - 1;
    requirements->alignment = 256;
    /* A buffer may need more memory than its size. */
    requirements->size = kiln_round_up(requirements->size, 256);
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                        VkMemoryRequirements *requirements) {
    card_of(device)->GetBufferMemoryRequirements(device, buffer, requirements);
    adjust_requirements(requirements);
}

static void GetBufferMemoryRequirements2(VkDevice device, const VkBufferMemoryRequirementsInfo2 *info,
                                         VkMemoryRequirements2 *requirements) {
    card_of(device)->GetBufferMemoryRequirements2(device, info, requirements);
    adjust_requirements(&requirements->memoryRequirements);
}

static VkResult BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                                 VkDeviceSize offset) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_DEVICE_MEMORY);
    return card_of(device)->BindBufferMemory(device, buffer, ((struct memory *)memory)->real, offset);
}

static VkResult BindBufferMemory2(VkDevice device, uint32_t count, const VkBindBufferMemoryInfo *binds) {
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < count && result == VK_SUCCESS; i++)
        result = BindBufferMemory(device, binds[i].buffer, binds[i].memory, binds[i].memoryOffset);
    return result;
}

const struct hook memory_hooks[] = {
    HOOK(AllocateMemory),
    HOOK(FreeMemory),
    HOOK(MapMemory),
    HOOK(MapMemory2),
    HOOK(UnmapMemory),
    HOOK(UnmapMemory2),
    HOOK(FlushMappedMemoryRanges),
    HOOK(InvalidateMappedMemoryRanges),
    HOOK(GetBufferMemoryRequirements),
    HOOK(GetBufferMemoryRequirements2),
    HOOK(BindBufferMemory),
    HOOK(BindBufferMemory2),
    {0},
};
