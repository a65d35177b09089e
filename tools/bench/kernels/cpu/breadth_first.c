/* A step of a breadth-first search: each node of the frontier marks the neighbours that have no level yet. Several
 * may mark the same one, with the same value. */
#include <kiln/kernel.h>

KILN_KERNEL void breadth_first(int *restrict is_next, const int *restrict levels, const int *restrict starts,
                               const int *restrict edges, int level, int n) {
    int node = kiln_global_id(0);
    if (node >= n || levels[node] != level)
        return;

    for (int edge = starts[node]; edge < starts[node + 1]; edge++) {
        int neighbour = edges[edge];
        if (levels[neighbour] < 0)
            is_next[neighbour] = 1;
    }
}
