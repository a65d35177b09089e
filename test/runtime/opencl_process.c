/* Opening a device leaves the environment and the defaults of new threads alone. */
// REQUIRES: opencl
// RUN: %kilncc -O2 -D_GNU_SOURCE --targets=opencl,host %s -o %t
// RUN: env -u KILN_DEVICE %t
// RUN: %on-each-opencl %t
// RUN: %on-opencl HWLOC_PLUGINS_PATH=/nowhere %t
#include <assert.h>
#include <kiln/kiln.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

KILN_KERNEL void meet(void) {
    kiln_barrier();
}

static size_t default_stack(void) {
    pthread_attr_t defaults;
    size_t size;
    pthread_getattr_default_np(&defaults);
    pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

static atomic_bool is_done;

static void *watch_stack(void *usual) {
    while (!is_done)
        assert(default_stack() == *(size_t *)usual);
    return NULL;
}

static char *environment(void) {
    char *text;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    for (char **entry = environ; *entry; entry++)
        fprintf(file, "%s\n", *entry);
    fclose(file);
    return text;
}

int main(void) {
    size_t usual = default_stack();
    char *before = environment();
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch_stack, &usual);
    kiln_device *device = kiln_device_open(NULL);
    is_done = true;
    pthread_join(watcher, NULL);

    kiln_stream *stream = kiln_stream_create(device);
    kiln_launch(stream, KILN_RANGE(.global = {4}), meet);
    assert(kiln_stream_wait(stream) == KILN_OK);
    assert(strcmp(environment(), before) == 0);
}
