/* Runs each program as one work-item, and reports as batches.py describes. The kernel takes a checksum of the
 * variables, and after the wait so does the host. */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

#include "csmith_table.h"

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    if (!stream)
        return printf("NO DEVICE: %s\n", kiln_last_error()), 1;
    uint64_t *result = kiln_alloc(device, sizeof *result), checksum = 0;
    int wrong = 0;
    for (const struct program *p = programs + (argc > 1 ? strtol(argv[1], NULL, 10) : 0); p->kernel; p++) {
        kiln_launch(stream, KILN_RANGE(.global = {1}, .local = {1}), p->kernel, result);
        kiln_copy(stream, &checksum, result, sizeof checksum);
        if (kiln_stream_wait(stream) != KILN_OK)
            return printf("WRONG %d => %s (stopping)\n", p->seed, kiln_last_error()), 1;
        uint64_t on_host = p->checksum();
        if (checksum == p->expected && on_host == p->expected)
            printf("ok %d\n", p->seed);
        else
            wrong = printf("WRONG %d => the kernel has %#lx and the host %#lx, not %#lx\n", p->seed, checksum,
                           on_host, p->expected);
    }
    kiln_device_close(device);
    return wrong != 0;
}
