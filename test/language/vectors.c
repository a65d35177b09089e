// What the tables' tests leave out: long and odd vectors, loads and stores, and the rules of a call.
// RUN: %kilncc -O2 -Wall -Wextra -Wshadow -Werror %s -o %t
// RUN: %on-each-platform %t
// RUN: %kilncc -O0 %s -o %t.O0
// RUN: %on-host %t.O0
#include <kiln/builtins.h>

#include "conformance/harness.h"

/* Each check that fails leaves its line. `one` is 1, but the compiler cannot know. */
#define CHECKS(name)                                                              \
    static void name(int *failed, float one);                                     \
    KILN_KERNEL void run_##name(int *failed, float one) {                         \
        name(failed, one);                                                        \
    }                                                                             \
    TEST(name) {                                                                  \
        int *failed_line = ARRAY(int, 1);                                         \
        *failed_line = 0;                                                         \
        name(failed_line, 1);                                                     \
        EXPECT_EQ(*failed_line, 0);                                               \
        LAUNCH(KILN_RANGE(.global = {1}), run_##name, ON_DEVICE(failed_line), 1); \
        EXPECT_EQ(*failed_line, 0);                                               \
    }                                                                             \
    static void name(int *failed, float one)
#define HOLDS(...) ((__VA_ARGS__) ? 0 : (*failed = __LINE__))
#define HAS_TYPE(type, ...) _Static_assert(_Generic((__VA_ARGS__), type: 1, default: 0), #__VA_ARGS__)

CHECKS(scalars_mix_with_vectors) {
    float a = 3 * one, b = -one;
    float4 a4 = a, b4 = {b, -b, 0, 0.02f};
    double4 a_double = a, b_double = convert_double4(b4);
    HOLDS(a * step(-0.01f, -b) == 3);
    HOLDS(all(a4 * step(-0.01f, -b4) == (float4){3, 0, 3, 0}));
    HOLDS(all(a_double * step(-0.01f, -b_double) == (double4){3, 0, 3, 0}));
    HOLDS(all(fmod(a4 + 0.5f, 1) == 0.5f) && all(clamp(b4, 0, 0.5) == (float4){0, 0.5f, 0, 0.02f}));
    HOLDS(all(select(a4, 7, b4 > 0) == (float4){3, 7, 3, 7}) && all(select(b4, a4, one > 0) == a4));
    HOLDS(all((b4 > 0 ? a4 : 0.0f) == (float4){0, 3, 0, 3}));
    HOLDS(all(ldexp(a4, 2) == 12) && all(max(2, convert_uchar4(a4)) == (uchar)3));
}

CHECKS(literals_with_braces) {
    float4 v = one * (float4){1, 2, 3, 4};
    HOLDS(all(sqrt((float2){4, 9 * one}) == (float2){2, 3}));
    HOLDS(dot(v, (float4){1, 0, 0, 2}) == 9 && dot((float4){0, 1, 0, 0}, v) == 2);
    HOLDS(all(clamp((float4){0, 2.5f, 9, 3}, 2 * one, 3) == (float4){2, 2.5f, 3, 3}));
    HOLDS(all(mix(0, (float4){4, 4, 8, 8}, v) == (float4){4, 8, 24, 32}));
    HOLDS(all(smoothstep(0, 2 * one, (float3){-1, 1, 5}) == (float3){0, 0.5f, 1}));
    HOLDS(all(select(v, -v, (int4){0, -1, 1, -2}) == (float4){1, -2, 3, -4}));
}

CHECKS(long_and_odd_vectors) {
    float16 v = one * (float16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    HOLDS(all(fabs(-v) == v) && dot(v, 1) == 120 && dot(v.odd, v.even) == 616);
    HOLDS(any(v > 14) && !any(v > 15) && !all(v > 0));
    HOLDS(all(popcount(convert_short8(v.hi)) == (short8){1, 2, 2, 3, 2, 3, 3, 4}));
    double3 x = {one, 2, 2}, y = {3, -one, 4};
    HOLDS(length(x) == 3 && distance(x * 3, x) == 6 && fabs(normalize(x).z - 2.0 / 3) < 1e-15);
    HOLDS(all(cross(x, y) == (double3){10, 2, -7}));
    HOLDS(all(cross(v.s1234, v.s3109) == (float4){-3, 9, -5, 0}));
    HOLDS(length(v.s34 * 0x1p100f) == 0x5p100f && length(v.s34 * 0x1p-140f) == 0x5p-140f);
    half3 h = convert_half3(v.s123);
    HOLDS(all(max(h * h, 2) == (half3){2, 4, 9}) && dot(h, h) == 14);
}

CHECKS(shuffles_and_bits) {
    float4 v = one * (float4){1, 2, 3, 4};
    uint4 mask = convert_uint4(v) * 3;
    HOLDS(all(shuffle(v, mask) == (float4){4, 3, 2, 1}) && all(shuffle(v, mask.lo) == v.wz));
    HOLDS(all(shuffle2(v, -v, mask) == (float4){4, -3, 2, -1}));
    HOLDS(as_uint(v.x) == 0x3f800000 && as_ulong(v.xy) == 0x400000003f800000);
    HOLDS(all(as_uchar4(v.y) == (uchar4){0, 0, 0, 0x40}) && all(as_float3(v) == v.xyz));
}

CHECKS(loads_and_stores) {
    float floats[10] = {0};
    vstore3(one * (float3){1, 2, 3}, 1, floats + 1);
    vstore2((float2){8, 9}, 4, floats);
    HOLDS(all(vload8(0, floats + 2) == (float8){0, 0, 1, 2, 3, 0, 8, 9}));
    const signed char bytes[] = {0, -1, 2, -3, 4};
    HOLDS(all(vload2((int)one, bytes + 1) == (char2){-3, 4}));

    half halves[8] = {0};
    float3 between = one * (float3){2049, -2049, 2051};
    vstorea_half3_rtp(between, 1, halves);
    vstore_half3(between, 0, halves);
    vstore_half_rtz(1e9 * one, 3, halves);
    HOLDS(all(vload_half8(0, halves) == (float8){2048, -2048, 2052, 65504, 2050, -2048, 2052, 0}));
    HOLDS(vloada_half3(1, halves).x == 2050 && vload_half3(1, halves).x == 65504 &&
          vload_half(1, halves) < 0);
}

CHECKS(calls_behave_as_functions) {
    float step = one, length = 2 * one;
    int calls = 0;
    struct {
        int field : 3;
    } bits = {-2};
    HOLDS(step(step, length) == 1 && length(length) == 2);
    int first = max(++calls, 0);
    float2 second = clamp((float2){++calls, 0}, 0, 9);
    HOLDS(first == 1 && second.x == 2 && calls == 2);
    HOLDS(abs(bits.field) == 2);
    /* This would be 2^24 copies of the innermost call if an argument were repeated. */
#define NEST(x) max(min(clamp(fabs(x), 0, 9), 8), 1)
    HOLDS(NEST(NEST(NEST(NEST(NEST(NEST(length)))))) == 2);
}

CHECKS(standard_calls_keep_their_meaning) {
    double whole;
    HAS_TYPE(int, abs(-1));
    HAS_TYPE(int, abs((char)-1));
    HAS_TYPE(double, sin(1));
    HAS_TYPE(double, sqrt(2.0L));
    HAS_TYPE(double, pow(one, 0.5));
    HAS_TYPE(float, pow(one, 2));
    HAS_TYPE(long long, min(1LL, 2));
    HAS_TYPE(uint4, abs((int4)1));
    HAS_TYPE(uchar, abs_diff((char)1, (char)2));
    HAS_TYPE(short2, upsample((char2)1, (uchar2)2));
    HOLDS(abs((int)one - 3) - 5 < 0 && modf(1.5f * one, &whole) == 0.5 && whole == 1);
}

TEST(the_c_library_is_still_there) {
    double (*function)(double) = sin, sine, cosine;
    EXPECT(function(1) == (sin)(1) && isfinite(1e400L) && isnan(nan("")));
    sine = sincos(0.0, &cosine);
    EXPECT(sine == 0 && cosine == 1);
    EXPECT_EQ((select)(0, NULL, NULL, NULL, &(struct timeval){0}), 0);
}
