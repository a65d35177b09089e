/* SAME_AS_HOST(name) { ... } is a test made of one function from the uint64_t values `a` and `b` to a third.
 * A kernel calls it for many pairs, and must get what the host's own build of the function gets. */
#ifndef KILN_TEST_SAME_AS_HOST_H
#define KILN_TEST_SAME_AS_HOST_H

#include "harness.h"
#include "subnormals.h"

#define SAME_AS_HOST(name)                                                                       \
    static uint64_t name(uint64_t a, uint64_t b);                                                \
    KILN_KERNEL void name##_kernel(uint64_t *out, const uint64_t *a, const uint64_t *b, int n) { \
        int i = kiln_global_id(0);                                                               \
        if (i < n)                                                                               \
            out[i] = name(a[i], b[i]);                                                           \
    }                                                                                            \
    TEST(name) {                                                                                 \
        expect_same_as_host(name##_kernel, name);                                                \
    }                                                                                            \
    static uint64_t name(uint64_t a, uint64_t b)

/* Folds a value into a result, so that two wrong values are unlikely to cancel. */
static inline uint64_t fold(uint64_t result, uint64_t value) {
    return result * 0x100000001b3 + (result >> 40) + value;
}

static inline uint64_t fold_bytes(uint64_t result, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        result = fold(result, ((const unsigned char *)data)[i]);
    return result;
}

static inline bool depends_on_flushing(uint64_t (*volatile function)(uint64_t, uint64_t), uint64_t a,
                                       uint64_t b) {
    bool before = set_flushing(true);
    uint64_t flushed = function(a, b);
    set_flushing(before);
    return flushed != function(a, b);
}

/* The pairs: all those of edge values, then random ones, then a run of equal ones, in which whole vectors
 * and warps take the same branches. */
static inline void expect_same_as_host(void kernel(uint64_t *, const uint64_t *, const uint64_t *, int),
                                       uint64_t function(uint64_t, uint64_t)) {
    static const uint64_t edges[] = {0,         1,          2,          31,        0x80,      0xffff,
                                     INT32_MAX, 0x80000000, UINT32_MAX, INT64_MAX, INT64_MIN, UINT64_MAX};
    enum { EDGES = COUNT(edges), VARIED = 384, N = VARIED + 75 };
    uint64_t *out = ARRAY(uint64_t, N), *a = RANDOM_ARRAY(uint64_t, N), *b = RANDOM_ARRAY(uint64_t, N);
    for (int i = 0; i < EDGES * EDGES; i++)
        a[i] = edges[i / EDGES], b[i] = edges[i % EDGES];
    for (int i = VARIED; i < N; i++)
        a[i] = a[i - 1], b[i] = b[i - 1];

    LAUNCH(KILN_RANGE(.global = {N}), kernel, ON_DEVICE(out), ON_DEVICE(a), ON_DEVICE(b), N);
    for (int i = 0; i < N; i++)
        if (out[i] != function(a[i], b[i]) &&
            !(flushes_subnormals(device) && depends_on_flushing(function, a[i], b[i])))
            FAIL("at %d, %#lx and %#lx give %#lx, not %#lx", i, a[i], b[i], out[i], function(a[i], b[i]));
}

#endif
