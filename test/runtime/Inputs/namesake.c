/* Has functions of its own with names from the inside of the tensor and compiler libraries. */
#include <kiln/tensor.h>
#include <stdlib.h>

void kiln_arena_free(void) {
    abort();
}

void kiln_make_plan(void) {
    abort();
}

void kiln_cache_open(void) {
    abort();
}

int main(void) {
    kiln_device *device = kiln_device_open("host");
    kiln_scope *scope = kiln_scope_create(kiln_stream_create(device));
    double answer = 0;
    kiln_status status = kiln_tensor_item(kiln_mul(kiln_full(scope, KILN_I32, KILN_SHAPE(1), 6), 7), &answer);
    printf("%g %s\n", answer, status == KILN_OK ? "" : kiln_last_error());
    kiln_device_close(device);
    return status;
}
