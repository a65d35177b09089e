/* A dot product: each group adds up its products in a shared-memory tree and writes one partial sum. */
#include <kiln/kernel.h>

#define GROUP 256

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void dot_product(float *restrict sums,
                                                                    const float *restrict x,
                                                                    const float *restrict y, int n) {
    KILN_SHARED float partial[GROUP];
    int i = kiln_global_id(0);
    int t = kiln_local_id(0);

    partial[t] = i < n ? x[i] * y[i] : 0.0f;
    kiln_barrier();
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (t < stride)
            partial[t] += partial[t + stride];
        kiln_barrier();
    }
    if (t == 0)
        sums[kiln_group_id(0)] = partial[0];
}
