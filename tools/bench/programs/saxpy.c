/* The smallest whole program, for timing a build. saxpy.cu does the same in CUDA. */
#include <kiln/kiln.h>
#include <stdio.h>

KILN_KERNEL void saxpy(float *restrict y, const float *restrict x, float a, size_t n) {
    size_t i = kiln_global_id(0);
    if (i < n)
        y[i] += a * x[i];
}

int main(void) {
    float data[4] = {1, 2, 3, 4};
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    float *x = kiln_alloc(device, sizeof data), *y = kiln_alloc(device, sizeof data);
    if (!stream || !x || !y)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    kiln_copy(stream, x, data, sizeof data);
    kiln_copy(stream, y, data, sizeof data);
    kiln_launch(stream, KILN_RANGE(.global = {4}), saxpy, y, x, 2.0f, 4);
    kiln_copy(stream, data, y, sizeof data);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    printf("%g\n", data[3]);
    kiln_device_close(device);
}
