/* rays OUT.ppm [WIDTH]: traces rays through a tree that the host built with malloc. Build it with
 *     kilncc -O2 --unified-malloc rays.c scene.c -o rays
 */
#include "scene.h"

#include <err.h>
#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

KILN_KERNEL void draw(unsigned char *pixels, const struct node *scene, int width, int height) {
    int x = kiln_global_id(0), y = kiln_global_id(1);
    draw_pixel(pixels + 3 * (y * width + x), scene, x, y, width, height);
}

int main(int argc, char **argv) {
    long asked = argc == 3 ? strtol(argv[2], NULL, 10) : 800;
    if (argc < 2 || argc > 3 || asked < 2 || asked > 16000)
        errx(2, "usage: %s OUT.ppm [WIDTH, from 2 to 16000]", argv[0]);
    int width = (int)asked, height = width * 3 / 4;
    size_t count = (size_t)width * height;

    struct node *scene = build_scene(5);
    unsigned char *pixels = malloc(3 * count);
    if (!pixels)
        errx(1, "the picture does not fit in memory");

    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    kiln_launch(stream, KILN_RANGE(.global = {width, height}), draw, pixels, scene, width, height);
    if (kiln_stream_wait(stream) != KILN_OK)
        errx(1, "%s", kiln_last_error());
    kiln_device_close(device);

    FILE *file = fopen(argv[1], "wb");
    if (!file || fprintf(file, "P6\n%d %d\n255\n", width, height) < 0 ||
        fwrite(pixels, 3, count, file) != count || fclose(file) != 0)
        err(1, "cannot write %s", argv[1]);
    free(pixels);
    free_scene(scene);
}
