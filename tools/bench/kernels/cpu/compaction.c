/* The last pass of a stream compaction: packs the values within a range, and their row numbers, in order. The
 * passes before it have found where each group's share starts. A group ranks its own in shared memory. */
#include <kiln/kernel.h>

#define GROUP 256

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void compaction(float *restrict kept, int *restrict rows,
                                                                   const float *restrict values,
                                                                   const int *restrict starts, float low,
                                                                   float high, int n) {
    KILN_SHARED int ranks[GROUP];
    int i = kiln_global_id(0);
    int t = kiln_local_id(0);

    float value = i < n ? values[i] : 0.0f;
    int is_kept = i < n && value >= low && value < high;
    ranks[t] = is_kept;
    kiln_barrier();
    for (int reach = 1; reach < GROUP; reach *= 2) {
        int before = t >= reach ? ranks[t - reach] : 0;
        kiln_barrier();
        ranks[t] += before;
        kiln_barrier();
    }
    if (is_kept) {
        int place = starts[kiln_group_id(0)] + ranks[t] - 1;
        kept[place] = value;
        rows[place] = i;
    }
}
