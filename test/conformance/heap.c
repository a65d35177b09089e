/* malloc and free from every work-item at once. Some drivers inline each call, so there are few; test/language has
 * the rest of the family. */
// RUN: %compile -O2 && %run-everywhere
#include "heap.h"

static unsigned next_random(unsigned *state) {
    return (*state = *state * 1664525 + 1013904223) >> 8;
}

static unsigned random_size(unsigned *state) {
    unsigned kind = next_random(state) % 16;
    return 8 + next_random(state) % (kind == 0 ? 40000 : kind < 4 ? 3000 : 150);
}

/* Each block is swapped for one that some other work-item made, perhaps in another launch. */
KILN_KERNEL void trade(unsigned **slots, unsigned count, unsigned seed, int *lines) {
    unsigned state = seed + 7919 * kiln_global_id(0);
    int *line = &lines[kiln_global_id(0)];
    *line = 0;
    for (int turn = 0; turn < 8; turn++) {
        unsigned size = random_size(&state), *block = malloc(size);
        CHECK(block && (uintptr_t)block % 16 == 0);
        mark(block, size);
        block = __atomic_exchange_n(&slots[next_random(&state) % count], block, __ATOMIC_ACQ_REL);
        if (block && turn % 4 == 0) {
            size = random_size(&state);
            unsigned *moved = realloc(block, size);
            CHECK(moved && is_marked(moved, size));
            mark(block = moved, size);
        }
        CHECK(!block || is_marked(block, -1));
        free(block);
    }
}

TEST(two_streams_trade_blocks) {
    set_heap(64 * MB);
    unsigned **slots = memset(ARRAY(unsigned *, ITEMS), 0, ITEMS * sizeof *slots),
             **shared = ON_DEVICE(slots);
    int *lines = ARRAY(int, 2 * ITEMS), *results = ON_DEVICE(lines);
    kiln_stream *other = kiln_stream_create(device);
    EXPECT_OK(kiln_stream_wait(stream));
    kiln_launch(stream, KILN_RANGE(.global = {ITEMS}, .local = {40}), trade, shared, ITEMS, 1, results);
    kiln_launch(other, KILN_RANGE(.global = {ITEMS}, .local = {40}), trade, shared, ITEMS, 2,
                results + ITEMS);
    EXPECT_OK(kiln_stream_wait(other));
    kiln_stream_destroy(other);
    LAUNCH(KILN_RANGE(.global = {ITEMS}), release, (void **)shared);
    EXPECT_EACH(i, 2 * ITEMS, lines[i], 0);
    expect_empty_heap(64 * MB);
}

/* All of the heap is handed out, each byte once, although more ask at the same time. */
TEST(exhaustion) {
    static const size_t sizes[] = {256, 8 * KB, 32 * KB};
    set_heap(256 * KB);
    for (size_t s = 0; s < COUNT(sizes); s++) {
        size_t room = 256 * KB / sizes[s], count = room + 100, given = 0;
        char **blocks = ARRAY(char *, count);
        LAUNCH(KILN_RANGE(.global = {count}), allocate, (void **)ON_DEVICE(blocks), sizes[s]);
        for (size_t i = 0; i < count; i++) {
            given += blocks[i] != NULL;
            for (size_t k = 0; blocks[i] && k < i; k++)
                EXPECT(!blocks[k] || (size_t)labs(blocks[i] - blocks[k]) >= sizes[s]);
        }
        LAUNCH(KILN_RANGE(.global = {count}), release, (void **)ON_DEVICE(blocks));
        EXPECT(given <= room && given >= room * 3 / 4);
    }
    expect_empty_heap(256 * KB);
}

enum misuse { ONCE, TWICE, OWN_TWICE, LOCAL, RESIZE };

KILN_KERNEL void misuse(char *pointer, enum misuse how) {
    char local[8] = "";
    if (how == OWN_TWICE)
        pointer = malloc(24);
    if (how == TWICE || how == OWN_TWICE)
        free(pointer);
    free(how == RESIZE ? realloc(pointer, 100) : how == LOCAL ? local : pointer);
}

static void expect_failure(size_t items, char *pointer, enum misuse how, const char *message) {
    kiln_launch(stream, KILN_RANGE(.global = {items}), misuse, pointer, how);
    EXPECT_EQ(kiln_stream_wait(stream), KILN_DEVICE_ERROR);
    if (!strstr(kiln_last_error(), message) || !strstr(kiln_last_error(), "heap.c:"))
        FAIL("%s", kiln_last_error());
}

TEST(bad_frees_fail_and_change_nothing) {
    set_heap(64 * MB);
    expect_failure(1, ON_DEVICE(ARRAY(char, 1)), ONCE, "free was given a foreign pointer");
    expect_failure(1, NULL, LOCAL, "free was given a foreign pointer");
    expect_failure(1, NULL, OWN_TWICE, "double free");
    static const size_t sizes[] = {48, 48 * KB};
    for (size_t s = 0; s < COUNT(sizes); s++) {
        char **blocks = ARRAY(char *, 3), last;
        LAUNCH(KILN_RANGE(.global = {3}), allocate, (void **)ON_DEVICE(blocks), sizes[s]);
        expect_failure(1, blocks[0] + sizes[s] / 3, ONCE, "free was given a pointer into the middle");
        expect_failure(1, blocks[0] + 1, RESIZE, "realloc was given a pointer into the middle");
        expect_failure(1, blocks[0], TWICE, "double free");
        expect_failure(1, blocks[0], RESIZE, "realloc was given a block that is already free");
        expect_failure(ITEMS, blocks[1], ONCE, "199 work-items failed");

        EXPECT_EQ(kiln_device_set_limits(device, MB, 0), KILN_INVALID_ARGUMENT);
        EXPECT_EQ(kiln_free(device, blocks[2]), KILN_INVALID_ARGUMENT);
        kiln_copy(stream, &last, blocks[2] + sizes[s] - 1, 1);
        LAUNCH(KILN_RANGE(.global = {1}), misuse, blocks[2], ONCE);
        EXPECT_EQ(last, 2);
    }
    expect_empty_heap(64 * MB);
}

TEST(two_streams_free_the_same_blocks) {
    enum { BLOCKS = 20000 };
    set_heap(64 * MB);
    void **blocks = ON_DEVICE(ARRAY(void *, BLOCKS));
    LAUNCH(KILN_RANGE(.global = {BLOCKS}), allocate, blocks, 16);
    kiln_stream *other = kiln_stream_create(device);
    kiln_launch(stream, KILN_RANGE(.global = {BLOCKS}), release, blocks);
    kiln_launch(other, KILN_RANGE(.global = {BLOCKS}), release, blocks);
    int failures = (kiln_stream_wait(other) != KILN_OK) + (kiln_stream_wait(stream) != KILN_OK);
    kiln_stream_destroy(other);
    EXPECT(failures && strstr(kiln_last_error(), "double free"));
    expect_empty_heap(64 * MB);
}
