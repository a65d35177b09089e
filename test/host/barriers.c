// Barriers that not every work-item reaches. The language forbids them, but GPUs let these kernels pass.
// DEFINE: %{build} = %kilncc --targets=host -w %s -o %t
// RUN: %{build} -O2
// RUN: %on-host %t
// RUN: %on-host KILN_HOST_ISA=baseline %t
// RUN: %{build} -O0 -g
// RUN: %on-host %t
#include "conformance/harness.h"

enum { N = 45 };

static int *zeros(void) {
    return memset(ARRAY(int, N), 0, N * sizeof(int));
}

/* The items that have returned must not run again, and the others keep their values. */
KILN_KERNEL void leave_early(int *out) {
    KILN_SHARED int present;
    int i = (int)kiln_local_id(0), sum = 0;
    for (int turn = 0; turn <= i % 4; turn++) {
        if (i == 3)
            present = turn + 1;
        kiln_barrier();
        sum += present;
        kiln_barrier();
    }
    out[i] += sum;
}

TEST(items_that_return_before_a_barrier) {
    int *out = zeros();
    LAUNCH(KILN_RANGE(.global = {N}, .local = {N}), leave_early, ON_DEVICE(out));
    EXPECT_EACH(i, N, out[i], (i % 4 + 1) * (i % 4 + 2) / 2);
}

#define PASS_ON_IF(bit)                  \
    if (flags & (bit)) {                 \
        values[i] = value;               \
        kiln_barrier();                  \
        value = values[(i + 1) % count]; \
        kiln_barrier();                  \
    }

/* So many paths meet here that the compiler cuts the code once more, which must not hold up those who left. */
KILN_KERNEL void pass_on_by_flags(int *out, int count, int flags) {
    KILN_SHARED int values[N];
    int i = (int)kiln_local_id(0), value = i;
    if (i < count) {
        PASS_ON_IF(1) PASS_ON_IF(2) PASS_ON_IF(4) PASS_ON_IF(8) PASS_ON_IF(16)
    }
    out[i] += value;
}

TEST(items_that_skip_many_barriers) {
    for (int flags = 0; flags < 32; flags++) {
        int *out = zeros(), count = N - 7;
        LAUNCH(KILN_RANGE(.global = {N}, .local = {N}), pass_on_by_flags, ON_DEVICE(out), count, flags);
        EXPECT_EACH(i, N, out[i], i < count ? (i + __builtin_popcount(flags)) % count : i);
    }
}

#define LEAVE_OR_PASS_ON(bit) \
    if (i >= --count)         \
        goto leave;           \
    PASS_ON_IF(bit)

// Here too it is cut, beyond its 16 barriers, or each step would get a copy of all that follows.
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir
// RUN: %kilncc --targets=host -O2 -w --arch=baseline -save-temps %s -o k
// RUN: grep -F '@pass_on_among_fewer.baseline.17(' k.host.ll
KILN_KERNEL void pass_on_among_fewer(int *out, int count, int flags) {
    KILN_SHARED int values[N];
    int i = (int)kiln_local_id(0), value = i;
    LEAVE_OR_PASS_ON(1);
    LEAVE_OR_PASS_ON(2);
    LEAVE_OR_PASS_ON(4);
    LEAVE_OR_PASS_ON(8);
    LEAVE_OR_PASS_ON(16);
    LEAVE_OR_PASS_ON(32);
    LEAVE_OR_PASS_ON(64);
    LEAVE_OR_PASS_ON(128);
leave:
    out[i] += value;
}

TEST(items_that_leave_between_many_barriers) {
    for (int flags = 0; flags < 256; flags++) {
        int *out = zeros(), expected[N], before[N];
        for (int i = 0; i < N; i++)
            expected[i] = i;
        for (int bit = 1, count = N - 1; bit < 256; bit *= 2, count--) {
            memcpy(before, expected, sizeof before);
            for (int i = 0; flags & bit && i < count; i++)
                expected[i] = before[(i + 1) % count];
        }
        LAUNCH(KILN_RANGE(.global = {N}, .local = {N}), pass_on_among_fewer, ON_DEVICE(out), N, flags);
        EXPECT_EACH(i, N, out[i], expected[i]);
    }
}

KILN_KERNEL void skip_by_two_routes(int *out, int count, int turns) {
    int i = (int)kiln_local_id(0), turn = 0;
    kiln_barrier();
    if (i >= count)
        return;
    if (i % 2 == 0) {
        for (; turn < turns; turn++)
            kiln_barrier();
    }
    out[i] += 1 + turn;
}

TEST(items_that_return_and_items_that_skip_a_loop) {
    for (int count = N - 2; count <= N; count++) {
        int *out = zeros();
        LAUNCH(KILN_RANGE(.global = {N}, .local = {N}), skip_by_two_routes, ON_DEVICE(out), count, 3);
        EXPECT_EACH(i, N, out[i], i >= count ? 0 : i % 2 ? 1 : 4);
    }
}

/* One half of the group sends, and the other receives, each with barriers of its own. */
KILN_KERNEL void send_and_receive(int *out, int turns) {
    KILN_SHARED int mail[N];
    int i = (int)kiln_local_id(0), sum = 0;
    for (int turn = 1; turn <= turns; turn++) {
        if (i % 2) {
            mail[i] = i * turn;
            kiln_barrier();
            sum -= turn;
        } else {
            kiln_barrier();
            sum += i > 0 ? mail[i - 1] : 0;
        }
        kiln_barrier();
    }
    out[i] += sum;
}

TEST(items_that_wait_at_different_barriers) {
    int *out = zeros();
    LAUNCH(KILN_RANGE(.global = {N}, .local = {N}), send_and_receive, ON_DEVICE(out), 4);
    EXPECT_EACH(i, N, out[i], i % 2 ? -10 : i > 0 ? 10 * (i - 1) : 0);
}
