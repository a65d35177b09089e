/* Runs the kernels that are linked into this program, with -rdynamic, on $KILN_DEVICE. */
#include "timer.h"

#include <dlfcn.h>
#include <kiln/runtime.h>
#include <stdlib.h>
#include <string.h>

static kiln_device *device;
static kiln_stream *stream;
static kiln_kernel *kernel;
static kiln_arg args[BENCH_MAX_ARGS];
static size_t arg_count;

static void *made(void *object) {
    if (!object)
        die("%s", kiln_last_error());
    return object;
}

static void wait_for_stream(void) {
    if (kiln_stream_wait(stream) != KILN_OK)
        die("%s", kiln_last_error());
}

static void close_device(void) {
    kiln_device_close(device);
}

void timer_open(const char *folder) {
    (void)folder;
    device = kiln_device_open(NULL);
    stream = made(kiln_stream_create(device));
    atexit(close_device);
}

void timer_select(const char *name) {
    void *function = dlsym(dlopen(NULL, RTLD_NOW), name);
    if (!function)
        die("%s", dlerror());
    kernel = made(kiln_kernel_of(device, function));
}

void *timer_alloc(size_t size) {
    return made(kiln_alloc(device, size));
}

void timer_free(void *buffer) {
    kiln_free(device, buffer);
}

void timer_write(void *buffer, const void *from, size_t size) {
    kiln_copy(stream, buffer, from, size);
    wait_for_stream();
}

void timer_read(void *to, void *buffer, size_t size) {
    kiln_copy(stream, to, buffer, size);
    wait_for_stream();
}

void timer_bind(const struct bench_problem *problem, void *const *values) {
    for (arg_count = 0; arg_count < problem->arg_count; arg_count++)
        args[arg_count] = (kiln_arg){values[arg_count], passed_size(&problem->args[arg_count])};
}

void timer_enqueue(const size_t *global, const size_t *local) {
    kiln_range range = {0};
    memcpy(range.global, global, sizeof range.global);
    if (local)
        memcpy(range.local, local, sizeof range.local);
    kiln_launch_args(stream, range, kernel, args, arg_count);
}

void timer_launch(const size_t *global, const size_t *local) {
    timer_enqueue(global, local);
    wait_for_stream();
}
