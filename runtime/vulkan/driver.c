#include "runtime/vulkan/driver.h"

#include "runtime/base/vendor.h"

#include <stdlib.h>

struct vulkan_driver vulkan;

/* One string, since each pointer in a table would cost the library more than its name does. */
#define AS_TEXT(name) #name "\0"
static const char function_names[] = VULKAN_FUNCTIONS(AS_TEXT);

static kiln_status find_functions(PFN_vkGetInstanceProcAddr find, VkInstance instance, size_t count) {
    for (size_t i = instance != VK_NULL_HANDLE; i < count; i++) {
        const char *name = nth_string(function_names, i);
        PFN_vkVoidFunction function = find(instance, name);
        if (!function && i < VULKAN_PLACE(vkMapMemory2KHR))
            return kiln_set_error(KILN_UNAVAILABLE, "the Vulkan library is too old: it has no %s", name);
        memcpy((char *)&vulkan + i * sizeof function, &function, sizeof function);
    }
    return KILN_OK;
}

kiln_status vulkan_start(void) {
    if (vulkan.instance)
        return KILN_OK;
    PFN_vkGetInstanceProcAddr find;
    const char *path = secure_getenv("KILN_VULKAN_LIBRARY");
    TRY(vendor_load("Vulkan library", path && *path ? path : "libvulkan.so.1", &find, "vkGetInstanceProcAddr",
                    &(bool){false}, 1));
    TRY(find_functions(find, VK_NULL_HANDLE, 1));
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Kiln",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    struct outcome outcome = VULKAN_OUTCOME(vkCreateInstance, &info, NULL, &instance);
    if (outcome.result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return kiln_set_error(KILN_UNAVAILABLE, "the Vulkan library finds no installed driver");
    TRY(vulkan_check(outcome));
    kiln_status status = find_functions(find, instance, VULKAN_PLACE(instance));
    if (status == KILN_OK)
        vulkan.instance = instance;
    else if (vulkan.vkDestroyInstance)
        vulkan.vkDestroyInstance(instance, NULL);
    return status;
}

kiln_status vulkan_check(struct outcome outcome) {
    /* From -1 downwards. */
    static const char names[] =
        "OUT_OF_HOST_MEMORY\0OUT_OF_DEVICE_MEMORY\0INITIALIZATION_FAILED\0DEVICE_LOST\0"
        "MEMORY_MAP_FAILED\0LAYER_NOT_PRESENT\0EXTENSION_NOT_PRESENT\0"
        "FEATURE_NOT_PRESENT\0INCOMPATIBLE_DRIVER\0TOO_MANY_OBJECTS";
    VkResult result = outcome.result;
    if (result >= VK_SUCCESS)
        return KILN_OK;
    const char *function = nth_string(function_names, outcome.function);
    if (result < VK_ERROR_TOO_MANY_OBJECTS)
        return kiln_set_error(KILN_DEVICE_ERROR, "%s failed with Vulkan error %d", function, result);
    bool is_memory = result >= VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_MEMORY_MAP_FAILED ||
                     result == VK_ERROR_TOO_MANY_OBJECTS;
    return kiln_set_error(is_memory ? KILN_OUT_OF_MEMORY : KILN_DEVICE_ERROR,
                          "%s failed with VK_ERROR_%s (%d)", function,
                          nth_string(names, (size_t)(-1 - result)), result);
}
