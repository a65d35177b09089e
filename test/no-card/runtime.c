// The runtime opens each driver, and gets each kind of memory from it. Nothing runs, so only statuses count.
// RUN: %kilncc --targets=vulkan %s -o %t
// RUN: %on-each-driver %t
#include <err.h>
#include <kiln/kiln.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : errx(1, "%s: %s", #condition, kiln_last_error()))

KILN_KERNEL void add(int *to, const int *from) {
    to[kiln_global_id(0)] += from[kiln_global_id(0)];
}

static void use_memory(kiln_device *device, kiln_stream *stream, size_t count) {
    static int pageable[1 << 22];
    size_t bytes = count * sizeof(int);
    int *memory = kiln_alloc(device, bytes), *pooled = kiln_alloc_async(stream, bytes);
    int *pinned = kiln_alloc_pinned(device, bytes);
    REQUIRE(memory && pooled && pinned);
    memset(pinned, 1, bytes);
    kiln_copy(stream, memory, pinned, bytes);
    kiln_copy(stream, pooled, pageable, bytes);
    kiln_fill(stream, memory, &(int){1}, sizeof(int), count);
    kiln_launch(stream, KILN_RANGE(.global = {count}), add, memory, pooled);
    kiln_copy_2d(stream, pageable, 16, memory, 8, 4, 3);
    kiln_free_async(stream, pooled);
    REQUIRE(kiln_stream_wait(stream) == KILN_OK);

    if (kiln_device_get_info(device).features & KILN_FEATURE_UNIFIED_MEMORY) {
        int *unified = kiln_alloc_unified(device, bytes);
        REQUIRE(unified);
        memset(unified, 1, bytes);
        kiln_launch(stream, KILN_RANGE(.global = {count}), add, unified, memory);
        REQUIRE(kiln_stream_wait(stream) == KILN_OK && kiln_free(device, unified) == KILN_OK);
    }
    REQUIRE(kiln_free(device, memory) == KILN_OK && kiln_free(device, pinned) == KILN_OK);
}

int main(void) {
    kiln_device *device = kiln_device_open(NULL);
    REQUIRE(kiln_device_get_info(device).features & KILN_FEATURE_GPU);
    kiln_stream *stream = kiln_stream_create(device);
    use_memory(device, stream, 100);
    use_memory(device, stream, 1 << 22);
    kiln_device_close(device);
}
