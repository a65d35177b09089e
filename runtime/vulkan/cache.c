/* Keeps what the driver has compiled, in one file for each pipeline.
 *
 * A key has one slot for a small file and one for a large, and takes the place of whatever is there. That bounds the
 * folder without a look at the other files. Drivers trust what they are given, so each file has a checksum. */
#include "runtime/vulkan/kernel.h"
#include <kiln/abi/cache.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The layout's version is in the folder's name. Each kind of slot has half of the limit. */
#define CACHE_FOLDER "pipelines-v1"
static const unsigned slot_counts[] = {2048, 64};

struct entry {
    uint64_t checksum; /* of the rest of the file */
    uint64_t key;
    char data[];
};

static size_t most_bytes(const struct cache *cache, size_t kind) {
    return cache->limit / COUNT(slot_counts) / slot_counts[kind];
}

static const char *slot_name(const struct cache *cache, size_t kind, char name[16]) {
    snprintf(name, 16, "%zu-%04u", kind, (unsigned)((cache->key >> 32) % slot_counts[kind]));
    return name;
}

kiln_status cache_open(const struct vulkan_device *device, uint64_t key, struct cache *cache) {
    *cache = (struct cache){.key = key};
    TRY(kiln_cache_folder(CACHE_FOLDER, &cache->folder, &cache->limit));
    if (cache->folder < 0)
        return KILN_OK;
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    struct entry *entry = NULL;
    for (size_t kind = 0; kind < COUNT(slot_counts) && !cache->was_found; kind++) {
        char name[16];
        size_t size = kiln_cache_size(cache->folder, slot_name(cache, kind, name));
        free(entry);
        entry = size > sizeof *entry ? malloc(size) : NULL;
        if (entry && kiln_cache_read(cache->folder, name, entry, size) && entry->key == key) {
            cache->was_found = true;
            info.pInitialData = entry->data;
            info.initialDataSize = size - sizeof *entry;
        }
    }
    if (vulkan.vkCreatePipelineCache(device->handle, &info, NULL, &cache->handle) != VK_SUCCESS)
        cache->handle = VK_NULL_HANDLE;
    free(entry);
    return KILN_OK;
}

static void store(const struct vulkan_device *device, const struct cache *cache) {
    size_t size, kind = 0;
    if (vulkan.vkGetPipelineCacheData(device->handle, cache->handle, &size, NULL) != VK_SUCCESS)
        return;
    while (kind < COUNT(slot_counts) && sizeof(struct entry) + size > most_bytes(cache, kind))
        kind++;
    struct entry *entry = kind < COUNT(slot_counts) ? malloc(sizeof *entry + size) : NULL;
    if (entry &&
        vulkan.vkGetPipelineCacheData(device->handle, cache->handle, &size, entry->data) == VK_SUCCESS) {
        entry->key = cache->key;
        kiln_cache_write(cache->folder, slot_name(cache, kind, (char[16]){0}), entry, sizeof *entry + size);
    }
    free(entry);
}

void cache_close(const struct vulkan_device *device, const struct cache *cache, bool stores) {
    if (cache->handle && stores && !cache->was_found)
        store(device, cache);
    vulkan.vkDestroyPipelineCache(device->handle, cache->handle, NULL);
    if (cache->folder >= 0)
        close(cache->folder);
}
