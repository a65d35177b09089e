/* Escape times in the Mandelbrot set: neighbouring work-items leave the loop at different turns. */
#include <kiln/kernel.h>

KILN_KERNEL void mandelbrot(int *restrict turns, int width, int height, float step, int limit) {
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);
    if (x >= width || y >= height)
        return;

    int right = x - width * 3 / 4, up = y - height / 2;
    float c_re = right * step;
    float c_im = up * step;
    float re = 0.0f, im = 0.0f;
    int turn = 0;
    while (turn < limit && re * re + im * im <= 4.0f) {
        float next_re = re * re - im * im + c_re;
        im = 2.0f * re * im + c_im;
        re = next_re;
        turn++;
    }
    turns[y * width + x] = turn;
}
