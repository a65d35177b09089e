/* Traces a ray for each pixel among shiny spheres on a chequered floor, with shadows and reflections. */
#include <kiln/builtins.h>
#include <kiln/kernel.h>

#define BOUNCES 3
#define FAR 40.0f
#define GAP 0.002f

/* A sphere is its centre and its radius. */
static float distance_to(float4 sphere, float3 origin, float3 direction) {
    float3 to_centre = sphere.xyz - origin;
    float along = dot(to_centre, direction);
    float inside = along * along - dot(to_centre, to_centre) + sphere.w * sphere.w;
    if (inside < 0.0f || along < 0.0f)
        return FAR;
    return along - sqrt(inside);
}

static int is_shaded(const float4 *spheres, int count, float3 origin, float3 sun) {
    for (int s = 0; s < count; s++)
        if (distance_to(spheres[s], origin, sun) < FAR)
            return 1;
    return 0;
}

/* A paint is a colour and the part of the light that it reflects. */
KILN_KERNEL void ray_trace(unsigned *restrict pixels, const float4 *restrict spheres,
                           const float4 *restrict paints, int count, int width, int height) {
    int x = kiln_global_id(0);
    int y = kiln_global_id(1);
    if (x >= width || y >= height)
        return;

    float3 sun = (float3){0.48f, 0.8f, -0.36f};
    float3 origin = (float3){0.137f, 3.0f, -7.031f};
    float3 direction = normalize((float3){(x + 0.5f) / width - 0.5f, (0.1f * height - y) / width, 1.0f});
    float3 colour = 0.0f;
    float weight = 1.0f;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        float nearest = direction.y < 0.0f ? fmin(-origin.y / direction.y, FAR) : FAR;
        int hit = -1;
        for (int s = 0; s < count; s++) {
            float t = distance_to(spheres[s], origin, direction);
            if (t < nearest) {
                nearest = t;
                hit = s;
            }
        }
        if (nearest >= FAR) {
            colour += weight * (float3){0.6f - 0.4f * direction.y, 0.7f - 0.3f * direction.y, 1.0f};
            break;
        }

        origin += nearest * direction;
        float3 normal = (float3){0.0f, 1.0f, 0.0f};
        float4 paint;
        if (hit >= 0) {
            normal = normalize(origin - spheres[hit].xyz);
            paint = paints[hit];
        } else {
            float grey = ((int)floor(origin.x) + (int)floor(origin.z)) & 1 ? 0.9f : 0.3f;
            paint = (float4){grey, grey, grey, 0.0f};
        }
        origin += GAP * normal;
        float light = dot(normal, sun);
        if (light < 0.0f || is_shaded(spheres, count, origin, sun))
            light = 0.0f;
        colour += weight * (1.0f - paint.w) * (0.2f + 0.8f * light) * paint.xyz;
        if (paint.w == 0.0f)
            break;
        weight *= paint.w;
        direction -= 2.0f * dot(direction, normal) * normal;
    }
    uint3 bytes = convert_uint3(255.0f * sqrt(clamp(colour, 0.0f, 1.0f)) + 0.5f);
    pixels[y * width + x] = bytes.x | bytes.y << 8 | bytes.z << 16;
}
