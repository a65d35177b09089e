/* Warps an RGBA picture, a row at a time. One load gets two neighbours, and that is a pass of its own, in scalar code,
 * which is faster than gathers. The width is a multiple of 16. */
#include "../parts.isph"

struct Args {
    int *out, *pixels;
    float *m;
    int width, height;
};

#define RUN 256

static inline float blend(float a, float b, float part) {
    return a + part * (b - a);
}

static inline float blend_pair(const uniform int64 *uniform pairs, uniform int bit, float part) {
    const uniform int *uniform pixels = (const uniform int *uniform)pairs;
    int low = pixels[programIndex], high = (pixels + programCount)[programIndex];
    int left = shuffle(low, high, 2 * programIndex), right = shuffle(low, high, 2 * programIndex + 1);
    return blend(left >> bit & 0xff, right >> bit & 0xff, part);
}

export void run_part(const uniform Args &arguments, const uniform Part &part) {
    const uniform Args a = arguments;
    uniform float m[9], across[RUN], down[RUN];
    uniform int places[RUN];
    uniform int64 upper[RUN], lower[RUN];
    UNROLL_16(k, 9,
        m[k] = a.m[k]);
    uniform Span span = share(part, a.height, 1);
    for (uniform int y = span.first; y < span.end; y++)
        for (uniform int first = 0; first < a.width; first += RUN) {
            uniform int count = min(RUN, a.width - first);
            foreach (i = 0 ... count) {
                float x = first + i;
                float inverse = 1.0f / (m[6] * x + (m[7] * y + m[8]));
                float u = clamp((m[0] * x + (m[1] * y + m[2])) * inverse, 0.0f, a.width - 1.0f);
                float v = clamp((m[3] * x + (m[4] * y + m[5])) * inverse, 0.0f, a.height - 1.0f);
                int left = min((int)u, a.width - 2), top = min((int)v, a.height - 2);
                places[i] = top * a.width + left;
                across[i] = u - left;
                down[i] = v - top;
            }
            for (uniform int i = 0; i < count; i += 4)
                UNROLL_4(k, 4, {
                    const uniform int *uniform from = a.pixels + places[i + k];
                    upper[i + k] = *((const uniform int64 *uniform)from);
                    lower[i + k] = *((const uniform int64 *uniform)(from + a.width));
                });
            for (uniform int i = 0; i < count; i += programCount) {
                float s = across[i + programIndex], t = down[i + programIndex];
                int result = 0;
                UNROLL_4(k, 4, {
                    float mixed = blend(blend_pair(upper + i, 8 * k, s), blend_pair(lower + i, 8 * k, s), t);
                    result |= (int)(mixed + 0.5f) << 8 * k;
                });
                streaming_store(a.out + y * a.width + first + i, result);
            }
        }
    memory_barrier();
}
