/* saxpy.c in CUDA. */
#include <stdio.h>

__global__ void saxpy(float *__restrict__ y, const float *__restrict__ x, float a, size_t n) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

int main(void) {
    float data[4] = {1, 2, 3, 4}, *x, *y;
    if (cudaMalloc(&x, sizeof data) || cudaMalloc(&y, sizeof data))
        return fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError())), 1;

    cudaMemcpy(x, data, sizeof data, cudaMemcpyHostToDevice);
    cudaMemcpy(y, data, sizeof data, cudaMemcpyHostToDevice);
    saxpy<<<1, 4>>>(y, x, 2.0f, 4);
    if (cudaMemcpy(data, y, sizeof data, cudaMemcpyDeviceToHost))
        return fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError())), 1;
    printf("%g\n", data[3]);
}
