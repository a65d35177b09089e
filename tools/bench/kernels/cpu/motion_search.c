/* Each group finds where a block of a video frame was in the frame before, by the least sum of absolute
 * differences. A work-item tries one shift. The earlier frame has a margin of REACH on each side. */
#include <kiln/kernel.h>

#define BLOCK 16
#define REACH 8
#define SHIFTS (2 * REACH)
#define WINDOW (BLOCK + SHIFTS)

/* A match is its sum times 256, plus the number of its shift. */
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(SHIFTS, SHIFTS,
                                      1) void motion_search(int *restrict matches,
                                                            const unsigned char *restrict frame,
                                                            const unsigned char *restrict earlier,
                                                            int width) {
    KILN_SHARED unsigned char block[BLOCK][BLOCK];
    KILN_SHARED unsigned char window[WINDOW][WINDOW];
    KILN_SHARED int best[SHIFTS * SHIFTS];
    int left = kiln_group_id(0) * BLOCK, top = kiln_group_id(1) * BLOCK;
    int tx = kiln_local_id(0), ty = kiln_local_id(1);
    int t = ty * SHIFTS + tx;

    block[ty][tx] = frame[(top + ty) * width + left + tx];
    for (int y = ty; y < WINDOW; y += SHIFTS)
        for (int x = tx; x < WINDOW; x += SHIFTS)
            window[y][x] = earlier[(top + y) * (width + 2 * REACH) + left + x];
    kiln_barrier();

    int sum = 0;
    for (int y = 0; y < BLOCK; y++)
        for (int x = 0; x < BLOCK; x++) {
            int difference = block[y][x] - window[ty + y][tx + x];
            sum += difference < 0 ? -difference : difference;
        }
    best[t] = sum << 8 | t;
    kiln_barrier();
    for (int stride = SHIFTS * SHIFTS / 2; stride > 0; stride /= 2) {
        if (t < stride && best[t + stride] < best[t])
            best[t] = best[t + stride];
        kiln_barrier();
    }
    if (t == 0)
        matches[top / BLOCK * (width / BLOCK) + left / BLOCK] = best[0];
}
