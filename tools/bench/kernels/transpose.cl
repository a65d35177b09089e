/* A transpose through a shared tile, so that reads and writes both run along rows. */
#define TILE 16

__kernel __attribute__((reqd_work_group_size(TILE, TILE, 1))) void
transpose(__global float *restrict out, __global const float *restrict in, int width, int height) {
    __local float tile[TILE][TILE + 1];
    int tx = get_local_id(0);
    int ty = get_local_id(1);
    int left = get_group_id(0) * TILE;
    int top = get_group_id(1) * TILE;

    if (left + tx < width && top + ty < height)
        tile[ty][tx] = in[(top + ty) * width + left + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + tx < height && left + ty < width)
        out[(left + ty) * height + top + tx] = tile[tx][ty];
}
