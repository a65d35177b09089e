/* A dot product: each group adds up its products in a shared-memory tree and writes one partial sum. */
#define GROUP 256

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void dot_product(__global float *restrict sums,
                                                                             __global const float *restrict x,
                                                                             __global const float *restrict y,
                                                                             int n) {
    __local float partial[GROUP];
    int i = get_global_id(0);
    int t = get_local_id(0);

    partial[t] = i < n ? x[i] * y[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (t < stride)
            partial[t] += partial[t + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0)
        sums[get_group_id(0)] = partial[0];
}
