/* Private arrays, and copies and fills within and between all kinds of memory. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %compile -O0 -g && %run-again
#include "same_as_host.h"

#include <stdalign.h>

static void fill(unsigned char *bytes, size_t size, uint64_t seed) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = seed + 7 * i;
}

SAME_AS_HOST(private_copies_of_any_length) {
    unsigned char x[40], y[40];
    fill(x, sizeof x, a);
    memset(y, (int)b, sizeof y);
    memcpy(y + a % 8, x + b % 8, a % 33);
    memset(x + b % 5, (int)(a >> 8), b % 19);
    memmove(x + a % 11, x + b % 11, (a ^ b) % 30);
    memmove(y + 1, y, 24);
    memmove(y + 8, y + 11, 17);
    return fold_bytes(fold_bytes(0, x, sizeof x), y, sizeof y);
}

/* The optimiser turns each of these loops into a call. */
SAME_AS_HOST(loops_that_copy_and_fill) {
    uint32_t words[12], copy[12] = {0};
    for (unsigned i = 0; i < 12; i++)
        words[i] = a * (i + 1);
    for (unsigned i = 0; i < b % 12; i++)
        copy[i] = words[i];
    for (unsigned i = 0; i < a % 12; i++)
        words[i] = words[i + 1];
    for (unsigned i = b % 11; i > 0; i--)
        copy[i] = copy[i - 1];
    for (unsigned i = a % 13; i < 12; i++)
        words[i] = 0;
    return fold_bytes(fold_bytes(0, words, sizeof words), copy, sizeof copy);
}

SAME_AS_HOST(one_array_read_at_several_widths) {
    union {
        uint64_t wide[3];
        uint32_t words[6];
        uint16_t halves[12];
        uint8_t bytes[24];
        float reals[6];
    } u = {{a, b, a ^ b}};
    u.bytes[a % 24] = 0x11;
    u.halves[b % 12] += 0x2233;
    u.reals[(a >> 8) % 6] = b & 0xffff;
    uint32_t unaligned;
    memcpy(&unaligned, u.bytes + b % 21, sizeof unaligned);
    memcpy(u.bytes + a % 17, &b, sizeof b);
    return fold(fold(u.wide[a % 3], u.words[b % 6]), unaligned);
}

SAME_AS_HOST(sort_in_a_private_array) {
    struct item {
        uint8_t key;
        double weight;
    } items[8];
    for (int i = 0; i < 8; i++) {
        struct item item = {a >> 8 * i, (uint8_t)(b >> 8 * i)};
        int place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
    uint64_t result = 0;
    for (const struct item *item = items; item != items + 8; item++)
        result = fold(result, item->key + 256 * (int)item->weight);
    return result;
}

SAME_AS_HOST(arrays_with_short_lives) {
    uint64_t result = 0;
    for (unsigned turn = 0; turn <= a % 3; turn++) {
        if (b >> turn & 1) {
            int counts[3][4] = {[1][2] = 5};
            counts[a % 3][b % 4] += turn + 1;
            result = fold_bytes(result, counts, sizeof counts);
        } else {
            volatile short kept[5] = {1, 2};
            kept[a % 5] = (short)b;
            result = fold(result, kept[b % 5]);
        }
    }
    return result;
}

SAME_AS_HOST(over_aligned_private_array) {
    alignas(64) unsigned char bytes[5];
    unsigned char *volatile address = bytes;
    fill(address, sizeof bytes, a);
    return fold(bytes[b % 5], (uintptr_t)address % 64);
}

enum { GROUP = 20, N = 3 * GROUP, ROW = 37 };

/* Each row goes from global to shared to private memory and back, and is changed at each stop. */
static void relay(unsigned char *out, const unsigned char *in, unsigned char *middle, unsigned i) {
    static const unsigned char table[ROW] = "the quick brown fox jumps over a dog";
    unsigned char private[ROW];
    memcpy(middle, in, ROW);
    memset(middle + i % 7, (int)i, i % 6);
    memmove(middle + i % 4, middle + i % 3, i % 31);
    memcpy(private, middle, ROW);
    memcpy(private + 30, table + i % 30, i % 8);
    memmove(out, private, ROW);
    memmove(out + i % 3, out + i % 5, i % 29);
    memset(out + 33, 0, i % 5);
    memmove(out + 20, i % 2 ? middle : out + 18, i % 9);
}

KILN_KERNEL void relay_rows(unsigned char (*out)[ROW], unsigned char (*in)[ROW]) {
    KILN_SHARED unsigned char middle[GROUP][ROW];
    unsigned i = kiln_global_id(0);
    relay(out[i], in[i], middle[kiln_local_id(0)], i);
}

TEST(copies_between_spaces) {
    unsigned char(*out)[ROW] = make_array(N * ROW), (*in)[ROW] = make_random_array(N * ROW);
    LAUNCH(KILN_RANGE(.global = {N}, .local = {GROUP}), relay_rows, ON_DEVICE(out), ON_DEVICE(in));
    for (int i = 0; i < N; i++) {
        unsigned char expected[ROW], middle[ROW];
        relay(expected, in[i], middle, i);
        EXPECT_EACH(k, ROW, out[i][k], expected[k]);
    }
}

struct pixel {
    unsigned char red, green, blue;
};
struct __attribute__((packed)) sample {
    char tag;
    uint64_t wide;
    uint16_t half;
};
struct particle {
    uint32_t position[3], id;
    uint64_t history[9];
};

/* Fields that a work-item does not write must keep their values, though their neighbours change. */
KILN_KERNEL void update_records(struct pixel *pixels, struct sample *samples, struct particle *to,
                                const struct particle *from, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;
    pixels[i].red = pixels[i].blue;
    if (i % 3)
        pixels[i].blue = 0;
    samples[i].wide += samples[i].half;
    to[i] = from[n - 1 - i];
    to[i].position[i % 3]++;
}

TEST(arrays_of_structs) {
    enum { RECORDS = 67 };
    struct pixel *pixels = RANDOM_ARRAY(struct pixel, RECORDS), old_pixels[RECORDS];
    struct sample *samples = RANDOM_ARRAY(struct sample, RECORDS), old_samples[RECORDS];
    struct particle *to = ARRAY(struct particle, RECORDS), *from = RANDOM_ARRAY(struct particle, RECORDS);
    memcpy(old_pixels, pixels, sizeof old_pixels);
    memcpy(old_samples, samples, sizeof old_samples);
    LAUNCH(KILN_RANGE(.global = {RECORDS}), update_records, ON_DEVICE(pixels), ON_DEVICE(samples),
           ON_DEVICE(to), ON_DEVICE(from), RECORDS);
    for (int i = 0; i < RECORDS; i++) {
        old_pixels[i] =
            (struct pixel){old_pixels[i].blue, old_pixels[i].green, i % 3 ? 0 : old_pixels[i].blue};
        old_samples[i].wide += old_samples[i].half;
        from[RECORDS - 1 - i].position[i % 3]++;
    }
    EXPECT(memcmp(pixels, old_pixels, sizeof old_pixels) == 0);
    EXPECT(memcmp(samples, old_samples, sizeof old_samples) == 0);
    EXPECT_EACH(i, RECORDS, memcmp(&to[i], &from[RECORDS - 1 - i], sizeof *to) == 0, true);
}

/* A wide load or store would be faster, and would fault on a GPU when the pointers are offset. */
KILN_KERNEL void reverse_fours(uint32_t *restrict out, const uint32_t *restrict in,
                               const unsigned char *restrict bytes) {
    size_t i = 4 * kiln_global_id(0);
    uint32_t word;
    memcpy(&word, bytes + i, sizeof word);
    out[i] = in[i + 3] + word;
    out[i + 1] = in[i + 2];
    out[i + 2] = in[i + 1];
    out[i + 3] = in[i];
}

TEST(pointers_with_the_least_alignment) {
    uint32_t *out = ARRAY(uint32_t, 257) + 1, *in = RANDOM_ARRAY(uint32_t, 259) + 3;
    unsigned char *bytes = (unsigned char *)memset(ARRAY(unsigned char, 257), 1, 257) + 1;
    LAUNCH(KILN_RANGE(.global = {64}), reverse_fours, ON_DEVICE(out), ON_DEVICE(in), ON_DEVICE(bytes));
    EXPECT_EACH(i, 256, out[i], in[i ^ 3] + (i % 4 ? 0 : 0x01010101));
}
