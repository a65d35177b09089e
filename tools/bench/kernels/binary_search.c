/* For each key, the number of smaller entries in a sorted table. */
#include <kiln/kernel.h>

KILN_KERNEL void binary_search(int *restrict ranks, const int *restrict table, const int *restrict keys,
                               int size, int n) {
    int i = kiln_global_id(0);
    if (i >= n)
        return;

    int low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < keys[i])
            low = middle + 1;
        else
            high = middle;
    }
    ranks[i] = low;
}
