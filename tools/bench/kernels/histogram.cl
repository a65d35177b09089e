/* A histogram of bytes: each group counts in shared memory, then adds its counts to the global ones. */
#define BINS 256
#define PER_ITEM 16

__kernel __attribute__((reqd_work_group_size(BINS, 1, 1))) void
histogram(__global unsigned *restrict counts, __global const unsigned char *restrict bytes, int n) {
    __local unsigned own[BINS];
    int t = get_local_id(0);
    int first = get_group_id(0) * BINS * PER_ITEM + t;

    own[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < PER_ITEM; k++)
        if (first + k * BINS < n)
            atomic_add(&own[bytes[first + k * BINS]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[t], own[t]);
}
