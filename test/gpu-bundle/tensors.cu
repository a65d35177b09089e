// The cases of bench/programs/tensor_cases.h, written by hand. All take the same arguments.
enum { A, B, C, D, MEAN, DEVIATION, WEIGHTS, INPUT_COUNT };
struct Inputs {
    const float *at[INPUT_COUNT];
};
#define CASE(name) extern "C" __global__ void name(float *__restrict__ out, Inputs in, int n)
enum { GROUP = 256, WARP = 32 };

CASE(chain) {
    int i = blockIdx.x * GROUP + threadIdx.x;
    if (i < n * n)
        out[i] = (in.at[A][i] + in.at[B][i]) * in.at[C][i] - 2.5f * in.at[D][i];
}

CASE(normalise) {
    int x = blockIdx.x * GROUP + threadIdx.x, i = blockIdx.y * n + x;
    if (x < n)
        out[i] = (in.at[A][i] - in.at[MEAN][x]) / in.at[DEVIATION][x];
}

// A block of 32 x 8 threads does a tile of 32 x 32.
CASE(transposed) {
    __shared__ float tile[WARP][WARP + 1];
    int left = blockIdx.x * WARP, top = blockIdx.y * WARP, x = threadIdx.x;
    for (int y = threadIdx.y; y < WARP; y += GROUP / WARP)
        if (left + y < n && top + x < n)
            tile[y][x] = in.at[B][(left + y) * n + top + x];
    __syncthreads();
    for (int y = threadIdx.y; y < WARP; y += GROUP / WARP)
        if (top + y < n && left + x < n)
            out[(top + y) * n + left + x] = in.at[A][(top + y) * n + left + x] + tile[x][y];
}

CASE(convolution) {
    int x = blockIdx.x * GROUP + threadIdx.x, y = blockIdx.y;
    if (x >= n)
        return;
    float sum = 0;
    for (int i = -1; i <= 1; i++)
        for (int j = -1; j <= 1; j++)
            if (y + i >= 0 && y + i < n && x + j >= 0 && x + j < n)
                sum += in.at[A][(y + i) * n + x + j] * in.at[WEIGHTS][3 * i + j + 4];
    out[y * n + x] = fmaxf(sum, 0);
}

template <typename Combine> __device__ float across_block(float value, Combine combine) {
    __shared__ float of_warp[GROUP / WARP];
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(~0U, value, distance));
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < GROUP / WARP; warp++)
        value = combine(value, of_warp[warp]);
    return value;
}

CASE(softmax) {
    const float *row = in.at[A] + blockIdx.x * n;
    float greatest = -INFINITY, sum = 0;
    for (int x = threadIdx.x; x < n; x += GROUP)
        greatest = fmaxf(greatest, row[x]);
    greatest = across_block(greatest, [](float a, float b) { return fmaxf(a, b); });
    for (int x = threadIdx.x; x < n; x += GROUP)
        sum += expf(row[x] - greatest);
    sum = across_block(sum, [](float a, float b) { return a + b; });
    for (int x = threadIdx.x; x < n; x += GROUP)
        out[blockIdx.x * n + x] = expf(row[x] - greatest) / sum;
}

// Adds to *out, which is cleared first.
CASE(squares) {
    float sum = 0;
    for (int x = threadIdx.x; x < n; x += GROUP)
        sum += in.at[A][blockIdx.x * n + x] * in.at[A][blockIdx.x * n + x];
    sum = across_block(sum, [](float a, float b) { return a + b; });
    if (threadIdx.x == 0)
        atomicAdd(out, sum);
}
