// RUN: %kilncc --targets=host -O2 -w --check-kernels %s -o %t
// RUN: %on-host %t correct | FileCheck %s --check-prefix=CORRECT
// RUN: %on-host %t returns_early | FileCheck %s --check-prefix=EARLY
// RUN: %on-host not %t races_after_returns 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: %on-host not %t two_barriers 2>&1 | FileCheck %s --check-prefix=TWO
// RUN: %on-host not %t reads_too_soon 2>&1 | FileCheck %s --check-prefix=SOON
// RUN: %on-host not %t writes_too_soon 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: %on-host not %t overlapping_copies 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: %on-host not %t half_atomic 2>&1 | FileCheck %s --check-prefix=ATOMIC
// RUN: %on-host not %t fails_assertion 2>&1 | FileCheck %s --check-prefix=ASSERT
#include <assert.h>
#include <kiln/kiln.h>
#include <string.h>

// Items may share a word if they keep to their own bytes, and a byte if they only read it or use atomics.
// CORRECT: 43 42 41 40 39 38 37 36 43 42 41 40 39 38 37 36
KILN_KERNEL void correct(int *out) {
    KILN_SHARED char bytes[8];
    KILN_SHARED int count;
    int i = (int)kiln_local_id(0);
    bytes[i] = (char)i;
    if (i == 0)
        count = 0;
    kiln_barrier();
    kiln_atomic_add(&count, 1);
    kiln_barrier();
    out[kiln_global_id(0)] = bytes[7 - i] + count + kiln_group_reduce_add(i);
}

// EARLY: 0 7 13 18 22 25 27 28 0 4 7 9 10
KILN_KERNEL void returns_early(int *out) {
    if (kiln_global_id(0) >= 13)
        return;
    int total = 0;
    for (size_t turn = 0; turn < kiln_local_id(0); turn++)
        total += kiln_group_reduce_add(1);
    out[kiln_global_id(0)] = total;
}

// LATE: error: race on shared memory
// LATE-NEXT: note: work-item (6, 0, 0) writes it
KILN_KERNEL void races_after_returns(int *out) {
    KILN_SHARED int last;
    if (kiln_local_id(0) < 6)
        return;
    kiln_barrier();
    last = (int)kiln_local_id(0);
    kiln_barrier();
    out[kiln_global_id(0)] = last;
}

// TWO: check-kernels.c:[[@LINE+5]]:9: error: only some work-items of a group reach this barrier
// TWO: check-kernels.c:[[@LINE+6]]:9: note: work-item (3, 0, 0) waits at this other barrier
KILN_KERNEL void two_barriers(int *out) {
    if (kiln_local_id(0) < 3) {
        out[kiln_global_id(0)] = 1;
        kiln_barrier();
    } else {
        kiln_barrier();
        out[kiln_global_id(0)] = 2;
    }
}

// ASSERT-NOT: barrier
// ASSERT: check-kernels.c:[[@LINE+2]]: {{.*}} failed in work-item (5, 0, 0)
KILN_KERNEL void fails_assertion(int *out) {
    assert(kiln_global_id(0) != 5);
    kiln_barrier();
    out[kiln_global_id(0)] = 1;
}

// SOON: error: race on shared memory
// SOON-NEXT: check-kernels.c:[[@LINE+5]]:{{[0-9]+}}: note: work-item (0, 0, 0) reads it
// SOON-NEXT: check-kernels.c:[[@LINE+3]]:{{[0-9]+}}: note: work-item (1, 0, 0) writes it
KILN_KERNEL void reads_too_soon(int *out) {
    KILN_SHARED int tile[8];
    tile[kiln_local_id(0)] = 1;
    out[kiln_global_id(0)] = tile[kiln_local_id(0) ^ 1];
}

// The barrier at the end of the loop is missing.
// LOOP: check-kernels.c:[[@LINE+7]]:{{[0-9]+}}: note: work-item (0, 0, 0) reads it
// LOOP-NEXT: check-kernels.c:[[@LINE+4]]:{{[0-9]+}}: note: work-item (1, 0, 0) writes it
KILN_KERNEL void writes_too_soon(int *out) {
    int *tile = kiln_dynamic_shared();
    for (int turn = 0; turn < 2; turn++) {
        tile[kiln_local_id(0)] = turn;
        kiln_barrier();
        out[kiln_global_id(0)] += tile[(kiln_local_id(0) + 1) % 8];
    }
}

// COPY: check-kernels.c:[[@LINE+4]]:{{[0-9]+}}: note: work-item (0, 0, 0) writes it
// COPY-NEXT: check-kernels.c:[[@LINE+3]]:{{[0-9]+}}: note: work-item (1, 0, 0) writes it
KILN_KERNEL void overlapping_copies(int *out) {
    KILN_SHARED char bytes[40];
    memcpy(bytes + 4 * kiln_local_id(0), out, 5);
    kiln_barrier();
    out[kiln_global_id(0)] = (unsigned char)bytes[kiln_local_id(0)];
}

// ATOMIC: check-kernels.c:[[@LINE+4]]:{{[0-9]+}}: note: work-item (0, 0, 0) writes it atomically
// ATOMIC-NEXT: check-kernels.c:[[@LINE+5]]:{{[0-9]+}}: note: work-item (7, 0, 0) reads it
KILN_KERNEL void half_atomic(int *out) {
    KILN_SHARED int count;
    kiln_atomic_add(&count, 1);
    if (kiln_local_id(0) == 7)
        out[kiln_group_id(0)] = count;
}

#define KERNELS(X) BARRIER_KERNELS(X) RACE_KERNELS(X)
#define BARRIER_KERNELS(X) \
    X(correct) X(returns_early) X(races_after_returns) X(two_barriers) X(fails_assertion)
#define RACE_KERNELS(X) X(reads_too_soon) X(writes_too_soon) X(overlapping_copies) X(half_atomic)
#include "Inputs/run_named.h"
