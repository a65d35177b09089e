/* The assignment step of k-means. Points are stored one feature after another. */
#include <kiln/kernel.h>
#include <math.h>

KILN_KERNEL void kmeans(int *restrict nearest, const float *restrict points, const float *restrict centres,
                        int n, int clusters, int features) {
    int i = kiln_global_id(0);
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
