/* The calls that lavapipe answers as a card would. They are only counted, and made to fail. */
#include "card.h"

#define REAL(name, handle) \
    ((PFN_vk##name)card_of(handle)->GetDeviceProcAddr(card_of(handle)->device, "vk" #name))

#define CREATED(X) X(Buffer) X(Semaphore) X(Fence) X(Event) X(QueryPool) X(PipelineLayout)
#define DESTROYED(X) CREATED(X) X(CommandPool) X(Pipeline)

/* Its name, whether it reports a lost device, its parameters and its arguments. */
#define OTHERS(X)                                                                                           \
    X(AllocateCommandBuffers, false,                                                                        \
      (VkDevice self, const VkCommandBufferAllocateInfo *a, VkCommandBuffer *b), (self, a, b))              \
    X(BeginCommandBuffer, false, (VkCommandBuffer self, const VkCommandBufferBeginInfo *a), (self, a))      \
    X(EndCommandBuffer, false, (VkCommandBuffer self), (self))                                              \
    X(ResetCommandBuffer, false, (VkCommandBuffer self, VkFlags a), (self, a))                              \
    X(ResetCommandPool, false, (VkDevice self, VkCommandPool a, VkFlags b), (self, a, b))                   \
    X(ResetFences, false, (VkDevice self, uint32_t a, const VkFence *b), (self, a, b))                      \
    X(SignalSemaphore, false, (VkDevice self, const VkSemaphoreSignalInfo *a), (self, a))                   \
    X(GetFenceStatus, true, (VkDevice self, VkFence a), (self, a))                                          \
    X(GetSemaphoreCounterValue, true, (VkDevice self, VkSemaphore a, uint64_t *b), (self, a, b))            \
    X(GetQueryPoolResults, true,                                                                            \
      (VkDevice self, VkQueryPool a, uint32_t b, uint32_t c, size_t d, void *e, VkDeviceSize f, VkFlags g), \
      (self, a, b, c, d, e, f, g))

/* A call that fails may leave anything in its output. */
#define DEFINE_CREATE(type)                                                                  \
    static VkResult Create##type(VkDevice device, const Vk##type##CreateInfo *info,          \
                                 const VkAllocationCallbacks *allocator, Vk##type *object) { \
        *object = (Vk##type)(uintptr_t)0xbad;                                                \
        FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);                                           \
        return count_creation(REAL(Create##type, device)(device, info, allocator, object));  \
    }
#define DEFINE_DESTROY(type)                                                                              \
    static void Destroy##type(VkDevice device, Vk##type object, const VkAllocationCallbacks *allocator) { \
        card_counters.live -= object != VK_NULL_HANDLE;                                                   \
        REAL(Destroy##type, device)(device, object, allocator);                                           \
    }
#define DEFINE_OTHER(name, reports_loss, parameters, arguments)                                            \
    static VkResult name parameters {                                                                      \
        FAIL_IN_TURN(VK_ERROR_OUT_OF_DEVICE_MEMORY);                                                       \
        return reports_loss && card_of(self)->is_lost ? VK_ERROR_DEVICE_LOST : REAL(name, self) arguments; \
    }
CREATED(DEFINE_CREATE)
DESTROYED(DEFINE_DESTROY)
OTHERS(DEFINE_OTHER)

#define HOOK_CREATE(type) HOOK(Create##type),
#define HOOK_DESTROY(type) HOOK(Destroy##type),
#define HOOK_OTHER(name, ...) HOOK(name),
const struct hook plain_hooks[] = {CREATED(HOOK_CREATE) DESTROYED(HOOK_DESTROY) OTHERS(HOOK_OTHER){0}};
