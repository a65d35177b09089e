/* The cheapest way down a strip of costs, a row at a time. A step goes to one of three neighbours. */
#define STRIP 128

extern "C" __global__ void cheapest_path(int *__restrict__ totals, const int *__restrict__ costs, int width,
                                         int height) {
    __shared__ int above[STRIP];
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int t = threadIdx.x;
    int left = t > 0 ? t - 1 : t;
    int right = t < STRIP - 1 ? t + 1 : t;

    int total = costs[x];
    for (int y = 1; y < height; y++) {
        above[t] = total;
        __syncthreads();
        total = above[left] < total ? above[left] : total;
        total = above[right] < total ? above[right] : total;
        total += costs[y * width + x];
        __syncthreads();
    }
    totals[x] = total;
}
