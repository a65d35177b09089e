// The program's own functions in fused kernels, also from an archive.
// RUN: %kilncc -O1 -c %S/Inputs/curve.c -o %t.o && rm -f %t.a && llvm-ar rc %t.a %t.o
// RUN: %kilncc -O1 -Wall -Wextra -Wshadow -Werror %s %t.a -lkiln-tensor -o %t
// RUN: %on-each-platform %t
// RUN: %if cuda %{ %kilncc -g -fsanitize=undefined --targets=cuda %s %t.a -lkiln-tensor -o %t.checked %}
// RUN: %if cuda %{ %on-cuda %t.checked takes_its_types_from_the_function %}
#include "tensor/Inputs/checks.h"

#include <math.h>

float curve(float x);
kiln_tensor *scale_elsewhere(kiln_tensor *x);

/* Inputs/curve.c has a different static function of this name. */
static float scale(float x) {
    return 2 * x;
}

static float blend(float a, int b, double weight) {
    return curve(a) + (float)(b * weight);
}

static unsigned collatz_steps(unsigned n) {
    unsigned steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

static long label(int row, long column) {
    return 100 * row + column;
}

static bool widest(bool a, signed char b, unsigned char c, short d, unsigned short e, unsigned f, uint64_t g,
                   float h) {
    return a && b == -3 && c == 200 && d == -300 && e == 60000 && f == 4000000000U && g == UINT64_MAX &&
           h > 1;
}

TEST(is_fused_with_what_surrounds_it) {
    enum { COUNT = 70 };
    kiln_scope *scope = new_scope();
    kiln_tensor *x = kiln_eval(kiln_arange(scope, KILN_F32, 0, COUNT, 1));
    kiln_tensor *out = kiln_tensor_create(scope, KILN_F32, KILN_SHAPE(COUNT));
    for (int weight = 2; weight < 4; weight++) {
        kiln_tensor *blended = kiln_map(blend, kiln_map(scale, x), kiln_neg(x), weight);
        EXPECT_COUNTS(kiln_assign(out, kiln_add(blended, scale_elsewhere(x))), 1, weight == 2);
        float *got = READ(float, out);
        EXPECT_EACH(i, COUNT, got[i], blend(scale(i), -i, weight) + 5 * i);
    }
}

TEST(takes_its_types_from_the_function) {
    kiln_scope *scope = new_scope();
    kiln_tensor *n = kiln_arange(scope, KILN_I64, 1, 13, 1);
    kiln_tensor *steps = kiln_map(collatz_steps, n), *labels = kiln_map_indices(scope, label, 3, 4);
    kiln_tensor *all_match = kiln_map(widest, true, -3, 200, -300, 60000, 4e9, UINT64_MAX, n);
    EXPECT_EQ(kiln_tensor_dtype(steps), KILN_U32);
    EXPECT_EQ(kiln_tensor_dtype(labels), KILN_I64);
    EXPECT_EQ(kiln_tensor_dtype(all_match), KILN_BOOL);
    kiln_tensor *joined = kiln_concatenate(0, steps, kiln_reshape(labels, KILN_SHAPE(-1)), all_match,
                                           kiln_cast(kiln_map(sqrtf, kiln_square(n)), KILN_I64));
    int64_t *got = READ(int64_t, joined);
    EXPECT_EACH(i, 12, got[i], collatz_steps(i + 1));
    EXPECT_EACH(i, 12, got[12 + i], label(i / 4, i % 4));
    EXPECT_EACH(i, 12, got[24 + i], i > 0);
    EXPECT_EACH(i, 12, got[36 + i], i + 1);
}

TEST(refuses_shapes_that_do_not_broadcast) {
    kiln_scope *scope = new_scope();
    EXPECT_REFUSED(kiln_map(label, kiln_eye(scope, KILN_I32, 2, 3), kiln_eye(scope, KILN_I32, 3, 2)),
                   "kiln_map: shapes (2, 3) and (3, 2) do not broadcast together");
}
