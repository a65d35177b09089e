// Every operation and intrinsic, on types that SPIR-V lacks, gives what the x86 back end gives.
// REQUIRES: opencl
// RUN: mkdir -p %t && %python %S/Inputs/operations.py %t/operations
// RUN: %kilncc --targets=opencl -w -DFAMILIES='"%t/operations.def"' %s %t/operations.ll -o %t/run
// RUN: %on-opencl %t/run
#include "conformance/harness.h"

typedef void kernel_type(uint64_t *out, const uint64_t *inputs, int count);
typedef void family_type(uint64_t *out, uint64_t a, uint64_t b);

static const uint64_t edges[] = {
    0,
    1,
    63,
    64,
    0x7c00,
    0x8000,
    0x7f800000,
    0x80000000,
    0x3fc03e00,
    UINT32_MAX,
    0x477ff000,
    INT64_MAX,
    INT64_MIN,
    UINT64_MAX,
    0x7ff0000000000000,
    0x43e0000000000000,
};
enum { EDGES = COUNT(edges), PAIRS = 1024 };

static inline void compare(kernel_type *kernel, family_type *family, const char *const *names, int count) {
    uint64_t *inputs = RANDOM_ARRAY(uint64_t, 2 * PAIRS), *got = ARRAY(uint64_t, PAIRS *count);
    uint64_t *expected = ARRAY(uint64_t, count);
    for (int i = 0; i < EDGES * EDGES; i++)
        inputs[2 * i] = edges[i / EDGES], inputs[2 * i + 1] = edges[i % EDGES];
    LAUNCH(KILN_RANGE(.global = {PAIRS}), kernel, ON_DEVICE(got), ON_DEVICE(inputs), count);
    for (int i = 0; i < PAIRS; i++, inputs += 2, got += count) {
        family(expected, inputs[0], inputs[1]);
        for (int k = 0; k < count; k++)
            if (got[k] != expected[k])
                FAIL("%s of %#lx and %#lx is %#lx, not %#lx", names[k], inputs[0], inputs[1], got[k],
                     expected[k]);
    }
}

#define FAMILY(name, ...)                                                              \
    family_type name;                                                                  \
    KILN_KERNEL void name##_kernel(uint64_t *out, const uint64_t *inputs, int count) { \
        size_t i = kiln_global_id(0);                                                  \
        name(out + i * count, inputs[2 * i], inputs[2 * i + 1]);                       \
    }                                                                                  \
    TEST(name) {                                                                       \
        static const char *const names[] = {__VA_ARGS__};                              \
        compare(name##_kernel, name, names, COUNT(names));                             \
    }
#ifdef FAMILIES
#include FAMILIES
#endif
