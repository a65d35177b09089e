/* Gets memory from the driver, and finds a place for it among the process's addresses.
 *
 * A device address may equal a host address or another device's, and the registry tells memory apart by address. So
 * each device sets aside a window of host addresses, and its bias moves its device addresses there. */
#include "runtime/vulkan/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

/* How many chunks with unusable addresses are held, to make the driver give others. */
enum { MAX_SPACERS = 4 };
/* The top byte of pointers that no host has and no kernel takes for a tag. */
enum { FIRST_FOREIGN_BYTE = 0x30, LAST_FOREIGN_BYTE = 0xfe, WINDOWLESS_BYTE = 0x40 };
enum { FIRST_WINDOW_TIB = 32, LAST_WINDOW_TIB = 47, RESERVING = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };
#define BIAS_UNIT ((uint64_t)1 << 32)

/* ---- Types of memory ---- */

uint32_t memory_type_for(const struct physical *physical, enum arena_kind kind, uint32_t allowed) {
    enum {
        LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
        COHERENT = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
        CACHED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    };
    /* Vulkan lists the types so that the first with some properties is the best, and has one for each last wish. */
    static const uint8_t wishes[ARENA_KINDS][3] = {
        [ARENA_DEVICE] = {LOCAL},
        [ARENA_COHERENT] = {COHERENT | CACHED, COHERENT},
        [ARENA_CACHED] = {COHERENT | CACHED, CACHED, COHERENT},
    };
    for (size_t wish = 0; wish < COUNT(*wishes); wish++) {
        for (uint32_t type = 0; type < physical->memory.memoryTypeCount; type++) {
            VkMemoryPropertyFlags flags = physical->memory.memoryTypes[type].propertyFlags;
            if (allowed >> type & 1 && !(wishes[kind][wish] & ~flags) && flags <= (LOCAL | COHERENT | CACHED))
                return type;
        }
    }
    return 0;
}

size_t heap_bytes(const struct physical *physical, uint32_t type) {
    return physical->memory.memoryHeaps[physical->memory.memoryTypes[type].heapIndex].size;
}

size_t largest_chunk(const struct physical *physical, uint32_t type) {
    return smaller(heap_bytes(physical, type), physical->max_chunk_bytes) / CHUNK_ALIGN * CHUNK_ALIGN;
}

static kiln_status create_buffer(VkDevice device, size_t size, VkBuffer *buffer,
                                 VkMemoryRequirements *needs) {
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    TRY(VULKAN_CREATE(vkCreateBuffer, device, &info, buffer));
    vulkan.vkGetBufferMemoryRequirements(device, *buffer, needs);
    return KILN_OK;
}

/* All buffers of one usage allow the same types. */
kiln_status choose_memory_types(struct allocator *allocator) {
    VkBuffer buffer;
    VkMemoryRequirements needs;
    TRY(create_buffer(allocator->device, CHUNK_ALIGN, &buffer, &needs));
    vulkan.vkDestroyBuffer(allocator->device, buffer, NULL);
    for (enum arena_kind kind = 0; kind < ARENA_KINDS; kind++)
        allocator->arenas[kind].type = memory_type_for(allocator->physical, kind, needs.memoryTypeBits);
    return KILN_OK;
}

/* ---- Addresses ---- */

/* Linux before 4.17 takes the address as a hint. */
static bool reserve(char *at, size_t bytes) {
    char *got = mmap(at, bytes, PROT_NONE, RESERVING | MAP_FIXED_NOREPLACE, -1, 0);
    if (got != at && got != MAP_FAILED)
        munmap(got, bytes);
    return got == at;
}

/* Pipelines hold the bias, so their caches are of use only if the window is in the same place in each run. These
 * places lie far from where Linux puts anything. They are given as hints, which a sanitizer may ignore. */
static char *reserve_window(size_t bytes) {
    for (uintptr_t place = FIRST_WINDOW_TIB;; place++) {
        char *at = (char *)(place << 40), *got = mmap(at, bytes, PROT_NONE, RESERVING, -1, 0);
        if (got == MAP_FAILED)
            return NULL;
        if (got == at || place == LAST_WINDOW_TIB)
            return got;
        munmap(got, bytes);
    }
}

/* Drivers give out addresses upwards or downwards from the first, so that goes in the middle. */
static void choose_bias(struct allocator *allocator, VkDeviceAddress first) {
    static atomic_uint windowless;
    size_t reach = 2 * BIAS_UNIT;
    for (enum arena_kind kind = ARENA_DEVICE; kind <= ARENA_COHERENT; kind++)
        reach += round_up(heap_bytes(allocator->physical, allocator->arenas[kind].type), BIAS_UNIT);
    allocator->window_bytes = 2 * reach;
    allocator->window = reserve_window(allocator->window_bytes);
    uint64_t middle = allocator->window
                          ? (uintptr_t)allocator->window + reach
                          : (uint64_t)WINDOWLESS_BYTE << 56 | (uint64_t)(windowless++ % 4096) << 48;
    allocator->bias = (uint32_t)((middle - first) / BIAS_UNIT);
}

/* Makes sure that nothing else in the process has, or will get, the addresses of the chunk's Kiln pointers. */
static bool claim_addresses(struct allocator *allocator, struct chunk *chunk) {
    uintptr_t start = (uintptr_t)chunk->base, offset = start - (uintptr_t)allocator->window;
    if (allocator->is_in_place)
        return true;
    if (allocator->window && offset < allocator->window_bytes &&
        chunk->size <= allocator->window_bytes - offset)
        return true;
    if (start >> 56 >= FIRST_FOREIGN_BYTE && start >> 56 <= LAST_FOREIGN_BYTE)
        return !chunk->is_placed;
    return chunk->is_reserved = start && reserve(chunk->base, chunk->size);
}

/* ---- Chunks ---- */

static kiln_status obtain(struct allocator *allocator, struct chunk *chunk) {
    VkDevice device = allocator->device;
    uint32_t most = allocator->physical->properties.limits.maxMemoryAllocationCount;
    if (allocator->chunk_count >= most)
        return kiln_set_error(KILN_OUT_OF_MEMORY, "the driver allows only %u allocations", most);
    VkMemoryRequirements needs;
    TRY(create_buffer(device, chunk->size, &chunk->buffer, &needs));
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                 allocator->arenas[chunk->kind].type};
    TRY(VULKAN_CREATE(vkAllocateMemory, device, &info, &chunk->memory));
    allocator->chunk_count++;
    TRY(VULKAN_CALL(vkBindBufferMemory, device, chunk->buffer, chunk->memory, 0));
    chunk->address = vulkan.vkGetBufferDeviceAddress(
        device,
        &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = chunk->buffer});
    return KILN_OK;
}

static kiln_status map_anywhere(struct allocator *allocator, struct chunk *chunk) {
    return VULKAN_CALL(vkMapMemory, allocator->device, chunk->memory, 0, VK_WHOLE_SIZE, 0,
                       (void **)&chunk->base);
}

static struct outcome map_in_place(struct allocator *allocator, struct chunk *chunk) {
    VkMemoryMapPlacedInfoEXT place = {VK_STRUCTURE_TYPE_MEMORY_MAP_PLACED_INFO_EXT, NULL, chunk->base};
    VkMemoryMapInfoKHR info = {VK_STRUCTURE_TYPE_MEMORY_MAP_INFO_KHR,
                               &place,
                               VK_MEMORY_MAP_PLACED_BIT_EXT,
                               chunk->memory,
                               0,
                               VK_WHOLE_SIZE};
    struct outcome outcome = VULKAN_OUTCOME(vkMapMemory2KHR, allocator->device, &info, &(void *){NULL});
    chunk->is_placed = outcome.result == VK_SUCCESS;
    return outcome;
}

/* Sets chunk->base, or leaves it NULL if the chunk's address is of no use. The first chunk is a coherent one. */
static kiln_status locate(struct allocator *allocator, struct chunk *chunk) {
    bool is_first = !allocator->has_bias;
    if (is_first) {
        allocator->has_bias = true;
        if (runs_on_host(allocator->physical)) {
            TRY(map_anywhere(allocator, chunk));
            if ((allocator->is_in_place = (uintptr_t)chunk->base == chunk->address))
                return KILN_OK;
            vulkan.vkUnmapMemory(allocator->device, chunk->memory);
        }
        choose_bias(allocator, chunk->address);
        allocator->places_mappings = allocator->window && can_place_mappings(allocator->physical);
    }
    bool is_placed = chunk->kind == ARENA_COHERENT && allocator->places_mappings;
    if (chunk->kind != ARENA_DEVICE && !is_placed)
        return map_anywhere(allocator, chunk);
    chunk->base = (char *)kiln_pointer_of(allocator, chunk->address);
    chunk->is_placed = is_placed;
    size_t align = is_placed ? allocator->physical->placement_align : KILN_MAX_ALIGN;
    if (chunk->address % align != 0 || !claim_addresses(allocator, chunk)) {
        chunk->base = NULL;
        chunk->is_placed = false;
        return KILN_OK;
    }
    struct outcome outcome = is_placed ? map_in_place(allocator, chunk) : (struct outcome){0};
    if (!is_first || outcome.result != VK_ERROR_MEMORY_MAP_FAILED)
        return vulkan_check(outcome);
    /* What lies between a driver and its card may not take an address. The device still works without. */
    allocator->places_mappings = false;
    return map_anywhere(allocator, chunk);
}

struct chunk *chunk_create(struct allocator *allocator, enum arena_kind kind, size_t size) {
    struct chunk *chunk = NULL;
    kiln_status status = KILN_OK;
    for (size_t tries = 0; status == KILN_OK && !(chunk && chunk->base); tries++) {
        struct chunk *next =
            tries <= MAX_SPACERS ? new_object(sizeof *next, "the record of an allocation") : NULL;
        if (next) {
            *next = (struct chunk){.size = size, .kind = kind, .next_spacer = chunk};
            chunk = next;
            status = obtain(allocator, chunk);
            status = status == KILN_OK ? locate(allocator, chunk) : status;
        } else if (tries <= MAX_SPACERS) {
            status = KILN_OUT_OF_MEMORY;
        } else {
            status = kiln_set_error(KILN_OUT_OF_MEMORY, "the driver gives only addresses that the host uses");
        }
    }
    struct chunk *spacer = status == KILN_OK ? chunk->next_spacer : chunk;
    for (struct chunk *next; spacer; spacer = next) {
        next = spacer->next_spacer;
        chunk_destroy(allocator, spacer);
    }
    return status == KILN_OK ? chunk : NULL;
}

void chunk_destroy(struct allocator *allocator, struct chunk *chunk) {
    /* An ordinary unmapping would leave a hole in the window. */
    if (chunk->is_placed)
        vulkan.vkUnmapMemory2KHR(allocator->device,
                                 &(VkMemoryUnmapInfoKHR){VK_STRUCTURE_TYPE_MEMORY_UNMAP_INFO_KHR, NULL,
                                                         VK_MEMORY_UNMAP_RESERVE_BIT_EXT, chunk->memory});
    vulkan.vkDestroyBuffer(allocator->device, chunk->buffer, NULL);
    vulkan.vkFreeMemory(allocator->device, chunk->memory, NULL);
    allocator->chunk_count -= chunk->memory != VK_NULL_HANDLE;
    if (chunk->is_reserved)
        munmap(chunk->base, chunk->size);
    free(chunk);
}
