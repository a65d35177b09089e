/* The length of each row of a matrix, summed in double precision. Neighbours read a whole row apart. */
extern "C" __global__ void row_norms(double *__restrict__ norms, const float *__restrict__ matrix, int rows,
                                     int columns) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;

    double sum = 0.0;
    for (int k = 0; k < columns; k++) {
        double value = matrix[row * columns + k];
        sum += value * value;
    }
    norms[row] = sqrt(sum);
}
