/* A first kernel: each work-item squares one number. */
#include <kiln/kiln.h>
#include <stdio.h>

KILN_KERNEL void square(float *values, size_t n) {
    size_t i = kiln_global_id(0);
    if (i < n)
        values[i] *= values[i];
}

int main(void) {
    enum { N = 1000 };
    float numbers[N];
    for (int i = 0; i < N; i++)
        numbers[i] = i;

    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    float *values = kiln_alloc(device, sizeof numbers);
    if (!stream || !values)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    kiln_copy(stream, values, numbers, sizeof numbers);
    kiln_launch(stream, KILN_RANGE(.global = {N}), square, values, N);
    kiln_copy(stream, numbers, values, sizeof numbers);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    printf("%g %g %g ... %g\n", numbers[1], numbers[2], numbers[3], numbers[N - 1]);
    kiln_device_close(device);
}
