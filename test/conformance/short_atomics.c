/* Atomics on one or two bytes, at the end of memory that is no whole number of words. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %compile -O0 && %run-again
#include <stdatomic.h>

#include "harness.h"

enum { GROUP = 37 };

struct counts {
    _Atomic uint16_t first, second;
    _Atomic uint8_t third, last;
};

static void count(struct counts *counts) {
    counts->first += 300;
    counts->second -= 1;
    counts->third ^= 5;
    uint8_t old = counts->last;
    while (!atomic_compare_exchange_weak(&counts->last, &old, old + 2))
        continue;
}

static void clear(struct counts *counts) {
    counts->first = counts->second = counts->third = counts->last = 0;
}

static void count_together(struct counts *counts, struct counts *out) {
    if (kiln_local_id(0) == 0)
        clear(counts);
    kiln_barrier();
    count(counts);
    kiln_barrier();
    if (kiln_local_id(0) == 0)
        memcpy(out, counts, sizeof *out);
}

KILN_GLOBAL struct counts on_device;

KILN_KERNEL void in_variables(struct counts *out) {
    KILN_SHARED struct counts shared;
    count_together(&shared, &out[0]);
    count_together(&on_device, &out[1]);
}

KILN_KERNEL void in_dynamic_memory(struct counts *out) {
    count_together(kiln_dynamic_shared(), out);
}

KILN_KERNEL void in_private_memory(struct counts *out) {
    struct counts own;
    clear(&own);
    for (int i = 0; i < GROUP; i++)
        count(&own);
    memcpy(out, &own, sizeof own);
}

TEST(a_struct_of_six_bytes) {
    struct counts *out = ARRAY(struct counts, 5);
    LAUNCH(KILN_RANGE(.global = {GROUP}, .local = {GROUP}), in_variables, ON_DEVICE(out));
    LAUNCH(KILN_RANGE(.global = {GROUP}, .local = {GROUP}, .shared_bytes = sizeof *out), in_dynamic_memory,
           ON_DEVICE(out + 2));
    LAUNCH(KILN_RANGE(.global = {1}), in_private_memory, ON_DEVICE(out + 3));
    kiln_variable_read(stream, out + 4, &on_device, sizeof *out);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EACH(i, 5, out[i].first, 300 * GROUP);
    EXPECT_EACH(i, 5, out[i].second, 0x10000 - GROUP);
    EXPECT_EACH(i, 5, out[i].third, 5);
    EXPECT_EACH(i, 5, out[i].last, 2 * GROUP);
}

KILN_KERNEL void in_lone_bytes(int *out) {
    KILN_SHARED _Atomic uint8_t up, down;
    up = down = 100;
    kiln_barrier();
    up++, down--;
    kiln_barrier();
    out[kiln_local_id(0)] = up - down;
}

TEST(variables_of_one_byte) {
    int *out = ARRAY(int, GROUP);
    LAUNCH(KILN_RANGE(.global = {GROUP}, .local = {GROUP}), in_lone_bytes, ON_DEVICE(out));
    EXPECT_EACH(i, GROUP, out[i], 2 * GROUP);
}
