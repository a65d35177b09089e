// Code that no kernel can run raises nothing, at any level.
// RUN: %kilncc -Werror -O0 -g %s -o %t && %on-host %t | FileCheck %s --check-prefix=HOST
// RUN: %kilncc -Werror -O2 -c %s -o %t.o && %kilncc %t.o -o %t
// RUN: %on-host %t | FileCheck %s --check-prefix=HOST
// RUN: %if cuda %{ %on-cuda %t | FileCheck %s --check-prefix=GPU %}
// HOST: 7 1
// GPU: 7 0
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

static int traced(int value, int verbose) {
    if (verbose)
        fclose(fopen("trace", "w"));
    return value;
}

static int on_host(void) {
    return kiln_target() == KILN_TARGET_HOST;
}

KILN_KERNEL void run(int *out) {
    out[0] = traced(7, 0);
    out[1] = 0;
    if (on_host())
        out[1] = getenv("KILN_DEVICE") != NULL;
}

int main(void) {
    int result[2] = {0};
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int *out = kiln_alloc(device, sizeof result);
    kiln_launch(stream, KILN_RANGE(.global = {1}), run, out);
    kiln_copy(stream, result, out, sizeof result);
    if (kiln_stream_wait(stream) != KILN_OK)
        return puts(kiln_last_error()), 1;
    printf("%d %d\n", result[0], result[1]);
}
