/* Each group sorts its own keys in shared memory with a bitonic network. */
#define GROUP 256

extern "C" __global__ void __launch_bounds__(256)
    bitonic_sort(int *__restrict__ out, const int *__restrict__ in) {
    __shared__ int keys[GROUP];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int t = threadIdx.x;

    keys[t] = in[i];
    __syncthreads();
    for (int run = 2; run <= GROUP; run *= 2) {
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int partner = t ^ distance;
            if (partner > t) {
                int low = keys[t], high = keys[partner];
                if ((low > high) == ((t & run) == 0)) {
                    keys[t] = high;
                    keys[partner] = low;
                }
            }
            __syncthreads();
        }
    }
    out[i] = keys[t];
}
