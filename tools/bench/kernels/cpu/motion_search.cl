/* Each group finds where a block of a video frame was in the frame before, by the least sum of absolute
 * differences. A work-item tries one shift. The earlier frame has a margin of REACH on each side. */
#define BLOCK 16
#define REACH 8
#define SHIFTS (2 * REACH)
#define WINDOW (BLOCK + SHIFTS)

/* A match is its sum times 256, plus the number of its shift. */
__kernel __attribute__((reqd_work_group_size(SHIFTS, SHIFTS, 1))) void
motion_search(__global int *restrict matches, __global const unsigned char *restrict frame,
              __global const unsigned char *restrict earlier, int width) {
    __local unsigned char block[BLOCK][BLOCK];
    __local unsigned char window[WINDOW][WINDOW];
    __local int best[SHIFTS * SHIFTS];
    int left = get_group_id(0) * BLOCK, top = get_group_id(1) * BLOCK;
    int tx = get_local_id(0), ty = get_local_id(1);
    int t = ty * SHIFTS + tx;

    block[ty][tx] = frame[(top + ty) * width + left + tx];
    for (int y = ty; y < WINDOW; y += SHIFTS)
        for (int x = tx; x < WINDOW; x += SHIFTS)
            window[y][x] = earlier[(top + y) * (width + 2 * REACH) + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);

    int sum = 0;
    for (int y = 0; y < BLOCK; y++)
        for (int x = 0; x < BLOCK; x++) {
            int difference = block[y][x] - window[ty + y][tx + x];
            sum += difference < 0 ? -difference : difference;
        }
    best[t] = sum << 8 | t;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = SHIFTS * SHIFTS / 2; stride > 0; stride /= 2) {
        if (t < stride && best[t + stride] < best[t])
            best[t] = best[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0)
        matches[top / BLOCK * (width / BLOCK) + left / BLOCK] = best[0];
}
