/* Each work-item solves a tridiagonal system by Thomas's algorithm. The systems are interleaved in memory. */
#define ORDER 64

__kernel void tridiagonal(__global float *restrict solutions, __global const float *restrict lower,
                          __global const float *restrict diagonal, __global const float *restrict upper,
                          __global const float *restrict right, int count) {
    int i = get_global_id(0);
    if (i >= count)
        return;

    float ratios[ORDER], rests[ORDER];
    ratios[0] = upper[i] / diagonal[i];
    rests[0] = right[i] / diagonal[i];
    for (int row = 1; row < ORDER; row++) {
        int at = row * count + i;
        float inverse = 1.0f / (diagonal[at] - lower[at] * ratios[row - 1]);
        ratios[row] = upper[at] * inverse;
        rests[row] = (right[at] - lower[at] * rests[row - 1]) * inverse;
    }
    float x = 0.0f;
    for (int row = ORDER - 1; row >= 0; row--) {
        x = rests[row] - ratios[row] * x;
        solutions[row * count + i] = x;
    }
}
