/* gradient IN.png OUT.png: draws how steeply the brightness changes. */
#include "pictures.h"

static kiln_tensor *slope(kiln_tensor *image, int axis) {
    return kiln_sub(kiln_shift(image, axis, -1, KILN_PAD_EDGE), kiln_shift(image, axis, 1, KILN_PAD_EDGE));
}

int main(int argc, char **argv) {
    expect_two_files(argc, argv);
    kiln_device *device = kiln_device_open(NULL);
    kiln_scope *scope = kiln_scope_create(kiln_stream_create(device));

    kiln_tensor *grey = brightness(load_picture(scope, argv[1]));
    kiln_tensor *steepness = kiln_hypot(slope(grey, 0), slope(grey, 1));
    save_picture(kiln_expand_dims(kiln_mul(steepness, 255), -1), argv[2]);
    kiln_device_close(device);
}
