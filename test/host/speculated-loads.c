// LLVM has every item do a load that the source leaves to one. That item must still get the value that it would have read.
// RUN: %kilncc --targets=host -O2 -w %s -o %t
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=baseline %t
#include "conformance/harness.h"

enum { MOST = 256 };

KILN_KERNEL void read_then_clear(int *data) {
    KILN_SHARED int all[MOST];
    int t = (int)kiln_local_id(0), first;
    all[t] = data[t];
    kiln_barrier();
    if (t == 0)
        first = all[0] * 3;
    all[t] = -1;
    kiln_barrier();
    data[t] = t == 0 ? first : all[t ^ 1];
}

KILN_GLOBAL int ticket;

KILN_KERNEL void take_ticket(int *data) {
    int t = (int)kiln_local_id(0), own = t == 0 ? ticket : 0;
    if (t == 0)
        ticket = data[0];
    kiln_barrier();
    if (t == 0)
        data[0] = own;
}

/* Here all items read it, and it still counts their barriers. */
KILN_KERNEL void count_turns(int *data) {
    KILN_SHARED int all[MOST + 1];
    int t = (int)kiln_local_id(0);
    if (t == 0)
        all[MOST] = data[0];
    kiln_barrier();
    int turns = all[MOST], sum = 0;
    all[t] = t;
    for (int turn = 0; turn < turns; turn++) {
        kiln_barrier();
        sum += all[t ^ 1];
        kiln_barrier();
        all[t] += turns;
    }
    data[t] = sum;
}

static int *sevens(void) {
    int *data = ARRAY(int, MOST);
    for (int i = 0; i < MOST; i++)
        data[i] = 7;
    return data;
}

TEST(value_outlives_a_barrier) {
    for (size_t size = MOST / 2; size <= MOST; size *= 2) {
        int *data = sevens();
        LAUNCH(KILN_RANGE(.global = {size}, .local = {size}), read_then_clear, ON_DEVICE(data));
        EXPECT_EACH(i, size, data[i], i ? -1 : 21);
        data = sevens();
        LAUNCH(KILN_RANGE(.global = {size}, .local = {size}), count_turns, ON_DEVICE(data));
        EXPECT_EACH(i, size, data[i], 7 * (i ^ 1) + 7 * 21);
    }
    int *data = sevens();
    LAUNCH(KILN_RANGE(.global = {MOST}, .local = {MOST}), take_ticket, ON_DEVICE(data));
    EXPECT_EQ(data[0], 0);
}
