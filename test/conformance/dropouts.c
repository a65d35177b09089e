/* A work-item that returns takes no part in later barriers and group operations. */
// RUN: %compile -O2 && %run-everywhere
// RUN: %compile -O0 -g && %run-again
#include "harness.h"

#include <assert.h>

enum { GROUP = 70, GROUPS = 3, N = GROUP * GROUPS };
#define RANGE KILN_RANGE(.global = {N}, .local = {GROUP})

static int *zeros(void) {
    return memset(ARRAY(int, N), 0, N * sizeof(int));
}

KILN_KERNEL void reverse(int *out, int n) {
    KILN_SHARED int block[GROUP];
    int t = kiln_local_id(0), i = kiln_global_id(0), count = n - (i - t) < GROUP ? n - (i - t) : GROUP;
    if (i >= n)
        return;
    block[t] = i + 1;
    kiln_barrier();
    out[i] = block[count - 1 - t];
}

TEST(the_items_beyond_the_data_return) {
    enum { USED = GROUP + 41 };
    int *out = zeros();
    LAUNCH(RANGE, reverse, ON_DEVICE(out), USED);
    EXPECT_EACH(i, N, out[i], i < GROUP ? GROUP - i : i < USED ? USED - (i - GROUP) : 0);
}

/* False for an item that has no more to do. */
static bool add_upper_half(int *sums, int t, int left) {
    if (t >= (left + 1) / 2)
        return false;
    kiln_barrier();
    if (t < left / 2)
        sums[t] += sums[t + (left + 1) / 2];
    return true;
}

/* The last to leave is the last of its group, and only those who stay know when the loop ends. */
KILN_KERNEL void shrinking_sum(int *out) {
    KILN_SHARED int sums[GROUP];
    int t = GROUP - 1 - kiln_local_id(0);
    sums[t] = kiln_global_id(0);
    for (int left = GROUP; left > 1; left = (left + 1) / 2)
        if (!add_upper_half(sums, t, left))
            return;
    out[kiln_group_id(0)] = sums[0];
}

TEST(items_return_in_each_turn_of_a_loop) {
    int *out = zeros();
    LAUNCH(RANGE, shrinking_sum, ON_DEVICE(out));
    EXPECT_EACH(g, GROUPS, out[g], GROUP * (GROUP - 1) / 2 + g * GROUP * GROUP);
}

struct limits {
    int turns[2];
};

/* The count looks like an argument that the whole group shares. */
KILN_KERNEL void count_company(int *out, struct limits limits, int which) {
    KILN_SHARED int present;
    int t = kiln_local_id(0), seen = 0;
    limits.turns[t % 2] += t % 2 * 2;
    if (t == 0)
        present = 0;
    for (int turn = 0; turn < limits.turns[which]; turn++) {
        kiln_barrier();
        kiln_atomic_add(&present, 1);
        kiln_barrier();
        out[kiln_global_id(0)] = seen += present;
    }
}

TEST(items_change_their_own_copy_of_an_argument) {
    int *out = zeros();
    LAUNCH(RANGE, count_company, ON_DEVICE(out), (struct limits){{0, 1}}, 1);
    EXPECT_EACH(i, N, out[i], i % 2 ? 3 * GROUP + 3 * GROUP / 2 : GROUP);
}

KILN_KERNEL void draw_tickets(int *out, int *next) {
    KILN_SHARED int count;
    if (kiln_local_id(0) == 0)
        count = 0;
    kiln_barrier();
    if (kiln_atomic_add(next + kiln_group_id(0), 1) >= 5)
        return;
    kiln_atomic_add(&count, 1);
    kiln_barrier();
    kiln_atomic_add(out + kiln_group_id(0), count);
}

TEST(an_atomic_decides_who_returns) {
    int *out = zeros(), *next = zeros();
    LAUNCH(RANGE, draw_tickets, ON_DEVICE(out), ON_DEVICE(next));
    EXPECT_EACH(g, GROUPS, out[g], 25);
}

struct folds {
    long sum;
    double least;
    int before, greatest, from_last, all;
};

static bool stays(int i) {
    return i % GROUP == GROUP - 2 || (i % GROUP > 33 + i / GROUP && i % 3 == 1);
}

KILN_KERNEL void fold_those_left(struct folds *out) {
    int i = kiln_global_id(0);
    if (!stays(i))
        return;
    out[i].sum = kiln_group_reduce_add((long)i << 32);
    out[i].least = kiln_group_reduce_min(i + 0.5);
    out[i].before = kiln_group_scan_exclusive_add(i);
    out[i].greatest = kiln_group_scan_inclusive_max(-i);
    out[i].from_last = kiln_group_broadcast(i, GROUP - 2);
    if (i % 2)
        return;
    out[i].all = kiln_group_all(i % 2 == 0);
}

TEST(group_operations_leave_out_those_who_returned) {
    struct folds *out = memset(ARRAY(struct folds, N), 0, N * sizeof *out);
    LAUNCH(RANGE, fold_those_left, ON_DEVICE(out));
    for (int start = 0; start < N; start += GROUP) {
        int total = 0, first = -1;
        for (int i = start; i < start + GROUP; i++) {
            if (!stays(i))
                continue;
            first = first < 0 ? i : first;
            EXPECT_EQ(out[i].before, total);
            EXPECT_EQ(out[i].greatest, -first);
            EXPECT_EQ(out[i].least, first + 0.5);
            EXPECT_EQ(out[i].from_last, start + GROUP - 2);
            EXPECT_EQ(out[i].all, i % 2 == 0);
            total += i;
        }
        EXPECT_EACH(t, GROUP, out[start + t].sum, stays(start + t) ? (long)total << 32 : 0);
    }
}

KILN_KERNEL void return_or_fail(int *out, int failing) {
    int i = kiln_global_id(0);
    for (int turn = 0; turn < 3; turn++) {
        if (i % 4 == turn)
            return;
        assert(turn < 2 || i != failing);
        kiln_barrier();
        out[i]++;
    }
}

TEST(returns_beside_an_assertion) {
    int *out = zeros();
    LAUNCH(RANGE, return_or_fail, ON_DEVICE(out), -1);
    EXPECT_EACH(i, N, out[i], i % 4);
    kiln_launch(stream, RANGE, return_or_fail, ON_DEVICE(out), 75);
    EXPECT(kiln_stream_wait(stream) != KILN_OK && strstr(kiln_last_error(), "work-item (75, 0, 0)"));
}
