/* Words can be read out of arrays of bytes, as on x86, whichever memory the array is in. */
// RUN: %compile -O2 -fno-strict-aliasing && %run-everywhere
#include "harness.h"

struct label {
    char text[12];
};

KILN_GLOBAL char first_byte, counters[10];
KILN_CONSTANT char constant_text[9] = "abcdefgh";
static const char plain_text[9] = "ijklmnop";

KILN_KERNEL void read_words(uint64_t *out, char before, struct label label, int at) {
    KILN_SHARED char one, tile[14];
    volatile char flag = before;
    char own[11] = "qrstuvwxyz";
    own[at] = 'U';
    first_byte = one = flag;
    *(uint32_t *)(tile + at) = 0x01020304;
    kiln_barrier();
    out[0] = *(uint32_t *)(counters + at) += 7;
    out[1] = *(const uint32_t *)(constant_text + at);
    out[2] = *(const uint64_t *)(plain_text + at - 4);
    out[3] = *(uint16_t *)(tile + at + 2) + one;
    out[4] = *(uint32_t *)(own + at);
    out[5] = *(uint32_t *)(label.text + at);
    out[6] = *(volatile uint32_t *)(own + 1);
}

static uint64_t word(const char *text) {
    uint64_t bits = 0;
    memcpy(&bits, text, strlen(text));
    return bits;
}

TEST(words_in_bytes) {
    uint64_t *out = ARRAY(uint64_t, 7);
    LAUNCH(KILN_RANGE(.global = {1}, .local = {1}), read_words, ON_DEVICE(out), 1,
           (struct label){"ABCDEFGHIJK"}, 4);
    const uint64_t expected[] = {
        7, word("efgh"), word("ijklmnop"), 0x0103, word("Uvwx"), word("EFGH"), word("rstU")};
    EXPECT_EACH(i, 7, out[i], expected[i]);
}
