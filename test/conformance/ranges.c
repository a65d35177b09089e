// Which work-items a launch runs, and what they are told about it.
// RUN: %compile -O2 %S/Inputs/ranges.cl && %run-everywhere
// RUN: %compile -O0 -g %S/Inputs/ranges.cl && %run-again
#include "conformance/harness.h"

enum { ROOM = 2200 };

/* None of these kernels checks its bounds. */
KILN_KERNEL void number(unsigned *out) {
    out[kiln_global_id(0) - kiln_global_offset(0)] += (unsigned)kiln_global_size(0);
}

KILN_KERNEL KILN_WORK_GROUP_SIZE_HINT(64, 1, 1) void hinted(unsigned *out) {
    out[kiln_global_id(0)] += (unsigned)kiln_global_size(0);
}

KILN_KERNEL void added_up(unsigned *out) {
    int i = (int)(kiln_group_id(0) * kiln_local_size(0) + kiln_local_id(0));
    out[i] += __builtin_constant_p(i) ? 0 : (unsigned)kiln_global_size(0);
}

struct ballast {
    unsigned words[248];
};

KILN_KERNEL void crowded(unsigned *out, struct ballast ballast) {
    out[kiln_global_id(0)] += (unsigned)kiln_global_size(0) + ballast.words[247];
}

static void expect_ran(const unsigned *out, long count) {
    EXPECT_EACH(i, ROOM, out[i], i < count ? count : 0);
}

static unsigned *zeros(size_t count) {
    return memset(ARRAY(unsigned, count), 0, count * sizeof(unsigned));
}

TEST(a_picked_size_runs_exactly_the_range) {
    static const size_t sizes[] = {1, 31, 100, 257, 1009, 2048};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        unsigned *plain = zeros(ROOM), *with_hint = zeros(ROOM), *summed = zeros(ROOM), *full = zeros(ROOM);
        kiln_range range = {.global = {sizes[i]}};
        kiln_launch(stream, range, number, ON_DEVICE(plain));
        kiln_launch(stream, range, hinted, ON_DEVICE(with_hint));
        kiln_launch(stream, range, added_up, ON_DEVICE(summed));
        LAUNCH(range, crowded, ON_DEVICE(full), (struct ballast){{0}});
        expect_ran(plain, sizes[i]);
        expect_ran(with_hint, sizes[i]);
        expect_ran(summed, sizes[i]);
        expect_ran(full, sizes[i]);
    }
}

KILN_KERNEL void count_items(unsigned *count) {
    kiln_atomic_add(count, 1);
}

KILN_KERNEL void box(unsigned *out) {
    size_t place = 0;
    for (unsigned d = 3; d-- > 0;)
        place = place * kiln_global_size(d) + kiln_global_id(d) - kiln_global_offset(d);
    out[place] += (unsigned)(kiln_global_id(0) + 100 * kiln_global_id(1) + 10000 * kiln_global_id(2));
}

/* The host runs this one along y. */
KILN_KERNEL void columns(unsigned *out, size_t height) {
    out[(kiln_global_id(0) - 2) * height + kiln_global_id(1) - 5] += (unsigned)kiln_global_size(1);
}

TEST(in_every_dimension) {
    unsigned *count = zeros(1), *cells = zeros(ROOM), *turned = zeros(ROOM);
    kiln_launch(stream, KILN_RANGE(.global = {37, 67, 19}), count_items, ON_DEVICE(count));
    kiln_launch(stream, KILN_RANGE(.global = {3, 17, 35}, .offset = {4, 5, 6}), box, ON_DEVICE(cells));
    LAUNCH(KILN_RANGE(.global = {19, 67}, .offset = {2, 5}), columns, ON_DEVICE(turned), 67);
    EXPECT_EQ(*count, 37 * 67 * 19);
    EXPECT_EACH(i, ROOM, cells[i],
                i < 51L * 35 ? i % 3 + 4 + 100 * (i / 3 % 17 + 5) + 10000 * (i / 51 + 6) : 0);
    EXPECT_EACH(i, ROOM, turned[i], i < 19L * 67 ? 67 : 0);
}

KILN_KERNEL void strided(unsigned *out, size_t n) {
    for (size_t i = kiln_global_id(0); i < n; i += kiln_global_size(0))
        out[i] += (unsigned)n;
}

KILN_KERNEL void strided_by_groups(unsigned *out, size_t n) {
    for (size_t i = kiln_global_id(0); i < n; i += kiln_num_groups(0) * kiln_local_size(0))
        out[i] += (unsigned)n;
}

TEST(a_grid_stride_loop_covers_each_element_once) {
    unsigned *out = zeros(ROOM);
    unsigned *by_groups = zeros(ROOM);
    kiln_launch(stream, KILN_RANGE(.global = {1000}), strided_by_groups, ON_DEVICE(by_groups), 2111);
    LAUNCH(KILN_RANGE(.global = {101}), strided, ON_DEVICE(out), 2111);
    expect_ran(by_groups, 2111);
    expect_ran(out, 2111);
}

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(16, 1, 1) void required(unsigned *out) {
    out[kiln_global_id(0)] += (unsigned)kiln_global_size(0);
}

KILN_KERNEL void meeting(unsigned *out) {
    kiln_barrier();
    out[kiln_global_id(0)] = kiln_global_size(0) % kiln_local_size(0) == 0;
}

KILN_KERNEL void voting(unsigned *out) {
    out[kiln_global_id(0)] = kiln_subgroup_all(kiln_global_size(0) % kiln_local_size(0) == 0);
}

TEST(other_launches_round_up) {
    unsigned *given = zeros(ROOM), *fixed = zeros(ROOM), *met = zeros(ROOM), *voted = zeros(ROOM);
    kiln_launch(stream, KILN_RANGE(.global = {101}, .local = {8}), number, ON_DEVICE(given));
    kiln_launch(stream, KILN_RANGE(.global = {101}), required, ON_DEVICE(fixed));
    kiln_launch(stream, KILN_RANGE(.global = {101}), meeting, ON_DEVICE(met));
    LAUNCH(KILN_RANGE(.global = {101}), voting, ON_DEVICE(voted));
    expect_ran(given, 104);
    expect_ran(fixed, 112);
    EXPECT_EACH(i, 102, met[i], 1);
    EXPECT_EACH(i, 102, voted[i], 1);
}

KILN_KERNEL void both_ids(size_t *out) {
    size_t own = kiln_group_id(0) * kiln_local_size(0) + kiln_local_id(0);
    out[own] = kiln_global_id(0) + (unsigned)kiln_global_id(0);
}

TEST(an_offset_moves_only_the_global_id) {
    bool is_opencl = strcmp(kiln_device_get_info(device).platform, "opencl") == 0;
    size_t *ids = ARRAY(size_t, 100), far = is_opencl ? (1UL << 31) - 2000 : (1UL << 32) - 50;
    unsigned *plain = zeros(ROOM), *summed = zeros(ROOM);
    kiln_launch(stream, KILN_RANGE(.global = {100}, .offset = {far}), both_ids, ON_DEVICE(ids));
    kiln_launch(stream, KILN_RANGE(.global = {100}, .offset = {7}), added_up, ON_DEVICE(summed));
    LAUNCH(KILN_RANGE(.global = {100}, .offset = {7}), number, ON_DEVICE(plain));
    EXPECT_EACH(i, 100, ids[i], far + i + (unsigned)(far + i));
    expect_ran(plain, 100);
    expect_ran(summed, 100);

    kiln_launch(stream, KILN_RANGE(.global = {1}, .offset = {is_opencl ? 1UL << 31 : SIZE_MAX}), number,
                ON_DEVICE(plain));
    EXPECT_EQ(kiln_stream_wait(stream), KILN_OUT_OF_RANGE);
    kiln_launch(stream, KILN_RANGE(.global = {1}, .offset = {1}), crowded, ON_DEVICE(plain),
                (struct ballast){{0}});
    EXPECT_EQ(kiln_stream_wait(stream), KILN_UNSUPPORTED);
}

void cl_number(unsigned *out);
void cl_shape(unsigned *out);

TEST(opencl_c_gets_groups_that_divide_the_range) {
    static const kiln_range ranges[] = {
        {.global = {1000}}, {.global = {1009}}, {.global = {45, 35}, .offset = {3, 4}}};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        unsigned *out = zeros(ROOM);
        LAUNCH(ranges[i], cl_number, ON_DEVICE(out));
        expect_ran(out, ranges[i].global[0] * (ranges[i].global[1] ? ranges[i].global[1] : 1));
    }
    kiln_launch(stream, KILN_RANGE(.global = {100}, .local = {8}), cl_number, ON_DEVICE(zeros(ROOM)));
    EXPECT_EQ(kiln_stream_wait(stream), KILN_INVALID_ARGUMENT);
    EXPECT(strstr(kiln_last_error(), "the group size must divide the range, and along x they are 8 and 100"));
}

TEST(dimensions_are_counted_as_given) {
    static const kiln_range ranges[] = {
        {.global = {1}}, {.global = {1, 1}}, {.global = {1, 1, 1}, .offset = {0, 0, 9}}};
    for (size_t i = 0; i < COUNT(ranges); i++) {
        unsigned *out = zeros(2);
        LAUNCH(ranges[i], cl_shape, ON_DEVICE(out));
        EXPECT_EQ(out[0], i + 1);
        EXPECT_EQ(out[1], ranges[i].offset[2]);
    }
}
