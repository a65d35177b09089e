/* Copies and fills, within a device and between two. */
#include "checks.h"

TEST(copies_in_every_direction) {
    static const size_t sizes[] = {0, 1, 63, 262145, 1000003};
    for (size_t k = 0; k < COUNT(sizes); k++) {
        size_t size = sizes[k];
        char *in = RANDOM_ARRAY(char, size), *out = ARRAY(char, size), *last = ARRAY(char, size);
        char *a = kiln_alloc(device, size + 3), *b = kiln_alloc(device, size);
        kiln_copy(stream, a + 3, in, size);
        kiln_copy(stream, b, a + 3, size);
        kiln_copy(stream, out, b, size);
        kiln_copy(stream, last, out, size); /* must see what the copy before it writes */
        kiln_free(device, a);
        kiln_free(device, b);
        fetch_arrays(__FILE__, __LINE__);
        EXPECT(memcmp(in, last, size) == 0);
    }
}

TEST(ordinary_sources_are_read_at_once) {
    int *data = zeros(stream, 3);
    kiln_launch(stream, LINE(1), nothing);
    for (int i = 0; i < 3; i++)
        kiln_copy(stream, data + i, &(int){10 + i}, sizeof i);
    EXPECT_EACH(i, 3, read_int(stream, data + i), 10 + i);
}

TEST(wrong_copies) {
    char *memory = kiln_alloc(device, 100), local[200] = {0};
    EXPECT_STUCK(kiln_copy(stream, memory, local, 101), KILN_OUT_OF_RANGE,
                 "101 bytes at offset 0, overruns the 100");
    EXPECT_STUCK(kiln_copy(stream, local, memory + 60, 41), KILN_OUT_OF_RANGE,
                 "source, 41 bytes at offset 60");
    EXPECT_STUCK(kiln_copy(stream, memory + 100, local, 1), KILN_OUT_OF_RANGE, "offset 100");
    if (!is_on("cuda")) /* where another block may end right before */
        EXPECT_STUCK(kiln_copy(stream, memory - 8, local, 16), KILN_OUT_OF_RANGE, "offset -8");
    EXPECT_STUCK(kiln_copy(stream, memory + 1, local, SIZE_MAX), KILN_OUT_OF_RANGE, "18446744073709551615");
    EXPECT_STUCK(kiln_copy(stream, NULL, local, 4), KILN_INVALID_ARGUMENT, "destination of 4 bytes is NULL");
    EXPECT_STUCK(kiln_copy(stream, memory + 9, memory, 10), KILN_INVALID_ARGUMENT, "overlaps");
    EXPECT_STUCK(kiln_copy_2d(stream, memory, 4, local, 8, 8, 2), KILN_INVALID_ARGUMENT, "pitch of 4");
    EXPECT_STUCK(kiln_copy_2d(stream, memory, 10, local, 1, 1, 11), KILN_OUT_OF_RANGE, "101 bytes");
    EXPECT_STUCK(kiln_copy_2d(stream, memory, SIZE_MAX / 2, local, 8, 8, 4), KILN_OUT_OF_RANGE, "overflows");
    EXPECT_STUCK(kiln_copy_3d(stream, memory, 4, 7, local, 4, 8, 4, 2, 2), KILN_INVALID_ARGUMENT,
                 "slice pitch of 7");
    EXPECT_STUCK(kiln_copy_2d(stream, memory + 11, 10, memory, 10, 2, 5), KILN_INVALID_ARGUMENT, "overlaps");
    EXPECT_OK(kiln_copy(stream, NULL, NULL, 0));
    EXPECT_OK(kiln_copy(stream, memory + 10, memory, 10));
}

struct layout {
    size_t offset, pitch, slice_pitch;
};

enum { BOX_BYTES = 40000 };

static void copy_box_by_hand(char *to, struct layout a, const char *from, struct layout b,
                             const size_t box[3]) {
    for (size_t z = 0; z < box[2]; z++)
        for (size_t y = 0; y < box[1]; y++)
            memcpy(to + a.offset + z * a.slice_pitch + y * a.pitch,
                   from + b.offset + z * b.slice_pitch + y * b.pitch, box[0]);
}

/* Each side is on a device or, for NULL, in ordinary memory. */
static void expect_box_copied(kiln_stream *to_side, kiln_stream *from_side) {
    const size_t box[3] = {1 + random_bits() % 37, 1 + random_bits() % 13, 1 + random_bits() % 3};
    struct layout layouts[2];
    for (size_t i = 0; i < 2; i++) {
        size_t pitch = box[0] + random_bits() % 2 * (random_bits() % 50);
        layouts[i] = (struct layout){random_bits() % 200, pitch, pitch * box[1] + random_bits() % 2 * 19};
    }
    char *source = RANDOM_ARRAY(char, BOX_BYTES), *got = ARRAY(char, BOX_BYTES),
         *expected = ARRAY(char, BOX_BYTES);
    char *to = to_side ? kiln_alloc(kiln_stream_device(to_side), BOX_BYTES) : got;
    char *from = from_side ? kiln_alloc(kiln_stream_device(from_side), BOX_BYTES) : source;
    if (to_side)
        EXPECT_OK(kiln_copy(to_side, to, got, BOX_BYTES) || kiln_stream_wait(to_side));
    if (from_side)
        EXPECT_OK(kiln_copy(from_side, from, source, BOX_BYTES) || kiln_stream_wait(from_side));
    kiln_copy_3d(stream, to + layouts[0].offset, layouts[0].pitch, layouts[0].slice_pitch,
                 from + layouts[1].offset, layouts[1].pitch, layouts[1].slice_pitch, box[0], box[1], box[2]);
    EXPECT_OK(kiln_stream_wait(stream));
    if (to_side)
        EXPECT_OK(kiln_copy(to_side, got, to, BOX_BYTES) || kiln_stream_wait(to_side));
    copy_box_by_hand(expected, layouts[0], source, layouts[1], box);
    EXPECT(memcmp(got, expected, BOX_BYTES) == 0);
}

TEST(strided_copies) {
    for (int i = 0; i < 40; i++)
        expect_box_copied(i & 1 ? stream : NULL, i & 2 ? stream : NULL);
}

TEST(one_column_to_another) {
    int(*grid)[10] = (int(*)[10])RANDOM_ARRAY(int, 200), (*on_device)[10] = ON_DEVICE(grid);
    kiln_copy_2d(stream, &on_device[0][9], sizeof *grid, &on_device[0][1], sizeof *grid, sizeof(int), 20);
    fetch_arrays(__FILE__, __LINE__);
    EXPECT_EACH(y, 20, grid[y][9], grid[y][1]);
}

TEST(a_column_that_ends_with_its_allocation) {
    int *grid = RANDOM_ARRAY(int, 200), *column = ARRAY(int, 20);
    int *on_device = zeros(stream, 200), *packed = zeros(stream, 20);
    kiln_copy_2d(stream, on_device + 9, 40, grid + 9, 40, 4, 20);
    kiln_copy_2d(stream, packed, 4, on_device + 9, 40, 4, 20);
    kiln_copy(stream, column, packed, 80);
    kiln_copy_2d(stream, grid, 40, on_device + 9, 40, 4, 20);
    EXPECT_OK(kiln_stream_wait(stream));
    EXPECT_EACH(y, 20, column[y], grid[y * 10 + 9]);
    EXPECT_EACH(y, 20, column[y], grid[y * 10]);
}

/* The peers are a second opening of this device, the host, and $OTHER_DEVICE if that is set. */
TEST(copies_between_devices) {
    kiln_device_info info = kiln_device_get_info(device);
    const char *names[] = {info.id, "host", getenv("OTHER_DEVICE")};
    for (size_t i = 0; i < COUNT(names) && names[i]; i++) {
        kiln_device *other = kiln_device_open(names[i]);
        kiln_stream *theirs = kiln_stream_create(other);
        EXPECT(theirs);
        for (int round = 0; round < 2; round++) {
            expect_box_copied(theirs, stream);
            expect_box_copied(stream, theirs);
            expect_box_copied(theirs, theirs);
            expect_box_copied(NULL, theirs);
        }
        EXPECT_STUCK(kiln_copy(stream, zeros(stream, 2), zeros(theirs, 1), 8), KILN_OUT_OF_RANGE, "4-byte");
        kiln_device_close(other);
    }
}

/* Between two platforms this takes several steps through a buffer on the host. */
TEST(a_large_copy_between_devices) {
    enum { ITEMS = 5 << 20, STEP = 1 << 20 };
    kiln_device *other = kiln_device_open(getenv("OTHER_DEVICE"));
    kiln_stream *theirs = kiln_stream_create(other);
    int *from = zeros(stream, ITEMS), *to = kiln_alloc(other, ITEMS * sizeof *to);
    for (int i = STEP - 1; i < ITEMS; i += STEP)
        kiln_copy(stream, from + i, &i, sizeof i);
    EXPECT_OK(kiln_copy(stream, to, from, ITEMS * sizeof *to));
    EXPECT_EACH(i, ITEMS / STEP, read_int(theirs, to + (i + 1) * STEP - 1), (i + 1) * STEP - 1);
    kiln_free(device, from);
    kiln_device_close(other);
}

TEST(fills) {
    static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 130}, counts[] = {1, 7, 70001};
    for (size_t s = 0; s < COUNT(sizes); s++) {
        for (size_t c = 0; c < COUNT(counts); c++) {
            size_t size = sizes[s], count = size > 8 ? counts[c] % 1000 : counts[c], shift = c == 1;
            char *pattern = RANDOM_ARRAY(char, size), *data = ARRAY(char, size *count + shift);
            kiln_fill(stream, ON_DEVICE(data) + shift, pattern, size, count);
            fetch_arrays(__FILE__, __LINE__);
            for (size_t i = 0; i < count; i++)
                EXPECT(memcmp(data + shift + i * size, pattern, size) == 0);
        }
    }
    int *data = zeros(stream, 4);
    EXPECT_STUCK(kiln_fill(stream, data, "abcd", 4, 5), KILN_OUT_OF_RANGE, "20 bytes");
    EXPECT_STUCK(kiln_fill(stream, data, "abcd", 4, SIZE_MAX / 2), KILN_OUT_OF_RANGE, "overflows");
    EXPECT_STUCK(kiln_fill(stream, data, "", 0, 1), KILN_INVALID_ARGUMENT, "needs a pattern");
}
