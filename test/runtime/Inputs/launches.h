/* The kiln_launch macro, ranges, and the checks of arguments. */
#include "checks.h"

static void not_a_kernel(int *flag) {
    *flag = 1;
}

TEST(each_argument_is_evaluated_once) {
    void (*table[])(int *, int, size_t) = {add, NULL};
    kiln_stream *streams[] = {stream, NULL};
    int *data = zeros(stream, 2), s = 0, r = 1, k = 0, a = 7;
    EXPECT_OK(kiln_launch(streams[s++], LINE(r++), table[k++], data, a++, 1));
    EXPECT(s == 1 && r == 2 && k == 1 && a == 8);
    /* The inner launch gives 0, and is queued first. */
    EXPECT_OK(
        kiln_launch(stream, LINE(2), add, data, 1 + kiln_launch(stream, LINE(1), add, data, 100, 1), 2));
    EXPECT_EQ(read_int(stream, data), 108);
    EXPECT_EQ(read_int(stream, data + 1), 1);
}

TEST(arguments_are_converted_and_packed) {
    int *data = zeros(stream, 1);
    kiln_launch(stream, LINE(1), combine, -1, (struct mixed){20, 300.5, data}, 256, 4000L);
    EXPECT_EQ(read_int(stream, data), 4320);
}

TEST(a_plain_function_is_not_called) {
    int flag = 0;
    EXPECT_STUCK(kiln_launch(stream, LINE(1), not_a_kernel, &flag), KILN_INVALID_ARGUMENT, "is not a kernel");
    EXPECT_EQ(flag, 0);
    EXPECT_NULL(kiln_kernel_of(device, not_a_kernel), KILN_INVALID_ARGUMENT, "is not a kernel");
}

TEST(a_program_is_loaded_once) {
    EXPECT_OK(kiln_launch(stream, LINE(1), nothing));
    kiln_stats before = kiln_device_stats(device);
    kiln_launch(stream, LINE(1), nothing);
    kiln_launch(stream, LINE(1), add, NULL, 0, 0);
    kiln_launch(stream, KILN_RANGE(.global = {0, 5}), nothing);
    EXPECT_EQ(kiln_device_stats(device).launches - before.launches, 2);
    EXPECT_EQ(kiln_device_stats(device).compilations, before.compilations);
}

static const size_t *shape_of(void (*kernel)(size_t *), kiln_range range) {
    size_t *out = ARRAY(size_t, 6);
    LAUNCH(range, kernel, ON_DEVICE(out));
    return out;
}

#define EXPECT_SHAPE(kernel, range, ...) \
    EXPECT(memcmp(shape_of(kernel, range), (size_t[6]){__VA_ARGS__}, sizeof(size_t[6])) == 0)

TEST(group_sizes) {
    EXPECT_SHAPE(shape, KILN_RANGE(.global = {10, 0, 3}, .local = {7, 0, 2}), 7, 1, 2, 14, 1, 4);
    EXPECT_SHAPE(shape_required, KILN_RANGE(.global = {9, 4, 2}), 8, 4, 2, 16, 4, 2);
    EXPECT_SHAPE(shape_hinted, LINE(48), 24, 1, 1, 48, 1, 1);
    size_t large = has_least_limits() ? 128 : 512;
    EXPECT_SHAPE(shape_hinted, KILN_RANGE(.global = {25}, .local = {large}), large, 1, 1, large, 1, 1);
    EXPECT_SHAPE(shape, KILN_RANGE(.global = {2, 8, 4}), 2, 8, 4, 2, 8, 4);
    const size_t *picked = shape_of(shape, KILN_RANGE(.global = {1024, 16}));
    EXPECT(picked[0] % (is_on("host") ? 64 : 32) == 0 && picked[3] == 1024 && picked[4] == 16);
    picked = shape_of(shape, KILN_RANGE(.global = {1000, 16}));
    EXPECT(picked[0] >= 25 && 1000 % picked[0] == 0 && picked[3] == 1000 && picked[4] == 16);
}

TEST(wrong_ranges) {
    kiln_device_info info = kiln_device_get_info(device);
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {64}, .local = {64}), shape_required, NULL),
                 KILN_INVALID_ARGUMENT, "'shape_required': it requires groups of 8 x 4 x 2, not 64 x 1 x 1");
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {64}, .local = {64, 32}), nothing),
                 KILN_OUT_OF_RANGE, "64 x 32 x 1 is too large");
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {1}, .local = {1UL << 32, 1UL << 32}), nothing),
                 KILN_OUT_OF_RANGE, "too large");
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {4}, .local = {0, 4}), nothing),
                 KILN_INVALID_ARGUMENT, "empty");
    EXPECT_STUCK(kiln_launch(stream, LINE(SIZE_MAX), nothing), KILN_OUT_OF_RANGE,
                 "18446744073709551615 work-items");
    EXPECT_STUCK(
        kiln_launch(stream, KILN_RANGE(.global = {1, info.max_groups[1] + 1}, .local = {1}), nothing),
        KILN_OUT_OF_RANGE, "along y");
    size_t large = info.max_local[0];
    EXPECT_STUCK(kiln_launch(stream,
                             KILN_RANGE(.global = {large << 30, 65535, large < 1024 ? 1 << 20 : 65535},
                                        .local = {large}),
                             nothing),
                 KILN_OUT_OF_RANGE, "overflows");
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {1}, .shared_bytes = SIZE_MAX), reverse, NULL, 1),
                 KILN_OUT_OF_RANGE, "shared memory");
}

TEST(all_of_shared_memory) {
    size_t most = kiln_device_get_info(device).max_shared_bytes, words = (most - 1024) / sizeof(int);
    int *data = ARRAY(int, 64);
    for (int i = 0; i < 64; i++)
        data[i] = i;
    LAUNCH(KILN_RANGE(.global = {64}, .local = {32}, .shared_bytes = words * sizeof(int)), reverse,
           ON_DEVICE(data), words);
    EXPECT_EACH(i, 64, data[i], i ^ 31);
    EXPECT_STUCK(kiln_launch(stream, KILN_RANGE(.global = {1}, .shared_bytes = most), reverse, NULL, 1),
                 KILN_OUT_OF_RANGE, "of static shared memory");
}

TEST(pointer_arguments) {
    int *data = zeros(stream, 128), local = 1;
    EXPECT_OK(kiln_launch(stream, LINE(1), add, data + 128, 1, 0));
    EXPECT_OK(kiln_check_memory(device, data + 1, 508));
    EXPECT_ERROR(kiln_check_memory(device, data + 1, 512), KILN_OUT_OF_RANGE, "offset 4");
    kiln_free(device, data);
    EXPECT_STUCK(kiln_launch(stream, LINE(1), add, data + 1, 1, 1), KILN_INVALID_ARGUMENT,
                 "argument 1: the pointer");

    kiln_device *other = kiln_device_open("host");
    EXPECT_STUCK(kiln_launch(stream, LINE(1), add, kiln_alloc(other, 4), 1, 1), KILN_INVALID_ARGUMENT,
                 "another device");
    EXPECT_STUCK(kiln_launch_packed(stream, LINE(1), kiln_kernel_of(other, nothing), NULL, 0),
                 KILN_INVALID_ARGUMENT, "another device");
    kiln_device_close(other);

    if (kiln_device_get_info(device).features & KILN_FEATURE_ORDINARY_MEMORY) {
        kiln_launch(stream, LINE(1), add, &local, 1, 1);
        EXPECT_EQ(read_int(stream, &local), 2);
    } else {
        EXPECT_STUCK(kiln_launch(stream, LINE(1), add, &local, 1, 1), KILN_INVALID_ARGUMENT, "host memory");
    }
}

TEST(kernel_queries) {
    kiln_kernel_info required = kiln_kernel_get_info(kiln_kernel_of(device, shape_required));
    EXPECT(required.required_size[1] == 4 && required.preferred_group_size == 64 &&
           required.max_group_size >= 64);
    kiln_kernel_info hinted = kiln_kernel_get_info(kiln_kernel_of(device, shape_hinted));
    EXPECT(hinted.size_hint[0] == 24 && hinted.max_group_size >= (has_least_limits() ? 128 : 256) &&
           strcmp(hinted.vec_type_hint, "float") == 0);
    EXPECT_EQ(kiln_kernel_get_info(kiln_kernel_of(device, reverse)).shared_bytes, 16);
    kiln_param_info second = kiln_kernel_param(kiln_kernel_of(device, combine), 1);
    EXPECT(second.kind == KILN_ARG_STRUCT && second.size == sizeof(struct mixed) && second.offset == 8);
    EXPECT_EQ(kiln_kernel_param(kiln_kernel_of(device, combine), 4).size, 0);
}
