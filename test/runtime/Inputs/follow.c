/* Prints what a kernel found two steps into malloc's memory, or why it could not. */
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

void follow(void);

#ifndef ONLY_MAIN
KILN_KERNEL void increment(int **pointer) {
    ++**pointer;
}

void follow(void) {
    int **pointer = malloc(sizeof *pointer);
    *pointer = calloc(1, sizeof **pointer);
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    kiln_launch(stream, KILN_RANGE(.global = {1}), increment, pointer);
    if (kiln_stream_wait(stream) == KILN_OK)
        printf("%s gave %d\n", kiln_device_get_info(device).platform, **pointer);
    else
        puts(kiln_last_error());
    kiln_device_close(device);
    free(*pointer);
    free(pointer);
}
#endif

#ifndef NO_MAIN
int main(void) {
    follow();
}
#endif
