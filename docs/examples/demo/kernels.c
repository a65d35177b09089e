/* The filters use only integers, so every device must give the same bytes. */
#include "demo.h"

#include <math.h>
#include <stdlib.h>

static int clamp(int value, int low, int high) {
    return value < low ? low : value > high ? high : value;
}

/* Outside the picture, the nearest pixel. */
static struct pixel *pixel_at(struct picture picture, int x, int y) {
    return &picture.pixels[clamp(y, 0, picture.height - 1) * picture.width + clamp(x, 0, picture.width - 1)];
}

KILN_KERNEL void draw_mandelbrot(struct picture out) {
    enum { MAX_TURNS = 200 };
    int x = kiln_global_id(0), y = kiln_global_id(1);
    if (x >= out.width || y >= out.height)
        return;

    float c_re = 3.2f * x / out.width - 2.3f, c_im = 3.2f * (y - out.height / 2.0f) / out.width;
    float re = 0, im = 0;
    int turn = 0;
    for (; turn < MAX_TURNS && re * re + im * im < 4; turn++) {
        float next_re = re * re - im * im + c_re;
        im = 2 * re * im + c_im;
        re = next_re;
    }
    for (int c = 0; c < CHANNELS; c++)
        pixel_at(out, x, y)->channel[c] = turn == MAX_TURNS ? 0 : 127 + 127 * cosf(0.5f * turn + c);
}

enum { TILE = 16, RADIUS = 2, SPAN = TILE + 2 * RADIUS };

/* A Gaussian blur. A group first reads its tile, with a border, so each pixel is fetched once and not 25
 * times. */
KILN_KERNEL KILN_REQD_WORK_GROUP_SIZE(TILE, TILE, 1) void blur(struct picture out, struct picture in) {
    static const int weights[2 * RADIUS + 1] = {1, 4, 6, 4, 1};
    enum { TOTAL_WEIGHT = 16 * 16 };
    KILN_SHARED int tile[CHANNELS][SPAN][SPAN];
    int tx = kiln_local_id(0), ty = kiln_local_id(1);
    int left = kiln_group_id(0) * TILE, top = kiln_group_id(1) * TILE;

    for (int row = ty; row < SPAN; row += TILE)
        for (int column = tx; column < SPAN; column += TILE)
            for (int c = 0; c < CHANNELS; c++)
                tile[c][row][column] = pixel_at(in, left + column - RADIUS, top + row - RADIUS)->channel[c];
    kiln_barrier();

    if (left + tx >= out.width || top + ty >= out.height)
        return;
    for (int c = 0; c < CHANNELS; c++) {
        int sum = TOTAL_WEIGHT / 2;
        for (int dy = 0; dy <= 2 * RADIUS; dy++)
            for (int dx = 0; dx <= 2 * RADIUS; dx++)
                sum += weights[dy] * weights[dx] * tile[c][ty + dy][tx + dx];
        pixel_at(out, left + tx, top + ty)->channel[c] = sum / TOTAL_WEIGHT;
    }
}

/* Sobel's filter: how fast each channel changes across and down the picture. */
KILN_KERNEL void find_edges(struct picture out, struct picture in) {
    int x = kiln_global_id(0), y = kiln_global_id(1);
    if (x >= out.width || y >= out.height)
        return;

    for (int c = 0; c < CHANNELS; c++) {
        int across = 0, down = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) {
                int value = pixel_at(in, x + dx, y + dy)->channel[c];
                across += dx * (2 - abs(dy)) * value;
                down += dy * (2 - abs(dx)) * value;
            }
        pixel_at(out, x, y)->channel[c] = clamp(abs(across) + abs(down), 0, UINT8_MAX);
    }
}
