/* What only a real card would show: missing features, small heaps, the pipeline cache, batches, and a lost device. */
// REQUIRES: vulkan
// RUN: %kilncc -O2 --targets=vulkan,host --arch=baseline %s %link-card -o %t
// RUN: %on-card heap=16,allocations=8,groups=3 %t a_full_heap launches_of_many_dispatches
// RUN: %on-card placed %t addresses_beyond_the_window
// RUN: %on-card "" %t batches a_copy_of_many_rows a_lost_device
// The validation layer takes a submission that has failed for one that is running.
// RUN: %on-card "" env %unvalidated %t failures_of_the_first_calls
//
// RUN: %on-card no-shaderFloat64 env REFUSED=doubles %t features
// RUN: %on-card no-shaderInt8 env REFUSED=bytes %t features
// RUN: %on-card no-storageBuffer8BitAccess env REFUSED=bytes %t features
// RUN: %on-card no-shaderInt16 env REFUSED=shorts %t features
// RUN: %on-card no-storageBuffer16BitAccess env REFUSED=shorts %t features
// RUN: %on-card no-shaderBufferInt64Atomics env REFUSED=long_atomics,shared_atomics %t features
// RUN: %on-card no-shaderSharedInt64Atomics env REFUSED=shared_atomics %t features
// RUN: %on-card no-shaderRoundingModeRTEFloat32 env REFUSED=floats %t features
// RUN: %on-card no-shaderSignedZeroInfNanPreserveFloat64 env REFUSED=doubles %t features
//
// A second copy of lavapipe is a second card.
// RUN: cp %build/env-vulkan/lib/libvulkan_lvp.so %t.lvp.so
// RUN: sed 's,"/.*\.so","%t.lvp.so",' %build/env-vulkan/share/vulkan/icd.d/lvp_icd.x86_64.json > %t.json
// RUN: %on-card integrated=1,placed env LD_LIBRARY_PATH=%build/env-vulkan/lib \
// RUN:   VK_DRIVER_FILES=%t.json:%build/env-vulkan/share/vulkan/icd.d/lvp_icd.x86_64.json %t two_cards
//
// The cache serves a second process, but not another version of the driver, nor from damaged files.
// RUN: rm -rf %t.cache
// DEFINE: %{cached} = env KILN_CACHE_DIR=%t.cache KILN_VULKAN_TRAITS=0 %t pipelines
// RUN: %on-card "" %{cached} | grep '^2 compiled, 0 found'
// RUN: %on-card "" %{cached} | grep '^0 compiled, 2 found'
// RUN: find %t.cache -type f -exec truncate -s -1 {} +
// RUN: %on-card "" %{cached} | grep '^2 compiled, 0 found'
// RUN: %on-card version=2 %{cached} | grep '^2 compiled, 0 found'
#include "Inputs/checks.h"
#include "vulkan-card/layer/control.h"

/* ---- Features. Each kernel stores 42 in the first byte, given 6 in the second word. ---- */

KILN_KERNEL void ints(void *data) {
    *(int *)data = ((int *)data)[2] * 7;
}

KILN_KERNEL void floats(void *data) {
    *(int *)data = (int)((float)((int *)data)[2] * 7.1f);
}

KILN_KERNEL void doubles(void *data) {
    *(int *)data = (int)(((int *)data)[2] * 7.1);
}

KILN_KERNEL void bytes(void *data) {
    *(char *)data = (char)(((char *)data)[8] * 7);
}

KILN_KERNEL void shorts(void *data) {
    *(short *)data = (short)(((short *)data)[4] * 7);
}

KILN_KERNEL void long_atomics(void *data) {
    kiln_atomic_add((long *)data, ((long *)data)[1] * 7);
}

KILN_KERNEL void shared_atomics(void *data) {
    KILN_SHARED long sum;
    sum = 0;
    kiln_barrier();
    kiln_atomic_add(&sum, ((long *)data)[1] * 7);
    kiln_barrier();
    *(long *)data = sum;
}

TEST(features) {
#define NAMED(kernel) {#kernel, kernel}
    static const struct {
        const char *name;
        void (*kernel)(void *);
    } all[] = {NAMED(floats),       NAMED(doubles),        NAMED(bytes), NAMED(shorts),
               NAMED(long_atomics), NAMED(shared_atomics), NAMED(ints)};
    const char *feature = getenv("KILN_CARD") + strlen("no-");
    long *data = kiln_alloc(device, 2 * sizeof *data);
    for (size_t i = 0; i < COUNT(all); i++) {
        kiln_copy(stream, data, (long[]){0, 6}, 2 * sizeof *data);
        kiln_status status =
            kiln_launch(stream, KILN_RANGE(.global = {1}, .local = {1}), all[i].kernel, data);
        if (strstr(getenv("REFUSED"), all[i].name))
            EXPECT_STUCK(status, KILN_UNSUPPORTED, feature);
        else
            EXPECT_EQ(read_int(stream, (int *)data), 42);
    }
    kiln_device_info chosen;
    unsetenv("KILN_DEVICE");
    EXPECT_OK(kiln_device_describe(NULL, &chosen));
    EXPECT(strcmp(chosen.id, "host:0") == 0 && !kiln_device_suits("vulkan"));
}

/* ---- Limits ---- */

TEST(a_full_heap) {
    enum { BLOCK = 256 << 10, MOST = (16 << 20) / BLOCK };
    EXPECT(kiln_device_suits("vulkan"));
    for (int round = 0; round < 2; round++) {
        int *blocks[MOST + 1], count = 0;
        for (; count <= MOST && (blocks[count] = kiln_alloc(device, BLOCK)); count++)
            EXPECT_OK(kiln_fill(stream, blocks[count], &count, sizeof count, BLOCK / sizeof count));
        EXPECT_ERROR(kiln_last_status(), KILN_OUT_OF_MEMORY, "cannot allocate");
        EXPECT(count >= MOST * 3 / 4 && count <= MOST);
        while (count--) {
            EXPECT_EQ(read_int(stream, blocks[count] + BLOCK / sizeof count - 1), count);
            EXPECT_OK(kiln_free(device, blocks[count]));
        }
        /* Nothing that is empty may stand in the way of one large block. */
        void *whole = kiln_alloc(device, 15 << 20);
        EXPECT_OK(whole ? kiln_free(device, whole) : kiln_last_status());
    }
}

/* The card never uses an address twice, so these leave the range that the runtime has set aside. */
TEST(addresses_beyond_the_window) {
    for (int i = 0; i < 40; i++)
        EXPECT_OK(kiln_free(device, kiln_alloc(device, 1 << 30)));
    int *far = zeros(stream, 1 << 20), *unified = kiln_alloc_unified(device, 8 << 20);
    EXPECT(unified);
    unified[2] = 6;
    kiln_launch(stream, LINE(1), ints, unified);
    kiln_copy(stream, far + 2, unified, sizeof *far);
    kiln_launch(stream, LINE(1), ints, far);
    EXPECT(read_int(stream, far) == 6 * 7 * 7 && *unified == 6 * 7);
}

KILN_KERNEL void number(int *out) {
    size_t i = kiln_global_id(0) +
               kiln_global_size(0) * (kiln_global_id(1) + kiln_global_size(1) * kiln_global_id(2));
    out[i] += (int)(i + kiln_num_groups(0));
}

TEST(launches_of_many_dispatches) {
    enum { X = 14, Y = 7, Z = 4 };
    int *out = memset(ARRAY(int, X *Y *Z), 0, sizeof(int[X][Y][Z]));
    LAUNCH(KILN_RANGE(.global = {X, Y, Z}, .local = {2, 1, 1}), number, ON_DEVICE(out));
    EXPECT_EACH(i, X * Y * Z, out[i], i + X / 2);
}

/* ---- Submissions ---- */

KILN_KERNEL void idle(void) {}

static uint64_t submits_for(int launches, size_t items) {
    uint64_t before = card_counters.submits;
    close_gate(stream);
    for (int i = 0; i < launches; i++)
        kiln_launch(stream, KILN_RANGE(.global = {items}, .local = {256}), idle);
    open_gate();
    EXPECT_OK(kiln_stream_wait(stream));
    return card_counters.submits - before;
}

TEST(batches) {
    EXPECT(submits_for(500, 256) <= 3);
    EXPECT(submits_for(4, 1 << 21) >= 4);
}

TEST(a_copy_of_many_rows) {
    enum { ROWS = 40000 };
    short *from = RANDOM_ARRAY(short, 2 * ROWS), *to = ARRAY(short, ROWS), *source = ON_DEVICE(from),
          *target = ON_DEVICE(to);
    EXPECT_OK(kiln_stream_wait(stream));
    uint64_t before = card_counters.submits;
    EXPECT_OK(kiln_copy_2d(stream, target, 2, source, 4, 2, ROWS) || kiln_stream_wait(stream));
    EXPECT(card_counters.submits - before >= 3);
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(i, ROWS, to[i], from[2 * i]);
}

static void count_call(void *counter) {
    ++*(int *)counter;
}

/* Every way to wait comes back with the error, later work is skipped, and another opening of the device goes on. */
TEST(a_lost_device) {
    kiln_device *doomed = kiln_device_open(NULL);
    kiln_stream *first = kiln_stream_create(doomed), *second = kiln_stream_create(doomed);
    kiln_event *event = kiln_event_create(doomed);
    int *data = zeros(first, 4), calls = 0, result = 7;
    EXPECT_OK(kiln_launch(first, LINE(1), ints, data) || kiln_stream_wait(first));
    close_gate(first);
    kiln_launch(first, LINE(1), ints, data);
    kiln_copy(first, &result, data, sizeof result);
    kiln_event_record(event, first);
    kiln_stream_wait_event(second, event);
    kiln_stream_callback(second, count_call, &calls);
    card_set("lose=1");
    open_gate();
    EXPECT_ERROR(kiln_event_wait(event), KILN_DEVICE_ERROR, "VK_ERROR_DEVICE_LOST");
    EXPECT_ERROR(kiln_stream_wait(second), KILN_DEVICE_ERROR, "VK_ERROR_DEVICE_LOST");
    EXPECT_ERROR(kiln_stream_wait(first), KILN_DEVICE_ERROR, "VK_ERROR_DEVICE_LOST");
    EXPECT_ERROR(kiln_launch(first, LINE(1), ints, data), KILN_DEVICE_ERROR, "VK_ERROR_DEVICE_LOST");
    kiln_device_close(doomed);
    EXPECT(calls == 0 && result == 7);
    EXPECT_EQ(read_int(stream, zeros(stream, 1)), 0);
}

/* Inputs/faults.c has the others. A kernel with doubles makes the runtime try what the device's Fma does. */
KILN_KERNEL void fuse(double *data) {
    *data = __builtin_fma(data[1], 7, *data);
}

TEST(failures_of_the_first_calls) {
    uint64_t live = card_counters.live;
    card_set("fail=1");
    EXPECT_NULL(kiln_device_open(NULL), KILN_DEVICE_ERROR, "vkCreateDevice failed");
    kiln_device *second = kiln_device_open(NULL);
    kiln_kernel *kernel = NULL;
    int step = 0;
    for (char setting[32]; !kernel; kernel = kiln_kernel_of(second, fuse)) {
        EXPECT(!step || strstr(kiln_last_error(), "failed with VK_ERROR_"));
        snprintf(setting, sizeof setting, "fail=%d", ++step);
        card_set(setting);
    }
    card_set("fail=0");
    kiln_stream *on = kiln_stream_create(second);
    double pair[] = {0, 6}, *data = kiln_alloc(second, sizeof pair);
    kiln_copy(on, data, pair, sizeof pair);
    kiln_launch(on, LINE(1), fuse, data);
    EXPECT_OK(kiln_copy(on, pair, data, sizeof pair) || kiln_stream_wait(on));
    kiln_device_close(second);
    EXPECT(step > 5 && pair[0] == 42 && card_counters.live == live);
}

/* The harness has the discrete one, though it comes second. */
TEST(two_cards) {
    kiln_device *other = kiln_device_open("vulkan:0");
    kiln_stream *theirs = kiln_stream_create(other);
    EXPECT(strcmp(kiln_device_get_info(device).id, "vulkan:1") == 0);
    EXPECT(kiln_device_get_info(other).features & KILN_FEATURE_INTEGRATED);
    int *here = zeros(stream, 3), *there = kiln_alloc_unified(other, 3 * sizeof *there);
    kiln_copy(stream, here + 2, &(int){6}, sizeof *here);
    kiln_launch(stream, LINE(1), ints, here);
    EXPECT_OK(kiln_copy(stream, there + 2, here, sizeof *here) || kiln_stream_wait(stream));
    EXPECT_OK(kiln_launch(theirs, LINE(1), ints, there) || kiln_stream_wait(theirs));
    EXPECT_EQ(*there, 6 * 7 * 7);
    EXPECT_STUCK(kiln_launch(stream, LINE(1), ints, zeros(theirs, 3)), KILN_INVALID_ARGUMENT,
                 "another device");
    kiln_device_close(other);
}

TEST(pipelines) {
    int *data = zeros(stream, 4);
    for (size_t i = 0; i < 4; i++)
        kiln_launch(stream, KILN_RANGE(.global = {2}, .local = {1 + i % 2}), number, data);
    EXPECT_EQ(read_int(stream, data + 1), 10);
    printf("%d compiled, %d found\n", (int)card_counters.compiled, (int)card_counters.cache_hits);
}
