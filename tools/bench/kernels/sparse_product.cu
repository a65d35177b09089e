/* A sparse matrix in compressed rows times a vector: each work-item has a row of its own length. */
extern "C" __global__ void sparse_product(float *__restrict__ y, const int *__restrict__ starts,
                                          const int *__restrict__ columns, const float *__restrict__ values,
                                          const float *__restrict__ x, int n) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= n)
        return;

    float sum = 0.0f;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}
