/* A sparse matrix in compressed rows times a vector: each work-item has a row of its own length. */
__kernel void sparse_product(__global float *restrict y, __global const int *restrict starts,
                             __global const int *restrict columns, __global const float *restrict values,
                             __global const float *restrict x, int n) {
    int row = get_global_id(0);
    if (row >= n)
        return;

    float sum = 0.0f;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}
