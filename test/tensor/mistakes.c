// Each mistake names the operation and the shapes or types. None of them needs a kernel.
// RUN: %kilncc -O1 %s -lkiln-tensor -o %t
// RUN: %on-host %t
#include "tensor/Inputs/checks.h"

#define TENSOR(dtype, ...) kiln_tensor_create(scope, KILN_##dtype, KILN_SHAPE(__VA_ARGS__))

TEST(shapes) {
    kiln_scope *scope = new_scope();
    kiln_tensor *a = TENSOR(F32, 2, 3), *b = TENSOR(F32, 4, 5), *none = TENSOR(F32, 2, 0);
    EXPECT_REFUSED(kiln_add(a, b), "kiln_add: shapes (2, 3) and (4, 5) do not broadcast together");
    EXPECT_REFUSED(kiln_matmul(a, b), "kiln_matmul: shapes (2, 3) and (4, 5) cannot be multiplied");
    EXPECT_REFUSED(kiln_matmul(a, TENSOR(F32)), "kiln_matmul: shapes (2, 3) and () cannot");
    EXPECT_REFUSED(kiln_reshape(a, KILN_SHAPE(4, -1)),
                   "kiln_reshape: the elements of shape (2, 3) do not fill shape (4, -1)");
    EXPECT_REFUSED(kiln_broadcast(a, KILN_SHAPE(3)),
                   "kiln_broadcast: shape (2, 3) does not broadcast to (3,)");
    EXPECT_REFUSED(kiln_concatenate(0, a, b),
                   "kiln_concatenate: shapes (2, 3) and (4, 5) may differ only along axis 0");
    EXPECT_REFUSED(kiln_windows(a, KILN_SHAPE(4)), "kiln_windows: window (4,) does not fit in shape (2, 3)");
    EXPECT_REFUSED(kiln_convolve(a, TENSOR(F32, 1, 1, 1), KILN_PAD_EDGE),
                   "kiln_convolve: weights of shape (1, 1, 1) do not suit shape (2, 3)");
    EXPECT_REFUSED(kiln_pad(a, KILN_SHAPE(-1), KILN_SHAPE(1), KILN_PAD_EDGE),
                   "kiln_pad: widths (-1,) and (1,) do not suit shape (2, 3)");
    EXPECT_REFUSED(kiln_pad(none, KILN_SHAPE(1), KILN_SHAPE(1), KILN_PAD_WRAP),
                   "kiln_pad: shape (2, 0) has no elements to repeat");
    EXPECT_REFUSED(kiln_reduce_max(none, KILN_AXES(1)), "kiln_reduce_max: shape (2, 0) has no elements");
    EXPECT_REFUSED(kiln_gather_along(a, 0, TENSOR(I32, 2, 2)),
                   "kiln_gather_along: shape (2, 3) and indices of shape (2, 2)");
    EXPECT_REFUSED(TENSOR(F32, 2, -3), "kiln_tensor_create: shape (2, -3) has a negative length");
    EXPECT_REFUSED(TENSOR(F32, 1L << 40, 1L << 40), "has more than 2^56 elements");
    EXPECT_REFUSED(kiln_tensor_create(scope, KILN_F32, (kiln_shape){.rank = 9}),
                   "a tensor has 0 to 8 axes, not 9");
    EXPECT_FAILS(kiln_tensor_read(a, (float[5]){0}, 20), KILN_INVALID_ARGUMENT,
                 "float32 of shape (2, 3) takes 24 bytes, not 20");
    EXPECT_FAILS(kiln_tensor_item(a, &(double){0}), KILN_INVALID_ARGUMENT,
                 "shape (2, 3) is not that of one element");
}

TEST(axes) {
    kiln_scope *scope = new_scope();
    kiln_tensor *a = TENSOR(F32, 2, 3);
    EXPECT_REFUSED(kiln_reduce_sum(a, KILN_AXES(2)), "kiln_reduce_sum: shape (2, 3) has no axis 2");
    EXPECT_REFUSED(kiln_reduce_mean(a, KILN_AXES(1, -1)),
                   "kiln_reduce_mean: axis 1 of shape (2, 3) is named twice");
    EXPECT_REFUSED(kiln_flip(a, -3), "kiln_flip: shape (2, 3) has no axis -3");
    EXPECT_REFUSED(kiln_permute(a, KILN_AXES(0)), "kiln_permute: shape (2, 3) needs a list of 2 axes, not 1");
    EXPECT_REFUSED(kiln_index(a, 1, 3), "kiln_index: index 3 is out of range for axis 1 of shape (2, 3)");
    EXPECT_REFUSED(kiln_slice(a, 0, 0, 1, 0), "kiln_slice: the step along axis 0 of shape (2, 3) is 0");
    EXPECT_REFUSED(kiln_expand_dims(TENSOR(F32, 1, 1, 1, 1, 1, 1, 1, 1), 0), "cannot take a new axis 0");
    EXPECT_EQ(kiln_tensor_count(kiln_slice(a, 1, INT64_MAX, INT64_MIN + 1, INT64_MIN)), 2);
}

TEST(types) {
    kiln_scope *scope = new_scope();
    kiln_tensor *real = TENSOR(F32, 3), *byte = TENSOR(U8, 3), *flag = TENSOR(BOOL, 3);
    EXPECT_REFUSED(kiln_bit_and(real, byte), "kiln_bit_and: not defined for float32 and uint8");
    EXPECT_REFUSED(kiln_shift_left(byte, 1.5),
                   "kiln_shift_left: not defined for uint8 and a floating scalar");
    EXPECT_REFUSED(kiln_neg(flag), "kiln_neg: not defined for bool");
    EXPECT_REFUSED(kiln_add(byte, -1), "kiln_add: the scalar -1 does not fit in uint8");
    EXPECT_REFUSED(kiln_add(1, 2), "kiln_add: at least one operand must be a tensor");
    EXPECT_REFUSED(kiln_gather(byte, 0, real),
                   "kiln_gather: the indices into a uint8 tensor must be integers, not float32");
    EXPECT_REFUSED(kiln_cast(real, 12), "kiln_cast: 12 is not an element type");
    EXPECT_REFUSED(kiln_shift(real, 0, 1, 4), "kiln_shift: 4 is not a boundary mode");
    EXPECT_REFUSED(kiln_apply("plus", NULL, 0), "there is no operation 'plus'");
    EXPECT_REFUSED(kiln_arange(scope, KILN_I32, 0, 5, 0), "kiln_arange: the step is 0");
}

TEST(memory) {
    kiln_scope *scope = new_scope();
    float *data = kiln_alloc(device, 6 * sizeof *data);
    EXPECT(kiln_tensor_wrap_strided(scope, KILN_F32, KILN_SHAPE(2, 3), (int64_t[]){-3, 1}, data + 3));
    EXPECT_REFUSED(kiln_tensor_wrap(scope, KILN_F32, KILN_SHAPE(7), data),
                   "kiln_tensor_wrap: float32 of shape (7,): ");
    EXPECT_REFUSED(kiln_tensor_wrap(scope, KILN_F32, KILN_SHAPE(1), (char *)data + 1),
                   "is not aligned for float32");
    EXPECT_REFUSED(kiln_tensor_wrap(scope, KILN_F32, KILN_SHAPE(1), NULL), "the data of shape (1,) is NULL");
    EXPECT_REFUSED(kiln_tensor_wrap_strided(scope, KILN_F32, KILN_SHAPE(3), (int64_t[]){INT64_MAX}, data),
                   "span more than");
    int64_t strides[2];
    EXPECT(kiln_tensor_data(kiln_tensor_wrap_column_major(scope, KILN_F32, KILN_SHAPE(2, 3), data),
                            strides) == data);
    EXPECT(strides[0] == 1 && strides[1] == 2);
    EXPECT_REFUSED(kiln_tensor_data(kiln_eye(scope, KILN_F32, 2, 2), NULL), "is an expression");
}

#define EXPECT_STICKS(call, text)                                               \
    (EXPECT(call != KILN_OK), kiln_set_error(KILN_NOT_FOUND, "something else"), \
     EXPECT(kiln_stream_wait(stream) != KILN_OK), EXPECT_MESSAGE(text))

TEST(a_failed_assignment_sticks_and_keeps_the_first_message) {
    kiln_scope *scope = new_scope();
    kiln_tensor *a = TENSOR(F32, 2, 3), *row = TENSOR(F32, 3);
    EXPECT_STICKS(kiln_assign(row, a),
                  "kiln_assign: a value of shape (2, 3) does not broadcast to the target's shape (3,)");
    EXPECT_STICKS(kiln_assign_where(row, a, 0),
                  "kiln_assign_where: a mask of shape (2, 3) does not broadcast");
    EXPECT_STICKS(kiln_assign(kiln_neg(a), a), "is an expression, not memory");
    EXPECT_STICKS(kiln_assign(kiln_broadcast(row, KILN_SHAPE(2, 3)), a), "share memory");
    EXPECT_STICKS(kiln_assign(kiln_windows(row, KILN_SHAPE(2)), 0), "share memory");
    EXPECT_STICKS(
        kiln_assign(a, kiln_reduce_sum(kiln_mul(2, kiln_transpose(kiln_flip(a, 7))), KILN_ALL_AXES)),
        "kiln_flip: shape (2, 3) has no axis 7");
    EXPECT_STICKS(kiln_assign(kiln_index(a, 0, 9), 0), "kiln_index: index 9");
    EXPECT_STICKS(kiln_assign_where(a, a, kiln_index(a, 0, 8)), "kiln_index: index 8");
}

TEST(streams) {
    kiln_stream *other = kiln_stream_create(device);
    kiln_scope *scope = new_scope(), *elsewhere = kiln_scope_create(other);
    kiln_tensor *theirs = kiln_tensor_create(elsewhere, KILN_F32, KILN_SHAPE(3));
    EXPECT_REFUSED(kiln_add(TENSOR(F32, 3), theirs),
                   "kiln_add: the tensors of shapes (3,) and (3,) are on different streams");
    kiln_stream_destroy(other);
    EXPECT_REFUSED(kiln_neg(theirs), "kiln_neg: the stream of these tensors has been destroyed");
    kiln_scope_destroy(elsewhere);
}
