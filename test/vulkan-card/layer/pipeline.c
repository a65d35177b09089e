/* Pipelines, and a pipeline cache that holds a hash of each. lavapipe's own cache holds nothing. */
#include "card.h"

#include <kiln/abi/vulkan.h>

struct shader {
    VkShaderModule real;
    uint64_t hash;
};

struct cache {
    struct kiln_arena arena;
    struct KILN_LIST(uint64_t) hashes;
};

/* A cache's data. The hashes follow. */
struct header {
    VkPipelineCacheHeaderVersionOne standard;
    uint64_t checksum;
};

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3 + 1;
    return hash;
}

/* ---- Caches ---- */

static struct header header_for(VkDevice device, const void *hashes, size_t size) {
    VkPhysicalDeviceProperties card;
    describe_card(card_of(device)->physical, &card);
    struct header header = {
        {sizeof header.standard, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, card.vendorID, card.deviceID, {0}},
        add_to_hash(0, hashes, size)};
    memcpy(header.standard.pipelineCacheUUID, card.pipelineCacheUUID, VK_UUID_SIZE);
    return header;
}

/* True if it was there already. */
static bool add_to_cache(VkDevice device, struct cache *cache, uint64_t hash) {
    bool found = false;
    pthread_mutex_lock(&card_of(device)->lock);
    kiln_each(known, cache->hashes)
        found |= known == hash;
    if (!found)
        kiln_push(&cache->arena, &cache->hashes, hash);
    pthread_mutex_unlock(&card_of(device)->lock);
    return found;
}

/* Drivers ignore the data of another device, but trust whatever follows a header of their own. */
static void read_cache(VkDevice device, struct cache *cache, const char *data, size_t size) {
    size_t start = size < sizeof(struct header) ? size : sizeof(struct header);
    struct header header = header_for(device, data + start, size - start);
    if (size < sizeof header.standard || memcmp(data, &header, sizeof header.standard) != 0)
        return;
    if (size < sizeof header || memcmp(data, &header, sizeof header) != 0)
        die("a pipeline cache's data is damaged");
    for (uint64_t hash; start < size; start += sizeof hash) {
        memcpy(&hash, data + start, sizeof hash);
        add_to_cache(device, cache, hash);
    }
}

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkPipelineCache *handle) {
    (void)allocator;
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    struct cache *cache = allocate(sizeof *cache);
    if (info->initialDataSize)
        read_cache(device, cache, info->pInitialData, info->initialDataSize);
    *handle = (VkPipelineCache)cache;
    return count_creation(VK_SUCCESS);
}

static void DestroyPipelineCache(VkDevice device, VkPipelineCache cache,
                                 const VkAllocationCallbacks *allocator) {
    (void)device, (void)allocator;
    if (!cache)
        return;
    kiln_arena_free(&((struct cache *)cache)->arena);
    free(cache);
    card_counters.live--;
}

static VkResult GetPipelineCacheData(VkDevice device, VkPipelineCache handle, size_t *size, void *data) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    const struct cache *cache = (struct cache *)handle;
    pthread_mutex_lock(&card_of(device)->lock);
    size_t bytes = cache->hashes.len * sizeof(uint64_t);
    struct header header = header_for(device, cache->hashes.at, bytes);
    bool fits = !data || *size >= sizeof header + bytes;
    *size = fits ? sizeof header + bytes : 0;
    if (data && fits)
        memcpy(data, &header, sizeof header);
    if (data && fits && bytes)
        memcpy((char *)data + sizeof header, cache->hashes.at, bytes);
    pthread_mutex_unlock(&card_of(device)->lock);
    return fits ? VK_SUCCESS : VK_INCOMPLETE;
}

static VkResult MergePipelineCaches(VkDevice device, VkPipelineCache into, uint32_t count,
                                    const VkPipelineCache *caches) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    for (uint32_t i = 0; i < count; i++)
        kiln_each(hash, ((struct cache *)caches[i])->hashes)
            add_to_cache(device, (struct cache *)into, hash);
    return VK_SUCCESS;
}

/* ---- Pipelines ---- */

static VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkShaderModule *handle) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    struct shader shader = {.hash = add_to_hash(0, info->pCode, info->codeSize)};
    VkResult result = card_of(device)->CreateShaderModule(device, info, allocator, &shader.real);
    if (result == VK_SUCCESS)
        *handle = memcpy(allocate(sizeof shader), &shader, sizeof shader);
    return count_creation(result);
}

static void DestroyShaderModule(VkDevice device, VkShaderModule shader,
                                const VkAllocationCallbacks *allocator) {
    if (!shader)
        return;
    card_of(device)->DestroyShaderModule(device, ((struct shader *)shader)->real, allocator);
    free(shader);
    card_counters.live--;
}

/* The runtime takes the card's word for which driver it has, but it is lavapipe that compiles the kernel. */
static void admit_faults(const VkSpecializationInfo *constants, char *data) {
    for (uint32_t i = 0; i < constants->mapEntryCount; i++)
        if (constants->pMapEntries[i].constantID == KILN_FAULTS_SPEC_ID)
            memcpy(data + constants->pMapEntries[i].offset,
                   &(uint32_t){KILN_FAULT_MATH_EDGES | KILN_FAULT_WRAPPED_COUNTERS |
                               KILN_FAULT_UNMASKED_LOADS | KILN_FAULT_MASKED_MERGES},
                   sizeof(uint32_t));
}

static VkResult CreateComputePipeline(VkDevice device, VkPipelineCache cache,
                                      VkComputePipelineCreateInfo info,
                                      const VkAllocationCallbacks *allocator, VkPipeline *pipeline) {
    FAIL_IN_TURN(VK_ERROR_OUT_OF_HOST_MEMORY);
    const struct shader *shader = (struct shader *)info.stage.module;
    VkSpecializationInfo constants = {0};
    if (info.stage.pSpecializationInfo)
        constants = *info.stage.pSpecializationInfo;
    uint64_t hash = add_to_hash(shader->hash, info.stage.pName, strlen(info.stage.pName));
    hash = add_to_hash(hash, constants.pData, constants.dataSize);
    bool is_hit = cache && add_to_cache(device, (struct cache *)cache, hash);
    ++*(is_hit ? &card_counters.cache_hits : &card_counters.compiled);

    char data[constants.dataSize + 1];
    if (constants.dataSize)
        constants.pData = memcpy(data, constants.pData, constants.dataSize);
    admit_faults(&constants, data);
    info.stage.module = shader->real;
    info.stage.pSpecializationInfo = &constants;
    return count_creation(
        card_of(device)->CreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, allocator, pipeline));
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkComputePipelineCreateInfo *infos,
                                       const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    VkResult worst = VK_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        pipelines[i] = VK_NULL_HANDLE;
        VkResult result = CreateComputePipeline(device, cache, infos[i], allocator, &pipelines[i]);
        worst = result == VK_SUCCESS ? worst : result;
    }
    return worst;
}

const struct hook pipeline_hooks[] = {
    HOOK(CreatePipelineCache),    HOOK(DestroyPipelineCache),
    HOOK(GetPipelineCacheData),   HOOK(MergePipelineCaches),
    HOOK(CreateShaderModule),     HOOK(DestroyShaderModule),
    HOOK(CreateComputePipelines), {0},
};
