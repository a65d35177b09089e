/* The product of two square matrices through shared tiles. n is a multiple of TILE. */
#include <kiln/kernel.h>

#define TILE 16

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(TILE, TILE, 1) void matmul(float *restrict c, const float *restrict a,
                                                                 const float *restrict b, int n) {
    KILN_SHARED float a_tile[TILE][TILE];
    KILN_SHARED float b_tile[TILE][TILE];
    int tx = kiln_local_id(0);
    int ty = kiln_local_id(1);
    int col = kiln_global_id(0);
    int row = kiln_global_id(1);

    float sum = 0.0f;
    for (int start = 0; start < n; start += TILE) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + col];
        kiln_barrier();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[ty][k] * b_tile[k][tx];
        kiln_barrier();
    }
    c[row * n + col] = sum;
}
