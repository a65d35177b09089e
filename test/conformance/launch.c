/* Index functions, ranges and group sizes. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %compile -O0 -g && %run-again
#include "harness.h"

KILN_KERNEL void add_index(unsigned *values, size_t n) {
    size_t i = kiln_global_id(0);
    if (i < n)
        values[i] += 3 * i + 1;
}

TEST(awkward_sizes) {
    static const size_t sizes[] = {0, 1, 2, 7, 15, 16, 17, 63, 64, 65, 255, 1023, 1025, 100003};
    for (size_t s = 0; s < COUNT(sizes); s++) {
        size_t n = sizes[s];
        unsigned *values = memset(ARRAY(unsigned, n), 0, n * sizeof *values);
        LAUNCH(KILN_RANGE(.global = {n}), add_index, ON_DEVICE(values), n);
        EXPECT_EACH(i, n, values[i], 3 * i + 1);
    }
}

TEST(awkward_groups) {
    static const size_t groups[] = {1, 3, 17, 33, 100, 1024};
    enum { N = 2051 };
    for (size_t g = 0; g < COUNT(groups); g++) {
        unsigned *values = memset(ARRAY(unsigned, N), 0, N * sizeof *values);
        LAUNCH(KILN_RANGE(.global = {N}, .local = {groups[g]}), add_index, ON_DEVICE(values), N);
        EXPECT_EACH(i, N, values[i], 3 * i + 1);
    }
}

TEST(pointer_into_an_allocation) {
    unsigned *values = memset(ARRAY(unsigned, 80), 0, 80 * sizeof *values);
    LAUNCH(KILN_RANGE(.global = {70}), add_index, ON_DEVICE(values + 3), 70);
    EXPECT_EACH(i, 80, values[i], i < 3 || i >= 73 ? 0 : 3 * (i - 3) + 1);
}

TEST(launches_run_in_order_and_compile_once) {
    unsigned *values = memset(ARRAY(unsigned, 65), 0, 65 * sizeof *values), *copy = ON_DEVICE(values);
    EXPECT_OK(kiln_launch(stream, KILN_RANGE(.global = {65}), add_index, copy, 65));
    EXPECT_OK(kiln_stream_wait(stream));
    kiln_stats before = kiln_device_stats(device);
    for (int n = 64; n > 1; n--)
        kiln_launch(stream, KILN_RANGE(.global = {65}), add_index, copy, n);
    LAUNCH(KILN_RANGE(.global = {65}), add_index, copy, 1);
    EXPECT_EACH(i, 65, values[i], (65 - i) * (3 * i + 1));
    EXPECT_EQ(kiln_device_stats(device).launches - before.launches, 64);
    EXPECT_EQ(kiln_device_stats(device).compilations, before.compilations);
}

struct place {
    size_t global_id, local_id, group_id, global_size, local_size, num_groups;
};
enum { DIMENSIONS = 4 }; /* one more than there are */

static struct place place_along(unsigned d) {
    return (struct place){kiln_global_id(d),   kiln_local_id(d),   kiln_group_id(d),
                          kiln_global_size(d), kiln_local_size(d), kiln_num_groups(d)};
}

static size_t flat_id(void) {
    return (kiln_global_id(2) * kiln_global_size(1) + kiln_global_id(1)) * kiln_global_size(0) +
           kiln_global_id(0);
}

KILN_KERNEL void places(struct place (*out)[DIMENSIONS]) {
    out[flat_id()][0] = place_along(0);
    out[flat_id()][1] = place_along(1);
    out[flat_id()][2] = place_along(2);
    out[flat_id()][3] = place_along(3);
}

/* Neighbours ask for different dimensions at the same time. */
KILN_KERNEL void places_by_variable(struct place (*out)[DIMENSIONS]) {
    size_t i = flat_id();
    for (unsigned turn = 0; turn < DIMENSIONS; turn++)
        out[i][(i + turn) % DIMENSIONS] = place_along((i + turn) % DIMENSIONS);
}

KILN_KERNEL KILN_WORK_GROUP_SIZE_HINT(8, 2, 1)
    KILN_VEC_TYPE_HINT(float) void hinted(struct place (*out)[DIMENSIONS]) {
    for (unsigned d = 0; d < DIMENSIONS; d++)
        out[flat_id()][d] = place_along(d);
}

enum { DEPTH = 2 };
KILN_KERNEL KILN_VEC_TYPE_HINT(int)
    KILN_REQD_WORK_GROUP_SIZE(2 + 3, sizeof(char[3]), DEPTH) void required(struct place (*out)[DIMENSIONS]) {
    for (unsigned d = 0; d < DIMENSIONS; d++)
        out[flat_id()][d] = place_along(d);
}

static void expect_places(void kernel(struct place (*)[DIMENSIONS]), kiln_range range, size_t x, size_t y,
                          size_t z) {
    size_t local[DIMENSIONS] = {x, y, z, 1}, global[DIMENSIONS] = {1, 1, 1, 1};
    for (int d = 0; d < 3; d++)
        global[d] = range.global[d] ? (range.global[d] + local[d] - 1) / local[d] * local[d] : local[d];
    size_t n = global[0] * global[1] * global[2];
    struct place(*out)[DIMENSIONS] = make_array(n * sizeof *out);
    LAUNCH(range, kernel, ON_DEVICE(out));
    for (size_t d = 0, stride = 1; d < DIMENSIONS; stride *= global[d++]) {
        EXPECT_EACH(i, n, out[i][d].global_id, i / stride % global[d]);
        EXPECT_EACH(i, n, out[i][d].local_id, i / stride % global[d] % local[d]);
        EXPECT_EACH(i, n, out[i][d].group_id, i / stride % global[d] / local[d]);
        EXPECT_EACH(i, n, out[i][d].global_size, global[d]);
        EXPECT_EACH(i, n, out[i][d].local_size, local[d]);
        EXPECT_EACH(i, n, out[i][d].num_groups, global[d] / local[d]);
    }
}

TEST(one_to_three_dimensions) {
    expect_places(places, KILN_RANGE(.global = {70}, .local = {33}), 33, 1, 1);
    expect_places(places, KILN_RANGE(.global = {37, 5}, .local = {16, 2}), 16, 2, 1);
    expect_places(places, KILN_RANGE(.global = {2, 40}, .local = {1, 19}), 1, 19, 1);
    expect_places(places, KILN_RANGE(.global = {7, 5, 9}, .local = {3, 2, 4}), 3, 2, 4);
    expect_places(places, KILN_RANGE(.global = {3, 0, 5}, .local = {4, 0, 2}), 4, 1, 2);
}

TEST(dimension_known_at_run_time) {
    expect_places(places_by_variable, KILN_RANGE(.global = {21, 5, 3}, .local = {20, 3, 2}), 20, 3, 2);
}

TEST(hint_is_the_default_and_no_limit) {
    expect_places(hinted, KILN_RANGE(.global = {24, 6}), 8, 2, 1);
    expect_places(hinted, KILN_RANGE(.global = {40, 5}, .local = {32, 4}), 32, 4, 1);
}

TEST(required_size_is_the_default) {
    expect_places(required, KILN_RANGE(.global = {11, 4, 3}), 5, 3, 2);
    expect_places(required, KILN_RANGE(.global = {5, 3, 2}, .local = {5, 3, 2}), 5, 3, 2);
}

TEST(picked_size_does_not_round_a_power_of_two) {
    struct place(*out)[DIMENSIONS] = make_array(2 * 32 * 4 * sizeof *out);
    LAUNCH(KILN_RANGE(.global = {2, 32, 4}), places, ON_DEVICE(out));
    EXPECT_EACH(d, 3, out[0][d].global_size, ((int[]){2, 32, 4})[d]);
}

TEST(refused_launch_sticks_until_the_wait) {
    struct place(*out)[DIMENSIONS] = make_array(30 * sizeof *out);
    unsigned *value = memset(ARRAY(unsigned, 1), 0, sizeof *value), *copy = ON_DEVICE(value);
    kiln_range wrong = KILN_RANGE(.global = {3, 5, 2}, .local = {3, 5, 2});
    EXPECT(kiln_launch(stream, wrong, required, ON_DEVICE(out)) != KILN_OK);
    kiln_launch(stream, KILN_RANGE(.global = {1}), add_index, copy, 1);
    EXPECT(kiln_stream_wait(stream) != KILN_OK);
    EXPECT(strstr(kiln_last_error(), "required"));

    LAUNCH(KILN_RANGE(.global = {1}), add_index, copy, 1);
    EXPECT_EQ(*value, 1);
    EXPECT_EACH(i, 30 * sizeof *out, ((unsigned char *)out)[i], JUNK_BYTE);
}

TEST(oversized_group_is_refused) {
    EXPECT(kiln_launch(stream, KILN_RANGE(.global = {1}, .local = {1 << 20}), add_index, NULL, 0) != KILN_OK);
    EXPECT(kiln_stream_wait(stream) != KILN_OK);
}

TEST(empty_range_runs_nothing) {
    unsigned *value = ARRAY(unsigned, 1), before = *value;
    LAUNCH(KILN_RANGE(.global = {0, 5}, .local = {4, 1}), add_index, ON_DEVICE(value), 1);
    EXPECT_EQ(*value, before);
}

KILN_KERNEL void no_arguments(void) {}

TEST(kernel_without_arguments) {
    kiln_stats before = kiln_device_stats(device);
    LAUNCH(KILN_RANGE(.global = {3}), no_arguments);
    EXPECT_EQ(kiln_device_stats(device).launches - before.launches, 1);
}

TEST(host_code_is_one_work_item) {
    struct place place = place_along(0);
    EXPECT_EQ(place.global_id + place.local_id + place.group_id, 0);
    EXPECT_EQ(place.global_size * place.local_size * place.num_groups, 1);
}

/* Indices that look consecutive, and are not. */
KILN_KERNEL void near_consecutive(int (*out)[8], const int *in, unsigned start, int stride, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;
    out[i][0] = in[(unsigned char)(i + 250)];
    out[i][1] = in[128 + (signed char)(i + 120)];
    out[i][2] = in[(start + i) % 512];
    out[i][3] = (in + 256)[(int)(start + i)];
    out[i][4] = in[n - 1 - i];
    out[i][5] = in[i * stride];
    out[i][6] = in[(i | 1) + i / 3];
    out[i][7] = in[(size_t)(start + i) >> 31 ? 0 : i];
}

TEST(indices_that_wrap_or_skip) {
    enum { N = 150 };
    int(*out)[8] = make_array(N * sizeof *out), *in = ARRAY(int, 512);
    for (int i = 0; i < 512; i++)
        in[i] = i;
    for (int stride = 0; stride < 3; stride++) {
        LAUNCH(KILN_RANGE(.global = {N}), near_consecutive, ON_DEVICE(out), ON_DEVICE(in), -5, stride, N);
        EXPECT_EACH(i, N, out[i][0], (i + 250) % 256);
        EXPECT_EACH(i, N, out[i][1], (i + 248) % 256);
        EXPECT_EACH(i, N, out[i][2], (i + 507) % 512);
        EXPECT_EACH(i, N, out[i][3], i + 251);
        EXPECT_EACH(i, N, out[i][4], N - 1 - i);
        EXPECT_EACH(i, N, out[i][5], i * stride);
        EXPECT_EACH(i, N, out[i][6], (i | 1) + i / 3);
        EXPECT_EACH(i, N, out[i][7], i < 5 ? 0 : i);
    }
}

KILN_KERNEL void grid_stride(unsigned char *restrict out, const short *restrict in, const int *optional,
                             int n) {
    for (int i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        out[i] = in[i] >> 3 ^ (optional ? *optional : 1);
}

TEST(grid_stride_loop_and_null_pointer) {
    enum { N = 1001 };
    unsigned char *out = ARRAY(unsigned char, N);
    short *in = RANDOM_ARRAY(short, N);
    LAUNCH(KILN_RANGE(.global = {90}, .local = {45}), grid_stride, ON_DEVICE(out), ON_DEVICE(in), NULL, N);
    EXPECT_EACH(i, N, out[i], (unsigned char)(in[i] >> 3 ^ 1));
}

/* The work-items that skip an access hold an address, or a divisor, that would fault. */
KILN_KERNEL void guarded(int *out, const int *in, const long *offsets, const int *absent, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;
    int result = i > n ? *absent : 0;
    if (offsets[i] < n)
        result += in[offsets[i]];
    if (in[i] != 0 && in[i] != -1)
        result += INT32_MIN / in[i] % 1000;
    out[i] = result;
}

TEST(skipped_code_does_not_fault) {
    enum { N = 67 };
    int *out = ARRAY(int, N), *in = ARRAY(int, N);
    long *offsets = ARRAY(long, N);
    for (int i = 0; i < N; i++)
        in[i] = i % 5 - 2, offsets[i] = i % 3 ? N - 1 - i : 1L << 50;
    LAUNCH(KILN_RANGE(.global = {N}), guarded, ON_DEVICE(out), ON_DEVICE(in), ON_DEVICE(offsets), NULL, N);
    EXPECT_EACH(i, N, out[i],
                (i % 3 ? in[N - 1 - i] : 0) + (in[i] > 0 || in[i] < -1 ? INT32_MIN / in[i] % 1000 : 0));
}
