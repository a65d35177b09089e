/* The STREAM triad: bound by memory. */
#include <kiln/kernel.h>

KILN_KERNEL void triad(float *restrict a, const float *restrict b, const float *restrict c, float scalar,
                       size_t n) {
    size_t i = kiln_global_id(0);
    if (i < n)
        a[i] = b[i] + scalar * c[i];
}
