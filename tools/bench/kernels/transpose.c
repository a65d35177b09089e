/* A transpose through a shared tile, so that reads and writes both run along rows. */
#include <kiln/kernel.h>

#define TILE 16

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(TILE, TILE, 1) void transpose(float *restrict out,
                                                                    const float *restrict in, int width,
                                                                    int height) {
    KILN_SHARED float tile[TILE][TILE + 1];
    int tx = kiln_local_id(0);
    int ty = kiln_local_id(1);
    int left = kiln_group_id(0) * TILE;
    int top = kiln_group_id(1) * TILE;

    if (left + tx < width && top + ty < height)
        tile[ty][tx] = in[(top + ty) * width + left + tx];
    kiln_barrier();
    if (top + tx < height && left + ty < width)
        out[(left + ty) * height + top + tx] = tile[tx][ty];
}
