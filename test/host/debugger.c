// REQUIRES: gdb
// RUN: %kilncc --targets=host -g -O0 %s -o %t
// RUN: %on-host KILN_THREADS=1 gdb -nx -batch -ex 'break %s:%(line+18) if global_id[0] == 5' -ex run \
// RUN:   -ex 'print global_id' -ex 'print local_id' -ex 'print group_id' -ex 'print mine' -ex 'print *pointer' \
// RUN:   -ex 'print scale' -ex 'print tile' -ex next -ex 'print out[5]' -ex continue %t | FileCheck %s
#include <kiln/kiln.h>
#include <stdio.h>

struct scale {
    int factor, offset;
};

KILN_KERNEL void mirror(int *out, struct scale scale) {
    KILN_SHARED int tile[4];
    int mine[2] = {(int)kiln_global_id(0), 7};
    int *pointer = &mine[0];
    tile[kiln_local_id(0)] = mine[0] * scale.factor;
    kiln_barrier();
    // CHECK: Breakpoint 1, mirror (out=0x{{.*}}) at {{.*}}debugger.c:[[@LINE+2]]
    // The locals are this work-item's again, though the others have run since it set them.
    out[*pointer] = tile[3 - kiln_local_id(0)] + scale.offset;
}
// CHECK: $1 = {5, 0, 0}
// CHECK-NEXT: $2 = {1, 0, 0}
// CHECK-NEXT: $3 = {1, 0, 0}
// CHECK-NEXT: $4 = {5, 7}
// CHECK-NEXT: $5 = 5
// CHECK-NEXT: $6 = {factor = 10, offset = 3}
// CHECK-NEXT: $7 = {40, 50, 60, 70}
// CHECK: $8 = 63
// CHECK: exited normally

int main(void) {
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int *out = kiln_alloc(device, 8 * sizeof *out);
    kiln_launch(stream, KILN_RANGE(.global = {8}, .local = {4}), mirror, out, (struct scale){10, 3});
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    kiln_device_close(device);
}
