/* The first step of a prefix sum: each group scans its own values, and writes their total. */
#define GROUP 256

extern "C" __global__ void __launch_bounds__(256)
    scan(int *__restrict__ sums, int *__restrict__ totals, const int *__restrict__ x, int n) {
    __shared__ int warp_totals[GROUP / 32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int sum = i < n ? x[i] : 0;
    for (int distance = 1; distance < 32; distance *= 2) {
        int below = __shfl_up_sync(~0u, sum, distance);
        sum += lane >= distance ? below : 0;
    }
    if (lane == 31)
        warp_totals[warp] = sum;
    __syncthreads();
    for (int other = 0; other < warp; other++)
        sum += warp_totals[other];
    if (i < n)
        sums[i] = sum;
    if (threadIdx.x == GROUP - 1)
        totals[blockIdx.x] = sum;
}
