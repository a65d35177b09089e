/* Prints the level whose code a launch really runs, which proves to run.py that the emulated CPU gets AVX-512
 * code. Each level calls its own variant of sinf, and this program replaces them. */
// REQUIRES: avx2
// RUN: %kilncc --targets=host -O2 %s -o %t
// RUN: env KILN_HOST_ISA=baseline %t | FileCheck %s --match-full-lines -DLEVEL=baseline
// RUN: env KILN_HOST_ISA=avx2 %t | FileCheck %s --match-full-lines -DLEVEL=avx2
// CHECK: [[LEVEL]]
#include <immintrin.h>
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>

enum { BASELINE, AVX2, AVX512, ITEMS = 256 };
static const char *const names[] = {[BASELINE] = "baseline", [AVX2] = "avx2", [AVX512] = "avx512"};

__attribute__((target("avx2"))) __m256 sinf_avx2(void) __asm__("_ZGVdN8v_sinf");
__attribute__((target("avx2"))) __m256 sinf_avx2(void) {
    return _mm256_set1_ps(AVX2);
}

__attribute__((target("avx512f"))) __m512 sinf_avx512(void) __asm__("_ZGVeN16v_sinf");
__attribute__((target("avx512f"))) __m512 sinf_avx512(void) {
    return _mm512_set1_ps(AVX512);
}

KILN_KERNEL void sines(float *values) {
    size_t i = kiln_global_id(0);
    values[i] = sinf(values[i]);
}

int main(void) {
    float values[ITEMS] = {0};
    kiln_device *device = kiln_device_open("host");
    kiln_stream *stream = kiln_stream_create(device);
    float *on_device = kiln_alloc(device, sizeof values);
    kiln_copy(stream, on_device, values, sizeof values);
    kiln_launch(stream, KILN_RANGE(.global = {ITEMS}, .local = {ITEMS}), sines, on_device);
    kiln_copy(stream, values, on_device, sizeof values);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    puts(names[(int)values[0]]);
    kiln_device_close(device);
}
