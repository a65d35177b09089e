/* The median of the 3 x 3 pixels around each one. Those at the edges are repeated. */
static float middle(float a, float b, float c) {
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

__kernel void median_filter(__global float *restrict out, __global const float *restrict in, int width,
                            int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    int above = y > 0 ? y - 1 : y, below = y < height - 1 ? y + 1 : y;
    float low[3], mid[3], high[3];
    for (int k = 0; k < 3; k++) {
        int column = x + k - 1;
        if (column < 0 || column >= width)
            column = x;
        float a = in[above * width + column], b = in[y * width + column], c = in[below * width + column];
        low[k] = fmin(fmin(a, b), c);
        mid[k] = middle(a, b, c);
        high[k] = fmax(fmax(a, b), c);
    }
    out[y * width + x] = middle(fmax(fmax(low[0], low[1]), low[2]), middle(mid[0], mid[1], mid[2]),
                                fmin(fmin(high[0], high[1]), high[2]));
}
