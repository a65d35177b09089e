/* The softmax of each row of a matrix, with a group for each row. */
#ifndef __opencl_c_work_group_collective_functions
static float reduce(__local float *partial, float value, bool is_max) {
    int t = get_local_id(0);
    partial[t] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (t < stride)
            partial[t] = is_max ? fmax(partial[t], partial[t + stride]) : partial[t] + partial[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return partial[0];
}
#endif

__kernel void softmax(__global float *restrict out, __global const float *restrict logits, int columns) {
    int row = get_group_id(0) * columns;
    int t = get_local_id(0), step = get_local_size(0);

    float most = -INFINITY;
    for (int k = t; k < columns; k += step)
        most = fmax(most, logits[row + k]);
#ifdef __opencl_c_work_group_collective_functions
    most = work_group_reduce_max(most);
#else
    __local float maxima[128], sums[128];
    most = reduce(maxima, most, true);
#endif

    float sum = 0.0f;
    for (int k = t; k < columns; k += step) {
        float weight = exp(logits[row + k] - most);
        out[row + k] = weight;
        sum += weight;
    }
#ifdef __opencl_c_work_group_collective_functions
    float inverse = 1.0f / work_group_reduce_add(sum);
#else
    float inverse = 1.0f / reduce(sums, sum, false);
#endif
    for (int k = t; k < columns; k += step)
        out[row + k] *= inverse;
}
