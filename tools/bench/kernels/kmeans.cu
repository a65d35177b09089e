/* The assignment step of k-means. Points are stored one feature after another. */
extern "C" __global__ void kmeans(int *__restrict__ nearest, const float *__restrict__ points,
                                  const float *__restrict__ centres, int n, int clusters, int features) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int best = 0;
    float best_distance = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float difference = points[f * n + i] - centres[c * features + f];
            distance += difference * difference;
        }
        if (distance < best_distance) {
            best_distance = distance;
            best = c;
        }
    }
    nearest[i] = best;
}
