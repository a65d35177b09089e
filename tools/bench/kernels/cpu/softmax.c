/* The softmax of each row of a matrix, with a group for each row. */
#include <kiln/kernel.h>
#include <math.h>

KILN_KERNEL void softmax(float *restrict out, const float *restrict logits, int columns) {
    int row = kiln_group_id(0) * columns;
    int t = kiln_local_id(0), step = kiln_local_size(0);

    float most = -INFINITY;
    for (int k = t; k < columns; k += step)
        most = fmaxf(most, logits[row + k]);
    most = kiln_group_reduce_max(most);

    float sum = 0.0f;
    for (int k = t; k < columns; k += step) {
        float weight = expf(logits[row + k] - most);
        out[row + k] = weight;
        sum += weight;
    }
    float inverse = 1.0f / kiln_group_reduce_add(sum);
    for (int k = t; k < columns; k += step)
        out[row + k] *= inverse;
}
