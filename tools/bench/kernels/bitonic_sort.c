/* Each group sorts its own keys in shared memory with a bitonic network. */
#include <kiln/kernel.h>

#define GROUP 256

KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(GROUP, 1, 1) void bitonic_sort(int *restrict out,
                                                                     const int *restrict in) {
    KILN_SHARED int keys[GROUP];
    int i = kiln_global_id(0);
    int t = kiln_local_id(0);

    keys[t] = in[i];
    kiln_barrier();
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
            kiln_barrier();
        }
    }
    out[i] = keys[t];
}
