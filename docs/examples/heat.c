/* Heat spreads over a plate: a range of two dimensions, a struct argument, and many launches in a row. */
#include <kiln/kiln.h>
#include <stdio.h>

struct plate {
    float *cells;
    int width, height;
};

/* Beyond its edges the plate is cold. */
static float temperature(struct plate plate, int x, int y) {
    if (x < 0 || y < 0 || x >= plate.width || y >= plate.height)
        return 0;
    return plate.cells[y * plate.width + x];
}

KILN_KERNEL void spread(struct plate next, struct plate now) {
    int x = kiln_global_id(0), y = kiln_global_id(1);
    if (x >= now.width || y >= now.height)
        return;
    float around = temperature(now, x - 1, y) + temperature(now, x + 1, y) + temperature(now, x, y - 1) +
                   temperature(now, x, y + 1);
    next.cells[y * now.width + x] = (temperature(now, x, y) + around) / 5;
}

enum { WIDTH = 41, HEIGHT = 11, STEPS = 30 };

static void draw(struct plate plate) {
    for (int y = 0; y < plate.height; y++) {
        for (int x = 0; x < plate.width; x++) {
            int level = temperature(plate, x, y);
            putchar(level > 9 ? '#' : ".123456789"[level]);
        }
        putchar('\n');
    }
}

int main(void) {
    float cells[WIDTH * HEIGHT] = {[5 * WIDTH + 12] = 1000, [4 * WIDTH + 29] = 500};

    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    struct plate now = {kiln_alloc(device, sizeof cells), WIDTH, HEIGHT};
    struct plate next = {kiln_alloc(device, sizeof cells), WIDTH, HEIGHT};
    if (!stream || !now.cells || !next.cells)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    kiln_copy(stream, now.cells, cells, sizeof cells);
    for (int step = 0; step < STEPS; step++) {
        kiln_launch(stream, KILN_RANGE(.global = {WIDTH, HEIGHT}), spread, next, now);
        struct plate old = now;
        now = next;
        next = old;
    }
    kiln_copy(stream, cells, now.cells, sizeof cells);
    if (kiln_stream_wait(stream) != KILN_OK)
        return fprintf(stderr, "%s\n", kiln_last_error()), 1;

    draw((struct plate){cells, WIDTH, HEIGHT});
    kiln_device_close(device);
}
