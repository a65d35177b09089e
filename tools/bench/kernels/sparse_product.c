/* A sparse matrix in compressed rows times a vector: each work-item has a row of its own length. */
#include <kiln/kernel.h>

KILN_KERNEL void sparse_product(float *restrict y, const int *restrict starts, const int *restrict columns,
                                const float *restrict values, const float *restrict x, int n) {
    int row = kiln_global_id(0);
    if (row >= n)
        return;

    float sum = 0.0f;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += values[k] * x[columns[k]];
    y[row] = sum;
}
