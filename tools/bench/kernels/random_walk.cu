/* Each work-item counts the steps of a random walk until it is `reach` from its start. */
extern "C" __global__ void random_walk(int *__restrict__ steps, int reach, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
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
