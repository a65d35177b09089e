/* Each work-item counts the steps of a random walk until it is `reach` from its start. */
#include <kiln/kernel.h>

KILN_KERNEL void random_walk(int *restrict steps, int reach, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;

    unsigned state = (i + 1) * 2654435761U;
    int position = 0, count = 0;
    while (position > -reach && position < reach) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        position += state & 256 ? 1 : -1;
        count++;
    }
    steps[i] = count;
}
