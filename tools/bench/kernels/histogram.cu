/* A histogram of bytes: each group counts in shared memory, then adds its counts to the global ones. */
#define BINS 256
#define PER_ITEM 16

extern "C" __global__ void __launch_bounds__(256)
    histogram(unsigned *__restrict__ counts, const unsigned char *__restrict__ bytes, int n) {
    __shared__ unsigned own[BINS];
    int t = threadIdx.x;
    int first = blockIdx.x * BINS * PER_ITEM + t;

    own[t] = 0;
    __syncthreads();
    for (int k = 0; k < PER_ITEM; k++)
        if (first + k * BINS < n)
            atomicAdd(&own[bytes[first + k * BINS]], 1);
    __syncthreads();
    atomicAdd(&counts[t], own[t]);
}
