/* The first step of a prefix sum: each group scans its own values, and writes their total. */
#include <kiln/kernel.h>

#define GROUP 256

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void scan(int *restrict sums, int *restrict totals,
                                                             const int *restrict x, int n) {
    int i = kiln_global_id(0);
    int sum = kiln_group_scan_inclusive_add(i < n ? x[i] : 0);
    if (i < n)
        sums[i] = sum;
    if (kiln_local_id(0) == GROUP - 1)
        totals[kiln_group_id(0)] = sum;
}
