/* The last pass of a stream compaction: packs the values within a range, and their row numbers, in order. The
 * passes before it have found where each group's share starts. A group ranks its own in shared memory. */
#define GROUP 256

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
compaction(__global float *restrict kept, __global int *restrict rows, __global const float *restrict values,
           __global const int *restrict starts, float low, float high, int n) {
    __local int ranks[GROUP];
    int i = get_global_id(0);
    int t = get_local_id(0);

    float value = i < n ? values[i] : 0.0f;
    int is_kept = i < n && value >= low && value < high;
    ranks[t] = is_kept;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = 1; reach < GROUP; reach *= 2) {
        int before = t >= reach ? ranks[t - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        ranks[t] += before;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (is_kept) {
        int place = starts[get_group_id(0)] + ranks[t] - 1;
        kept[place] = value;
        rows[place] = i;
    }
}
