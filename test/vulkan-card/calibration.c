// The card must punish what a real one would, or the tests that use it prove nothing.
// REQUIRES: vulkan
// RUN: %clang -I%build/khronos -I%S %s -o %t %link-card %build/env-vulkan/lib/libvulkan.so.1 -Wl,-rpath,%build/env-vulkan/lib
// RUN: %on-card no-shaderFloat64 %t
#include <vulkan/vulkan.h>

#include "layer/control.h"

#include <assert.h>
#include <string.h>

#define S(name) .sType = VK_STRUCTURE_TYPE_##name
#define OK(call) assert((call) == VK_SUCCESS)

enum { SIZE = 4096, LOCAL = 1, COHERENT, CACHED, COMPUTE_FAMILY = 2 };

static VkDevice device;
static VkQueue queues[2];
static VkSemaphore semaphore;

struct block {
    VkDeviceMemory memory;
    VkBuffer buffer;
    unsigned char *bytes;
};

static VkResult allocate(uint32_t type, VkDeviceSize size, VkDeviceMemory *memory) {
    VkMemoryAllocateFlagsInfo flags = {S(MEMORY_ALLOCATE_FLAGS_INFO),
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    return vkAllocateMemory(device, &(VkMemoryAllocateInfo){S(MEMORY_ALLOCATE_INFO), &flags, size, type},
                            NULL, memory);
}

static struct block make_block(uint32_t type) {
    struct block block;
    VkBufferCreateInfo info = {S(BUFFER_CREATE_INFO), .size = SIZE,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    OK(vkCreateBuffer(device, &info, NULL, &block.buffer));
    OK(allocate(type, SIZE, &block.memory));
    OK(vkBindBufferMemory(device, block.buffer, block.memory, 0));
    OK(vkMapMemory(device, block.memory, 0, SIZE, 0, (void **)&block.bytes));
    VkBufferDeviceAddressInfo address = {S(BUFFER_DEVICE_ADDRESS_INFO), .buffer = block.buffer};
    assert(vkGetBufferDeviceAddress(device, &address) != (uintptr_t)block.bytes);
    return block;
}

static void submit(VkQueue queue, VkCommandBuffer commands, uint64_t after, uint64_t then) {
    VkTimelineSemaphoreSubmitInfo values = {S(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &after, 1, &then};
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo info = {S(SUBMIT_INFO),   &values,   1, &semaphore, &stage,
                         commands != NULL, &commands, 1, &semaphore};
    OK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
}

static VkResult await(uint64_t value) {
    return vkWaitSemaphores(
        device, &(VkSemaphoreWaitInfo){S(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, &value}, UINT64_MAX);
}

static void copy(VkCommandPool pool, struct block to, struct block from) {
    static uint64_t done = 2;
    VkCommandBuffer commands;
    VkCommandBufferAllocateInfo info = {S(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool,
                                        .commandBufferCount = 1};
    OK(vkAllocateCommandBuffers(device, &info, &commands));
    OK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){S(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1, &(VkBufferCopy){.size = SIZE});
    OK(vkEndCommandBuffer(commands));
    done++;
    submit(queues[0], commands, done - 1, done);
    OK(await(done));
}

static void check_memory(void) {
    VkCommandPool pool;
    OK(vkCreateCommandPool(device,
                           &(VkCommandPoolCreateInfo){S(COMMAND_POOL_CREATE_INFO), NULL, 0, COMPUTE_FAMILY},
                           NULL, &pool));
    struct block coherent = make_block(COHERENT), cached = make_block(CACHED);
    VkMappedMemoryRange start = {S(MAPPED_MEMORY_RANGE), .memory = cached.memory, .size = 256};

    memset(cached.bytes, 1, SIZE);
    OK(vkFlushMappedMemoryRanges(device, 1, &start));
    copy(pool, coherent, cached);
    assert(coherent.bytes[255] == 1 && coherent.bytes[256] != 1);

    memset(coherent.bytes, 2, SIZE);
    copy(pool, cached, coherent);
    OK(vkInvalidateMappedMemoryRanges(device, 1, &start));
    assert(cached.bytes[255] == 2 && cached.bytes[256] == 1);

    VkDeviceMemory local;
    card_set("fail=1");
    assert(allocate(LOCAL, SIZE, &local) == VK_ERROR_OUT_OF_DEVICE_MEMORY);

    for (struct block *block = (struct block[]){coherent, cached, {0}}; block->memory; block++) {
        vkDestroyBuffer(device, block->buffer, NULL);
        vkFreeMemory(device, block->memory, NULL);
    }
    vkDestroyCommandPool(device, pool, NULL);
}

int main(void) {
    VkInstance instance;
    VkApplicationInfo application = {S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    OK(vkCreateInstance(&(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO), .pApplicationInfo = &application},
                        NULL, &instance));
    VkPhysicalDevice physical;
    OK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    assert(properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
    assert(strstr(properties.deviceName, "a test layer over lavapipe"));
    VkPhysicalDeviceFeatures core;
    vkGetPhysicalDeviceFeatures(physical, &core);
    assert(core.shaderInt64 && !core.shaderFloat64);
    uint32_t families;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &families, NULL);
    assert(families > COMPUTE_FAMILY);

    VkPhysicalDeviceVulkan12Features features = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                                 .bufferDeviceAddress = 1, .timelineSemaphore = 1};
    VkDeviceQueueCreateInfo family = {
        S(DEVICE_QUEUE_CREATE_INFO), NULL, 0, COMPUTE_FAMILY, 2, (float[]){1, 1}};
    OK(vkCreateDevice(physical, &(VkDeviceCreateInfo){S(DEVICE_CREATE_INFO), &features, 0, 1, &family}, NULL,
                      &device));
    for (uint32_t i = 0; i < 2; i++)
        vkGetDeviceQueue(device, COMPUTE_FAMILY, i, &queues[i]);
    VkSemaphoreTypeCreateInfo timeline = {S(SEMAPHORE_TYPE_CREATE_INFO),
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    OK(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){S(SEMAPHORE_CREATE_INFO), &timeline}, NULL,
                         &semaphore));

    /* With one queue, the first would wait for ever. */
    submit(queues[0], NULL, 1, 2);
    submit(queues[1], NULL, 0, 1);
    OK(await(2));

    check_memory();

    card_set("lose=1");
    submit(queues[0], NULL, 0, 100);
    assert(await(100) == VK_ERROR_DEVICE_LOST);
    assert(vkDeviceWaitIdle(device) == VK_ERROR_DEVICE_LOST);

    assert(card_counters.live == 2);
    vkDestroySemaphore(device, semaphore, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    assert(card_counters.live == 0 && card_counters.failures == 1);
}
