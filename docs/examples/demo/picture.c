/* Pictures in host memory and in PNG files. */
#include "demo.h"

#include <err.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_MEGAPIXELS = 250 };

struct picture make_picture(int width, int height) {
    struct picture picture = {NULL, width, height};
    if (!(picture.pixels = malloc(picture_bytes(picture))))
        errx(1, "no memory for %d x %d pixels", width, height);
    return picture;
}

static void refuse(png_structp png, const char *reason) {
    errx(1, "cannot read %s as a PNG picture: %s", (const char *)png_get_error_ptr(png), reason);
}

/* Warnings are about chunks that hold no pixels. */
static void ignore(png_structp png, const char *warning) {
    (void)png, (void)warning;
}

static void put_on_white(struct picture picture, uint8_t (*rgba)[CHANNELS + 1]) {
    for (size_t i = 0; i < (size_t)picture.width * picture.height; i++)
        for (int c = 0; c < CHANNELS; c++)
            picture.pixels[i].channel[c] = 255 - (255 - rgba[i][c]) * rgba[i][CHANNELS] / 255;
}

/* libpng's simpler interface, png_image, garbles interlaced 16-bit files in version 1.6.59. */
struct picture read_png(const char *path) {
    FILE *file = fopen(path, "rb");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)path, refuse, ignore);
    png_infop info = png_create_info_struct(png);
    if (!file || !info)
        err(1, "cannot read %s", path);
    png_init_io(png, file);
    png_read_info(png, info);
    size_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    if (width * height > MAX_MEGAPIXELS * 1000000UL)
        errx(1, "%s has %zu x %zu pixels, and the limit is %d million", path, width, height, MAX_MEGAPIXELS);

    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    struct picture picture = make_picture(width, height);
    uint8_t(*rgba)[CHANNELS + 1] = malloc(width * height * sizeof *rgba);
    if (!rgba)
        err(1, "cannot read %s", path);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(png, rgba[y * width], NULL);
    put_on_white(picture, rgba);

    free(rgba);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
    return picture;
}

void write_png(const char *path, struct picture picture) {
    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = picture.width,
                     .height = picture.height,
                     .format = PNG_FORMAT_RGB,
                     .flags = PNG_IMAGE_FLAG_FAST};
    FILE *file = fopen(path, "wb");
    if (!file || !png_image_write_to_stdio(&png, file, false, picture.pixels, 0, NULL) || fclose(file) != 0)
        err(1, "cannot write %s", path);
}
