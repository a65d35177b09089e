/* Each group factors a symmetric matrix in shared memory, a column at a time, with a work-item for each row. */
#define ORDER 32

__kernel __attribute__((reqd_work_group_size(ORDER, 1, 1))) void
cholesky(__global float *restrict factors, __global const float *restrict matrices) {
    /* The spare column spreads a column over the banks. */
    __local float a[ORDER][ORDER + 1];
    int first = get_group_id(0) * ORDER * ORDER;
    int t = get_local_id(0);

    for (int row = 0; row < ORDER; row++)
        a[row][t] = matrices[first + row * ORDER + t];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < ORDER; k++) {
        float rest = a[t][k];
        if (t >= k)
            for (int j = 0; j < k; j++)
                rest -= a[t][j] * a[k][j];
        if (t == k)
            a[k][k] = sqrt(rest);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t > k)
            a[t][k] = rest / a[k][k];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int row = 0; row < ORDER; row++)
        factors[first + row * ORDER + t] = t <= row ? a[row][t] : 0.0f;
}
