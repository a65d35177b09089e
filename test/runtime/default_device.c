/* The default device is the best one that can run the program. */
// REQUIRES: cuda, opencl
// DEFINE: %{with-cuda} = env LD_LIBRARY_PATH=%build/test/cuda-sim
// RUN: %kilncc -O2 -c %s -o %t.o
// RUN: %kilncc %t.o -o %t && %kilncc --targets=host %t.o -o %t.host && %kilncc --targets=cuda,opencl %t.o -o %t.gpus
// RUN: %{with-cuda} %t cuda:0
// RUN: %{with-cuda} KILN_SIM_ARCH=50 %t host:0
// RUN: %{with-cuda} %t.host host:0
// RUN: %{with-cuda} KILN_SIM_ARCH=50 %t.gpus opencl:0
// A driver that is too old for the program's PTX:
// RUN: %{with-cuda} KILN_SIM_DRIVER=9000 %t host:0
// If no device can, the launch says why the best one cannot.
// RUN: not %{with-cuda} KILN_SIM_ARCH=50 KILN_OPENCL_LIBRARY=/no/libOpenCL.so %t.gpus cuda:0 | FileCheck %s
// CHECK: cuda:0 is sm_50, and cannot run PTX
// A software renderer is not even the last resort.
// RUN: %if rusticl %{ not %on-rusticl KILN_DEVICE= %t.gpus opencl:0 | FileCheck %s --check-prefix=SOFTWARE %}
// SOFTWARE: host:0 gave 0
#include <kiln/kiln.h>
#include <stdio.h>
#include <string.h>

KILN_KERNEL void answer(int *out) {
    *out = 42;
}

int main(int argc, char **argv) {
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int got = 0, *out = kiln_alloc(device, sizeof *out);
    kiln_launch(stream, KILN_RANGE(.global = {1}), answer, out);
    kiln_copy(stream, &got, out, sizeof got);
    if (kiln_stream_wait(stream) != KILN_OK)
        puts(kiln_last_error());
    kiln_device_info described;
    kiln_device_describe(NULL, &described);
    printf("%s gave %d\n", kiln_device_get_info(device).id, got);
    return argc != 2 || got != 42 || strcmp(kiln_device_get_info(device).id, argv[1]) != 0 ||
           strcmp(described.id, argv[1]) != 0;
}
