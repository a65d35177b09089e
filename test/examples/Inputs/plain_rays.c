/* plain_rays PICTURE.ppm: the picture is what the example's tracer draws as plain C, byte for byte. */
#include "../../../docs/examples/rays/scene.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    int width, height, red = 0;
    if (!file || fscanf(file, "P6 %d %d 255", &width, &height) != 2 || getc(file) != '\n')
        errx(1, "cannot read the picture");
    struct node *scene = build_scene(5);
    for (int i = 0; i < width * height; i++) {
        unsigned char got[3], expected[3];
        draw_pixel(expected, scene, i % width, i / width, width, height);
        if (fread(got, sizeof got, 1, file) != 1 || memcmp(got, expected, sizeof got) != 0)
            errx(1, "the pixel at %d, %d differs", i % width, i / width);
        red += got[0] > got[2];
    }
    if (red < width * height / 100)
        errx(1, "the picture shows no balls");
    free_scene(scene);
    return fclose(file);
}
