#include "memory.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { GUARD = 4096 };

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct kiln_arena arena;
static struct regions allocations; /* sorted by address */

static size_t count_up_to(const struct regions *regions, uint64_t address) {
    size_t low = 0, high = regions->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (regions->at[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct region *region_before(const struct regions *regions, uint64_t address) {
    size_t count = count_up_to(regions, address);
    return count ? regions->at[count - 1] : NULL;
}

void hold_allocations(void) {
    pthread_rwlock_rdlock(&lock);
}

void unhold_allocations(void) {
    pthread_rwlock_unlock(&lock);
}

struct allocation *allocation_before(uint64_t address) {
    return (struct allocation *)region_before(&allocations, address);
}

struct allocation *allocation_at(uint64_t address) {
    struct allocation *allocation = allocation_before(address);
    return allocation && region_holds(&allocation->region, address, 1) ? allocation : NULL;
}

static void destroy(struct allocation *allocation) {
    if (allocation->kind <= MODULE_MEMORY)
        free(allocation->region.storage);
    if (allocation->mapping)
        munmap(allocation->mapping, allocation->mapping_size);
    free(allocation);
}

static struct allocation *create(enum memory_kind kind, int device, size_t size) {
    struct allocation *allocation = malloc(sizeof *allocation);
    if (allocation)
        *allocation = (struct allocation){
            {"an allocation", GLOBAL, .size = size, .device = kind <= MODULE_MEMORY ? device : -1},
            .kind = kind,
            .maker = device};
    return allocation;
}

static struct allocation *publish(struct allocation *allocation) {
    pthread_rwlock_wrlock(&lock);
    size_t place = count_up_to(&allocations, allocation->region.address);
    kiln_push(&arena, &allocations, NULL);
    memmove(allocations.at + place + 1, allocations.at + place,
            (allocations.len - 1 - place) * sizeof(void *));
    allocations.at[place] = &allocation->region;
    pthread_rwlock_unlock(&lock);
    return allocation;
}

struct allocation *allocate(enum memory_kind kind, int device, size_t size, size_t align) {
    struct allocation *allocation = size < SIZE_MAX / 2 ? create(kind, device, size) : NULL;
    if (!allocation)
        return NULL;
    bool hidden = kind <= MODULE_MEMORY;
    allocation->mapping_size = size + 3 * align + GUARD;
    void *mapping = mmap(NULL, allocation->mapping_size, hidden ? PROT_NONE : PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct region *region = &allocation->region;
    if (mapping != MAP_FAILED) {
        allocation->mapping = mapping;
        /* No better aligned than was promised. */
        region->address = kiln_round_up((uintptr_t)mapping, 2 * align) + align;
        region->storage = hidden ? malloc(size + 1) : (uint8_t *)region->address;
    }
    if (!region->storage) {
        destroy(allocation);
        return NULL;
    }
    memset(region->storage, POISON, size);
    return publish(allocation);
}

struct allocation *register_host_memory(int device, void *start, size_t size) {
    struct allocation *allocation = create(REGISTERED_MEMORY, device, size);
    if (!allocation)
        return NULL;
    allocation->region.address = (uintptr_t)start;
    allocation->region.storage = start;
    return publish(allocation);
}

static void remove_at(size_t place) {
    destroy((struct allocation *)allocations.at[place]);
    memmove(allocations.at + place, allocations.at + place + 1, (--allocations.len - place) * sizeof(void *));
}

void release(struct allocation *allocation) {
    pthread_rwlock_wrlock(&lock);
    remove_at(count_up_to(&allocations, allocation->region.address) - 1);
    pthread_rwlock_unlock(&lock);
}

size_t release_all_of(int device) {
    pthread_rwlock_wrlock(&lock);
    size_t count = allocations.len;
    for (size_t i = allocations.len; i-- > 0;)
        if (((struct allocation *)allocations.at[i])->maker == device)
            remove_at(i);
    count -= allocations.len;
    pthread_rwlock_unlock(&lock);
    return count;
}

size_t bytes_in_use(int device) {
    size_t total = 0;
    hold_allocations();
    kiln_each(region, allocations)
        total += region->device == device ? region->size : 0;
    unhold_allocations();
    return total;
}
