/* The edit distance from each word of a list to one other, in a private row. The words differ in length. */
#define LONGEST 16

extern "C" __global__ void edit_distance(int *__restrict__ distances, const unsigned char *__restrict__ words,
                                         const unsigned char *__restrict__ wanted, int length, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    int row[LONGEST + 1];
    for (int k = 0; k <= length; k++)
        row[k] = k;
    for (int j = 0; j < LONGEST && words[i * LONGEST + j]; j++) {
        int diagonal = row[0]++;
        for (int k = 1; k <= length; k++) {
            int replaced = diagonal + (words[i * LONGEST + j] != wanted[k - 1]);
            int gap = 1 + (row[k] < row[k - 1] ? row[k] : row[k - 1]);
            diagonal = row[k];
            row[k] = replaced < gap ? replaced : gap;
        }
    }
    distances[i] = row[length];
}
