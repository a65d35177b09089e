/* Each group sorts its own keys in shared memory with a bitonic network. */
#define GROUP 256

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
bitonic_sort(__global int *restrict out, __global const int *restrict in) {
    __local int keys[GROUP];
    int i = get_global_id(0);
    int t = get_local_id(0);

    keys[t] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int run = 2; run <= GROUP; run *= 2) {
        for (int distance = run / 2; distance > 0; distance /= 2) {
            int partner = t ^ distance;
            if (partner > t) {
                int low = keys[t], high = keys[partner];
                if ((low > high) == ((t & run) == 0)) {
                    keys[t] = high;
                    keys[partner] = low;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[i] = keys[t];
}
