/* Allocation, freeing and the pool. */
#include "checks.h"

TEST(allocations_are_aligned_and_counted) {
    static const size_t sizes[] = {0, 1, 4097, 3 << 20};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        kiln_stats before = kiln_device_stats(device);
        void *memory = kiln_alloc(device, sizes[i]);
        EXPECT(memory && (uintptr_t)memory % 128 == 0);
        EXPECT_EQ(kiln_device_stats(device).allocations - before.allocations, 1);
        EXPECT_EQ(kiln_device_stats(device).bytes_in_use - before.bytes_in_use, sizes[i]);
        EXPECT_OK(kiln_free(device, memory));
        EXPECT_EQ(kiln_device_stats(device).bytes_in_use, before.bytes_in_use);
    }
}

TEST(an_atomic_on_the_last_byte) {
    for (size_t size = 1; size <= 7; size++) {
        unsigned char *bytes = kiln_alloc(device, size), last = 0;
        kiln_fill(stream, bytes, "", 1, size);
        kiln_launch(stream, LINE(4), count_byte, bytes + size - 1);
        EXPECT_OK(kiln_copy(stream, &last, bytes + size - 1, 1) || kiln_stream_wait(stream));
        EXPECT_EQ(last, 4);
        EXPECT_STUCK(kiln_copy(stream, &last, bytes + size, 1), KILN_OUT_OF_RANGE, "overruns");
        if (size % 4 == 1 && !(kiln_device_get_info(device).features & KILN_FEATURE_ORDINARY_MEMORY))
            EXPECT_STUCK(kiln_launch(stream, LINE(1), count_byte, bytes + size + 1), KILN_OUT_OF_RANGE,
                         "overruns");
        EXPECT_OK(kiln_free(device, bytes));
    }
}

TEST(impossible_sizes) {
    EXPECT_NULL(kiln_alloc(device, SIZE_MAX), KILN_OUT_OF_MEMORY, "18446744073709551615 bytes");
    EXPECT_NULL(kiln_alloc_pinned(device, SIZE_MAX - 7), KILN_OUT_OF_MEMORY, "18446744073709551608 bytes");
    EXPECT_NULL(kiln_alloc(device, kiln_device_get_info(device).memory_bytes + 1), KILN_OUT_OF_MEMORY,
                "the most");
    EXPECT(!kiln_alloc_async(stream, SIZE_MAX));
    EXPECT_ERROR(kiln_stream_wait(stream), KILN_OUT_OF_MEMORY, "cannot allocate");
}

TEST(wrong_frees) {
    char *memory = kiln_alloc(device, 100), local;
    kiln_device *other = kiln_device_open("host");
    EXPECT_ERROR(kiln_free(other, memory), KILN_INVALID_ARGUMENT, "another device");
    kiln_device_close(other);
    EXPECT_ERROR(kiln_free(device, memory + 8), KILN_INVALID_ARGUMENT, "8 bytes into");
    EXPECT_ERROR(kiln_free(device, &local), KILN_INVALID_ARGUMENT, "not an allocation");
    EXPECT_ERROR(kiln_unregister(device, memory), KILN_INVALID_ARGUMENT, "needs kiln_free");
    EXPECT_OK(kiln_free(device, memory));
    EXPECT_ERROR(kiln_free(device, memory), KILN_INVALID_ARGUMENT, "100 bytes were already freed");
    EXPECT_STUCK(kiln_free_async(stream, memory), KILN_INVALID_ARGUMENT, "already freed");
    EXPECT_STUCK(kiln_copy(stream, memory, &local, 1), KILN_INVALID_ARGUMENT, "were freed");
    EXPECT_OK(kiln_free(device, NULL));
}

TEST(queued_work_keeps_freed_memory_alive) {
    enum { COUNT = 2 << 20 }; /* too large to be kept for any other reason */
    int *data = zeros(stream, COUNT), *result = zeros(stream, 1);
    close_gate(stream);
    kiln_launch(stream, LINE(1), add, data + COUNT - 1, 7, 1);
    kiln_copy(stream, result, data + COUNT - 1, sizeof *result);
    EXPECT_OK(kiln_free(device, data));
    open_gate();
    EXPECT_EQ(read_int(stream, result), 7);
    EXPECT_OK(kiln_free(device, result));
}

/* Memory is known as freed until it goes back to the platform. */
static bool is_held(kiln_device *on, const void *freed) {
    return kiln_check_memory(on, freed, 1) != KILN_OK && strstr(kiln_last_error(), "that were freed");
}

TEST(a_native_stream_holds_freed_memory_only_while_it_has_work) {
    kiln_device *second = kiln_device_open(NULL);
    kiln_stream *exposed = kiln_stream_create(second), *other = kiln_stream_create(second);
    kiln_stream_native(exposed);
    void *memory = kiln_alloc(second, 8 << 20);
    close_gate(exposed);
    EXPECT_OK(kiln_free(second, memory) || kiln_stream_wait(other));
    EXPECT(is_held(second, memory));
    open_gate();
    for (int tries = 0; tries < 30000 && is_held(second, memory); tries++) {
        nap_ms(1);
        kiln_stream_wait(other);
    }
    EXPECT(!is_held(second, memory));

    memory = kiln_alloc(second, 8 << 20);
    kiln_fill(exposed, memory, "", 1, 1);
    EXPECT_OK(kiln_free(second, memory) || kiln_stream_wait(exposed));
    EXPECT(!is_held(second, memory));
    kiln_device_close(second);
}

TEST(the_pool_reuses_in_stream_order) {
    kiln_stream *other = kiln_stream_create(device);
    kiln_pool_trim(device, 0);
    uint64_t before = kiln_device_stats(device).allocations;
    int *first = kiln_alloc_async(stream, 4000), *for_other = kiln_alloc_async(other, 4000);
    close_gate(stream);
    kiln_fill(stream, first, &(int){1}, sizeof(int), 1000);
    EXPECT_OK(kiln_free_async(stream, first));
    EXPECT_OK(kiln_free_async(other, for_other));
    EXPECT(kiln_alloc_async(stream, 3990) != NULL);
    EXPECT(kiln_alloc_async(stream, 3990) == first);
    EXPECT_OK(kiln_free_async(stream, first));
    open_gate();
    int *fresh = kiln_alloc_async(other, 4000);
    EXPECT(fresh != first);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT(kiln_alloc_async(other, 3900) == first);
    EXPECT_EQ(kiln_device_stats(device).allocations - before, 3);
    EXPECT_STUCK(kiln_fill(stream, first, "x", 1, 3901), KILN_OUT_OF_RANGE, "3900-byte");

    EXPECT_OK(kiln_free_async(other, fresh));
    kiln_stream_destroy(other);
    EXPECT(kiln_device_stats(device).bytes_pooled >= 4000);
    EXPECT_OK(kiln_pool_trim(device, 0));
    EXPECT_EQ(kiln_device_stats(device).bytes_pooled, 0);
}

TEST(pinned_and_registered_memory) {
    int *pinned = kiln_alloc_pinned(device, 400), *own = ARRAY(int, 100), *data = zeros(stream, 100);
    EXPECT_OK(kiln_register_host(device, own, 400));
    EXPECT(kiln_register_host(device, own + 99, 8) != KILN_OK);
    close_gate(stream);
    kiln_copy(stream, data, pinned, 400);
    kiln_copy(stream, own, data, 400);
    for (int i = 0; i < 100; i++)
        pinned[i] = i; /* in time, since a pinned source is read when the copy runs */
    open_gate();
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EACH(i, 100, own[i], i);
    EXPECT_STUCK(kiln_copy(stream, pinned + 1, data, 400), KILN_OUT_OF_RANGE, "400 bytes at offset 4");
    EXPECT_ERROR(kiln_free(device, own), KILN_INVALID_ARGUMENT, "needs kiln_unregister");
    EXPECT_OK(kiln_unregister(device, own));
    EXPECT_ERROR(kiln_unregister(device, own), KILN_INVALID_ARGUMENT, "not an allocation");
    EXPECT_OK(kiln_free(device, pinned));
}

TEST(unified_memory) {
    if (!(kiln_device_get_info(device).features & KILN_FEATURE_UNIFIED_MEMORY)) {
        EXPECT_NULL(kiln_alloc_unified(device, 4), KILN_UNSUPPORTED, "no unified memory");
        return;
    }
    int *both = kiln_alloc_unified(device, 400);
    for (int i = 0; i < 100; i++)
        both[i] = i;
    kiln_prefetch(stream, both, 400, KILN_TO_DEVICE);
    kiln_launch(stream, LINE(100), add, both, 5, 100);
    kiln_prefetch(stream, both, 400, KILN_TO_HOST);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EACH(i, 100, both[i], i + 5);
    EXPECT_STUCK(kiln_prefetch(stream, both, 401, KILN_TO_HOST), KILN_OUT_OF_RANGE, "401 bytes");
    EXPECT_STUCK(kiln_prefetch(stream, zeros(stream, 1), 4, KILN_TO_HOST), KILN_INVALID_ARGUMENT, "unified");
    EXPECT_OK(kiln_free(device, both));
}
