/* Runs a kernel that writes one int, and returns that. */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

static inline int result_of(kiln_device *device, void (*kernel)(int *)) {
    int result;
    kiln_stream *stream = kiln_stream_create(device);
    int *out = kiln_alloc(device, sizeof *out);
    kiln_launch(stream, KILN_RANGE(.global = {1}), kernel, out);
    kiln_copy(stream, &result, out, sizeof result);
    if (kiln_stream_wait(stream) != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(1);
    }
    kiln_free(device, out);
    kiln_stream_destroy(stream);
    return result;
}
