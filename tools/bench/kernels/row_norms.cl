/* The length of each row of a matrix, summed in double precision. Neighbours read a whole row apart. */
__kernel void row_norms(__global double *restrict norms, __global const float *restrict matrix, int rows,
                        int columns) {
    int row = get_global_id(0);
    if (row >= rows)
        return;

    double sum = 0.0;
    for (int k = 0; k < columns; k++) {
        double value = matrix[row * columns + k];
        sum += value * value;
    }
    norms[row] = sqrt(sum);
}
