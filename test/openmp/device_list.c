// A GPU with two platforms is one device, and lavapipe is none unless it is asked for.
// REQUIRES: cuda, vulkan
// RUN: %kilncc -fopenmp --targets=cuda,vulkan,host %s -o %t
// DEFINE: %{with-cuda} = KILN_DEVICE= KILN_OPENCL_LIBRARY=/no/libOpenCL.so LD_LIBRARY_PATH=%build/test/cuda-sim %t
// RUN: %on-vulkan %{with-cuda} | FileCheck %s --check-prefix=TWO
// RUN: %on-card serial=0 env %{with-cuda} | FileCheck %s --check-prefix=TWO
// RUN: %on-card serial=7 env %{with-cuda} | FileCheck %s --check-prefix=THREE
// TWO: {{^}}cuda host{{$}}
// THREE: {{^}}cuda host vulkan{{$}}
#include <kiln/kernel.h>
#include <omp.h>
#include <stdio.h>

int main(void) {
    for (int i = 0; i < omp_get_num_devices(); i++) {
        int target = 0;
#pragma omp target device(i) map(from : target)
        target = kiln_target();
        printf("%s%s", i ? " " : "",
               target == KILN_TARGET_CUDA     ? "cuda"
               : target == KILN_TARGET_VULKAN ? "vulkan"
                                              : "host");
    }
    puts("");
}
