/* A dot product: each group adds up its products in a shared-memory tree and writes one partial sum. */
#define GROUP 256

extern "C" __global__ void __launch_bounds__(256)
    dot_product(float *__restrict__ sums, const float *__restrict__ x, const float *__restrict__ y, int n) {
    __shared__ float partial[GROUP];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int t = threadIdx.x;

    partial[t] = i < n ? x[i] * y[i] : 0.0f;
    __syncthreads();
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (t < stride)
            partial[t] += partial[t + stride];
        __syncthreads();
    }
    if (t == 0)
        sums[blockIdx.x] = partial[0];
}
