/* mandelbrot OUT.png [WIDTH]: an ordinary C function, mapped over a row and a column of numbers. */
#include "pictures.h"

enum { MOST_TURNS = 100 };

static int turns_to_escape(float real, float imaginary) {
    float x = 0, y = 0;
    int turns = 0;
    for (; turns < MOST_TURNS && x * x + y * y <= 4; turns++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    return turns;
}

int main(int argc, char **argv) {
    long width = argc == 3 ? strtol(argv[2], NULL, 10) : 1200;
    if (argc < 2 || argc > 3 || width < 2 || width > 16000)
        errx(2, "usage: %s OUT.png [WIDTH, from 2 to 16000]", argv[0]);
    kiln_device *device = kiln_device_open(NULL);
    kiln_scope *scope = kiln_scope_create(kiln_stream_create(device));

    kiln_tensor *real = kiln_linspace(scope, KILN_F32, -2.2, 1.0, width);
    kiln_tensor *imaginary = kiln_linspace(scope, KILN_F32, 1.2, -1.2, width * 3 / 4);
    /* Evaluated here, or each of a pixel's three channels would run the function. */
    kiln_tensor *turns = kiln_eval(kiln_map(turns_to_escape, real, kiln_expand_dims(imaginary, 1)));

    turns = kiln_expand_dims(turns, -1);
    kiln_tensor *tint = kiln_tensor_from_host(scope, KILN_F32, KILN_SHAPE(CHANNELS), (float[]){4, 9, 20});
    save_picture(kiln_where(kiln_eq(turns, MOST_TURNS), 0, kiln_mul(turns, tint)), argv[1]);
    kiln_device_close(device);
}
