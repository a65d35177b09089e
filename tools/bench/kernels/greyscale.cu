/* Turns pixels of three bytes into one, in integer arithmetic. */
extern "C" __global__ void greyscale(unsigned char *__restrict__ grey, const unsigned char *__restrict__ rgb,
                                     int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2] + 128) >> 8;
}
