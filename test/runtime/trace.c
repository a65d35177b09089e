/* KILN_TRACE gives a timeline of valid JSON, also when the program neither waits nor closes its device. */
// RUN: %build-kernels
// RUN: gcc %includes %s %link-kernels %link-runtime -o %t
// RUN: %on-host KILN_TRACE=%t.json %t && %python %S/Inputs/read_trace.py %t.json | FileCheck %s
// RUN: %on-each-opencl KILN_TRACE=%t.json %t && %python %S/Inputs/read_trace.py %t.json | FileCheck %s
// RUN: %if cuda %{ %on-cuda KILN_TRACE=%t.json %t && %python %S/Inputs/read_trace.py %t.json | FileCheck %s %}
// RUN: %if vulkan %{ %on-vulkan KILN_TRACE=%t.json %t && %python %S/Inputs/read_trace.py %t.json | FileCheck %s %}
// CHECK:      1 copy: copy to device {'bytes': 400}
// CHECK-NEXT: 1 kernel: add {'groups': [4, 1, 1], 'local': [32, 1, 1], 'shared_bytes': 0}
// CHECK-NEXT: 1 copy: copy to host {'bytes': 400}
// CHECK-NEXT: 2 copy: fill {'bytes': 8}
// RUN: not %on-host KILN_TRACE=/no/folder/t.json %t 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: cannot write '/no/folder/t.json' (from KILN_TRACE)
#include "Inputs/kernels.h"

#include <kiln/runtime.h>
#include <stdio.h>

int main(void) {
    static int numbers[100];
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *first = kiln_stream_create(device), *second = kiln_stream_create(device);
    int *data = kiln_alloc(device, sizeof numbers);
    kiln_copy(first, data, numbers, sizeof numbers);
    kiln_launch(first, KILN_RANGE(.global = {100}, .local = {32}), add, data, 1, 100);
    kiln_copy(first, numbers, data, sizeof numbers);
    if (kiln_stream_wait(first) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    return kiln_fill(second, data, "ab", 2, 4);
}
