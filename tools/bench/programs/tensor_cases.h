/* The expressions of the tensor benchmark, for the host's suite and the GPU bundle. */
#ifndef KILN_BENCH_TENSOR_CASES_H
#define KILN_BENCH_TENSOR_CASES_H

#include <kiln/tensor.h>

#define TENSOR_CASES(X) X(chain) X(normalise) X(transposed) X(convolution) X(softmax) X(squares)

/* Four square matrices, two rows, and 3 x 3 weights. */
enum { INPUT_A, INPUT_B, INPUT_C, INPUT_D, INPUT_MEAN, INPUT_DEVIATION, INPUT_WEIGHTS, INPUT_COUNT };

static inline kiln_shape input_shape(int input, int64_t side) {
    return input == INPUT_WEIGHTS ? KILN_SHAPE(3, 3)
           : input >= INPUT_MEAN  ? KILN_SHAPE(side)
                                  : KILN_SHAPE(side, side);
}

/* From -1 to 1, but deviations from 1 to 2. No kernel makes them, so the first one that runs is a case's. */
static inline void fill_input(int input, float *elements, int64_t count) {
    uint32_t state = input + 1;
    for (int64_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        float uniform = (float)(state >> 8) / (1 << 24);
        elements[i] = input == INPUT_DEVIATION ? uniform + 1 : 2 * uniform - 1;
    }
}

static inline kiln_tensor *chain(kiln_tensor *const *in) {
    return kiln_sub(kiln_mul(kiln_add(in[INPUT_A], in[INPUT_B]), in[INPUT_C]), kiln_mul(2.5, in[INPUT_D]));
}

static inline kiln_tensor *normalise(kiln_tensor *const *in) {
    return kiln_div(kiln_sub(in[INPUT_A], in[INPUT_MEAN]), in[INPUT_DEVIATION]);
}

static inline kiln_tensor *transposed(kiln_tensor *const *in) {
    return kiln_add(in[INPUT_A], kiln_transpose(in[INPUT_B]));
}

static inline kiln_tensor *convolution(kiln_tensor *const *in) {
    return kiln_max(kiln_correlate(in[INPUT_A], in[INPUT_WEIGHTS], KILN_PAD_CONSTANT), 0);
}

static inline kiln_tensor *softmax(kiln_tensor *const *in) {
    kiln_tensor *e = kiln_exp(kiln_sub(in[INPUT_A], kiln_reduce_max(in[INPUT_A], KILN_KEEP_AXES(1))));
    return kiln_div(e, kiln_reduce_sum(e, KILN_KEEP_AXES(1)));
}

static inline kiln_tensor *squares(kiln_tensor *const *in) {
    return kiln_reduce_sum(kiln_square(in[INPUT_A]), KILN_ALL_AXES);
}

#endif
