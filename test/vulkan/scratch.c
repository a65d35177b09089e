// Long private arrays lie in scratch memory, and a range takes as many dispatches as the device's memory calls for.
// REQUIRES: vulkan
// RUN: %kilncc -O2 -Wall -Werror --targets=vulkan %s -o %t
// RUN: %on-vulkan SKIP_TEST=more_than_the_device_has %t
// RUN: %on-card heap=16 %t
#include "conformance/harness.h"

enum { LENGTH = 1500, STRIDE = 97 };

static unsigned shuffled_sum(unsigned seed, unsigned *kept) {
    unsigned own[LENGTH], sum = 0;
    for (unsigned i = 0; i < LENGTH; i += STRIDE)
        own[(i + seed) % LENGTH] = kept[(i + 2 * seed) % LENGTH] = seed * i + 1;
    for (unsigned i = 0; i < LENGTH; i += STRIDE)
        sum = sum * 31 + own[(i + seed) % LENGTH];
    return sum;
}

static unsigned checksum(unsigned seed) {
    unsigned kept[LENGTH], sum = shuffled_sum(seed, kept);
    for (unsigned i = 0; i < LENGTH; i += STRIDE)
        sum = sum * 33 + kept[(i + 2 * seed) % LENGTH];
    return sum;
}

KILN_KERNEL void checksums(unsigned *out) {
    size_t i = kiln_global_id(0) +
               kiln_global_size(0) * (kiln_global_id(1) + kiln_global_size(1) * kiln_global_id(2));
    out[i] = checksum((unsigned)i);
}

static void check_range(kiln_range range, size_t count) {
    unsigned *out = ARRAY(unsigned, count);
    LAUNCH(range, checksums, ON_DEVICE(out));
    EXPECT_EACH(i, count, out[i], checksum((unsigned)i));
}

TEST(each_item_has_its_own) {
    check_range(KILN_RANGE(.global = {1}), 1);
    check_range(KILN_RANGE(.global = {3001}), 3001);
    check_range(KILN_RANGE(.global = {21, 14, 9}, .local = {3, 7, 1}), 21 * 14 * 9);
    check_range(KILN_RANGE(.global = {5, 3, 200}), 5 * 3 * 200);
}

KILN_KERNEL void huge(unsigned *out) {
    volatile unsigned own[100000];
    own[out[0]] = 1;
    out[0] = own[out[0]];
}

TEST(more_than_the_device_has) {
    unsigned *out = ARRAY(unsigned, 1);
    EXPECT_EQ(kiln_launch(stream, KILN_RANGE(.global = {1}), huge, ON_DEVICE(out)), KILN_OUT_OF_RANGE);
    EXPECT(strstr(kiln_last_error(), "a work-item of 'huge' has 400000 bytes of private memory"));
    EXPECT_EQ(kiln_stream_wait(stream), KILN_OUT_OF_RANGE);
}
