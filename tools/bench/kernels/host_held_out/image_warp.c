/* Warps an RGBA picture by a homography, with bilinear sampling. The pixels at its edges are repeated. */
#include <kiln/kernel.h>
#include <math.h>

struct pixel {
    unsigned char channels[4];
};

static float blend(float a, float b, float part) {
    return a + part * (b - a);
}

KILN_KERNEL void image_warp(struct pixel *restrict out, const struct pixel *restrict in,
                            const float *restrict m, int width, int height) {
    int x = kiln_global_id(0), y = kiln_global_id(1);
    if (x >= width || y >= height)
        return;

    float inverse = 1.0f / (m[6] * x + m[7] * y + m[8]);
    float u = fminf(fmaxf((m[0] * x + m[1] * y + m[2]) * inverse, 0.0f), width - 1.0f);
    float v = fminf(fmaxf((m[3] * x + m[4] * y + m[5]) * inverse, 0.0f), height - 1.0f);
    int left = (int)fminf(u, width - 2.0f), top = (int)fminf(v, height - 2.0f), at = top * width + left;
    struct pixel a = in[at], b = in[at + 1], c = in[at + width], d = in[at + width + 1], result;
    for (int k = 0; k < 4; k++) {
        float upper = blend(a.channels[k], b.channels[k], u - left);
        float lower = blend(c.channels[k], d.channels[k], u - left);
        result.channels[k] = (unsigned char)(blend(upper, lower, v - top) + 0.5f);
    }
    out[y * width + x] = result;
}
