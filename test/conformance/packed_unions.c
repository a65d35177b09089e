// A packed union's type in the IR may look like a struct, and its pointers may lie anywhere.
// Each is a program of its own, since one union that is recognised gives the whole program an address map.
// RUN: %compile -O2 -DODD_SIZE && %run-everywhere
// RUN: %compile -O2 -DRENAMED && %run-again
// RUN: %compile -O0 -DODD_PLACE && %run-again
#include "conformance/harness.h"

#define PACKED __attribute__((packed))

#if defined ODD_SIZE
union PACKED value {
    int *link;
    short small;
    char text[9];
};
#elif defined RENAMED
struct PACKED alike {
    int *link;
    char text[3];
} alike;
union PACKED value {
    int *link;
    short small;
    char text[11];
};
#else
union value {
    struct PACKED {
        char kind;
        int *link;
    };
    struct PACKED {
        char same_kind;
        short small;
    };
    long words[2];
};
#endif

static int pool[1 << 16], cell, other;
static union value table[3][2];

KILN_KERNEL void read_values(long *out, union value given) {
    out[0] = table[1][0].small, out[1] = *table[2][1].link, out[2] = *given.link;
}

TEST(members_keep_their_values) {
    long *out = ARRAY(long, 3);
    cell = 8, other = 9;
    table[1][0].link = pool + COUNT(pool) / 2, table[1][0].small = 5;
    table[2][1].link = &cell;
    LAUNCH(KILN_RANGE(.global = {1}), read_values, ON_DEVICE(out), (union value){.link = &other});
    EXPECT(out[0] == 5 && out[1] == 8 && out[2] == 9);
}
