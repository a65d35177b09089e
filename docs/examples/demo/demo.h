/* The demo: blur a picture and find its edges, on every device. */
#ifndef KILN_DEMO_H
#define KILN_DEMO_H

#include <kiln/kiln.h>
#include <stdbool.h>
#include <stdint.h>

/* Red, green and blue. */
enum { CHANNELS = 3 };
struct pixel {
    uint8_t channel[CHANNELS];
};

/* The pixels are in host memory or in a device's, row after row. */
struct picture {
    struct pixel *pixels;
    int width, height;
};

static inline size_t picture_bytes(struct picture picture) {
    return (size_t)picture.width * picture.height * sizeof *picture.pixels;
}

/* kernels.c. Each runs over the width and height of `out`. */
KILN_KERNEL void draw_mandelbrot(struct picture out);
KILN_KERNEL void blur(struct picture out, struct picture in);
KILN_KERNEL void find_edges(struct picture out, struct picture in);

/* picture.c. Each exits with a message if it fails. The caller frees the pixels. */
struct picture make_picture(int width, int height);
struct picture read_png(const char *path);
void write_png(const char *path, struct picture picture);

#endif
