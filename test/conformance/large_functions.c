/* Functions that are deep or long enough for SPIR-V to get another shape. docs/devices/spirv.md says why. */
// RUN: %compile -O2 && %run-everywhere
#include "same_as_host.h"

/* Each of the numbers from 100 to 219. */
#define TWO(each, n) each(n) each((n) + 1)
#define SIX(each, n) TWO(each, n) TWO(each, (n) + 2) TWO(each, (n) + 4)
#define TWELVE(each, n) SIX(each, n) SIX(each, (n) + 6)
#define DOZENS(each, n) TWELVE(each, n) TWELVE(each, (n) + 12)
#define MANY(each) DOZENS(each, 100) DOZENS(each, 124) DOZENS(each, 148) DOZENS(each, 172) DOZENS(each, 196)

/* llvmpipe ignores the conditions that are nested more than 80 deep. */
#define LEAVE_AT(n)            \
    cells[(b + (n)) % 4] += a; \
    if (a % 128 == (n) - 100)  \
        return cells[b % 4] + (n);

SAME_AS_HOST(many_early_exits) {
    volatile uint64_t cells[4] = {1, 2, 3, 4};
    MANY(LEAVE_AT)
    return cells[0];
}

#define CASE(n)                              \
    case (n) - 100:                          \
        cells[(n) % 4] += b / (a % (n) + 1); \
        break;

SAME_AS_HOST(many_cases_in_a_loop) {
    volatile uint64_t cells[4] = {1, 2, 3, 4};
    for (uint64_t turn = 0; turn <= b % 3; turn++)
        switch ((a >> turn) % 128) {
            MANY(CASE)
        default:
            cells[0] ^= a;
        }
    return fold(fold(cells[0], cells[1]), fold(cells[2], cells[3]));
}

/* A cycle that is merged in parts, with a loop that is too long to stay one. */
#define STIR(n) a = (a ^ a >> ((n) % 31 + 1)) * (2 * (n) + 1) + (b << (n) % 7) + (a >> 50) + (b >> (n) % 11);
static uint64_t inner(uint64_t a, uint64_t b, int depth);

__attribute__((noinline)) static uint64_t outer(uint64_t a, uint64_t b, int depth) {
    for (uint64_t turn = 0; turn <= b % 3; turn++) {
        MANY(STIR)
        if (depth && a % 2)
            b += inner(a, b, depth - 1) * 3;
    }
    return a;
}

__attribute__((noinline)) static uint64_t inner(uint64_t a, uint64_t b, int depth) {
    MANY(STIR)
    return a + outer(b, a, depth) * 5 + (depth ? inner(b, a, depth - 1) : 0);
}

SAME_AS_HOST(long_cycle) {
    return outer(a, b, 2);
}

/* Mesa would unroll these copies. */
struct large {
    uint64_t words[40000];
    char letters[3001];
};

static const short constants[999] = {5, [500] = 6, [998] = 7};

KILN_KERNEL void copy_large(struct large *both, int *sum, int at) {
    both[1] = both[0];
    memcpy(both[0].letters + 1, both[1].words, 2999);
    int total = 0;
    short own[999];
    memcpy(own, constants, sizeof own);
    own[at] = 100;
    for (int i = 0; i < 999; i++)
        total += own[i];
    *sum = total;
}

TEST(long_copies) {
    struct large *both = RANDOM_ARRAY(struct large, 2);
    int *sum = ARRAY(int, 1);
    static struct large first;
    first = both[0];
    LAUNCH(KILN_RANGE(.global = {1}), copy_large, ON_DEVICE(both), ON_DEVICE(sum), 3);
    EXPECT_EACH(i, 40000, both[1].words[i], first.words[i]);
    EXPECT_EACH(i, 3001, both[1].letters[i], first.letters[i]);
    EXPECT_EACH(i, 3001, both[0].letters[i], i % 3000 ? ((char *)first.words)[i - 1] : first.letters[i]);
    EXPECT_EQ(*sum, 118);
}
