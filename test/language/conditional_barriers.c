/* Dozens of barriers under conditions that the compiler cannot show to be the same for a whole group. */
// RUN: %kilncc -O2 -Rpass=kiln -Rpass-missed=kiln %s -o %t 2>&1 | FileCheck %s
// CHECK-DAG: kernel 'run_stages' is vectorised
// CHECK-DAG: kernel 'run_stages_and_listen' is not vectorised: it has many barriers under conditions
// RUN: %on-each-platform %t
#include "conformance/harness.h"

#include <stdatomic.h>

enum { GROUP = 37, GROUPS = 4, N = GROUP * GROUPS, STAGES = 16, TURNS = 3 };

#define FOUR(X, k) X(k) X(k + 1) X(k + 2) X(k + 3)
#define EACH_STAGE(X) FOUR(X, 0) FOUR(X, 4) FOUR(X, 8) FOUR(X, 12)

/* Every item has a copy of its group's choices. Odd items go another way round than even ones, with a barrier
 * that none meets, so that they stop at different joins. Some return half-way. */
#define STAGE(k)                                        \
    if (choices[i] >> ((k) + turn) & 1) {               \
        tile[side][t] = value;                          \
        kiln_barrier();                                 \
        value += tile[side][t & ~1] * ((k) + 2) + turn; \
        side ^= 1;                                      \
    }                                                   \
    if (t % 2 != (k) % 2) {                             \
        if (choices[i] >> 31)                           \
            kiln_barrier();                             \
        value ^= kept[value % 4];                       \
    }                                                   \
    kept[(value >> 8) % 4] += value;                    \
    if (turn == 1 && t == 2 * (k) + 1)                  \
        return;

static void stages(unsigned *out, const unsigned *choices, int turns, atomic_int *ticket) {
    KILN_SHARED unsigned tile[2][GROUP];
    size_t i = kiln_global_id(0), t = kiln_local_id(0);
    unsigned value = i, kept[4] = {1, 2, 3, 4}, side = 0;
    for (int turn = 0; turn < turns; turn++) {
        EACH_STAGE(STAGE)
        out[i] = value + (ticket && atomic_load(ticket));
    }
}

KILN_KERNEL void run_stages(unsigned *out, const unsigned *choices, int turns) {
    stages(out, choices, turns, NULL);
}

/* A loop that reads an atomic value might be waiting for another work-item. */
KILN_KERNEL void run_stages_and_listen(unsigned *out, const unsigned *choices, int turns, atomic_int *zero) {
    stages(out, choices, turns, zero);
}

static void expect_group(const unsigned *out, unsigned first, unsigned choice) {
    unsigned value[GROUP], kept[GROUP][4], wanted[GROUP];
    bool gone[GROUP] = {0};
    for (unsigned t = 0; t < GROUP; t++) {
        value[t] = first + t;
        memcpy(kept[t], (unsigned[]){1, 2, 3, 4}, sizeof kept[t]);
    }
    for (unsigned step = 0; step < TURNS * STAGES; step++) {
        unsigned k = step % STAGES, turn = step / STAGES, tile[GROUP];
        memcpy(tile, value, sizeof tile);
        for (unsigned t = 0; t < GROUP; t++) {
            if (choice >> (k + turn) & 1)
                value[t] += tile[t & ~1] * (k + 2) + turn;
            if (t % 2 != k % 2)
                value[t] ^= kept[t][value[t] % 4];
            kept[t][(value[t] >> 8) % 4] += value[t];
            gone[t] |= turn == 1 && t == 2 * k + 1;
            if (k == STAGES - 1 && !gone[t])
                wanted[t] = value[t];
        }
    }
    EXPECT_EACH(t, GROUP, out[first + t], wanted[t]);
}

static const unsigned chosen[GROUPS] = {0, 0x7fffffff, 0x2c9277b5, 0x00002001};

static void expect_groups(const unsigned *out) {
    for (unsigned group = 0; group < GROUPS; group++)
        expect_group(out, group * GROUP, chosen[group]);
}

TEST(each_group_meets_the_barriers_that_it_chose) {
    unsigned *choices = ARRAY(unsigned, N), *out = ARRAY(unsigned, N);
    for (size_t i = 0; i < N; i++)
        choices[i] = chosen[i / GROUP];
    kiln_range range = KILN_RANGE(.global = {N}, .local = {GROUP});
    LAUNCH(range, run_stages, ON_DEVICE(out), ON_DEVICE(choices), TURNS);
    expect_groups(out);
    if (strcmp(kiln_device_get_info(device).platform, "host") !=
        0) /* only there is the second built otherwise */
        return;
    atomic_int *zero = memset(ARRAY(atomic_int, 1), 0, sizeof *zero);
    out = ARRAY(unsigned, N);
    LAUNCH(range, run_stages_and_listen, ON_DEVICE(out), ON_DEVICE(choices), TURNS, ON_DEVICE(zero));
    expect_groups(out);
}
