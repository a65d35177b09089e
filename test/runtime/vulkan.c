/* What is particular to Vulkan: modules from GLSL, native handles, the sub-allocator and staging. */
// REQUIRES: vulkan
// DEFINE: %{glslang} = %build/env-vulkan/bin/glslang --quiet %S/Inputs/foreign.comp
// RUN: %{glslang} --target-env vulkan1.2 -o %t.1.2.spv
// RUN: %{glslang} --target-env vulkan1.3 -o %t.1.3.spv
// RUN: %{glslang} --target-env vulkan1.2 -DMATRIX -o %t.matrix.spv
// RUN: %{glslang} --target-env vulkan1.2 -DDESCRIPTOR -o %t.descriptor.spv
// RUN: %clang %includes %opencl-headers %s %link-runtime -o %t %build/env-vulkan/lib/libvulkan.so.1 -Wl,-rpath,%build/env-vulkan/lib
// RUN: %on-vulkan FILES=%t %t
// RUN: %on-vulkan FILES=%t %build/test/vulkan-card/on-card "" %t
// RUN: %on-vulkan FILES=%t IS_OLD=1 %build/test/vulkan-card/on-card minimum,placed %t
// RUN: %build/bin/kiln inspect %t.1.2.spv | FileCheck %s
// CHECK: target vulkan: SPIR-V for Vulkan
// CHECK: kernel main
// CHECK-NEXT: argument 1, count: integer, 4 bytes at offset 0
// CHECK-NEXT: argument 2, to: pointer, 8 bytes at offset 8
// CHECK-NEXT: argument 3, from: pointer, 8 bytes at offset 16
// CHECK-NEXT: argument 4, weights: vector, 12 bytes at offset 24
// CHECK-NEXT: argument 5, offsets: struct, 8 bytes at offset 36
// CHECK-NEXT: required group size: 32 x 1 x 1
// CHECK-NEXT: shared memory: 128 bytes
#include "Inputs/checks.h"

#include <vulkan/vulkan_core.h>

static kiln_module *load(const char *suffix) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%s", getenv("FILES"), suffix);
    return kiln_module_load_file(device, path);
}

/* ---- Modules from GLSL ---- */

struct arguments {
    uint32_t count;
    int *to, *from;
    int weights[3], offsets[2];
};

static void expect_glsl_works(const char *suffix) {
    enum { N = 1000 };
    kiln_kernel *kernel = kiln_module_kernel(load(suffix), "main");
    int *from = ARRAY(int, N), *to = ARRAY(int, N);
    for (int i = 0; i < N; i++)
        from[i] = i;
    struct arguments arguments = {N, ON_DEVICE(to), ON_DEVICE(from), {3, 0, 20}, {0, 100}};
    EXPECT_OK(kiln_launch_packed(stream, LINE(N), kernel, &arguments, sizeof arguments));
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(i, N, to[i], (i ^ 1) * 3 + 120);
}

TEST(glsl_with_buffer_references) {
    expect_glsl_works("1.2.spv");
    if (getenv("IS_OLD"))
        EXPECT_NULL(kiln_module_kernel(load("1.3.spv"), "main"), KILN_UNSUPPORTED, "takes no SPIR-V 1.6");
    else
        expect_glsl_works("1.3.spv");
}

TEST(glsl_that_is_refused) {
    EXPECT_NULL(load("descriptor.spv"), KILN_UNSUPPORTED, "'main' needs descriptors");
    EXPECT_NULL(load("matrix.spv"), KILN_UNSUPPORTED, "push constant 6 of 'main'");
    kiln_kernel *kernel = kiln_module_kernel(load("1.2.spv"), "main");
    int ordinary;
    struct arguments arguments = {0, zeros(stream, 1), &ordinary};
    EXPECT_STUCK(kiln_launch_packed(stream, LINE(1), kernel, &arguments, sizeof arguments),
                 KILN_INVALID_ARGUMENT, "the pointer 'from'");
    arguments.from = NULL;
    EXPECT_STUCK(
        kiln_launch_packed(stream, KILN_RANGE(.global = {1, 1 << 20}), kernel, &arguments, sizeof arguments),
        KILN_OUT_OF_RANGE, "allows a bare module 65535");
}

/* ---- Native handles ---- */

static void submit(void *queue, void *commands) {
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = commands};
    EXPECT_EQ(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE), VK_SUCCESS);
}

static void nap(void *unused) {
    (void)unused;
    nap_ms(20);
}

/* The other code's copy must follow a fill that a callback holds back, and come before Kiln's download. */
TEST(other_code_shares_a_queue_and_memory) {
    kiln_vulkan_handles handles;
    EXPECT_OK(kiln_vulkan_handles_of(device, &handles));
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(handles.physical_device, &properties);
    EXPECT(handles.instance && strcmp(properties.deviceName, kiln_device_get_info(device).name) == 0);

    VkDevice native = kiln_device_native(device);
    int *data = kiln_alloc(device, 2 * sizeof *data);
    kiln_vulkan_buffer from, to;
    EXPECT_OK(kiln_vulkan_buffer_of(device, data, &from));
    EXPECT_OK(kiln_vulkan_buffer_of(device, data + 1, &to));
    VkBufferDeviceAddressInfo address = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = to.buffer};
    EXPECT_EQ(to.address - to.offset, vkGetBufferDeviceAddress(native, &address));

    VkCommandPool pool;
    VkCommandBuffer commands;
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .queueFamilyIndex = handles.queue_family};
    EXPECT_EQ(vkCreateCommandPool(native, &pool_info, NULL, &pool), VK_SUCCESS);
    VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool, 0, 1};
    EXPECT_EQ(vkAllocateCommandBuffers(native, &one, &commands), VK_SUCCESS);
    vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
    vkCmdCopyBuffer(commands, from.buffer, to.buffer, 1,
                    &(VkBufferCopy){from.offset, to.offset, sizeof *data});
    vkEndCommandBuffer(commands);

    kiln_stream *own = kiln_stream_create(device),
                *wrapped = kiln_stream_wrap(device, kiln_stream_native(own));
    kiln_stream_callback(own, nap, NULL);
    kiln_fill(own, data, &(int){42}, sizeof *data, 1);
    EXPECT_OK(kiln_vulkan_with_queue(own, submit, &commands));
    EXPECT_EQ(read_int(wrapped, data + 1), 42);
    kiln_stream_destroy(wrapped);
    kiln_stream_destroy(own);
    vkDestroyCommandPool(native, pool, NULL);
}

TEST(wrong_native_handles) {
    kiln_vulkan_buffer buffer;
    EXPECT_NULL(kiln_stream_wrap(device, &buffer), KILN_INVALID_ARGUMENT, "is not a VkQueue of vulkan:");
    EXPECT_ERROR(kiln_vulkan_buffer_of(device, &buffer, &buffer), KILN_INVALID_ARGUMENT, "is not in memory");
    EXPECT_ERROR(kiln_register_device(device, &buffer, sizeof buffer), KILN_UNSUPPORTED,
                 "no device memory from other");
    kiln_device *host = kiln_device_open("host");
    EXPECT_ERROR(kiln_vulkan_handles_of(host, &(kiln_vulkan_handles){0}), KILN_UNSUPPORTED,
                 "not a Vulkan device");
    kiln_device_close(host);
}

/* ---- Memory ---- */

/* There are far more blocks than the card allows allocations. */
TEST(blocks_that_come_and_go_never_overlap) {
    enum { LIVE = 200, TURNS = 1000 };
    struct {
        int *start, mark;
        size_t count;
    } blocks[LIVE] = {0};
    for (int turn = 1; turn <= TURNS; turn++) {
        __typeof__(&*blocks) block = &blocks[random_bits() % LIVE];
        EXPECT_OK(kiln_free(device, block->start));
        block->count = 1 + random_bits() % ((size_t)1 << random_bits() % 18);
        block->start = kiln_alloc(device, block->count * sizeof(int));
        block->mark = turn;
        EXPECT_OK(kiln_fill(stream, block->start, &turn, sizeof turn, block->count));
    }
    for (size_t i = 0; i < LIVE; i++) {
        if (!blocks[i].start)
            continue;
        EXPECT_EQ(read_int(stream, blocks[i].start), blocks[i].mark);
        EXPECT_EQ(read_int(stream, blocks[i].start + blocks[i].count - 1), blocks[i].mark);
        EXPECT_OK(kiln_free(device, blocks[i].start));
    }
}

TEST(copies_of_more_than_a_stream_stages) {
    size_t count = (18 << 20) + 3, bytes = count * sizeof(int);
    int *host = malloc(bytes), *data = kiln_alloc(device, bytes);
    for (size_t i = 0; i < count; i++)
        host[i] = (int)i;
    kiln_copy(stream, data, host, bytes);
    memset(host, 0, bytes);
    kiln_copy(stream, host, data, bytes);
    EXPECT_OK(kiln_stream_wait(stream));
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += host[i] != (int)i;
    EXPECT_EQ(wrong, 0);
    kiln_free(device, data);
    free(host);
}
