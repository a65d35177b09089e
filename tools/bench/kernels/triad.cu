/* The STREAM triad: bound by memory. */
extern "C" __global__ void triad(float *__restrict__ a, const float *__restrict__ b,
                                 const float *__restrict__ c, float scalar, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        a[i] = b[i] + scalar * c[i];
}
