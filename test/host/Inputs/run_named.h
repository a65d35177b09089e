/* A main that launches the kernel which its argument names: two groups of eight items, with 16 ints of global
 * and 8 of dynamic shared memory. It prints the global ones. Define KERNELS(X) first. */
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    int data[16] = {0};
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int *out = kiln_alloc(device, sizeof data);
    kiln_copy(stream, out, data, sizeof data);
#define LAUNCH_IF_NAMED(kernel)                                                                        \
    if (argc > 1 && strcmp(argv[1], #kernel) == 0)                                                     \
        kiln_launch(stream, KILN_RANGE(.global = {16}, .local = {8}, .shared_bytes = 8 * sizeof(int)), \
                    kernel, out);
    KERNELS(LAUNCH_IF_NAMED)
    kiln_copy(stream, data, out, sizeof data);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    for (int i = 0; i < 16; i++)
        printf("%d%c", data[i], i < 15 ? ' ' : '\n');
    kiln_device_close(device);
}
