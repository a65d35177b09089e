/* A histogram of bytes: each group counts in shared memory, then adds its counts to the global ones. */
#include <kiln/kernel.h>

#define BINS 256
#define PER_ITEM 16

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(BINS, 1, 1) void histogram(unsigned *restrict counts,
                                                                 const unsigned char *restrict bytes, int n) {
    KILN_SHARED unsigned own[BINS];
    int t = kiln_local_id(0);
    int first = kiln_group_id(0) * BINS * PER_ITEM + t;

    own[t] = 0;
    kiln_barrier();
    for (int k = 0; k < PER_ITEM; k++)
        if (first + k * BINS < n)
            kiln_atomic_add(&own[bytes[first + k * BINS]], 1);
    kiln_barrier();
    kiln_atomic_add(&counts[t], own[t]);
}
