// Three-lane vectors, halves, atomics and collectives together, in groups of odd sizes and three dimensions.
// RUN: %kilncc -O2 %s -o %t
// RUN: %on-each-platform %t
// RUN: %kilncc -O0 -g --targets=host %s -o %t && %on-host %t
#include <kiln/builtins.h>

#include "conformance/harness.h"

enum { ITEMS = 3 * 5 * 7, GROUPS = 2, ALL = ITEMS * GROUPS };
#define RANGE KILN_RANGE(.global = {3, 5 * GROUPS, 7}, .local = {3, 5, 7})

static int local_index(void) {
    return (int)(kiln_local_id(0) + 3 * (kiln_local_id(1) + 5 * kiln_local_id(2)));
}

static int global_index(void) {
    return (int)kiln_group_id(1) * ITEMS + local_index();
}

static half3 blend(half3 own, int lane, half3 other, uchar3 bytes) {
    own[lane] += other[lane];
    return own + convert_half3(bytes);
}

KILN_KERNEL void mirror(half3 *out, const float3 *in) {
    KILN_SHARED half3 halves[ITEMS];
    KILN_SHARED uchar3 bytes[ITEMS];
    int t = local_index(), i = global_index();
    half3 own = convert_half3(in[i]);
    halves[t] = own.zxy;
    bytes[t].zy = convert_uchar2_sat_rte(in[i].xy);
    bytes[t].x = t;
    kiln_barrier();
    out[i] = blend(own, t % 3, halves[ITEMS - 1 - t], bytes[ITEMS - 1 - t]);
}

TEST(three_lanes_across_a_barrier) {
    half3 *out = ARRAY(half3, ALL);
    float3 *in = ARRAY(float3, ALL);
    for (int i = 0; i < 3 * ALL; i++)
        in[i / 3][i % 3] = (float)(random_bits() % 60000) / 128 - 100;
    LAUNCH(RANGE, mirror, ON_DEVICE(out), ON_DEVICE(in));
    for (int i = 0; i < ALL; i++) {
        int t = i % ITEMS, partner = ITEMS - 1 - t;
        float3 other = in[i - t + partner];
        uchar3 bytes = convert_uchar3_sat_rte((float3){(float)partner, other.y, other.x});
        half3 expected = blend(convert_half3(in[i]), t % 3, convert_half3(other).zxy, bytes);
        EXPECT_EACH(k, 3, (float)out[i][k], (float)expected[k]);
    }
}

struct tally {
    double sum;
    float least;
    int count;
};
KILN_GLOBAL struct tally overall;

static void record(struct tally *tally, int value) {
    kiln_atomic_add(&tally->sum, value);
    kiln_atomic_min(&tally->least, -value);
    kiln_atomic_add(&tally->count, 1);
}

KILN_KERNEL void split(struct tally *odd, long *ranks) {
    KILN_SHARED struct tally own;
    int i = global_index();
    if (local_index() == 0)
        own = (struct tally){0};
    ranks[i] = kiln_group_scan_exclusive_add((long)i % 2);
    record(i % 2 ? &own : &overall, i);
    kiln_barrier();
    if (local_index() == ITEMS - 1)
        odd[kiln_group_id(1)] = own;
}

TEST(atomics_on_a_space_chosen_at_run_time) {
    struct tally *odd = ARRAY(struct tally, GROUPS + 1), expected[GROUPS + 1] = {0};
    long *ranks = ARRAY(long, ALL);
    LAUNCH(RANGE, split, ON_DEVICE(odd), ON_DEVICE(ranks));
    kiln_variable_read(stream, &odd[GROUPS], &overall, sizeof overall);
    EXPECT_OK(kiln_stream_wait(stream));
    for (int i = 0; i < ALL; i++) {
        EXPECT_EQ(ranks[i], expected[i / ITEMS].count);
        record(&expected[i % 2 ? i / ITEMS : GROUPS], i);
    }
    EXPECT_EACH(g, GROUPS + 1, odd[g].sum, expected[g].sum);
    EXPECT_EACH(g, GROUPS + 1, odd[g].least, expected[g].least);
    EXPECT_EACH(g, GROUPS + 1, odd[g].count, expected[g].count);
}

/* CUDA's conversion to float drops the sign of a NaN. The fma keeps the optimiser from removing it. */
KILN_KERNEL void signs(float3 *out, const half3 *in) {
    half3 x = in[0], y = in[1];
    out[2] = convert_float3(fma(x, y, x));
    out[0] = convert_float3(copysign(x, y));
    out[1] = convert_float3(signbit(y));
}

TEST(a_half_nan_keeps_its_sign) {
    float3 *out = ARRAY(float3, 3);
    half3 *in = ARRAY(half3, 2);
    in[0] = (half3){1, -2, 3};
    in[1] = as_half3(((ushort3){0xffff, 0x7e00, 0x8000}));
    LAUNCH(KILN_RANGE(.global = {1}), signs, ON_DEVICE(out), ON_DEVICE(in));
    EXPECT_EACH(k, 3, out[0][k], ((int[]){-1, 2, -3})[k]);
    EXPECT_EACH(k, 3, out[1][k], ((int[]){-1, 0, -1})[k]);
}
