/* Runs the GLSL kernels, compiled to FOLDER/NAME.spv, with no part of Kiln involved. The device is the first
 * whose name is part of $BENCH_VULKAN_DEVICE, or else the first of all. */
#include "timer.h"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

/* A function of the loader, which exports all of Vulkan 1.2. */
#define VK(name)                                          \
    ({                                                    \
        static PFN_vk##name function;                     \
        if (!function)                                    \
            function = (PFN_vk##name)look_up("vk" #name); \
        function;                                         \
    })
#define CHECK(call) check(call, #call)

enum { PUSH_BYTES = 128, MAX_DEVICES = 16, MAX_FAMILIES = 16, MAX_CODE_WORDS = 1 << 16 };

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
};

static const char *binaries;
static void *loader;
static VkPhysicalDevice card;
static VkPhysicalDeviceProperties properties;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static bool is_recording;
static VkPipelineLayout layout;
static VkPipeline pipeline;
static unsigned char arguments[PUSH_BYTES];

static void *look_up(const char *name) {
    void *function = dlsym(loader, name);
    if (!function)
        die("%s", dlerror());
    return function;
}

static void check(VkResult result, const char *call) {
    if (result < VK_SUCCESS)
        die("Vulkan error %d from %s", result, call);
}

static void choose_card(void) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(VK(CreateInstance)(&info, NULL, &instance));
    VkPhysicalDevice cards[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    CHECK(VK(EnumeratePhysicalDevices)(instance, &count, cards));
    const char *wanted = getenv("BENCH_VULKAN_DEVICE");
    for (uint32_t i = 0; i < count; i++) {
        card = cards[i];
        VK(GetPhysicalDeviceProperties)(card, &properties);
        if (!wanted || strstr(wanted, properties.deviceName))
            return;
    }
    die("there is no such Vulkan device");
}

static uint32_t compute_family(void) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    VK(GetPhysicalDeviceQueueFamilyProperties)(card, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return i;
    die("%s runs no compute shaders", properties.deviceName);
}

/* Only what the kernels use: robust access, for one, would slow them. */
static void open_device(uint32_t family) {
    VkPhysicalDeviceFeatures offered;
    VK(GetPhysicalDeviceFeatures)(card, &offered);
    VkPhysicalDeviceFeatures features = {.shaderInt64 = true, .shaderFloat64 = offered.shaderFloat64};
    VkPhysicalDeviceVulkan12Features later = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              .bufferDeviceAddress = true, .shaderInt8 = true,
                                              .storageBuffer8BitAccess = true};
    VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family,
                                      .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &later, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queues, .pEnabledFeatures = &features};
    CHECK(VK(CreateDevice)(card, &info, NULL, &device));
    VK(GetDeviceQueue)(device, family, 0, &queue);
}

void timer_open(const char *folder) {
    binaries = folder ? folder : ".";
    const char *library = getenv("KILN_VULKAN_LIBRARY");
    if (!(loader = dlopen(library ? library : "libvulkan.so.1", RTLD_NOW)))
        die("%s", dlerror());
    choose_card();
    uint32_t family = compute_family();
    open_device(family);

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandBufferCount = 1};
    CHECK(VK(CreateCommandPool)(device, &pool, NULL, &buffer.commandPool));
    CHECK(VK(AllocateCommandBuffers)(device, &buffer, &commands));
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_BYTES};
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .pushConstantRangeCount = 1, .pPushConstantRanges = &range};
    CHECK(VK(CreatePipelineLayout)(device, &info, NULL, &layout));
}

static VkShaderModule read_module(const char *name) {
    static uint32_t code[MAX_CODE_WORDS];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.spv", binaries, name);
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(code, 1, sizeof code, file) : 0;
    if (!size || !feof(file))
        die("cannot read %s", path);
    fclose(file);
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size,
                                     .pCode = code};
    VkShaderModule module;
    CHECK(VK(CreateShaderModule)(device, &info, NULL, &module));
    return module;
}

void timer_select(const char *name) {
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = read_module(name), .pName = "main"},
        .layout = layout,
    };
    VK(DestroyPipeline)(device, pipeline, NULL);
    CHECK(VK(CreateComputePipelines)(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    VK(DestroyShaderModule)(device, info.stage.module, NULL);
}

static uint32_t memory_type(uint32_t allowed, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties memory;
    VK(GetPhysicalDeviceMemoryProperties)(card, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if (allowed >> i & 1 && (memory.memoryTypes[i].propertyFlags & flags) == flags)
            return i;
    die("%s has no memory with the properties %#x", properties.deviceName, flags);
}

static struct buffer *make_buffer(size_t size, VkMemoryPropertyFlags flags) {
    struct buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        die("out of memory");
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                               .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    CHECK(VK(CreateBuffer)(device, &info, NULL, &buffer->handle));
    VkMemoryRequirements needs;
    VK(GetBufferMemoryRequirements)(device, buffer->handle, &needs);
    VkMemoryAllocateFlagsInfo addressed = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                           .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressed, needs.size,
                                   memory_type(needs.memoryTypeBits, flags)};
    CHECK(VK(AllocateMemory)(device, &memory, NULL, &buffer->memory));
    CHECK(VK(BindBufferMemory)(device, buffer->handle, buffer->memory, 0));
    return buffer;
}

void *timer_alloc(size_t size) {
    return make_buffer(size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

void timer_free(void *buffer) {
    const struct buffer *parts = buffer;
    VK(DestroyBuffer)(device, parts->handle, NULL);
    VK(FreeMemory)(device, parts->memory, NULL);
    free(buffer);
}

/* Starts a command that follows all earlier ones. */
static void next_command(void) {
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (!is_recording)
        CHECK(VK(BeginCommandBuffer)(commands, &info));
    is_recording = true;
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VK(CmdPipelineBarrier)
    (commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static void submit_and_wait(void) {
    CHECK(VK(EndCommandBuffer)(commands));
    is_recording = false;
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    CHECK(VK(QueueSubmit)(queue, 1, &info, VK_NULL_HANDLE));
    CHECK(VK(QueueWaitIdle)(queue));
}

static void copy(struct buffer *to, struct buffer *from, size_t size) {
    next_command();
    VK(CmdCopyBuffer)(commands, from->handle, to->handle, 1, &(VkBufferCopy){.size = size});
    next_command(); /* shows the copy to the host */
    submit_and_wait();
}

static struct buffer *make_staging(size_t size, void **mapped) {
    struct buffer *buffer =
        make_buffer(size, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(VK(MapMemory)(device, buffer->memory, 0, size, 0, mapped));
    return buffer;
}

void timer_write(void *buffer, const void *from, size_t size) {
    void *mapped;
    struct buffer *staging = make_staging(size, &mapped);
    memcpy(mapped, from, size);
    copy(buffer, staging, size);
    timer_free(staging);
}

void timer_read(void *to, void *buffer, size_t size) {
    void *mapped;
    struct buffer *staging = make_staging(size, &mapped);
    copy(staging, buffer, size);
    memcpy(to, mapped, size);
    timer_free(staging);
}

/* Each argument is a scalar or an address, and so is aligned to its size. */
void timer_bind(const struct bench_problem *problem, void *const *values) {
    for (size_t i = 0, offset = 0; i < problem->arg_count; i++) {
        size_t size = passed_size(&problem->args[i]);
        offset = (offset + size - 1) / size * size;
        if (problem->args[i].kind == BENCH_VALUE) {
            memcpy(arguments + offset, values[i], size);
        } else {
            VkBufferDeviceAddressInfo info = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                              .buffer = (*(struct buffer **)values[i])->handle};
            VkDeviceAddress address = VK(GetBufferDeviceAddress)(device, &info);
            memcpy(arguments + offset, &address, size);
        }
        offset += size;
    }
}

void timer_enqueue(const size_t *global, const size_t *local) {
    if (!local)
        die("a shader has its own group size");
    size_t groups[3];
    for (int i = 0; i < 3; i++)
        if ((groups[i] = global[i] / local[i]) > properties.limits.maxComputeWorkGroupCount[i])
            die("%zu groups are too many for one dispatch", groups[i]);
    next_command();
    VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VK(CmdPushConstants)(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, PUSH_BYTES, arguments);
    VK(CmdDispatch)(commands, groups[0], groups[1], groups[2]);
}

void timer_launch(const size_t *global, const size_t *local) {
    timer_enqueue(global, local);
    submit_and_wait();
}
