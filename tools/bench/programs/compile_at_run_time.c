/* Prints the seconds that kiln_compile takes for a small kernel, and whether it came from the cache. */
#include <kiln/compiler.h>
#include <stdio.h>
#include <time.h>

static const char source[] = "#include <kiln/kernel.h>\n"
                             "KILN_KERNEL void twice(float *x, size_t n) {\n"
                             "    size_t i = kiln_global_id(0);\n"
                             "    if (i < n)\n"
                             "        x[i] *= 2;\n"
                             "}\n";

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
    kiln_device *device = kiln_device_open("host");
    kiln_stream *stream = kiln_stream_create(device);
    int cached;
    double start = now();
    kiln_module *module = kiln_compile(device, source, &(kiln_compile_options){.cached = &cached});
    double seconds = now() - start;

    float value = 21;
    struct {
        float *x;
        size_t n;
    } args = {kiln_alloc(device, sizeof value), 1};
    kiln_copy(stream, args.x, &value, sizeof value);
    kiln_launch_packed(stream, KILN_RANGE(.global = {1}), kiln_module_kernel(module, "twice"), &args,
                       sizeof args);
    kiln_copy(stream, &value, args.x, sizeof value);
    if (kiln_stream_wait(stream) != KILN_OK || value != 42)
        return fprintf(stderr, "the result is %g: %s\n", value, kiln_last_error()), 1;
    printf("%g %d\n", seconds, cached);
    kiln_device_close(device);
}
