#include <kiln/tensor.h>

static float knots[4] = {3, -1, 4, 8};

float curve(float x) {
    return knots[(int)x % 3];
}

static float scale(float x) {
    return 5 * x;
}

kiln_tensor *scale_elsewhere(kiln_tensor *x) {
    return kiln_map(scale, x);
}
