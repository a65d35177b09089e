// A traced call has only its own targets, and calls with many targets share their choice.
// RUN: %kilncc --emit=llvm %s -o - | FileCheck %s
// Host code that is too much for a device is left out, but for what is taken beside the launch.
// RUN: %kilncc -DPROGRAM --targets=host --arch=baseline -Rpass-missed=kiln %s -o %t 2>&1 | FileCheck %s --check-prefix=HEAVY
// RUN: %if host %{ %on-host %t | FileCheck %s --check-prefix=RUNS %}
#include <kiln/kiln.h>
#include <stdio.h>

typedef int unary(int);

#ifndef PROGRAM
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define EACH(X) TEN(X, 1) TEN(X, 2) TEN(X, 3) TEN(X, 4) TEN(X, 5) TEN(X, 6) TEN(X, 7)
#define DEFINE(n)                \
    static int times##n(int x) { \
        return x * n;            \
    }
#define NAME(n) times##n,
EACH(DEFINE)

// CHECK-LABEL: define {{.*}} @traced(
// CHECK-NOT: call
// CHECK: ret void
KILN_KERNEL void traced(int *out) {
    unary *f = *out ? times10 : times11;
    *out = f(*out);
}

// CHECK-COUNT-1: call {{.*}} @times79(
// CHECK-NOT: call {{.*}} @times79(
static unary *const table[] = {EACH(NAME)};
#define CALL(n) out[n] = table[out[n]](n);
KILN_KERNEL void shared(int *out) {
    EACH(CALL)
}
#else
static char huge[64 << 20];

// HEAVY: remark: kernels cannot call 'heavy'
static int heavy(int x) {
    return huge[x]++;
}

static int light(int x) {
    return x + 1;
}

unary *elsewhere = heavy;

KILN_KERNEL void call(unary *f) {
    printf("%d\n", f(1));
}

// RUNS: 2
// RUNS-NEXT: leads to no function
int main(void) {
    kiln_stream *stream = kiln_stream_create(kiln_device_open(NULL));
    kiln_launch(stream, KILN_RANGE(.global = {1}), call, light);
    kiln_launch(stream, KILN_RANGE(.global = {1}), call, elsewhere);
    if (kiln_stream_wait(stream) != KILN_OK)
        puts(kiln_last_error());
}
#endif
