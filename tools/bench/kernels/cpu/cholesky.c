/* Each group factors a symmetric matrix in shared memory, a column at a time, with a work-item for each row. */
#include <kiln/kernel.h>
#include <math.h>

#define ORDER 32

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(ORDER, 1, 1) void cholesky(float *restrict factors,
                                                                 const float *restrict matrices) {
    /* The spare column spreads a column over the banks. */
    KILN_SHARED float a[ORDER][ORDER + 1];
    int first = kiln_group_id(0) * ORDER * ORDER;
    int t = kiln_local_id(0);

    for (int row = 0; row < ORDER; row++)
        a[row][t] = matrices[first + row * ORDER + t];
    kiln_barrier();
    for (int k = 0; k < ORDER; k++) {
        float rest = a[t][k];
        if (t >= k)
            for (int j = 0; j < k; j++)
                rest -= a[t][j] * a[k][j];
        if (t == k)
            a[k][k] = sqrtf(rest);
        kiln_barrier();
        if (t > k)
            a[t][k] = rest / a[k][k];
        kiln_barrier();
    }
    for (int row = 0; row < ORDER; row++)
        factors[first + row * ORDER + t] = t <= row ? a[row][t] : 0.0f;
}
