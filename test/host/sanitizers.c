// All targets are built, since the sanitizers' calls must not reach the GPUs.
// RUN: %kilncc -g -O1 -fsanitize=address,undefined %s -o %t
// RUN: %on-host %t correct 2>&1 | FileCheck %s --check-prefix=CORRECT --implicit-check-not=error
// RUN: %on-host not %t past_global 2>&1 | FileCheck %s --check-prefix=GLOBAL
// RUN: %on-host not %t past_shared 2>&1 | FileCheck %s --check-prefix=SHARED
// RUN: %on-host not %t before_shared 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: %on-host not %t past_dynamic 2>&1 | FileCheck %s --check-prefix=DYNAMIC
// RUN: %on-host not %t past_private 2>&1 | FileCheck %s --check-prefix=PRIVATE
// RUN: %on-host %t overflows 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: %kilncc --targets=host -g -O0 -fsanitize=address,undefined %s -o %t
// RUN: %on-host %t correct 2>&1 | FileCheck %s --check-prefix=CORRECT --implicit-check-not=error
// RUN: %on-host not %t past_shared 2>&1 | FileCheck %s --check-prefix=SHARED
// Without AddressSanitizer the kernels are vectorised.
// RUN: %kilncc --targets=host -O2 -fsanitize=undefined %s -o %t
// RUN: %on-host %t overflows 2>&1 | FileCheck %s --check-prefix=OVERFLOW
#include <kiln/kiln.h>
#include <limits.h>

static int twice(int x) {
    return 2 * x;
}

static int negated(int x) {
    return -x;
}

/* Not const, and the checks on it must not count as writes. */
static int last[] = {7, 7};

// CORRECT: 14 -6 10 -4 6 -2 2 0 14 -6 10 -4 6 -2 2 0
KILN_KERNEL void correct(int *out) {
    KILN_SHARED int tile[8];
    int (*const operations[])(int) = {twice, negated};
    int own[3] = {0}, *kept = own + kiln_local_id(0) % 3, *dynamic = kiln_dynamic_shared();
    *kept = last[kiln_local_id(0) % 2] - (int)kiln_local_id(0);
    tile[kiln_local_id(0)] = dynamic[kiln_local_id(0)] = (int)kiln_local_id(0);
    kiln_barrier();
    out[kiln_global_id(0)] = operations[kiln_local_id(0) % 2](tile[dynamic[*kept]]);
}

// GLOBAL: AddressSanitizer: heap-buffer-overflow
// GLOBAL: #0 {{.*}} in past_global {{.*}}sanitizers.c:[[@LINE+2]]
KILN_KERNEL void past_global(int *out) {
    out[kiln_global_id(0) + 1] = 1;
}

static void put(int *array, size_t index) {
    array[index] = 1;
}

// SHARED: AddressSanitizer: use-after-poison
// SHARED: #0 {{.*}} in put {{.*}}sanitizers.c:[[@LINE-4]]
// SHARED: #1 {{.*}} in past_shared {{.*}}sanitizers.c:[[@LINE+3]]
KILN_KERNEL void past_shared(int *out) {
    KILN_SHARED int first[7], second[8];
    put(first, kiln_local_id(0));
    put(second, kiln_local_id(0));
    kiln_barrier();
    out[kiln_global_id(0)] = first[out[0]] + second[out[1]];
}

// BEFORE: #0 {{.*}} in before_shared {{.*}}sanitizers.c:[[@LINE+5]]
KILN_KERNEL void before_shared(int *out) {
    KILN_SHARED int tile[8];
    put(tile, kiln_local_id(0));
    kiln_barrier();
    out[kiln_global_id(0)] = *(tile + kiln_local_id(0) - 1);
}

// DYNAMIC: #0 {{.*}} in past_dynamic {{.*}}sanitizers.c:[[@LINE+2]]
KILN_KERNEL void past_dynamic(int *out) {
    out[kiln_global_id(0)] = ((int *)kiln_dynamic_shared())[kiln_local_id(0) + 1];
}

// PRIVATE: AddressSanitizer: stack-buffer-overflow
// PRIVATE: #1 {{.*}} in past_private {{.*}}sanitizers.c:[[@LINE+4]]
KILN_KERNEL void past_private(int *out) {
    int own[7] = {0};
    kiln_barrier();
    put(own, kiln_local_id(0));
    out[kiln_global_id(0)] = own[out[0]];
}

// OVERFLOW: sanitizers.c:[[@LINE+2]]:{{[0-9]+}}: runtime error: signed integer overflow: 2147483640 + {{[0-9]+}}
KILN_KERNEL void overflows(int *out) {
    out[kiln_global_id(0)] = INT_MAX - 7 + (int)kiln_global_id(0);
}

#define KERNELS(X) \
    X(correct) X(past_global) X(past_shared) X(before_shared) X(past_dynamic) X(past_private) X(overflows)
#include "Inputs/run_named.h"
