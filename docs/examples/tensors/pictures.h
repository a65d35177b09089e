/* Tensors from and to PNG files, for the examples of this folder. Build one with
 *     kilncc gradient.c ../demo/picture.c -lkiln-tensor -lpng -o gradient
 */
#ifndef KILN_EXAMPLE_PICTURES_H
#define KILN_EXAMPLE_PICTURES_H

#include "../demo/demo.h"

#include <err.h>
#include <kiln/tensor.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Exits unless the command line is "PROGRAM IN.png OUT.png", with two different files. */
static inline void expect_two_files(int argc, char **argv) {
    struct stat in, out;
    if (argc != 3)
        errx(2, "usage: %s IN.png OUT.png", argv[0]);
    if (stat(argv[1], &in) == 0 && stat(argv[2], &out) == 0 && in.st_dev == out.st_dev &&
        in.st_ino == out.st_ino)
        errx(1, "the result would replace the input %s", argv[1]);
}

/* Bytes, of shape (height, width, 3). */
static inline kiln_tensor *load_picture(kiln_scope *scope, const char *path) {
    struct picture picture = read_png(path);
    kiln_tensor *tensor = kiln_tensor_from_host(
        scope, KILN_U8, KILN_SHAPE(picture.height, picture.width, CHANNELS), picture.pixels);
    free(picture.pixels);
    return tensor;
}

/* Brightness from 0 to 1, of shape (height, width). */
static inline kiln_tensor *brightness(kiln_tensor *picture) {
    return kiln_reduce_mean(kiln_div(picture, 255.0f), KILN_AXES(-1));
}

/* The colours run from 0 to 255, and have three channels or one. This is where a failure comes to light. */
static inline void save_picture(kiln_tensor *colours, const char *path) {
    kiln_shape shape = kiln_tensor_shape(colours);
    kiln_tensor *bytes = kiln_broadcast(kiln_cast(kiln_rint(colours), KILN_U8),
                                        KILN_SHAPE(shape.extent[0], shape.extent[1], CHANNELS));
    struct picture picture = make_picture(shape.extent[1], shape.extent[0]);
    if (kiln_tensor_read(bytes, picture.pixels, picture_bytes(picture)) != KILN_OK)
        errx(1, "%s", kiln_last_error());
    write_png(path, picture);
    free(picture.pixels);
}

#endif
