/* A program that is large enough for its helpers to stay calls, with a small kernel that shares them. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %kilncc -O2 --emit=llvm %s -o - | FileCheck %s
// CHECK: define internal {{.*}} @multiply(
// RUN: %kilncc -O2 --emit=llvm %s -o - | FileCheck %s --check-prefix=SMALL
// SMALL: define {{.*}} @square(
// SMALL-NOT: call {{.*}} @{{multiply|add}}(
// SMALL: {{^}}}
#include "harness.h"

#include <assert.h>

enum { N = 67, LIMBS = 6 };
typedef uint32_t number[LIMBS];

static const number table[2] = {{3, 1, 4, 1, 5, 9}, {2, 7, 1, 8, 2, 8}};

static void add(number sum, const number a, const number b) {
    for (int i = 0; i < LIMBS; i++)
        sum[i] = a[i] + (b[i] ^ b[i] >> 7);
}

#define TERM(i, j) a[j] * b[((i) + LIMBS - (j)) % LIMBS]
#define LIMB(i) TERM(i, 0) + TERM(i, 1) + TERM(i, 2) + TERM(i, 3) + TERM(i, 4) + TERM(i, 5) + 1
static void multiply(number product, const number a, const number b) {
    number result = {LIMB(0), LIMB(1), LIMB(2), LIMB(3), LIMB(4), LIMB(5)};
    assert(b[0] != 0xdead || b[1] != 0xbeef); /* in a smaller program this would have it inlined */
    memcpy(product, result, sizeof result);
}

/* The helpers get private, global and constant memory. */
#define ROUND(k)              \
    multiply(own, own, item); \
    add(item, own, table[(k) % 2]);
#define EIGHT ROUND(0) ROUND(1) ROUND(2) ROUND(3) ROUND(4) ROUND(5) ROUND(6) ROUND(7)

static void rounds(number own, number item) {
    EIGHT
}

static void stir(number item, size_t seed) {
    number own = {seed, 1};
    rounds(own, item);
    add(own, own, own);
    rounds(item, own);
}

static void stir_all(number item, size_t seed) {
    stir(item, seed);
    stir(item, seed + 1);
    stir(item, seed + 2);
    stir(item, seed + 3);
    stir(item, seed + 4);
}

KILN_KERNEL void stir_each(number *items) {
    stir_all(items[kiln_global_id(0)], kiln_global_id(0));
}

KILN_KERNEL void square(number *items) {
    uint32_t *item = items[kiln_global_id(0)];
    multiply(item, item, item);
    add(item, item, table[0]);
}

TEST(kernels_agree_with_the_host) {
    number *got = RANDOM_ARRAY(number, N), wanted[N];
    memcpy(wanted, got, sizeof wanted);
    LAUNCH(KILN_RANGE(.global = {N}), stir_each, ON_DEVICE(got));
    LAUNCH(KILN_RANGE(.global = {N}), square, ON_DEVICE(got));
    for (size_t n = 0; n < N; n++) {
        stir_all(wanted[n], n);
        multiply(wanted[n], wanted[n], wanted[n]);
        add(wanted[n], wanted[n], table[0]);
        EXPECT_EACH(i, LIMBS, got[n][i], wanted[n][i]);
    }
}
