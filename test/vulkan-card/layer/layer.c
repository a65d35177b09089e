/* What the loader calls: the making of instances and devices, and the look-up of functions. */
#include "card.h"

struct instance_calls loader;

static struct {
    _Atomic(void *) key;
    struct card *card;
} cards[64];
static pthread_mutex_t cards_lock = PTHREAD_MUTEX_INITIALIZER;

/* A device and its children all start with the address of the loader's table for that device. */
static void *key_of(const void *handle) {
    return *(void *const *)handle;
}

static size_t find_key(const void *key) {
    for (size_t i = 0; i < KILN_COUNT(cards); i++)
        if (cards[i].key == key)
            return i;
    die(key ? "a call names a device that does not exist" : "too many devices are open");
}

struct card *card_of(const void *handle) {
    return cards[find_key(key_of(handle))].card;
}

void *find_in_chain(const void *chain, VkStructureType type) {
    VkBaseOutStructure *link = (void *)chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                               VkInstance *instance) {
    read_settings();
    FAIL_IN_TURN(VK_ERROR_INITIALIZATION_FAILED);
    VkLayerInstanceCreateInfo *link = (void *)info;
    do
        link = find_in_chain(link->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    if (link->u.pLayerInfo->pNext)
        die("another layer is below this one");
    loader.GetInstanceProcAddr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = NULL;

    VkResult result = ((PFN_vkCreateInstance)loader.GetInstanceProcAddr(NULL, "vkCreateInstance"))(
        info, allocator, instance);
#define LOAD_FOR_INSTANCE(name) loader.name = (PFN_vk##name)loader.GetInstanceProcAddr(*instance, "vk" #name);
    if (result == VK_SUCCESS) {
        INSTANCE_CALLS(LOAD_FOR_INSTANCE)
    }
    return result;
}

/* lavapipe has one queue, imports all the card's memory, and knows nothing of placed mappings. */
static VkResult create_real_device(VkPhysicalDevice physical, VkDeviceCreateInfo info,
                                   const VkAllocationCallbacks *allocator, VkDevice *device) {
    const char *extensions[info.enabledExtensionCount + 1];
    uint32_t count = 0;
    extensions[count++] = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
    for (uint32_t i = 0; i < info.enabledExtensionCount; i++)
        if (strcmp(info.ppEnabledExtensionNames[i], VK_EXT_MAP_MEMORY_PLACED_EXTENSION_NAME) != 0)
            extensions[count++] = info.ppEnabledExtensionNames[i];
    info.enabledExtensionCount = count;
    info.ppEnabledExtensionNames = extensions;
    info.queueCreateInfoCount = 1;
    info.pQueueCreateInfos = &(VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                        .queueCount = 1, .pQueuePriorities = &(float){1}};

    VkBaseOutStructure *before = (void *)&info;
    while (before->pNext &&
           before->pNext->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAP_MEMORY_PLACED_FEATURES_EXT)
        before = before->pNext;
    VkBaseOutStructure *placed = before->pNext;
    if (placed)
        before->pNext = placed->pNext;
    VkResult result = loader.CreateDevice(physical, &info, allocator, device);
    if (placed)
        before->pNext = placed;
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *device) {
    FAIL_IN_TURN(VK_ERROR_INITIALIZATION_FAILED);
    VkLayerDeviceCreateInfo *link = (void *)info;
    do
        link = find_in_chain(link->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link->function != VK_LAYER_LINK_INFO);
    PFN_vkGetDeviceProcAddr find = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = check_request(info);
    if (result == VK_SUCCESS)
        result = create_real_device(physical, *info, allocator, device);
    if (result != VK_SUCCESS)
        return result;

    struct card *card = allocate(sizeof *card);
#define LOAD_FOR_DEVICE(name) .name = (PFN_vk##name)find(*device, "vk" #name),
    *card = (struct card){*device,
                          physical,
                          find,
                          DEVICE_CALLS(LOAD_FOR_DEVICE).lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .real_lock = PTHREAD_MUTEX_INITIALIZER};
    start_queues(card, info);
    pthread_mutex_lock(&cards_lock);
    size_t slot = find_key(NULL);
    cards[slot].card = card;
    cards[slot].key = key_of(*device);
    pthread_mutex_unlock(&cards_lock);
    card_counters.live++;
    return VK_SUCCESS;
}

static void DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
    struct card *card = card_of(device);
    stop_queues(card);
    cards[find_key(key_of(device))].key = NULL;
    card->DestroyDevice(device, allocator);
    free(card);
    card_counters.live--;
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name);
static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name);

/* A function that an extension brought has the same hook under its older name. */
static PFN_vkVoidFunction find_hook(const struct hook *hook, const char *name) {
    size_t length = strlen(name) - (kiln_ends_with(name, "KHR") ? strlen("KHR") : 0);
    for (; hook->name; hook++)
        if (strlen(hook->name) == length && memcmp(hook->name, name, length) == 0)
            return hook->function;
    return NULL;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    static const struct hook own[] = {HOOK(GetDeviceProcAddr), HOOK(DestroyDevice), {0}};
    static const struct hook *const lists[] = {own, memory_hooks, queue_hooks, pipeline_hooks, plain_hooks};
    PFN_vkVoidFunction real = card_of(device)->GetDeviceProcAddr(device, name), hook = NULL;
    for (size_t i = 0; real && !hook && i < KILN_COUNT(lists); i++)
        hook = find_hook(lists[i], name);
    /* lavapipe could not read the layer's queues. */
    return hook ? hook : kiln_starts_with(name, "vkQueue") ? NULL : real;
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name) {
    static const struct hook own[] = {
        HOOK(GetInstanceProcAddr), HOOK(CreateInstance), HOOK(CreateDevice), {0}};
    PFN_vkVoidFunction hook = find_hook(own, name);
    hook = hook ? hook : find_hook(physical_hooks, name);
    return hook || !loader.GetInstanceProcAddr ? hook : loader.GetInstanceProcAddr(instance, name);
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
