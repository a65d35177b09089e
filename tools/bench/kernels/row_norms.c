/* The length of each row of a matrix, summed in double precision. Neighbours read a whole row apart. */
#include <kiln/kernel.h>
#include <math.h>

KILN_KERNEL void row_norms(double *restrict norms, const float *restrict matrix, int rows, int columns) {
    int row = kiln_global_id(0);
    if (row >= rows)
        return;

    double sum = 0.0;
    for (int k = 0; k < columns; k++) {
        double value = matrix[row * columns + k];
        sum += value * value;
    }
    norms[row] = sqrt(sum);
}
