#define PAIR(x, y) (float2)(x, y)
typedef float4 colour;

static inline colour grey(float level) {
    return (colour)(level, level, level, 1.0f);
}
