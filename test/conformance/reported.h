/* Code of the kinds that LLVM or the SPIR-V translator has been reported to get wrong. docs/internals/workarounds.md has
 * the outcome.
 *
 *     REPORTS(name) {
 *         REPORT(12345) {
 *             return a + p[b % 16];
 *         }
 *         return 0;
 *     }
 *
 * is a test. Each report's statements run in a kernel and on the host, for many pairs `a` and `b`, with `p`
 * pointing to SCRATCH random bytes. Results and bytes must agree. Build with -O0, so that only the kernel is
 * optimised. */
#ifndef KILN_TEST_REPORTED_H
#define KILN_TEST_REPORTED_H

#include "same_as_host.h"

enum { SCRATCH = 1024 };

#define VECTOR(type, lanes) type __attribute__((ext_vector_type(lanes)))
#define AS(type, value) __builtin_bit_cast(type, value)

#define REPORT(number) if (which == __LINE__ && (*report = number))

typedef uint64_t report_function(int which, int *report, uint64_t a, uint64_t b, unsigned char *p);

#define REPORTS(name)                                                                                     \
    static report_function name;                                                                          \
    KILN_KERNEL void name##_kernel(uint64_t *out, const uint64_t *a, const uint64_t *b, unsigned char *p, \
                                   int which) {                                                           \
        int i = kiln_global_id(0), report;                                                                \
        out[i] = name(which, &report, a[i], b[i], p + i * SCRATCH);                                       \
    }                                                                                                     \
    TEST(name) {                                                                                          \
        expect_reports_right(name##_kernel, name);                                                        \
    }                                                                                                     \
    static uint64_t name(int which, int *report, uint64_t a, uint64_t b, unsigned char *p)

static void expect_reports_right(void kernel(uint64_t *, const uint64_t *, const uint64_t *, unsigned char *,
                                             int),
                                 report_function function) {
    /* Among them are both kinds of NaN, in each width. */
    static const uint64_t edges[] = {0,
                                     1,
                                     3,
                                     100,
                                     127,
                                     0x8000,
                                     0xfd01,
                                     0x80000000,
                                     0xffc12345,
                                     0x7f800001,
                                     INT64_MAX,
                                     INT64_MIN,
                                     0xfff0000000000abc,
                                     UINT64_MAX};
    enum { EDGES = COUNT(edges), N = 256, LAST_LINE = 500 };
    uint64_t *out = ARRAY(uint64_t, N), *a = RANDOM_ARRAY(uint64_t, N), *b = RANDOM_ARRAY(uint64_t, N);
    unsigned char *start = RANDOM_ARRAY(unsigned char, N *SCRATCH), *got = ARRAY(unsigned char, N *SCRATCH);
    unsigned char *expected = ARRAY(unsigned char, SCRATCH), *flushed = ARRAY(unsigned char, SCRATCH);
    for (int i = 0; i < EDGES * EDGES; i++)
        a[i] = edges[i / EDGES], b[i] = edges[i % EDGES];
    int tried = 0, wrong = 0;
    for (int which = 0; which < LAST_LINE; which++) {
        int report = 0;
        function(which, &report, 0, 0, expected);
        if (!report)
            continue;
        memcpy(got, start, N * SCRATCH);
        LAUNCH(KILN_RANGE(.global = {N}, .local = {64}), kernel, ON_DEVICE(out), ON_DEVICE(a), ON_DEVICE(b),
               ON_DEVICE(got), which);
        tried++;
        for (int i = 0; i < N; i++) {
            uint64_t result =
                function(which, &report, a[i], b[i], memcpy(expected, start + i * SCRATCH, SCRATCH));
            bool is_right = out[i] == result && memcmp(got + i * SCRATCH, expected, SCRATCH) == 0;
            if (!is_right && flushes_subnormals(device)) {
                set_flushing(true);
                is_right = function(which, &report, a[i], b[i],
                                    memcpy(flushed, start + i * SCRATCH, SCRATCH)) != result ||
                           memcmp(flushed, expected, SCRATCH) != 0;
                set_flushing(false);
            }
            if (!is_right) {
                fprintf(stderr, "report %d: %#lx and %#lx give %#lx for %#lx, or other bytes\n", report, a[i],
                        b[i], out[i], result);
                wrong++;
                break;
            }
        }
    }
    EXPECT(tried > 0);
    EXPECT_EQ(wrong, 0);
}

#endif
