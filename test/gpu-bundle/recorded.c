// What bundle.test records: a run with a file and compiling, one that must fail, and three that it cannot take.
// RUN: %kilncc --targets=cuda,vulkan %s -lkiln-compiler -o %t && echo 6 > %t.txt
// RUN: %on-each %t %t.txt | grep 37
// RUN: %on-cuda not %t missing.txt
// RUN: %on-cuda %t < %t.txt
// RUN: %on-cuda KILN_SIM_ARCH=75 %t %t.txt
// RUN: %on-vulkan KILN_VULKAN_TRAITS=0 %t %t.txt
#include <kiln/compiler.h>
#include <kiln/kiln.h>
#include <stdio.h>

KILN_KERNEL void square(int *out, int x) {
    *out = x * x;
}

/* It races on purpose, and some of its items never reach the barrier. */
KILN_KERNEL void vote(int *out) {
    KILN_SHARED int any;
    if (kiln_local_id(0) >= 48)
        return;
    any = *out > 0;
    kiln_barrier();
    if (kiln_local_id(0) == 0)
        *out *= any;
}

int main(int argc, char **argv) {
    FILE *input = argc > 1 ? fopen(argv[1], "r") : stdin;
    int x;
    if (!input || fscanf(input, "%d", &x) != 1)
        return fputs("no input\n", stderr), 1;
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int *out = kiln_alloc(device, sizeof x);
    kiln_launch(stream, KILN_RANGE(.global = {1}), square, out, x);
    kiln_launch(stream, KILN_RANGE(.global = {64}, .local = {64}), vote, out);
    kiln_module *module =
        kiln_compile(device, "#include <kiln/kernel.h>\nKILN_KERNEL void next(int *x) { ++*x; }", NULL);
    kiln_launch_args(stream, KILN_RANGE(.global = {1}), kiln_module_kernel(module, "next"),
                     &(kiln_arg){&out, sizeof out}, 1);
    kiln_copy(stream, &x, out, sizeof x);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    printf("%d\n", x);
    kiln_device_close(device);
}
