/* The memory that kernels reach through global addresses, for all devices of the process. */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "module.h"

/* The host faults if it touches the addresses of the first two. */
enum memory_kind { DEVICE_MEMORY, MODULE_MEMORY, MANAGED_MEMORY, PINNED_MEMORY, REGISTERED_MEMORY };

struct allocation {
    struct region region;
    enum memory_kind kind;
    int maker; /* the device whose context made it */
    void *mapping;
    size_t mapping_size;
};

/* Filled with poison. NULL if the process is out of memory. */
struct allocation *allocate(enum memory_kind kind, int device, size_t size, size_t align);
struct allocation *register_host_memory(int device, void *start, size_t size);
void release(struct allocation *allocation);
/* Returns how many there were. */
size_t release_all_of(int device);
size_t bytes_in_use(int device);

/* Allocations stay as they are between these two calls, which the look-ups need. */
void hold_allocations(void);
void unhold_allocations(void);
struct allocation *allocation_before(uint64_t address);
struct allocation *allocation_at(uint64_t address);

#endif
