/* The cheapest way down a strip of costs, a row at a time. A step goes to one of three neighbours. */
#include <kiln/kernel.h>

#define STRIP 128

KILN_KERNEL void cheapest_path(int *restrict totals, const int *restrict costs, int width, int height) {
    KILN_SHARED int above[STRIP];
    int x = kiln_global_id(0);
    int t = kiln_local_id(0);
    int left = t > 0 ? t - 1 : t;
    int right = t < STRIP - 1 ? t + 1 : t;

    int total = costs[x];
    for (int y = 1; y < height; y++) {
        above[t] = total;
        kiln_barrier();
        total = above[left] < total ? above[left] : total;
        total = above[right] < total ? above[right] : total;
        total += costs[y * width + x];
        kiln_barrier();
    }
    totals[x] = total;
}
