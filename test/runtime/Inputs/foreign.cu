struct line {
    char slope;
    long offsets[2];
};

extern "C" __global__ void swap_pairs(short bias, line given, long *out) {
    extern __shared__ long values[];
    values[threadIdx.x] = bias + given.slope * (long)threadIdx.x + given.offsets[1];
    __syncthreads();
    out[threadIdx.x] = values[threadIdx.x ^ 1];
}
