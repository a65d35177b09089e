/* An open Vulkan device. Its native handle is the VkDevice.
 *
 * A fifo's lock comes before a queue's, the allocator's and the stamps'. A kernel's comes before all of them. */
#ifndef KILN_RUNTIME_VULKAN_DEVICE_H
#define KILN_RUNTIME_VULKAN_DEVICE_H

#include "runtime/vulkan/memory.h"

enum { MAX_QUEUES = 4, MAX_PUSH_BYTES = 256 };

/* A VkQueue. Several streams may share it. */
struct queue {
    VkQueue handle;
    pthread_mutex_t lock; /* held while submitting */
    atomic_uint users;
};

struct vulkan_device {
    VkDevice handle;
    const struct physical *physical;
    struct allocator allocator;
    struct queue queues[MAX_QUEUES];
    uint32_t queue_count;
    VkPipelineLayout layout; /* of every pipeline */
    uint32_t push_bytes;     /* that it has room for */
    atomic_bool is_lost;

    pthread_mutex_t stamp_lock;
    pthread_cond_t stamp_reached;

    /* Guarded by the device's load_lock. */
    bool knows_traits;
    uint32_t traits;
};

static inline struct vulkan_device *vulkan_state(const kiln_device *device) {
    return device->state;
}

#endif
