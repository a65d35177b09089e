/* For each key, the number of smaller entries in a sorted table. */
__kernel void binary_search(__global int *restrict ranks, __global const int *restrict table,
                            __global const int *restrict keys, int size, int n) {
    int i = get_global_id(0);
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
