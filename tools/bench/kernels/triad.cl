/* The STREAM triad: bound by memory. */
__kernel void triad(__global float *restrict a, __global const float *restrict b,
                    __global const float *restrict c, float scalar, ulong n) {
    size_t i = get_global_id(0);
    if (i < n)
        a[i] = b[i] + scalar * c[i];
}
