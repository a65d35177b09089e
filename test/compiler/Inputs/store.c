/* store EXPRESSION [FLAG...]: computes the expression in a kernel, and says whether that was compiled. */
#include <kiln/compiler.h>
#include <stdio.h>

int main(int argc, char **argv) {
    char source[256];
    snprintf(source, sizeof source,
             "#include <kiln/kernel.h>\nKILN_KERNEL void store(int *out) { *out = %s; }",
             argc > 1 ? argv[1] : "");
    int cached, result;
    kiln_device *device = kiln_device_open("host");
    kiln_stream *stream = kiln_stream_create(device);
    int *out = kiln_alloc(device, sizeof *out);
    kiln_compile_options options = {.flags = (const char **)argv + 2, .cached = &cached};
    kiln_kernel *kernel = kiln_module_kernel(kiln_compile(device, source, &options), "store");
    kiln_launch_packed(stream, KILN_RANGE(.global = {1}), kernel, &out, sizeof out);
    kiln_copy(stream, &result, out, sizeof result);
    if (kiln_stream_wait(stream) != KILN_OK)
        return puts(kiln_last_error()), 1;
    printf("%d %s\n", result, cached ? "cached" : "compiled");
    kiln_device_close(device);
}
