#version 460
/* Escape times in the Mandelbrot set: neighbouring work-items leave the loop at different turns. */
#extension GL_GOOGLE_include_directive : require
#include "buffers.glsl"

layout(local_size_x = 32, local_size_y = 8) in;
layout(push_constant) uniform Arguments {
    Ints turns;
    int width, height;
    float spacing;
    int limit;
};

void main() {
    int x = int(gl_GlobalInvocationID.x);
    int y = int(gl_GlobalInvocationID.y);
    if (x >= width || y >= height)
        return;

    int right = x - width * 3 / 4, up = y - height / 2;
    float c_re = right * spacing;
    float c_im = up * spacing;
    float re = 0.0, im = 0.0;
    int turn = 0;
    while (turn < limit && re * re + im * im <= 4.0) {
        float next_re = re * re - im * im + c_re;
        im = 2.0 * re * im + c_im;
        re = next_re;
        turn++;
    }
    turns.at[y * width + x] = turn;
}
