// Kernels translate addresses only in a program that shares a union of pointers and other members.
// DEFINE: %{lower} = %kilncc -O2 --targets=cuda %s -o %t
// RUN: env KILN_DUMP=1 %{lower} 2>&1 | not grep kiln_shift
// RUN: env KILN_DUMP=1 %{lower} -DMIXED 2>&1 | FileCheck %s
// REQUIRES: front-end
#include <kiln/kiln.h>
#include <pthread.h>
#include <signal.h>

union mixed {
    int *link;
    short small;
};

static struct {
    pthread_mutex_t lock;
    struct sigaction action;
    union {
        long whole;
        double real;
    } numbers;
#ifdef MIXED
    union mixed mixed;
#endif
} state;
static int cell;
static const union mixed constant = {&cell};

// CHECK-LABEL: after kiln-lower-host-addresses
// CHECK-LABEL: define {{.*}} @follow(
// CHECK: [[IMAGE:%.*]] = load ptr, ptr %from
// CHECK-NEXT: [[BITS:%.*]] = ptrtoint ptr [[IMAGE]]
// CHECK-NEXT: [[SHIFT:%.*]] = call i64 @kiln_shift(ptr @address_map, i32 0, i64 [[BITS]])
// CHECK-NEXT: [[POINTER:%.*]] = getelementptr i8, ptr [[IMAGE]], i64 [[SHIFT]]
// CHECK-NEXT: store i32 1, ptr [[POINTER]]
KILN_KERNEL void follow(union mixed *from) {
    *from->link = 1;
}

// CHECK-LABEL: define {{.*}} @copy(
// CHECK-NOT: kiln_shift
// CHECK: ret void
KILN_KERNEL void copy(int **to, int **from) {
    *to = *from;
}

// CHECK-LABEL: define {{.*}} @keep(
// CHECK: call i64 @kiln_shift(ptr @address_map, i32 1,
KILN_KERNEL void keep(const void **to) {
    *to = state.numbers.whole ? &constant : NULL;
}

int main(void) {
    return pthread_mutex_lock(&state.lock);
}
