/* Noise made by hashing, so that a cell's value depends on nothing but the seed and the cell. */
#include <math.h>

#include "pattern.h"

/* The finaliser of SplitMix64. */
static uint64_t hash(uint64_t seed, uint64_t index) {
    uint64_t x = seed + (index + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

double white_noise(uint64_t seed, uint64_t index) {
    return (double)(hash(hash(seed, 0), index) >> 11) * 0x1p-53;
}

/* Perlin's improved noise: each lattice point has a slope towards one of a cube's twelve edges, and the
 * slopes of a cell's corners are blended by 6t^5 - 15t^4 + 10t^3. */
double perlin_noise(uint64_t seed, const double point[3]) {
    double sum = 0;
    for (unsigned corner = 0; corner < 8; corner++) {
        uint64_t key = seed;
        double weight = 1, offset[3];
        for (int d = 0; d < 3; d++) {
            unsigned far = corner >> d & 1;
            double t = point[d] - floor(point[d]), blend = t * t * t * (t * (6 * t - 15) + 10);
            key = hash(key, (int64_t)fmod(floor(point[d]), 0x1p62) + far);
            weight *= far ? blend : 1 - blend;
            offset[d] = t - far;
        }
        unsigned axis = (key >> 2) % 3;
        sum += weight * ((key & 1 ? -1 : 1) * offset[axis] + (key & 2 ? -1 : 1) * offset[(axis + 1) % 3]);
    }
    return sum;
}
