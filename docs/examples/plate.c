/* The steady temperature of a square plate with one hot edge, by Jacobi's method. It is plain OpenMP. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static float average(const float *cell, int width) {
    return (cell[-1] + cell[1] + cell[-width] + cell[width]) / 4;
}

/* Returns the largest change. */
static float relax(const float *now, float *next, int n) {
    float change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : change)
    for (int y = 1; y < n - 1; y++)
        for (int x = 1; x < n - 1; x++) {
            next[y * n + x] = average(&now[y * n + x], n);
            change = fmaxf(change, fabsf(next[y * n + x] - now[y * n + x]));
        }
    return change;
}

int main(void) {
    int n = 33, cells = n * n, sweeps = 0;
    float *a = calloc(cells, sizeof *a), *b = calloc(cells, sizeof *b);
    if (!a || !b)
        return perror("plate"), free(a), free(b), 1;
    for (int x = 0; x < n; x++)
        a[x] = b[x] = 100;

#pragma omp target data map(a[0 : cells]) map(to : b[0 : cells])
    for (float change = INFINITY; change > 0.01f; sweeps += 2) {
        relax(a, b, n);
        change = relax(b, a, n);
    }
    printf("%.1f degrees in the middle after %d sweeps\n", a[cells / 2], sweeps);
    free(a);
    free(b);
}
