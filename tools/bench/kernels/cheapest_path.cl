/* The cheapest way down a strip of costs, a row at a time. A step goes to one of three neighbours. */
#define STRIP 128

__kernel void cheapest_path(__global int *restrict totals, __global const int *restrict costs, int width,
                            int height) {
    __local int above[STRIP];
    int x = get_global_id(0);
    int t = get_local_id(0);
    int left = t > 0 ? t - 1 : t;
    int right = t < STRIP - 1 ? t + 1 : t;

    int total = costs[x];
    for (int y = 1; y < height; y++) {
        above[t] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total = above[left] < total ? above[left] : total;
        total = above[right] < total ? above[right] : total;
        total += costs[y * width + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    totals[x] = total;
}
