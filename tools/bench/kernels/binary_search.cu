/* For each key, the number of smaller entries in a sorted table. */
extern "C" __global__ void binary_search(int *__restrict__ ranks, const int *__restrict__ table,
                                         const int *__restrict__ keys, int size, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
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
