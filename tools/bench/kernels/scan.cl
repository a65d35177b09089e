/* The first step of a prefix sum: each group scans its own values, and writes their total. */
#define GROUP 256

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
scan(__global int *restrict sums, __global int *restrict totals, __global const int *restrict x, int n) {
    int i = get_global_id(0);
    int t = get_local_id(0);
    int sum = i < n ? x[i] : 0;
#ifdef __opencl_c_work_group_collective_functions
    sum = work_group_scan_inclusive_add(sum);
#else
    __local int partial[GROUP];
    for (int distance = 1; distance < GROUP; distance *= 2) {
        partial[t] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += t >= distance ? partial[t - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#endif
    if (i < n)
        sums[i] = sum;
    if (t == GROUP - 1)
        totals[get_group_id(0)] = sum;
}
