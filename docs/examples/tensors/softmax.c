#include <kiln/tensor.h>

int main(void) {
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    kiln_scope *scope = kiln_scope_create(stream);

    float scores[2][5] = {{1, 2, 3, 4, 5}, {0, 0, 0, 0, 0}};
    kiln_tensor *x = kiln_tensor_from_host(scope, KILN_F32, KILN_SHAPE(2, 5), scores);
    kiln_tensor *e = kiln_exp(kiln_sub(x, kiln_reduce_max(x, KILN_KEEP_AXES(1))));
    kiln_assign(x, kiln_div(e, kiln_reduce_sum(e, KILN_KEEP_AXES(1)))); /* one launch */

    if (kiln_tensor_print(stdout, kiln_rint(kiln_mul(x, 100))) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;
    kiln_device_close(device);
}
