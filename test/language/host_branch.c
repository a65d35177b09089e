// A branch for the host may hold what only a CPU can run, and shares the program's own variables.
// RUN: %kilncc -O2 %s %S/Inputs/host_totals.c -o %t
// RUN: %on-each-platform %t
// RUN: %kilncc -O0 -g -fPIC -shared %s %S/Inputs/host_totals.c -o %t.so && %kilncc %t.so -o %t.shared
// RUN: %on-host %t.shared
// RUN: %kilncc -O1 --check-kernels --targets=host %s %S/Inputs/host_totals.c -o %t.checked && %on-host %t.checked
// RUN: %clang -O2 -fpass-plugin=%plugin -I%S/.. -include %S/Inputs/host_totals.c %s %build/lib/libkiln.a -lm -o %t.alone
// RUN: %on-host %t.alone
//
// A bundle is no part of the program that has the variables.
// RUN: not %kilncc --emit=bundle %s %S/Inputs/host_totals.c -o %t.kiln 2>&1 | FileCheck %s --check-prefix=BUNDLE
// BUNDLE: error: 'visits' is a host variable
#include "conformance/harness.h"

extern long grand_total;
void add_to_totals(int value);
int own_visits(void);

static int visits;
static double scale;

static int steps(int n);

static int ways(int n) {
    return n < 2 ? 1 : steps(n);
}

static int steps(int n) {
    return ways(n - 1) + ways(n - 2);
}

KILN_KERNEL void visit(int *out) {
    int i = (int)kiln_global_id(0);
    out[i] = -1;
    kiln_barrier();
    if (kiln_target() == KILN_TARGET_HOST) {
        kiln_atomic_add(&visits, 1);
        out[i] = (int)(scale * ways(i));
    }
    add_to_totals(i);
}

TEST(variables_and_recursion) {
    int *out = ARRAY(int, 21);
    visits = 100;
    scale = 2;
    LAUNCH(KILN_RANGE(.global = {21}, .local = {7}), visit, ON_DEVICE(out));
    bool on_host = strcmp(getenv("KILN_DEVICE"), "host") == 0;
    EXPECT_EACH(i, 21, out[i], on_host ? 2 * ways(i) : -1);
    EXPECT_EQ(visits, on_host ? 121 : 100);
    EXPECT_EQ(grand_total, on_host ? 1210 : 1000);
    EXPECT_EQ(own_visits(), on_host ? 42 : 0);
}
