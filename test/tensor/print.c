// RUN: %kilncc %s -lkiln-tensor -o %t
// RUN: %on-host %t | FileCheck %s --strict-whitespace --match-full-lines
// A plan is a C file that builds for every target.
// RUN: %on-host %t plan > %t.plan.c && FileCheck %s --check-prefix=PLAN < %t.plan.c
// RUN: %if ptxas %{ %kilncc --emit=ptx %t.plan.c -o - | FileCheck %s --check-prefix=PTX %}
#include <kiln/tensor.h>

int main(int argc, char **argv) {
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    kiln_scope *scope = kiln_scope_create(stream);
    if (argc > 1 && *argv[1]) {
        // PLAN: /* 2 launches and 1 temporary on host:0
        // PLAN: * tensor_0 combines the elements of each chunk
        // PLAN: * reads p{{[0-9]+}}: float32 (30, 40)
        // PLAN-NEXT: * writes p{{[0-9]+}}: temporary float32 (1, 1)
        // PLAN: * tensor_1 assigns
        // PLAN: KILN_KERNEL {{.*}}void tensor_0(
        // A reshape of what is contiguous underneath divides nothing.
        // PLAN-NOT: {{[/%]}}
        // PLAN: [[SHARED:v[0-9]+]] = __builtin_expf
        // PLAN-NEXT: = [[SHARED]] * [[SHARED]];
        // PTX: .entry tensor_0
        // PTX: .entry tensor_1
        kiln_tensor *e = kiln_reshape(kiln_exp(kiln_tensor_create(scope, KILN_F32, KILN_SHAPE(30, 40))),
                                      KILN_SHAPE(8, -1));
        return kiln_explain(stdout, kiln_reduce_sum(kiln_mul(e, e), KILN_ALL_AXES)) ||
               kiln_device_stats(device).compilations > 0;
    }

    //      CHECK:int8 (2, 2, 2)
    // CHECK-NEXT:{{\[\[\[}}  1  -2]
    // CHECK-NEXT:  [  3 100]]
    // CHECK-EMPTY:
    // CHECK-NEXT: {{\[\[}}  5   6]
    // CHECK-NEXT:  [  7   8]]]
    kiln_tensor_print(stdout, kiln_tensor_from_host(scope, KILN_I8, KILN_SHAPE(2, 2, 2),
                                                    (int8_t[]){1, -2, 3, 100, 5, 6, 7, 8}));
    // CHECK-NEXT:float16 (4,)
    // CHECK-NEXT:[     1.5     -inf      nan 5.96e-08]
    kiln_tensor_print(stdout, kiln_tensor_from_host(scope, KILN_F16, KILN_SHAPE(4),
                                                    (uint16_t[]){0x3e00, 0xfc00, 0xfe00, 1}));
    // CHECK-NEXT:bool ()
    // CHECK-NEXT:true
    kiln_tensor_print(stdout, kiln_tensor_from_host(scope, KILN_BOOL, KILN_SHAPE(), "\1"));
    // CHECK-NEXT:float64 (0, 3)
    // CHECK-NEXT:[]
    kiln_tensor_print(stdout, kiln_tensor_create(scope, KILN_F64, KILN_SHAPE(0, 3)));
    // CHECK-NEXT:int64 (2, 5000000000)
    // CHECK-NEXT:{{\[\[}}         0          1          2 ... 4999999997 4999999998 4999999999]
    // CHECK-NEXT: [5000000000 5000000001 5000000002 ... 9999999997 9999999998 9999999999]]
    kiln_tensor_print(stdout,
                      kiln_reshape(kiln_arange(scope, KILN_I64, 0, 10000000000, 1), KILN_SHAPE(2, -1)));
    return kiln_stream_wait(stream);
}
